from dataclasses import replace

import cv2
import numpy as np
import pytest

from guise.core.domain.attempt import FIRST
from guise.core.domain.recipe import Recipe, Target
from guise.core.geometry.reference import fill
from guise.core.geometry.zones import blur
from guise.core.protect.pipeline import render
from guise.core.render.design import design_of
from guise.core.render.painting import painting_of
from tests.loaded import MODELS, analysed

JAW = [234, 205, 61, 17, 291, 425, 454, 397, 152, 172]


@pytest.fixture(scope="module")
def shaven(portrait):
    return cv2.resize(portrait[20:250, 110:340], None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)


@pytest.fixture(scope="module")
def unshaven(shaven):
    jaw = fill([analysed(shaven).face.landmarks[JAW, :2]], shaven.shape[1::-1])
    bristles = jaw * np.random.default_rng(0).uniform(0, 0.3, jaw.shape)
    return (shaven * (1 - bristles[..., None])).astype(np.uint8)


def altered(pixels, gender):
    return render(pixels, [analysed(pixels)], [Recipe(seed=1, gender=Target((gender,), 1))])


def stubble(pixels):
    return analysed(pixels).fit.traits.look.stubble


def test_a_new_man_has_the_stubble_of_the_photos_jaw(shaven, unshaven):
    assert stubble(unshaven) > stubble(shaven) + 0.015
    assert stubble(altered(unshaven, "male")) > stubble(altered(shaven, "male")) + 0.01


def test_a_new_woman_has_none(unshaven):
    assert stubble(altered(unshaven, "female")) < stubble(altered(unshaven, "male")) - 0.01


def test_the_pores_draw_no_second_set_of_features():
    """Features lie alike on both sides of a face, and pores do not."""
    zones, skin = MODELS.face_model.basis.zones, blur(MODELS.face_model.codebook.coarse_skin, 1)
    face = zones.features > 0.5
    assert abs(np.corrcoef(skin[face], skin[:, ::-1][face])[0, 1]) < 0.4


def test_brows_have_hairs_in_a_sharp_photo_and_none_in_a_blurred_one(portrait):
    def over_the_skins(pixels):
        fit, basis = analysed(pixels).fit, MODELS.face_model.basis
        design = design_of(fit.traits, MODELS.face_model, Recipe(seed=1), FIRST)
        roughness = painting_of(fit.key, design, basis).roughness
        return roughness[basis.zones.brows > 0.9].mean() - roughness[basis.zones.plain > 0.9].mean()

    assert over_the_skins(portrait) > 0.005 > 0.001 > over_the_skins(cv2.GaussianBlur(portrait, (0, 0), 1.5))


def test_brows_stay_darker_than_the_forehead_however_an_edit_fades_them(portrait):
    model, traits = MODELS.face_model, analysed(portrait).fit.traits
    brows = model.basis.zones.brows
    new = design_of(traits, model, Recipe(seed=1, age=Target(("old",))), FIRST).new
    lightness = replace(new, flow=None, relief=0.3 * brows).texture(np.zeros(8))[..., 0]
    above = np.roll(brows, -12, axis=0) * (1 - brows)
    assert np.average(lightness, weights=above) > np.average(lightness, weights=brows) + 0.05


def test_a_man_who_is_made_a_woman_gets_a_smoother_jaw(shaven):
    model, key = MODELS.face_model, analysed(shaven).fit.key
    man = replace(key.traits, apparent={**key.traits.apparent, "gender": np.array([0.0, 1.0])})
    design = design_of(man, model, Recipe(seed=1, gender=Target(("female",))), FIRST)
    roughness, zones = painting_of(replace(key, traits=man), design, model.basis).roughness, model.basis.zones
    assert np.median(roughness[zones.beard > 0.9]) < 0.5 * np.median(roughness[zones.plain > 0.9])
