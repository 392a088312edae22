import cv2
import numpy as np
import pytest

from guise.core.detection.sighting import Sighting
from guise.core.domain.face import Face
from guise.core.tracking.changes import ChangeDetector, Cut
from guise.core.tracking.motion import flow, likeness, move_landmarks, shift, thumbnail
from guise.core.tracking.smoothing import steadied
from guise.core.tracking.track import Track
from tests import clips

BOX = (175, 65, 100, 115)  # the astronaut's face


@pytest.mark.parametrize("seed", range(8))
def test_flow_finds_a_known_motion(portrait, seed):
    random = np.random.default_rng(seed)
    truth = cv2.getRotationMatrix2D((225, 120), random.uniform(-4, 4), random.uniform(0.96, 1.04))
    truth[:, 2] += random.uniform(-12, 12, 2)
    found = flow(portrait, cv2.warpAffine(portrait, truth, (512, 512)), BOX, np.zeros(2))
    corners = np.array([[175, 65, 1], [275, 180, 1]])
    assert np.abs(corners @ (found - truth).T).max() < 0.7


def test_faint_sightings_of_a_part_do_not_wear_a_cover_down():
    room, box = clips.backdrop(), (100, 50, 60, 78)
    track = Track(1, room, Face(box, 0.9, problem="turned away"))
    for _ in range(50):
        track.sighted(room, Sighting(130, 89, 40, 0, 0.3))
    assert track.face.box == pytest.approx(box)


def test_flow_gives_up_on_another_picture(portrait):
    assert flow(portrait, clips.backdrop(size=(512, 512)), BOX, np.zeros(2)) is None


def test_likeness_ignores_light_but_not_content(portrait, portrait2):
    own = thumbnail(portrait, BOX)
    assert likeness(own, thumbnail(portrait // 2 + 90, BOX)) > 0.98
    assert likeness(own, thumbnail(portrait2, BOX)) < 0.5
    assert likeness(own, np.full_like(own, 99)) < 0.2


def test_steadying_damps_jitter_and_does_not_trail_a_moving_face():
    random = np.random.default_rng(0)
    truth = random.uniform(0, 200, (478, 3))
    steady, errors = truth, []
    for _ in range(40):
        truth = move_landmarks(truth, shift((15, -4)))
        steady = steadied(move_landmarks(steady, shift((15, -4))), truth + random.normal(0, 0.6, truth.shape))
        errors.append((steady - truth)[:, :2])
    assert np.std(errors) < 0.35
    assert np.abs(np.mean(errors, axis=(0, 1))).max() < 0.02


def test_a_mouth_that_opens_is_followed_at_once():
    closed = np.random.default_rng(0).uniform(0, 200, (478, 3))
    opened = closed.copy()
    opened[:20, 1] += 10
    assert np.abs(steadied(closed, opened) - opened).max() < 0.5


def test_a_cut_is_told_from_a_flash_and_a_pan():
    changes, wide = ChangeDetector(), clips.backdrop(1, (500, 216))
    shots = [wide[:, :384], wide[:, 6:390], wide[:, 6:390] // 2 + 120, wide[:, 12:396], clips.backdrop(2)]
    cuts = [changes.notice(np.ascontiguousarray(shot)).cut for shot in shots]
    assert cuts == [Cut.CERTAIN, Cut.NONE, Cut.NONE, Cut.NONE, Cut.CERTAIN]
