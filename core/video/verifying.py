"""Matching the frames of a saved video against the original's."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.recipe import Recipe
from guise.core.media.video.frame import Frame
from guise.core.media.video.reader import VideoReader
from guise.core.protect.check import bar_for, cover_bar
from guise.core.recognition.comparison import realigned
from guise.core.recognition.matcher import Matcher
from guise.core.video.analysis import VideoAnalysis
from guise.core.video.painting import FrameFace
from guise.core.video.report import runs_of
from guise.core.video.stages import ahead

_NEAR = 0.25  # seconds on each side of a close frame in which every frame is checked, and of a match, covered
_WAVER = 0.5  # of the way from the cover bar to the close one: how much more a frame between two may have
_NOISE = 0.1  # of the same: how much a second encoding may add


@dataclass(eq=False)
class AlteredRun:
    """Frames in a row in which a track's face was altered by a `recipe`."""

    track: int
    person: int
    recipe: Recipe
    first: int
    last: int


class AlteredRuns:
    """Collects them from frames that are given in order."""

    def __init__(self) -> None:
        self.found: list[AlteredRun] = []
        self._open: dict[tuple[int, int], AlteredRun] = {}

    def add(self, number: int, faces: list[FrameFace]) -> None:
        before, self._open = self._open, {}
        for face in faces:
            if face.action == "altered" and face.person is not None:
                if (name := (face.track, face.person)) not in before:
                    before[name] = AlteredRun(*name, face.recipe, number, number)
                    self.found.append(before[name])
                self._open[name] = before[name]
                before[name].last = number


Evidence = dict[tuple[int, AlteredRun], float]
"""The similarity to the original, for frames of runs."""


def check_saved(
    saved: Path,
    first: int,
    runs: list[AlteredRun],
    video: VideoAnalysis,
    original: Callable[[int], Frame],
    matcher: Matcher,
    progress: Callable[[float], object],
) -> Evidence:
    """Check a file that begins with the frame `first`: the frames of which the analysis has a template, and
    then every frame near one that is nearly close."""
    if not runs:
        return {}
    times, evidence = video.times, Evidence()

    def template(number: int, track: int, keypoints: Array) -> Array:
        log = video.logs[track]
        if log.views[(index := bisect_left(log.views, number)) : index + 1] == [number]:
            return log.templates[index]
        return matcher.embed([(video.seam.unroll(original(number)).pixels, keypoints)])[0]

    def read(wanted: set[tuple[int, AlteredRun]]) -> Iterator[tuple[int, AlteredRun, Frame, Array, Array]]:
        frame, at = None, -1
        for number, run in sorted(wanted, key=lambda each: each[0]):
            if frame is None or at != number:
                # From the middle of its time, since containers round the start.
                middle = times[number : number + 2].mean() if number + 1 < len(times) else np.inf
                since = min(middle - times[first], reader.seconds)
                frame, at = video.seam.unroll(reader.frame_at(reader.start + since)), number
            keypoints = video.faces(number)[run.track].keypoints
            assert keypoints is not None
            yield number, run, frame, keypoints, template(number, run.track, keypoints)

    def check(wanted: set[tuple[int, AlteredRun]], done: float) -> None:
        with ahead(read(wanted)) as faces:
            for count, (number, run, frame, keypoints, before) in enumerate(faces):
                progress(done + count / len(wanted) / 2)
                evidence[number, run] = float(matcher.embed([realigned(frame.pixels, keypoints)])[0] @ before)

    def sampled(run: AlteredRun) -> list[int]:
        views = video.logs[run.track].views
        return views[bisect_left(views, run.first) : bisect_right(views, run.last)] or [run.first]

    with VideoReader(saved, quick=True) as reader:
        check({(number, run) for run in runs for number in sampled(run)}, 0)
        near_close = matcher.catch_threshold - _WAVER * (cover_bar(matcher) - matcher.catch_threshold)
        hiding = {run for run in runs if not run.recipe.recognisable_by_choice}
        close = [each for each, value in evidence.items() if value >= near_close and each[1] in hiding]
        check(
            {(near, run) for number, run in close for near in _near(number, run, times)} - set(evidence), 0.5
        )
    return evidence


def _near(number: int, run: AlteredRun, times: Array) -> range:
    start, stop = np.searchsorted(times, (times[number] - _NEAR, times[number] + _NEAR))
    return range(max(min(start, number - 1), run.first), min(max(stop, number + 1), run.last) + 1)


def exposures(
    evidence: Evidence, video: VideoAnalysis, matcher: Matcher
) -> Mapping[int, list[tuple[int, int]]]:
    """For each person, the spans to cover, if any saved frame is over its bar."""
    over = {(number, run): value - bar_for(run.recipe, matcher) for (number, run), value in evidence.items()}
    frames: dict[int, list[int]] = {}
    for (number, run), excess in over.items() if max(over.values(), default=-1) >= 0 else ():
        if excess >= -_NOISE * (cover_bar(matcher) - matcher.catch_threshold):
            frames.setdefault(run.person, []).extend(_near(number, run, video.times))
    return {person: runs_of(numbers) for person, numbers in frames.items()}
