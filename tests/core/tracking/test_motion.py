import cv2
import numpy as np
import pytest

from guise.core.detection.detect import find_faces
from guise.core.detection.fitness import FAINT
from guise.core.detection.sighting import Sighting
from guise.core.domain.face import Face
from guise.core.geometry.topology import BROWS, MOUTH
from guise.core.render.cover import footprint
from guise.core.tracking import track as tracking
from guise.core.tracking.changes import ChangeDetector, Cut
from guise.core.tracking.motion import flow, likeness, move_landmarks, shift, thumbnail
from guise.core.tracking.smoothing import carried, steadied
from guise.core.tracking.track import Track
from guise.core.tracking.tracker import Tracker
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
    track = Track(1, room, Face(box, 0.9, problem="turned away"), looks_back=True)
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
    opened[MOUTH, 1] += 10
    assert np.abs(steadied(closed, opened) - opened).max() < 0.5


def test_each_point_goes_with_the_skin_around_it(portrait):
    mesh = find_faces(portrait)[0].landmarks
    rows, columns = np.indices(portrait.shape[:2], "f")
    raised = cv2.remap(portrait, columns, rows + (rows < mesh[1, 1] - 15), cv2.INTER_LINEAR)
    moves = carried(portrait, raised, mesh, shift((0, 0)))[0] - mesh
    assert moves[[*BROWS[0], *BROWS[1]], 1].mean() == pytest.approx(-1, abs=0.2)
    assert np.abs(moves[MOUTH]).max() < 0.1


def test_a_still_face_is_fitted_less_often_but_at_once_when_it_blinks(portrait, monkeypatch):
    face, fits, refit = find_faces(portrait)[0], [], tracking._refit
    monkeypatch.setattr(tracking, "_refit", lambda *each: fits.append(number) or refit(*each))
    track, (x, y) = Track(1, portrait, face, looks_back=True), face.landmarks[468, :2].astype(int)
    shut = cv2.ellipse(portrait.copy(), (x, y), (8, 3), 0, 0, 360, portrait[y + 15, x].tolist(), -1)
    for number in range(1, 8):
        track.advance(portrait, shut if number == 7 else portrait, 1 / 30, cut=False, pan=None)
    assert fits == [3, 6, 7]


def test_a_mesh_on_a_blank_wall_is_no_face_but_one_in_the_dark_is(portrait, monkeypatch):
    monkeypatch.setattr(tracking, "_refit", lambda _, expected: expected)
    for after, problem in ((np.full_like(portrait, 90), tracking.LOST), (portrait // 10, FAINT)):
        track = Track(1, portrait, find_faces(portrait)[0], looks_back=True)
        track.advance(portrait, after, 0.04, cut=False, pan=None)
        assert track.face.problem == problem


def test_the_cover_of_a_lost_face_holds_every_corner_of_its_place():
    room, box = clips.backdrop(), (100, 50, 60, 78)
    track = Track(1, room, Face(box, 0.4, problem="turned away"), looks_back=True)
    track.advance(room, room, 0.04, cut=False, pan=None)
    opacity, where = np.zeros(room.shape[:2]), footprint(room, track.face)
    opacity[where.place] = where.opacity
    assert opacity[50:128, 100:160].min() > 0.95


def test_a_face_that_peeps_out_beside_another_keeps_its_own_place(portrait, monkeypatch):
    tracker = Tracker(1, 1, looks_back=True)
    tracker.advance(portrait, 0)
    tracker.admit([Sighting(225, 122, 105, 0, 0.9)])
    both = Face((175, 60, 190, 130), 0.8, problem="turned away")
    monkeypatch.setattr("guise.core.tracking.tracker.face_at", lambda *_: both)
    tracker.admit([beside := Sighting(320, 120, 90, 0, 0.6)])
    assert [(each.face.problem is None, each.face.box == beside.box) for each in tracker.faces] == [
        (True, False),
        (False, True),
    ]


def test_a_cut_is_told_from_a_flash_and_a_pan():
    changes, wide = ChangeDetector(), clips.backdrop(1, (500, 216))
    shots = [wide[:, :384], wide[:, 6:390], wide[:, 6:390] // 2 + 120, wide[:, 12:396], clips.backdrop(2)]
    cuts = [changes.notice(np.ascontiguousarray(shot)).cut for shot in shots]
    assert cuts == [Cut.CERTAIN, Cut.NONE, Cut.NONE, Cut.NONE, Cut.CERTAIN]
