import numpy as np
import pytest

from core.errors import UsageError
from core.mmda import edits
from core.mmda.people import People
from core.pipeline import load_face_model
from core.recipe import Recipe, Target
from training.mmda_people import fisher


@pytest.fixture
def model():
    return load_face_model()


@pytest.fixture
def own(model):
    return np.random.default_rng(0).normal(size=len(model.space.spread))


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("black:2", [2, 0, 0, 0]),
        ("black+white:1", [0.5, 0, 0, 0.5]),
        ("white:0", [0, 0, 0, 0]),
        ("neutral", [0, 0, 0, 0]),
    ],
)
def test_an_attribute_becomes_sigma_times_its_constant(model, own, text, weights):
    edit, part = (
        edits.apply(model, own, Recipe(race=Target.parse(text), identity="keep")),
        model.space.slices["race"],
    )
    np.testing.assert_allclose(edit.parameters[part], weights @ model.space.constants["race"], atol=1e-6)
    assert (np.delete(edit.parameters, part) == np.delete(own, part)).all() and edit.detail == 1


@pytest.mark.parametrize(
    ("identity", "strength", "factor", "detail"),
    [
        ("negate", 1, -1, 0),
        ("scale", 0.5, 0.5, 0.5),
        ("scale", 2, 2, 1),
        ("average", 1, 0, 0),
        ("replace", 0, 1, 1),
    ],
)
def test_the_papers_schemes_scale_the_residual(model, own, identity, strength, factor, detail):
    edit, rest = (
        edits.apply(model, own, Recipe(identity=identity, identity_strength=strength)),
        model.space.residual,
    )
    np.testing.assert_allclose(edit.parameters[rest], factor * own[rest])
    assert (edit.parameters[: rest.start] == own[: rest.start]).all() and edit.detail == detail


def test_noise_is_sized_against_the_residual(model, own):
    noise = edits.apply(model, own, Recipe(identity="noise", identity_strength=0.7)).parameters - own
    assert np.linalg.norm(noise) == pytest.approx(0.7 * np.linalg.norm(own[model.space.residual]))


def test_a_group_shares_its_residual_exactly(model, own):
    shared = tuple(model.draw_identity(1))
    edited = edits.apply(model, own, Recipe(identity="k-same", residual=shared)).parameters
    assert tuple(edited[model.space.residual]) == shared


@pytest.mark.parametrize("identity", ["replace", "pseudonym"])
def test_a_new_person_leans_away_and_keeps_the_attributes(model, own, identity):
    edit, start = edits.apply(model, own, Recipe(identity=identity, seed=3)), model.space.residual.start
    assert (edit.parameters[:start] == own[:start]).all() and edit.detail == 0
    assert np.corrcoef(model.people.read(own), model.people.read(edit.parameters))[0, 1] < -0.3


def test_random_classes_follow_the_seed_and_reach_every_class(model, own):
    def chosen(seed):
        edit = edits.apply(model, own, Recipe(race=Target.parse("random:1"), seed=seed))
        return model.space.shares("race", edit.parameters).argmax()

    assert {chosen(seed) for seed in range(40)} == {0, 1, 2, 3} and chosen(5) == chosen(5)


def test_an_unknown_class_lists_the_known_ones(model, own):
    with pytest.raises(UsageError, match="keep, young, middle, old, neutral, random, not 'child'"):
        edits.apply(model, own, Recipe(age=Target.parse("child")))


def test_a_seed_gives_the_same_person_in_every_release():
    people = People(np.eye(4), np.zeros((5, 4)))
    np.testing.assert_allclose(people.draw(7), [1.497, 1.982, 1.3523, -0.3775], atol=1e-4)
    assert not np.allclose(people.draw(7), people.draw(8)) and not np.allclose(
        people.draw(7), people.draw(7, 1)
    )


def test_new_people_vary_as_people_do_and_not_as_their_photos_do():
    random = np.random.default_rng(0)
    names = np.repeat(np.arange(400), 4)
    parameters = random.normal(size=(1600, 4)) * [1, 0.3, 5, 0.3]
    parameters[:, 1] += 2 * random.normal(size=400)[names]
    deviations = np.linalg.norm(fisher(parameters, slice(1, 4), names).variety, axis=0)
    assert deviations[0] == pytest.approx(2, rel=0.1) and deviations[1] < 1.2 and deviations[2] < 0.1
