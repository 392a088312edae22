import itertools
import weakref

import numpy as np
import pytest

from guise.core.tracking import offline
from guise.core.tracking.changes import Cut
from guise.core.tracking.motion import grow
from guise.core.tracking.offline import track_offline
from tests import clips

ROOM = clips.backdrop()


@pytest.fixture(scope="module")
def eileen(portrait):
    return clips.head(portrait)


@pytest.fixture(scope="module")
def grace(portrait2):
    return clips.head(portrait2)


def track(pictures):
    return list(track_offline(clips.frames(pictures), "built-in"))


def bare_pixels(scene, where):
    """How many pixels of `where` lie outside every face's box."""
    bare = np.ones(scene.frame.pixels.shape[:2], bool)
    for each in scene.faces:
        x, y, width, height = grow(each.face.box, 0.1 if each.face.problem else 0)
        bare[max(0, round(y)) : max(0, round(y + height)), max(0, round(x)) : max(0, round(x + width))] = (
            False
        )
    return bare[where].sum()


def test_someone_entering_is_hidden_from_their_first_pixel(eileen):
    places = range(-130, 100, 16)
    scenes = track([clips.stage(ROOM, (eileen, x, 40)) for x in places])
    assert [bare_pixels(s, clips.features(x, 40)) for s, x in zip(scenes, places, strict=True)] == [0] * 15
    assert scenes[-1].faces[0].face.problem is None


def test_someone_who_walks_out_takes_their_cover_along_and_is_hidden_when_they_return(eileen):
    places = [*range(200, 500, 20), *range(500, 200, -20)]
    scenes = track([clips.stage(ROOM, (eileen, x, 40)) for x in places])
    assert not any(bare_pixels(s, clips.features(x, 40)) for s, x in zip(scenes, places, strict=True))
    assert not any(s.faces for s, x in zip(scenes, places, strict=True) if x > 440)


def test_a_face_that_detectors_miss_at_first_is_traced_back(eileen, monkeypatch):
    pictures = [clips.stage(ROOM, (eileen, 40 + 12 * n, 40)) for n in range(12)]
    search = offline.sight_faces
    monkeypatch.setattr(offline.TileSearch, "search", lambda *_: [])
    monkeypatch.setattr(offline, "sight_faces", lambda p, **_: search(p) if p is pictures[-1] else [])
    for n, scene in enumerate(track(pictures)):
        assert bare_pixels(scene, clips.features(40 + 12 * n, 40)) == 0
        assert [each.face.problem for each in scene.faces] == [None]


def test_a_face_stays_hidden_while_something_passes_before_it(eileen):
    board = clips.backdrop(5, (90, 150))
    places = [0, 30, 60, 90, 120, 145, 145, 145, 175, 205, 235, 265, 295]
    scenes = track([clips.stage(ROOM, (eileen, 130, 40), (board, x, 30)) for x in places])
    for scene, x in zip(scenes, places, strict=True):
        showing = np.zeros(ROOM.shape[:2], bool)
        showing[clips.features(130, 40)] = True
        showing[:, x : x + 90] = False
        assert bare_pixels(scene, showing) == 0
    assert all(each.face.problem for each in scenes[6].faces) and scenes[6].faces
    assert any(each.face.problem is None for each in scenes[-1].faces)


def test_a_face_that_is_first_found_before_a_larger_one_is_traced_back(portrait, portrait2, monkeypatch):
    large, small, places = (
        clips.head(portrait, 300),
        clips.head(portrait2, 70)[:, 15:55],
        range(300, 150, -12),
    )
    pictures = [clips.stage(ROOM, (large, -20, -45), (small, x - 10, 105)) for x in places]
    search = offline.sight_faces
    found = {id(pictures[0]): search(clips.stage(ROOM, (large, -20, -45)))}
    found[id(pictures[-1])] = search(clips.stage(ROOM, (small, places[-1] - 10, 105)))
    monkeypatch.setattr(offline.TileSearch, "search", lambda *_: [])
    monkeypatch.setattr(offline, "sight_faces", lambda p, **_: found.get(id(p), []))
    for scene, x in zip(track(pictures), places, strict=True):
        assert bare_pixels(scene, clips.features(x - 25, 105, 70)) == 0


def test_a_face_that_sets_off_at_a_run_keeps_its_track(eileen):
    scenes = track([clips.stage(ROOM, (eileen, x, 40)) for x in (10, 10, 45, 80, 115, 150)])
    assert [[(each.track, each.face.problem) for each in scene.faces] for scene in scenes] == [
        [(1, None)]
    ] * 6


def test_a_face_in_a_single_frame_is_found(grace):
    scenes = track([clips.stage(ROOM, *[(grace, 200, 50)] * (n == 3)) for n in range(6)])
    assert bare_pixels(scenes[3], clips.features(200, 50)) == 0


def test_a_cut_leaves_no_cover_behind_and_no_face_bare(eileen, grace):
    first, second = clips.stage(ROOM, (eileen, 20, 40)), clips.stage(clips.backdrop(2), (grace, 240, 70))
    scenes = track([first] * 3 + [second] * 3)
    assert [[each.face.box[0] > 190 for each in scene.faces] for scene in scenes] == [[False]] * 3 + [
        [True]
    ] * 3


def test_only_the_waiting_frames_are_held(monkeypatch):
    monkeypatch.setattr(offline, "sight_faces", lambda *_, **__: [])
    alive = weakref.WeakSet()

    def endless():
        for n in itertools.count():
            frame = clips.Frame(ROOM, clips.Fraction(n, 10), clips.Fraction(1, 10))
            alive.add(frame)
            yield frame

    assert max(len(alive) for _ in itertools.islice(track_offline(endless()), 300)) <= 24


def test_a_swing_of_the_camera_is_no_cut_and_carries_the_face_along(eileen):
    wide = clips.stage(np.hstack([clips.backdrop(seed) for seed in range(3)]), (eileen, 270, 40))
    lefts = [0, 0, 70, 140, 210, 280, 330]
    scenes = track([wide[:, left : left + 384].copy() for left in lefts])
    assert Cut.CERTAIN not in [scene.cut for scene in scenes[1:]]
    for scene, left in zip(scenes, lefts, strict=True):
        assert scene.faces[0].track == 1
        assert bare_pixels(scene, clips.features(270 - left, 40)) == 0


def test_a_face_that_holds_still_stays_covered_long_after_every_network_has_lost_it(eileen, monkeypatch):
    pictures = [clips.stage(ROOM, (eileen, 60, 40)) for _ in range(24)]
    search = offline.sight_faces
    monkeypatch.setattr(offline, "sight_faces", lambda p, **_: search(p) if p is pictures[0] else [])
    monkeypatch.setattr("guise.core.tracking.tracker.look", lambda *_, **__: [])
    scenes = list(track_offline(clips.frames(pictures, rate=1), "built-in"))
    assert scenes[-1].faces[0].face.problem
    assert max(bare_pixels(scene, clips.features(60, 40)) for scene in scenes) == 0


@pytest.mark.parametrize("swapped", [False, True])
def test_a_track_is_not_broken_by_the_edge_of_the_picture_but_by_a_change_of_face(eileen, grace, swapped):
    pictures = [clips.stage(ROOM, (eileen, x, 40)) for x in range(164, 285, 40)]
    pictures.append(clips.stage(ROOM, (grace if swapped else eileen, 324, 40)))
    assert [each.jumped for scene in track(pictures) for each in scene.faces] == [False] * 4 + [swapped]


@pytest.mark.parametrize("start", range(-105, -65, 10))
def test_someone_who_runs_in_over_the_edge_is_one_track_and_leaves_no_cover_behind(eileen, start):
    places = [(start + 30 * n, 40 + 12 * (n % 2)) for n in range(8)]
    scenes = track([clips.stage(ROOM, (eileen, *place)) for place in places])
    assert len({each.track for scene in scenes for each in scene.faces}) == 1
    assert not any(each.jumped for scene in scenes[3:] for each in scene.faces)
    assert not any(bare_pixels(s, clips.features(*at)) for s, at in zip(scenes, places, strict=True))
