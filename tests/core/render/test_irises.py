from dataclasses import replace

import cv2
import numpy as np
import pytest

from guise.core.domain.recipe import Recipe, Target
from guise.core.geometry.reference import fill
from guise.core.geometry.topology import EYES, IRISES
from guise.core.protect.pipeline import render
from guise.core.render.irises import redraw_irises, tint_irises
from tests.loaded import analysed


@pytest.fixture(scope="module")
def close_up(portrait):
    pixels = cv2.resize(portrait[20:240, 120:330], None, fx=8, fy=8, interpolation=cv2.INTER_CUBIC)
    return pixels, analysed(pixels)


def circles(analysis, shape):
    """For each iris, every pixel as a complex number of its radii."""
    points, (rows, columns) = analysis.fit.landmarks[:, :2] @ [1, 1j], np.indices(shape[:2])
    return [
        (columns + 1j * rows - points[centre]) / np.abs(points[rim] - points[centre]).mean()
        for centre, *rim in IRISES
    ]


@pytest.mark.parametrize(
    ("recipe", "least", "most"),
    [
        (Recipe(seed=1), 0, 0.25),
        (Recipe(seed=1, identity="average"), 0, 0.25),
        (Recipe(seed=1, identity="keep", age=Target(("middle",), 1)), 0.7, 1.3),
    ],
)
def test_the_pattern_of_an_iris_goes_with_the_identity(close_up, recipe, least, most):
    pixels, analysis = close_up
    eyes = fill([analysis.fit.landmarks[eye] for eye in EYES], pixels.shape[1::-1])
    places = circles(analysis, pixels.shape)
    disc = sum(abs(each) < 0.9 for each in places) * eyes > 0
    spokes = sum(np.cos(13 * np.angle(each)) * (abs(abs(each) - 0.6) < 0.25) for each in places)
    one, other = (
        np.where(disc[..., None], 80 + sign * 12 * spokes[..., None], pixels).astype(np.uint8)
        for sign in (1, -1)
    )
    left = render(one, [analysis], [recipe]) - render(other, [analysis], [recipe]).astype(float)
    assert least < np.square(left).sum() / np.square(one - other.astype(float)).sum() < most


def test_new_fibres_leave_the_pupil_the_catchlight_and_the_white_alone(close_up):
    pixels, analysis = close_up
    picture, place = pixels.copy(), circles(analysis, pixels.shape)[0]
    picture[abs(place) < 0.9] = np.random.default_rng(0).integers(70, 90, (np.sum(abs(place) < 0.9), 1))
    picture[pupil := abs(place - 0.05) < 0.4], picture[catchlight := abs(place - 0.65) < 0.1] = 10, 250
    redraw_irises(new := picture.copy(), analysis.fit, 1, 1, 1)
    change = np.abs(new.astype(int) - picture).max(axis=2)
    assert change[abs(place + 0.65) < 0.1].mean() > 3
    assert change[pupil].mean() < 1 and change[catchlight].max() < 10
    assert not change[(abs(place) > 1) & (abs(place) < 2)].any()


@pytest.mark.parametrize(("change", "arguments"), [(tint_irises, (-1, 1)), (redraw_irises, (1, 1, 1))])
def test_an_iris_is_not_painted_on_what_hides_the_eye(close_up, change, arguments):
    pixels, fit = close_up[0], close_up[1].fit
    masks = replace(fit.sample.masks, eyes=np.array([0, 1]))
    change(picture := pixels.copy(), replace(fit, sample=replace(fit.sample, masks=masks)), *arguments)
    changed = (picture != pixels).any(axis=2)
    assert [(changed * fill([fit.landmarks[eye]], changed.shape[::-1])).any() for eye in EYES] == [
        False,
        True,
    ]
