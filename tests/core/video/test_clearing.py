"""A board slides off a face that holds still."""

from dataclasses import replace

import numpy as np
import pytest

from guise.core.analysis.keyframes import HIDDEN, measure
from guise.core.detection.detect import find_faces
from guise.core.domain.recipe import Recipe
from guise.core.media.video.reader import VideoReader
from guise.core.schemes.plan import Options
from guise.core.video.analysis import analyse_video
from guise.core.video.clearing import Clearings
from guise.core.video.edit import Edit
from guise.core.video.light import steadily_lit
from guise.core.video.rendering import VideoRenderer
from guise.core.video.tracks import CLEARING, TrackLog
from tests import clips
from tests.loaded import MODELS

BOARD = np.full((216, 100, 3), (40, 90, 200), np.uint8)


@pytest.fixture(scope="module")
def bare(portrait):
    return clips.stage(clips.backdrop(), (clips.head(portrait, 200), 90, 8))


@pytest.fixture(scope="module")
def renderer(tmp_path_factory, bare):
    edges = [0, *[186] * 3, *range(186, 90, -4)]
    pictures = [clips.stage(bare, (BOARD, edge - 100, 0)) for edge in edges]
    path = clips.save(tmp_path_factory.mktemp("clearing") / "a.mp4", pictures)
    with VideoReader(path) as reader, analyse_video(reader, MODELS) as video:
        yield (renderer := VideoRenderer(path, video, MODELS, Options(), checked=False))
        renderer.close()


@pytest.fixture(scope="module")
def clearing(renderer):
    frames = renderer.video.logs[0].clearing(len(renderer.video) - 1)
    assert len(frames) == CLEARING
    return frames


def test_its_mesh_does_not_creep(renderer, clearing):
    meshes = np.array([renderer.video.faces(n)[0].landmarks[:, :2] for n in clearing])
    assert np.median(np.linalg.norm(meshes - meshes[-1], axis=2).mean(axis=1)) < 0.16


def test_it_is_painted_once_from_where_it_shows_most(renderer, clearing):
    edit = Edit(Recipe(seed=1), renderer.video.tracklets)
    fits = [renderer.faces(edit, n)[0].analysis.fit for n in clearing]
    ((frame, _),) = {(key.frame, share) for fit in fits for key, share in fit.keys}
    assert frame > clearing[4]


def test_a_guess_at_the_light_on_its_hidden_part_counts_for_little(bare):
    mesh = find_faces(bare)[0].landmarks
    key = measure(0, bare, mesh, MODELS, key=False).sample
    dimmed = measure(0, np.uint8(bare * 0.88), mesh, MODELS, key=False).sample
    half = replace(dimmed, masks=replace(key.masks, things=np.full_like(key.masks.things, 0.3)))
    whole, hidden = (steadily_lit(each, [(key, 1)]).tone[0] - key.tone[0] for each in (dimmed, half))
    assert 0 < hidden / whole < 0.25


def test_a_mouth_that_opens_later_is_not_opened_earlier(bare):
    shut, log, clearings = (
        find_faces(bare)[0],
        TrackLog(0, starts=[0, 1], problems=[HIDDEN, None]),
        Clearings(),
    )
    mesh = shut.landmarks.copy()
    mesh[14, 1] += 0.05 * shut.box[3]
    frames = [{0: face} for face in (*[shut] * CLEARING, replace(shut, landmarks=mesh))]
    for log.last, faces in enumerate(frames):
        clearings.see(log.last, bare, faces, [log])
    assert frames[1][0] is not shut and frames[1][0].landmarks == pytest.approx(shut.landmarks, abs=0.05)
