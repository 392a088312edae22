"""Altering a video file from end to end: analyse, render, check what was saved, and cover what matched."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from guise.core.detection.detect import sight_faces
from guise.core.domain.arrays import Pixels
from guise.core.domain.errors import Cancelled, OutputError
from guise.core.domain.face import Box, lies_outside, share_inside
from guise.core.domain.outcome import Outcome
from guise.core.domain.recipe import Recipe
from guise.core.media.files.paths import same_file
from guise.core.media.files.writing import Slot, staged
from guise.core.media.packets.edits import SLIVER
from guise.core.media.video.copy import copy_video
from guise.core.media.video.export import VideoExport, check_video_name
from guise.core.media.video.frame import Frame, moment
from guise.core.media.video.reader import VideoReader
from guise.core.model_set import Models
from guise.core.schemes.plan import Options
from guise.core.video.analysis import Misread, analyse_video
from guise.core.video.clothes import CLOTHING
from guise.core.video.edit import Edit
from guise.core.video.edit_file import SavedEdit
from guise.core.video.linking import referenced
from guise.core.video.painting import FrameFace, Shown, paint
from guise.core.video.recipes import check_request
from guise.core.video.rendering import VideoRenderer
from guise.core.video.report import VideoReport
from guise.core.video.restoring import edit_for
from guise.core.video.stages import ahead, opencv_on_one_thread
from guise.core.video.verifying import AlteredRuns, check_saved, exposures

_ANALYSED, _RENDERED = 0.5, 0.9  # shares of the time, by the end of those passes
_LEAD_IN = 2.0  # seconds on each side of a trimmed part in which a face may be found, and traced into it


def alter_video(
    source: Path,
    output: Path,
    recipe: Recipe,
    models: Models,
    *,
    verify: bool = True,
    options: Options | None = None,
    saved: SavedEdit | None = None,
    export: VideoExport | None = None,
    strict: bool = False,
    label: str = "",
    copy_faceless: bool = False,
    progress: Callable[[float], object] = lambda _: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> VideoReport:
    """Write `source` with every face altered or covered, but for what a `saved` edit or the references in
    `options` say. The file appears whole or not at all. `progress` is told the fraction that is done,
    which goes back if frames still matched, and the video is rendered again."""
    options, export = options or Options(), export or VideoExport()
    check_video_name(output, export.codec)
    for asked in (recipe, *(saved.recipes if saved else ())):
        check_request(asked, models.face_model, options)
    for path in filter(None, (output, export.matte)):
        if same_file(source, path):
            raise OutputError(f"{path}: is the original, which is never replaced")

    def stage(start: float, end: float) -> Callable[[float], None]:
        def step(fraction: float) -> None:
            if cancelled():
                raise Cancelled(f"{source}: cancelled; nothing was saved")
            progress(start + fraction * (end - start))

        return step

    def attempt(stack: contextlib.ExitStack, export: VideoExport) -> VideoReport:
        part = None
        if export.trim and not saved:  # an edit's frames count from the video's first
            start, end = (reader.start + min(each, reader.seconds) for each in export.trim)
            part = start - _LEAD_IN, end + _LEAD_IN
        video = stack.enter_context(analyse_video(reader, models, part=part, progress=stage(0, _ANALYSED)))
        edit = edit_for(video, recipe, models.matcher, saved, options.references)
        _check_masks(edit, *reader.format.size)
        renderer = VideoRenderer(source, video, models, options, checked=verify, scrubbing=False)
        stack.callback(renderer.close)
        while True:  # each rendering covers more frames; the second nearly always leaves none over the bar
            report, runs, first = _write(
                reader, stand_in, export, renderer, edit, strict, label, stage(_ANALYSED, _RENDERED)
            )
            if not (report.faces or report.regions or copy_faceless):
                for path in filter(None, (stand_in, export.matte)):
                    path.unlink()
                return replace(report, written=False, sound=False, notes=[])
            if not verify:
                break
            matcher = models.matcher
            evidence = check_saved(
                stand_in, first, runs.found, video, renderer.frame, matcher, stage(_RENDERED, 1)
            )
            for (_, run), similarity in evidence.items():
                report.judge(run.person, similarity, matcher)
            if not (found := exposures(evidence, video, matcher)):
                break
            for person, spans in found.items():
                renderer.exposures.setdefault(person, []).extend(spans)
        matches = referenced(edit.lanes, video.logs, options.references, models.matcher)
        in_spans = [span.action for n in matches for span in edit.person(n).spans]
        report.overruled = bool({*in_spans, *(edit.recipe_of(n).action for n in matches)} - {"spare"})
        stage(1, 1)(0)
        return report

    with contextlib.ExitStack() as stack:
        stack.enter_context(opencv_on_one_thread())
        stand_in = stack.enter_context(staged(Slot.at(output)))
        if export.matte:
            export = replace(export, matte=stack.enter_context(staged(Slot.at(export.matte))))
        reader = stack.enter_context(VideoReader(source, go_on=lambda: stage(0, 0)(0)))
        while True:
            try:
                with contextlib.ExitStack() as own:
                    return attempt(own, export)
            except Misread:  # the analysis of a part began with a seek too, so all is done again
                if not reader.stop_seeking():
                    raise


def _check_masks(edit: Edit, width: int, height: int) -> None:
    """One that was marked on a larger copy would be counted as covered, and cover nothing."""
    for mask in edit.masks:
        if not any(share_inside(box, (0, 0, width, height)) for box in mask.boxes):
            raise lies_outside(mask.boxes[0], width, height)


def _write(
    reader: VideoReader,
    output: Path,
    export: VideoExport,
    renderer: VideoRenderer,
    edit: Edit,
    strict: bool,
    label: str,
    progress: Callable[[float], None],
) -> tuple[VideoReport, AlteredRuns, int]:
    """Also returns the number of the first frame. Analysing, painting and encoding each have a thread."""
    video, report, runs = renderer.video, VideoReport(), AlteredRuns()

    def planned(frames: Iterator[Frame]) -> Iterator[tuple[int, Frame, list[FrameFace]]]:
        for number, frame in enumerate(frames, first):
            # The check finds a saved frame by its time. The first may be cut short.
            if not video.is_of(number, frame) or (
                number > first and abs(video.times[number] - frame.time) > SLIVER
            ):
                raise Misread(float(frame.time) - reader.start)
            faces = renderer.faces(edit, number, frame)
            runs.add(number, faces)
            yield number, frame, faces

    def painted(plans: Iterator[tuple[int, Frame, list[FrameFace]]]) -> Iterator[tuple[Frame, Shown]]:
        for number, frame, faces in plans:
            yield (
                frame,
                paint(frame, faces, video.seam, strict=strict, regions=edit.regions_at(number), label=label),
            )

    def sight(view: Pixels) -> list[Box]:
        return [each.box for each in sight_faces(view, detector=renderer.models.detector)]

    with copy_video(reader, output, export) as copy:
        start, end = copy.span
        first = video.frame_at(start)
        with ahead(planned(copy.frames())) as plans, ahead(painted(plans)) as frames:
            for frame, shown in frames:
                progress(min(float(frame.time - start) / max(end - start, 1e-3), 1))
                report.add(shown)
                copy.write(frame, shown.frame.pixels, sight)
        report.written, report.sound, report.notes = True, copy.has_sound, copy.notes
    worn = (each for each in edit.tracklets if each.dismissed and video.logs[each.track].worn)
    inside = (each for each in worn if each.last >= first and each.first < first + report.frames)
    if starts := sorted({max(video.logs[each.track].first, first) for each in inside}):
        moments = ", ".join(moment(video.times[start] - video.times[first]) for start in starts)
        report.notes = [*report.notes, CLOTHING.format(moments)]
    report.exposures = {
        person: [(start - first, end - first) for start, end in spans]
        for person, spans in renderer.exposures.items()
    }
    masks = (mask for mask in edit.masks if mask.first < first + report.frames and mask.last >= first)
    report.regions = [
        Outcome.of_region(replace(mask.region, box=mask.boxes[max(first - mask.first, 0)])) for mask in masks
    ]
    return report, runs, first
