import numpy as np
import pytest

from guise.core.mmda.accents import amounts_for
from guise.core.mmda.codebook import load_codebook
from guise.training.codebook import FACES_TO_AN_ENTRY, alike_groups
from tests.loaded import MODELS

WOMAN, MAN = np.array([1, 0, 0, 0, 0, 1, 1, 0, 0.0]), np.array([0, 1, 0, 0, 0, 1, 1, 0, 0.0])


def texture(person, classes):
    model = MODELS.face_model
    return model.codebook.texture(person, classes, len(model.space.mean))


@pytest.mark.parametrize("seed", range(5))
def test_a_slider_glides_and_no_person_is_bolder_than_the_entries(seed):
    person = MODELS.face_model.people.draw(seed)
    steps = np.array([texture(person, WOMAN + share * (MAN - WOMAN)) for share in np.linspace(0, 1, 501)])
    size = np.linalg.norm(steps[0])
    assert np.linalg.norm(steps[-1] - steps[0]) > 0.5 * size
    assert np.linalg.norm(np.diff(steps, axis=0), axis=1).max() < 0.1 * size
    np.testing.assert_allclose(texture(5 * person, WOMAN), steps[0], atol=1e-4)
    assert np.linalg.norm(texture(0 * person, WOMAN)) < 1e-3 * size


@pytest.mark.parametrize("seed", range(5))
def test_a_mix_of_alike_entries_is_no_bolder_than_they_are(seed):
    model = MODELS.face_model
    for part in model.codebook.parts:
        boldest = np.linalg.norm(part.levels * part.steps, axis=1).max()
        alike = np.sqrt(len(part.people.T)) * part.people[seed]
        assert np.linalg.norm(part.pattern(alike / 8, MAN)) <= 1.001 * boldest


def test_a_flow_stays_small_however_far_a_person_is_pushed():
    model = MODELS.face_model
    assert max(np.abs(model.codebook.flow(9 * model.people.draw(seed))).max() for seed in range(30)) < 12


def test_an_entry_is_made_of_several_alike_faces_and_no_face_is_in_two():
    random = np.random.default_rng(0)
    kinds = np.repeat(np.arange(3), 4 * FACES_TO_AN_ENTRY)
    groups = alike_groups(
        np.eye(40)[kinds] + 0.05 * random.normal(size=(len(kinds), 40)), np.zeros((len(kinds), 1))
    )
    assert groups.shape[1] >= 4 and sorted(groups.ravel()) == list(range(len(kinds)))
    assert (kinds[groups] == kinds[groups[:, :1]]).mean() > 0.9


def test_a_codebook_is_the_same_after_saving(tmp_path):
    model = MODELS.face_model
    model.codebook.save(tmp_path / "codebook.safetensors")
    again, person = load_codebook(tmp_path / "codebook.safetensors"), model.people.draw(1)
    assert (again.texture(person, MAN, len(model.space.mean)) == texture(person, MAN)).all()


@pytest.mark.parametrize(("male", "old", "given"), [(1.07, 0, "---"), (1.5, 0, "-b-"), (-0.5, 1, "l-m")])
def test_only_a_face_pushed_past_its_class_gets_a_beard_or_make_up(male, old, given):
    amounts = amounts_for({"gender": {"male": male, "female": 1 - male}, "age": {"middle": 0, "old": old}})
    assert [bool(amount) for amount in amounts] == [mark != "-" for mark in given]
