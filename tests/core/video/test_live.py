import numpy as np
import pytest

from guise.core.media.video.frame import Projection, VideoFormat
from guise.core.tracking import online
from guise.core.tracking import track as tracking_track
from guise.core.tracking import tracker as tracking
from guise.core.video import live
from guise.core.video.live import Live
from tests import clips

ROOM = clips.backdrop()


class PatientFeed:
    """Drops nothing, so that a test sees the same frames on any machine."""

    def __init__(self, pictures, **more):
        self.format = VideoFormat(pictures[0].shape[1::-1], clips.Fraction(12), clips.TICK, **more)
        self._frames = iter(clips.frames(pictures))

    def take(self):
        return next(self._frames, None)

    def interrupt(self):
        pass


def run(faces, pictures, **more):
    return list(Live(faces, **more).run(PatientFeed(pictures)))


def see_only(monkeypatch, first):
    """Detectors find nothing in any other picture."""
    search = online.sight_faces
    monkeypatch.setattr(online, "sight_faces", lambda pixels, **_: search(pixels) if pixels is first else [])
    monkeypatch.setattr(online.TileSearch, "search", lambda *_: [])


def test_a_face_stays_covered_and_followed_when_every_network_loses_it(new_faces, eileen, monkeypatch):
    pictures = [clips.stage(ROOM, (eileen, 40 + 9 * n, 40)) for n in range(16)]
    see_only(monkeypatch, pictures[0])
    monkeypatch.setattr(tracking_track, "fit_mesh", lambda *_, **__: None)
    monkeypatch.setattr(tracking, "look", lambda *_, **__: [])
    shown = run(new_faces(), pictures)
    assert [each.faces[0].action for each in shown] == ["altered"] + ["covered"] * 15
    for n, each in enumerate(shown):
        assert clips.change(pictures[n], each.frame.pixels, clips.features(40 + 9 * n, 40)) > 7


@pytest.mark.parametrize("stage", ["guise.core.video.live.paint", "guise.core.tracking.tracker.look"])
def test_a_frame_that_fails_is_hidden_and_the_next_is_not(new_faces, eileen, monkeypatch, stage):
    works, calls = live.paint if "paint" in stage else tracking.look, []

    def fails_once(*args, **more):
        calls.append(1)
        return 1 / 0 if len(calls) == 2 else works(*args, **more)

    monkeypatch.setattr(stage, fails_once)
    shown = run(new_faces(), [clips.stage(ROOM, (eileen, 60, 40)) for _ in range(4)])
    (hidden,) = [each for each in shown if each.failure]
    assert np.ptp(hidden.frame.pixels) == 0 and "ZeroDivisionError" in hidden.failure
    assert shown[-1].faces[0].action == "altered"


def test_strict_mode_blurs_a_newcomer_who_has_not_been_found(new_faces, eileen, grace, monkeypatch):
    pictures = [clips.stage(ROOM, (eileen, 60, 20)), clips.stage(ROOM, (grace, 165, 10), (eileen, 60, 20))]
    see_only(monkeypatch, pictures[0])
    loose, strict = (run(new_faces(), pictures, strict=strict)[1].frame.pixels for strict in (False, True))
    assert clips.change(pictures[1], loose, clips.features(165, 10)) < 2

    def detail(picture, where):
        return np.abs(np.diff(picture[where].astype(int), 2, axis=0)).mean()

    assert detail(strict, clips.features(165, 10)) < 0.12 * detail(loose, clips.features(165, 10))
    assert clips.change(loose, strict, clips.features(60, 20)) < 0.5


def test_what_is_kept_shows_no_newcomer_and_is_otherwise_what_was_shown(
    new_faces, eileen, grace, monkeypatch
):
    places = [384, 384, 360, 335, 310, 290, 270, 250]
    pictures = [clips.stage(ROOM, (eileen, 40, 40), (grace, x, 40)) for x in places]
    see_only(monkeypatch, pictures[0])
    path = Live(new_faces())
    shown = list(path.run(PatientFeed(pictures)))
    monkeypatch.undo()
    for x, picture, seen, kept in list(zip(places, pictures, shown, path.looking_back(shown), strict=True))[
        3:
    ]:
        assert clips.change(picture, seen.frame.pixels, clips.features(x, 40)) == 0
        assert clips.change(picture, kept.pixels, clips.features(x, 40)) > 7
        assert np.array_equal(kept.pixels[:, :170], seen.frame.pixels[:, :170])


def test_a_face_on_the_seam_of_a_360_degree_feed_is_one_face(new_faces, eileen):
    picture = clips.stage(clips.backdrop(size=(720, 360)), (eileen, 300, 100))
    path = Live(new_faces())
    (shown,) = path.run(PatientFeed([np.roll(picture, -360, axis=1)], projection=Projection(kind=1)))
    (kept,) = path.looking_back([shown])
    assert [face.action for face in shown.faces] == ["altered"]
    assert np.array_equal(kept.pixels, shown.frame.pixels)
    for half in (np.s_[146:182, 343:360], np.s_[146:182, 360:377]):
        assert clips.change(picture, np.roll(kept.pixels, 360, axis=1), half) > 7
