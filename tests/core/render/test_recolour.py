from dataclasses import replace

import cv2
import numpy as np
import pytest

from guise.core.render import recolour
from tests.loaded import analysed

NOBODY = np.zeros((0, 4))
HAIR = np.s_[35:55, 200:250]


@pytest.fixture(scope="module")
def fit(portrait):
    return analysed(portrait).fit


def after(change, picture, *arguments):
    change(picture := picture.copy(), *arguments)
    return picture


def test_new_hair_fades_into_the_forehead_and_stays_out_of_the_eyes(portrait, fit):
    window, plain = recolour._followed(portrait, fit, fit.sample.head.hair, 1, NOBODY)
    _, matted = recolour._matted_hair(portrait, fit, 1, NOBODY)
    forehead = np.s_[50 - window.top : 90 - window.top, 210 - window.left : 240 - window.left]
    steps = [np.abs(np.diff(each[forehead], axis=0)).max(axis=0).mean() for each in (plain, matted)]
    assert steps[1] < 0.7 * steps[0]
    assert matted[recolour._openings(fit, 1, window) > 0.99].max() < 0.02


def test_darkened_hair_keeps_its_strands_however_fair_it_was(portrait, fit):
    for picture in (portrait, portrait // 2 + 80):
        old, new = (
            cv2.cvtColor(each[HAIR], cv2.COLOR_RGB2GRAY)
            for each in (picture, after(recolour.darken_hair, picture, fit, 1, 1, NOBODY))
        )
        assert new.mean() < 60 and new.std() / new.mean() > old.std() / old.mean()


@pytest.mark.parametrize("change", [recolour.darken_hair, recolour.grey_hair])
@pytest.mark.parametrize("scale", [0.1, 1, 3])
def test_a_bald_head_is_left_as_it_is(portrait, fit, change, scale):
    bald = replace(
        fit, sample=replace(fit.sample, head=replace(fit.sample.head, hair=0 * fit.sample.head.hair))
    )
    picture = cv2.resize(portrait, None, fx=scale, fy=scale)
    assert np.array_equal(after(change, picture, bald, 1, scale, NOBODY), picture)


def test_a_backlight_in_the_hair_is_not_dyed_to_a_flat_patch(portrait, fit):
    lit = portrait.copy()
    lit[HAIR] = 255
    assert after(recolour.darken_hair, lit, fit, 1, 1, NOBODY)[HAIR].min() > 245


def test_a_new_tone_reaches_a_bald_crown_beyond_the_parsers_crop(portrait, fit):
    skin = np.zeros_like(fit.sample.head.skin)
    skin[:, 60:130] = 1
    bald = replace(fit, sample=replace(fit.sample, head=replace(fit.sample.head, skin=skin)))
    to_picture, size = recolour._from_crop(bald, 1), (512, 512)
    scalp = cv2.warpAffine(skin, to_picture, size, borderMode=cv2.BORDER_REPLICATE) > 0.5
    picture = np.where(scalp[..., None], np.uint8([200, 150, 120]), np.uint8([40, 90, 160]))
    x, y = (to_picture @ (95, 1, 1)).astype(int)
    tinted = after(recolour.tint_skin, picture, bald, np.float32([-0.6, 0, 0]), 1, NOBODY)
    assert tinted[y, x, 0] < 130 and np.array_equal(tinted[:, :100], picture[:, :100])


@pytest.mark.parametrize(("lighter", "follows"), [(-0.7, True), (0.4, False)])
def test_roots_are_darkened_with_the_skin_but_never_bleached(portrait, fit, lighter, follows):
    head, to_picture = fit.sample.head, recolour._from_crop(fit, 1)
    roots = (head.hair > 0.9) & (cv2.dilate(head.skin, np.ones((7, 7))) > 0.5)
    roots = cv2.warpAffine(roots.astype(np.float32), to_picture, (512, 512)) > 0.9
    tinted = after(recolour.tint_skin, portrait, fit, np.array([lighter, 0, 0]), 1, NOBODY)
    assert (abs(np.log(tinted[roots].mean() / portrait[roots].mean())) > 0.4 * abs(lighter)) == follows
