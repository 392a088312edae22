import numpy as np
import pytest

from guise.core.domain.errors import UsageError
from guise.core.domain.recipe import Recipe, Target
from guise.core.mmda import edits
from guise.core.mmda.people import People, from_singles
from tests.loaded import MODELS


@pytest.fixture
def model():
    return MODELS.face_model


@pytest.fixture
def own(model):
    return np.random.default_rng(0).normal(size=len(model.space.spread))


def identity(model, own, **fields):
    return edits.new_residual(model, own, Recipe(**fields))


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("black:0.8", [0.8, 0, 0, 0]),
        ("black+white:1", [0.5, 0, 0, 0.5]),
        ("white:0", [0, 0, 0, 0]),
        ("neutral", [0, 0, 0, 0]),
    ],
)
def test_an_attribute_becomes_sigma_times_its_constant(model, own, text, weights):
    edited, part = (
        edits.set_attributes(model, own, Recipe(race=Target.parse(text))),
        model.space.slices["race"],
    )
    np.testing.assert_allclose(edited[part], weights @ model.space.constants["race"], atol=1e-6)
    assert (np.delete(edited, part) == np.delete(own, part)).all()


@pytest.mark.parametrize("attribute", ["gender", "race", "age"])
def test_past_the_class_a_slider_still_moves_but_ever_less(attribute):
    steps = np.diff([edits.eased(sigma, attribute) for sigma in (0.5, 1, 1.5, 2, 2.5)])
    assert steps[0] == 0.5 and (steps > 0).all() and (np.diff(steps[1:]) < 0).all()


@pytest.mark.parametrize(
    ("scheme", "strength", "factor", "detail"),
    [
        ("keep", 1, 1, 1),
        ("negate", 1, -1, 0),
        ("scale", 0.5, 0.5, 0.5),
        ("scale", 2, 2, 1),
        ("average", 1, 0, 0),
        ("replace", 0, 1, 1),
    ],
)
def test_the_papers_schemes_scale_the_residual(model, own, scheme, strength, factor, detail):
    fields = {"identity": scheme, "identity_strength": strength}
    np.testing.assert_allclose(identity(model, own, **fields), factor * own[model.space.residual])
    assert edits.kept_detail(Recipe(**fields)) == detail


def test_noise_is_sized_against_the_residual(model, own):
    noise = identity(model, own, identity="noise", identity_strength=0.7) - own[model.space.residual]
    assert np.linalg.norm(noise) == pytest.approx(0.7 * np.linalg.norm(own[model.space.residual]))


def test_a_group_shares_its_residual_exactly(model, own):
    shared = tuple(model.draw_identity(1))
    assert tuple(identity(model, own, identity="k-same", residual=shared)) == shared


@pytest.mark.parametrize("scheme", ["replace", "pseudonym"])
@pytest.mark.parametrize("seed", range(4))
def test_a_new_person_leans_away_from_the_old_one_and_is_otherwise_the_seeds(model, own, scheme, seed):
    old, new = model.people.read(own), identity(model, own, identity=scheme, seed=seed)
    new = model.people.read(np.pad(new, (model.space.residual.start, 0)))
    assert np.corrcoef(old, new)[0, 1] < -0.2
    assert np.corrcoef(model.people.draw(seed), new)[0, 1] > 0.55


def test_random_classes_follow_the_seed_and_reach_every_class(model, own):
    def chosen(seed):
        edited = edits.set_attributes(model, own, Recipe(race=Target.parse("random:1"), seed=seed))
        return model.space.shares("race", edited).argmax()

    assert {chosen(seed) for seed in range(40)} == {0, 1, 2, 3} and chosen(5) == chosen(5)


def test_an_unknown_class_lists_the_known_ones(model, own):
    with pytest.raises(UsageError, match="keep, young, middle, old, neutral, random, not 'child'"):
        edits.set_attributes(model, own, Recipe(age=Target.parse("child")))


def test_a_seed_gives_the_same_numbers_with_any_numpy():
    people = People(np.eye(4), np.zeros((5, 4)))
    np.testing.assert_allclose(people.draw(7), [1.0501, 1.3903, 0.9486, -0.2648], atol=0.2)
    assert not np.allclose(people.draw(7), people.draw(8))
    assert not np.allclose(people.draw(7), people.draw(7, 1))


def test_peoples_directions_come_largest_first_and_are_read_back():
    parameters = np.random.default_rng(0).normal(size=(2000, 4)) * [1, 0.3, 5, 2]
    people = from_singles(parameters, slice(1, 4), np.eye(3))
    assert np.abs(people.variety).argmax(axis=1).tolist() == [1, 2, 0]
    person = people.draw(1)
    np.testing.assert_allclose(people.read(np.append(0, person @ people.variety)), person, atol=1e-6)
