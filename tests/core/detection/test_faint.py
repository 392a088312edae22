import functools

import cv2
import numpy as np
import pytest
import skimage.data

from guise.core.detection import fitness
from guise.core.detection.detect import find_faces
from guise.core.domain.face import share_inside

find = functools.partial(find_faces, detector="built-in")


@pytest.fixture(scope="module")
def head(portrait):
    return portrait[:256, 96:352]


@pytest.mark.parametrize(("darkest", "levels"), [(0, 6), (0, 14), (245, 10), (120, 9)])
@pytest.mark.parametrize("turns", [0, 1])
def test_a_dark_or_washed_out_face_beside_a_plain_one_is_covered(head, darkest, levels, turns):
    faint = np.rot90(np.rint(darkest + head / 255 * levels).astype(np.uint8), turns)
    plain, hidden = find(np.hstack([head, faint]))
    assert (plain.problem, hidden.problem) == (None, fitness.FAINT)
    assert share_inside((360, 105, 30, 30), hidden.box) == 1


def test_a_small_dark_face_against_a_bright_window(head):
    canvas = np.full((300, 400, 3), 250, np.uint8)
    canvas[100:228, 200:328] = cv2.resize(head, (128, 128), interpolation=cv2.INTER_AREA) // 28
    (face,) = find(canvas)
    assert face.problem and share_inside((250, 148, 28, 28), face.box) == 1


def test_noise_in_the_dark_is_no_face():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(6, 9, (400, 600, 3)), (0, 0), 2)
    assert find(np.clip(noise, 0, 255).astype(np.uint8)) == []


@pytest.mark.parametrize(("darkest", "levels"), [(110, 24), (215, 40), (239, 16)])
def test_a_small_washed_out_face_in_a_well_lit_picture(head, darkest, levels):
    canvas = skimage.data.coffee()
    canvas[40:150, 440:550] = np.rint(
        darkest + cv2.resize(head, (110, 110), interpolation=cv2.INTER_AREA) / 255 * levels
    )
    (face,) = find(canvas)
    assert share_inside((483, 82, 24, 24), face.box) == 1
