"""Altering a video file from end to end. Decoding and searching, following, analysing, painting and
encoding each have a thread."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from guise.core.domain.errors import Cancelled
from guise.core.domain.recipe import Recipe
from guise.core.media.video import Frame, VideoReader
from guise.core.media.video_copy import copy_video
from guise.core.media.video_export import VideoExport
from guise.core.model_set import Models
from guise.core.recognition.matcher import Matcher
from guise.core.schemes.plan import Options
from guise.core.video.casting import Cast, Part, check_request
from guise.core.video.hindsight import Scene, follow, search_ahead
from guise.core.video.painting import paint_frame
from guise.core.video.panorama import Seam
from guise.core.video.people import People
from guise.core.video.report import VideoReport
from guise.core.video.stages import ahead, opencv_on_one_thread

_SEARCH_LEAD = 8  # frames; about as many as are tracked during one full search
_WARM_UP = 1.0  # seconds of work before the pace is worth quoting


@dataclass(frozen=True)
class Progress:
    """`seconds_left` is None until the pace is known."""

    fraction: float
    seconds_left: float | None


class _NoFace(Exception):
    """Leaves the writer's block so that no file appears."""


def alter_video(
    source: Path,
    output: Path,
    recipe: Recipe,
    *,
    models: Models,
    matcher: Matcher | None,
    options: Options | None = None,
    people: People | None = None,
    export: VideoExport | None = None,
    strict: bool = False,
    detector: str = "auto",
    copy_faceless: bool = False,
    progress: Callable[[Progress], None] | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> VideoReport:
    """Write `source` with every face altered or covered. The file appears whole or not at all.

    With no `matcher` the result is not checked, and the recogniser only tells people apart.
    `people` are those that a preview has met, so that they get the faces that it showed.
    """
    options = options or Options()
    check_request(recipe, models.face_model, options)
    report, originals = VideoReport(), deque[Frame]()

    def go_on() -> None:
        if cancelled and cancelled():
            raise Cancelled(f"{source}: cancelled; nothing was saved")

    def read(frames: Iterator[Frame]) -> Iterator[Frame]:
        for frame in frames:
            go_on()
            originals.append(frame)
            yield seam.unroll(frame)

    def cast_parts(scenes: Iterator[Scene]) -> Iterator[tuple[Frame, list[Part]]]:
        known = people.copy() if people else People(matcher or models.matcher)
        cast = Cast(recipe, models, known, source, options, checked=matcher is not None)
        for scene in map(seam.once, scenes):
            frame = scene.frame
            parts = cast.assign(frame.pixels, scene.faces, float(frame.time), cut=bool(scene.cut))
            report.add(frame, parts)
            yield frame, parts

    def paint(cast: Iterator[tuple[Frame, list[Part]]]) -> Iterator[Frame]:
        for frame, parts in cast:
            painted = paint_frame(frame.pixels, parts, strict=strict)
            boxes = [part.analysis.face.box for part in parts]
            yield replace(frame, pixels=seam.roll_up(frame.pixels, painted, boxes))

    with (
        contextlib.suppress(_NoFace),
        VideoReader(source, go_on=go_on) as reader,
        copy_video(reader, output, export) as copy,
    ):
        pace, seam = _Pace(*copy.span), Seam(reader.format)
        with (
            opencv_on_one_thread(),
            ahead(search_ahead(read(copy.frames()), detector), depth=_SEARCH_LEAD) as scouted,
            ahead(follow(scouted)) as scenes,
            ahead(cast_parts(scenes)) as cast,
            ahead(paint(cast)) as altered,
        ):
            for frame in altered:
                go_on()
                copy.write(originals.popleft(), frame.pixels)
                if progress:
                    progress(pace.at(frame))
        for face in report.faces if seam.margin else ():
            face["box"][0] = round(face["box"][0] - seam.margin, 1)
        if not (report.faces or copy_faceless):
            raise _NoFace
        report.written, report.sound = True, copy.has_sound
        report.notes = copy.notes
    return report


class _Pace:
    """Timed from the first finished frame, since loading the models says nothing about the rest."""

    def __init__(self, start: float, end: float) -> None:
        self._start, self._seconds = start, end - start
        self._first: tuple[float, float] | None = None

    def at(self, frame: Frame) -> Progress:
        done = float(frame.time + frame.duration) - self._start
        fraction, now = min(done / max(self._seconds, 1e-3), 1.0), time.monotonic()
        since, before = self._first = self._first or (now, fraction)
        if now - since < _WARM_UP or fraction <= before:
            return Progress(fraction, None)
        return Progress(fraction, (now - since) * (1 - fraction) / (fraction - before))
