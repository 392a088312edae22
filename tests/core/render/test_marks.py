import cv2
import numpy as np
import pytest

from guise.core.domain.recipe import Recipe, Target
from guise.core.geometry.reference import fill
from guise.core.protect.pipeline import render
from tests.loaded import analysed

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
