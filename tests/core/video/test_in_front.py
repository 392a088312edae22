import cv2
import numpy as np
import pytest

from guise.core.detection.detect import find_faces
from guise.core.domain.face import Face
from guise.core.domain.recipe import Recipe, Target
from guise.core.media.video.reader import VideoReader
from guise.core.protect.pipeline import analyse
from guise.core.schemes.plan import Options
from guise.core.tracking.track import LOST
from guise.core.video.analysis import analyse_video
from guise.core.video.edit import Edit
from guise.core.video.in_front import Overlaps
from guise.core.video.painting import FrameFace, paint
from guise.core.video.panorama import Seam
from guise.core.video.rendering import VideoRenderer
from tests import clips
from tests.loaded import MODELS

PLACES = range(290, 120, -10)


@pytest.fixture
def frames(tmp_path, eileen, portrait2):
    """Grace, who is covered, comes from the right to pass before or behind Eileen."""

    def run(action, *, before):
        grace, host = clips.head(portrait2, 100)[:, 22:78], (eileen[:, :92], 90, 40)
        layers = ([host, (grace, x + 22, 55)] for x in PLACES)
        pictures = [clips.stage(clips.backdrop(), *each[:: 1 if before else -1]) for each in layers]
        path = clips.save(tmp_path / "talk.mp4", pictures)
        with VideoReader(path) as reader, analyse_video(reader, MODELS) as video:
            edit = Edit(Recipe(seed=1, action="cover", cover="solid"), video.tracklets).treated(1, action)
            renderer = VideoRenderer(path, video, MODELS, Options(), checked=False)
            shown = [renderer.show(edit, n) for n in range(len(video))]
            renderer.close()
        return [(each.original.pixels, each.frame.pixels) for each in shown]

    return run


def test_the_cover_of_someone_behind_stays_off_a_spared_face(frames):
    assert not any(clips.change(*pair, clips.features(90, 40)) for pair in frames("spare", before=False))


def test_the_cover_of_someone_behind_stays_off_a_new_face(frames):
    (original, alone), *passing = frames("alter", before=False)
    place = clips.features(90, 40)
    new = clips.change(original, alone, place)
    assert new > 5
    assert max(clips.change(alone, painted, place) for _, painted in passing) < new / 2


@pytest.mark.parametrize("action", ["spare", "alter"])
def test_someone_who_passes_before_a_face_stays_covered(frames, action):
    for (_, painted), x in zip(frames(action, before=True), PLACES, strict=True):
        assert np.ptp(painted[clips.features(x, 55, 100)], axis=(0, 1)).max() == 0


def test_hair_that_hid_a_face_is_not_painted_on_it_afterwards(tmp_path, portrait):
    head = clips.head(portrait, 200)
    bare = clips.stage(clips.backdrop(), (head, 90, 8))
    path = clips.save(tmp_path / "a.mp4", [clips.stage(bare, (head[:56], 90, 30))] * 2 + [bare] * 14)
    with VideoReader(path) as reader, analyse_video(reader, MODELS) as video:
        renderer = VideoRenderer(path, video, MODELS, Options(), checked=False)
        edit = Edit(Recipe(seed=1), video.tracklets)
        hidden, after, last = (renderer.show(edit, n).frame.pixels for n in (1, 2, 15))
        renderer.close()
    brows = np.s_[74:84, 165:215]
    assert clips.change(after, last, brows) < clips.change(hidden, last, brows) / 2


def test_new_hair_stays_while_someone_spared_is_behind_it(portrait):
    face, (frame,) = find_faces(portrait)[0], clips.frames([portrait])
    aged = FrameFace(1, 1, analyse(portrait, face, MODELS), Recipe(seed=1, age=Target(("old",))))
    place = Face((150, 20, 90, 110), 0.9, problem=LOST)
    behind = FrameFace(2, 2, analyse(portrait, place, MODELS), Recipe(seed=1)).spared()
    alone, hiding = (paint(frame, faces, Seam(), strict=False) for faces in ([aged], [aged, behind]))
    assert np.array_equal(alone.frame.pixels, hiding.frame.pixels)


def test_as_little_as_an_eye_on_the_rim_is_noticed(portrait):
    face, doubted = find_faces(portrait)[0], []
    overlaps, (x, y) = Overlaps(doubted), face.landmarks[187, :2].astype(int)
    other = Face((x - 50, y - 30, 60, 70), 0.9)
    overlaps.see(0, portrait, face, [])
    overlaps.see(1, portrait, face, [other])
    overlaps.see(2, cv2.ellipse(portrait.copy(), (x, y), (5, 3), 0, 0, 360, (40, 30, 30), -1), face, [other])
    assert doubted == [2]
