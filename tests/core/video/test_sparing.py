"""Eileen is spared, through what makes it hard to be sure of her."""

import cv2
import numpy as np

from guise.core.detection.detect import find_faces
from guise.core.domain.recipe import Recipe
from guise.core.media.video.reader import VideoReader
from guise.core.schemes.plan import Options
from guise.core.video.analysis import analyse_video
from guise.core.video.rendering import VideoRenderer
from guise.core.video.restoring import edit_for
from guise.core.video.tracks import TrackLogger
from tests import clips
from tests.loaded import MODELS


def changes(path, pictures, eileen, places):
    """By how much the features at each frame's place are changed."""
    reference = MODELS.matcher.embed([(eileen, find_faces(eileen)[0].keypoints)])[0]
    with VideoReader(clips.save(path, pictures)) as reader, analyse_video(reader, MODELS) as video:
        edit = edit_for(video, Recipe(seed=1, action="cover"), MODELS.matcher, None, [reference])
        renderer = VideoRenderer(path, video, MODELS, Options(), checked=False)
        shown = [renderer.show(edit, n) for n in range(len(video))]
        renderer.close()
    return [
        clips.change(each.original.pixels, each.frame.pixels, clips.features(x, 40))
        for each, x in zip(shown, places, strict=True)
    ]


def test_she_is_spared_up_to_a_dissolve_and_nobody_shows_in_it(tmp_path, eileen, grace):
    one, other = (clips.stage(clips.backdrop(n), (who, 130, 40)) for n, who in enumerate((eileen, grace)))
    shares = np.interp(range(26), (7, 19), (0, 1))
    pictures = [cv2.addWeighted(one, 1 - share, other, share, 0) for share in shares]
    changed = changes(tmp_path / "a.mp4", pictures, eileen, [130] * 26)
    assert max(changed[:8]) == 0 and min(changed[8:]) > 10


def test_she_is_spared_through_a_swing_of_the_camera(tmp_path, eileen):
    wide = clips.stage(np.hstack([clips.backdrop(seed) for seed in range(3)]), (eileen, 250, 40))
    lefts = [0, 0, 0, 0, 60, 120, 180, 240]
    pictures = [cv2.blur(wide[:, left : left + 384], (15 if left else 1, 1)) for left in lefts]
    assert max(changes(tmp_path / "a.mp4", pictures, eileen, [250 - left for left in lefts])) == 0


def test_a_swing_is_no_excuse_for_a_face_that_looks_different(eileen, grace):
    logger = TrackLogger(0, MODELS)
    for number, who in enumerate((eileen, eileen, grace)):
        logger.add(number, number, who, find_faces(who)[0], jumped=False, swung=True)
    assert (logger.log.views, logger.log.smeared) == ([0, 1, 2], [1])
