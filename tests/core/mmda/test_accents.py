import numpy as np
import pytest

from core.mmda import edits
from core.mmda.accents import Accents, amounts_between, load_accents, save_accents
from core.pipeline import load_face_model
from core.recipe import Recipe, Target


def amounts(**targets):
    """For a young, white woman."""
    model = load_face_model()
    own = Recipe(
        identity="keep", gender=Target(("female",), 1), race=Target(("white",), 1), age=Target(("young",), 1)
    )
    before = edits.apply(model, np.zeros_like(model.space.spread), own).parameters
    after = edits.apply(model, before, Recipe(identity="keep", **targets)).parameters
    names = [name for names in model.classes.values() for name in names]
    found = zip(names, amounts_between(model.space, before, after), strict=True)
    return {name: amount for name, amount in found if amount > 0.01}


def test_an_accent_follows_sigma_up_to_a_limit():
    for sigma, amount in ((1, 0.5), (2, 1), (2.5, 1.1)):
        assert amounts(gender=Target(("male",), sigma)) == pytest.approx({"male": amount}, abs=0.01)


@pytest.mark.parametrize("targets", [{}, {"gender": Target(())}, {"race": Target(("white",), 1)}])
def test_keeping_or_neutralising_an_attribute_brings_in_no_accent(targets):
    assert amounts(**targets) == {}


def test_a_mix_brings_in_its_classes_alike():
    mixed = amounts(race=Target(("black", "east-asian"), 2))
    assert mixed == pytest.approx({"black": 1 / 3, "east-asian": 1 / 3}, abs=0.01)


def test_accents_come_back_from_their_file(tmp_path):
    random = np.random.default_rng(0)
    half = random.normal(0, 0.1, (2, 6, 2, 3))
    saved = Accents("abc", np.concatenate([half, half[:, :, ::-1]], axis=2), random.normal(size=(2, 5, 3)))
    save_accents(saved, tmp_path / "accents")
    loaded = load_accents(tmp_path / "accents")
    texture, shape = loaded.of(np.array([0, 0.5]))
    assert loaded.model_id == "abc"
    np.testing.assert_allclose(texture, saved.textures[1] / 2, atol=1e-3)
    np.testing.assert_allclose(shape, saved.shapes[1] / 2, atol=1e-6)


def test_the_shipped_accents_were_learnt_for_the_shipped_model():
    model = load_face_model()
    assert model.accents.model_id == model.id
    assert len(model.accents.textures) == sum(map(len, model.classes.values()))
