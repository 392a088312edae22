from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.recipe import Recipe
from guise.core.media.video.frame import VideoFormat
from guise.core.media.video.reader import VideoReader
from guise.core.media.video.writer import write_video
from guise.core.protect.pipeline import keypoints_after, render
from guise.core.recognition.comparison import realigned
from guise.core.video import settling
from guise.core.video.analysis import analyse_video
from guise.core.video.linking import unit
from tests import clips
from tests.loaded import MODELS

RECIPE, CLOSE = Recipe(seed=1), MODELS.matcher.catch_threshold


@pytest.fixture
def portraits(tmp_path, eileen):
    path = clips.save(tmp_path / "a.mp4", [clips.stage(clips.backdrop(), (eileen, 90, 40))] * 2)
    with VideoReader(path) as reader, analyse_video(reader, MODELS) as video:
        return settling.portraits_of(video, video.tracklets, MODELS)


def seen_with(portraits, attempt, *similarities):
    """With views in which this attempt's face has these similarities."""
    pixels, analysis, _ = portraits.views[0]
    saved = settling.as_saved(render(pixels, [analysis], [RECIPE], [attempt]))
    new = MODELS.matcher.embed([realigned(saved, keypoints_after(analysis, RECIPE, attempt))])[0]
    other = unit(portraits.template - (portraits.template @ new) * new)
    views = [(pixels, analysis, each * new + np.sqrt(1 - each**2) * other) for each in similarities]
    return replace(portraits, views=views)


@pytest.mark.parametrize(("gaps", "again"), [((0.2, 0.1), False), ((0.3, 0.01), True), ((0.1, 0.1), True)])
def test_a_face_is_drawn_again_unless_its_worst_portrait_and_their_mean_leave_room(portraits, gaps, again):
    portraits = seen_with(portraits, FIRST, *(CLOSE - each for each in gaps))
    attempt, worst = settling.settle(portraits, RECIPE, FIRST, MODELS.matcher)
    assert bool(attempt.draw) == again and not attempt.failed and worst < CLOSE - 0.04


def test_a_face_that_the_user_has_seen_is_strengthened_instead(portraits):
    start = Attempt(draw=3)
    attempt, _ = settling.settle(seen_with(portraits, start, CLOSE - 0.01), RECIPE, start, MODELS.matcher)
    assert attempt.draw == 3 and attempt.boost


def test_a_face_is_covered_if_encoding_brings_the_old_one_back(portraits, monkeypatch):
    monkeypatch.setattr(settling, "as_saved", lambda _: portraits.views[0][0])
    assert settling.settle(portraits, RECIPE, Attempt(boost=1.9), MODELS.matcher)[0].failed


def test_the_trial_encoding_is_an_exports(tmp_path, eileen):
    with write_video(tmp_path / "a.mp4", VideoFormat((120, 120), Fraction(12), Fraction(1, 12))) as writer:
        writer.write(*clips.frames([eileen]))
    with VideoReader(tmp_path / "a.mp4") as reader:
        assert np.array_equal(settling.as_saved(eileen), next(reader.frames()).pixels)
    assert settling.as_saved(eileen[1:, 1:]).shape == eileen.shape
