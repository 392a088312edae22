from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
import pytest

from guise.core.domain.attempt import FIRST
from guise.core.domain.recipe import Recipe
from guise.core.media.video.frame import VideoFormat
from guise.core.media.video.reader import VideoReader
from guise.core.media.video.writer import write_video
from guise.core.protect.pipeline import keypoints_after, render
from guise.core.video import settling
from guise.core.video.analysis import analyse_video
from tests import clips
from tests.loaded import MODELS


@pytest.fixture
def portraits(tmp_path, eileen):
    path = clips.save(tmp_path / "a.mp4", [clips.stage(clips.backdrop(), (eileen, 90, 40))] * 2)
    with VideoReader(path) as reader, analyse_video(reader, MODELS) as video:
        return settling.portraits_of(video, video.tracklets, MODELS)


def test_a_face_is_drawn_again_only_if_encoding_brings_the_old_one_back(portraits, monkeypatch):
    def original(part):
        whole = portraits.views[0][0]
        x, y = cv2.minMaxLoc(cv2.matchTemplate(whole, part, cv2.TM_SQDIFF))[2]
        return whole[y:, x:][: len(part), : part.shape[1]]

    def settled(*encodings):
        waiting = iter(encodings)
        monkeypatch.setattr(settling, "as_saved", lambda pixels: next(waiting, np.copy)(pixels))
        return settling.settle(portraits, Recipe(seed=1), FIRST, MODELS.matcher)

    (plain, _), (again, similarity) = settled(), settled(original, original)
    assert again.draw > plain.draw and similarity < MODELS.matcher.catch_threshold


def test_a_face_is_strengthened_if_only_the_logs_template_is_close_to_it(portraits):
    recipe, ((pixels, analysis, _), *_) = Recipe(seed=1), portraits.views
    plain, _ = settling.settle(portraits, recipe, FIRST, MODELS.matcher)
    result = render(pixels, [analysis], [recipe], [plain]), keypoints_after(analysis, recipe, plain)
    close = replace(
        portraits, views=[*portraits.views, (pixels, analysis, MODELS.matcher.embed([result])[0])]
    )
    assert settling.settle(close, recipe, FIRST, MODELS.matcher)[0].boost > plain.boost


def test_the_trial_encoding_is_an_exports(tmp_path, eileen):
    with write_video(tmp_path / "a.mp4", VideoFormat((120, 120), Fraction(12), Fraction(1, 12))) as writer:
        writer.write(*clips.frames([eileen]))
    with VideoReader(tmp_path / "a.mp4") as reader:
        assert np.array_equal(settling.as_saved(eileen), next(reader.frames()).pixels)
    assert settling.as_saved(eileen[1:, 1:]).shape == eileen.shape
