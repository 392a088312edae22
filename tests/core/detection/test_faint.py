import functools

import cv2
import numpy as np
import pytest

from guise.core.detection import fitness
from guise.core.detection.detect import find_faces
from guise.core.detection.faint import evened
from guise.core.detection.sighting import Sighting
from guise.core.detection.survey import Level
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


def test_the_flat_cheeks_of_a_well_lit_face_stay_as_they_are(head):
    large = cv2.resize(head[80:170, 85:170], None, fx=4, fy=4)
    cheeks = np.s_[140:220, 40:300]
    assert (evened(Level(large, np.eye(3))).image[cheeks] != large[cheeks]).mean() < 0.1
    assert np.ptp(evened(Level(large // 24, np.eye(3))).image) > 5 * np.ptp(large // 24)


def test_the_dark_hair_around_a_well_lit_face_stays_as_it_is(head):
    image = head // 24
    image[100:150, 100:150] = head[90:140, 100:150]
    level, hair = Level(image, np.diag([2.0, 2, 1])), np.s_[80:95, 110:140]
    for face, stays in ((Sighting(250, 250, 100, 0, 0.5), True), (Sighting(250, 120, 100, 0, 0.5), False)):
        assert np.array_equal(evened(level, [face]).image[hair], image[hair]) == stays
