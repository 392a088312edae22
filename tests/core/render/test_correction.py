from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from guise.core.analysis.sample import log_colour
from guise.core.caching import forget_faces
from guise.core.domain.attempt import FIRST
from guise.core.domain.recipe import Recipe, Target
from guise.core.render.correction import Correction, conditions_of, load_correction
from guise.core.render.design import design_of
from guise.core.render.painting import painting_of
from guise.training.correction import SIDES, fit_correction
from tests.loaded import MODELS, analysed

MODEL = MODELS.face_model


def test_it_brings_new_faces_nearer_to_photos_that_it_did_not_learn_from(portrait, portrait2, monkeypatch):
    def distance():
        forget_faces()
        total = 0
        for fit in (analysed(each).fit for each in (portrait, portrait2)):
            designs = (design_of(fit.traits, MODEL, Recipe(seed=seed), FIRST) for seed in range(4))
            mean = np.mean([painting_of(fit.key, each, MODEL.basis).face for each in designs], axis=0)
            lacks = log_colour(fit.sample.pixels) - fit.sample.tone - mean
            total += np.average(np.abs(lacks).sum(axis=2), weights=fit.sample.masks.hole(MODEL.basis.zones))
        return total

    corrected = distance()
    monkeypatch.setattr(Correction, "on", lambda *_: 0)
    assert corrected < 0.98 * distance()
    forget_faces()


def test_it_does_not_bring_back_a_class_that_was_changed(portrait):
    fit = analysed(portrait).fit
    new = design_of(fit.traits, MODEL, Recipe(seed=1, gender=Target(("male",), 1)), FIRST).new
    was_male = replace(fit.traits, apparent={**fit.traits.apparent, "gender": np.array([0.0, 1.0])})
    other = replace(fit.key, traits=was_male)
    assert (conditions_of(fit.key, new, np.zeros(3)) == conditions_of(other, new, np.zeros(3))).all()


def test_a_mirror_reverses_the_conditions_that_the_fit_expects(portrait2):
    fit = analysed(portrait2).fit
    new, sample = design_of(fit.traits, MODEL, Recipe(seed=1), FIRST).new, fit.sample

    def conditions(side):
        light = sample.light + side * np.linspace(-0.3, 0.3, sample.light.shape[1])[:, None]
        turned = replace(sample.alignment, pose=SimpleNamespace(yaw=0.2 * side))
        seen = replace(sample, light=light - (sample.light - sample.light[:, ::-1]) / 2, alignment=turned)
        return conditions_of(replace(fit.key, sample=seen), new, np.zeros(3))

    assert np.flatnonzero(conditions(1) * conditions(-1) < 0).tolist() == list(SIDES)


def test_a_fit_finds_a_product_of_two_conditions(tmp_path):
    conditions = np.random.default_rng(0).standard_normal((20_000, 6))
    conditions[:, 0] = 1
    plain, product = np.zeros((2, 8, 6, 3), np.float32)
    plain[:4], product[4:, :3], product[4:, 3:] = 0.1, 0.2, -0.2
    lacks = plain + np.multiply.outer(conditions[:, 1] * conditions[:, 2], product)
    fit_correction(conditions, lacks).save(tmp_path / "correction.safetensors")
    found, asked = load_correction(tmp_path / "correction.safetensors"), np.array([1, 2, -1, 0, 1, 0])
    drawn = np.tensordot(found.forms @ asked @ asked, found.patterns, 1)
    np.testing.assert_allclose(drawn, plain - 2 * product, atol=0.02)
