"""Exporting the open video, by the same way as the command exports its project."""

import time
from collections.abc import Callable
from dataclasses import replace

from guise import Cancelled, InputError, OutputError, Progress, Recipe, Report, Risk
from guise.core.export.job import Job
from guise.core.export.report import some_of
from guise.core.media.video.export import suffix_for
from guise.exporting import plan_export
from guise.gui.dialogs import ask
from guise.gui.dialogs.outdated import offer_removal
from guise.gui.dialogs.progress import ProgressDialog, time_left
from guise.gui.flows.context import Context
from guise.gui.state.video import VideoSession
from guise.gui.video.export_dialog import VideoExportDialog, VideoSummary
from guise.gui.video.film_view import FilmView
from guise.request import settings_of

_TO_ESTIMATE = 2.0  # seconds of work before the pace is worth quoting


def export(context: Context, session: VideoSession, view: FilmView) -> None:
    source, video, reader, renderer = (
        session.source,
        session.video,
        view.preview.reader,
        view.preview.renderer,
    )
    if not (source and video and reader and renderer):
        return
    view.seek(session.frame)
    shown = (
        each for each in view.stretches if each.outcome.recognisable or each.outcome.risk == Risk.EXPOSED
    )
    exposed = {each.tracklet.person for each in shown}
    suffix = suffix_for(session.state.export.codec, source.suffix.lower())
    marked = session.marks and view.timeline.span_of(*session.marks)
    dialog = VideoExportDialog(
        context.window,
        context.chooser,
        session.choice.place or source.with_name(f"{source.stem}-altered{suffix}"),
        session.state.export,
        session.choice.label,
        marked=marked,
        seconds=reader.seconds,
        has_sound=reader.has_sound,
        exposed=some_of([session.name_of(person) for person in sorted(exposed)]),
    )
    if not dialog.run():
        return
    output, how, label = dialog.output, dialog.export, dialog.label.text()
    session.choice = replace(session.choice, place=output, label=label)
    if how.trim != marked:  # or the next export would go back to them
        session.marks = None
    session.commit("export settings", export=how)
    settings = settings_of({"strict": session.state.strict, "label": label, "overwrite": True}, Recipe())
    disguised = how.voices in ("disguise", "spans")  # a witness may be filmed from behind
    settings = replace(settings, models=view.preview.models, video=how, copy_faceless=disguised)
    job = Job(
        source, output, session.edit.recipe, schemes=session.schemes, edit=session.saved_edit(), seeded=True
    )
    batch = plan_export([job], output, {}, settings, context.gate(source))
    taken = [each.path.name for each in (batch.jobs[0].slot, batch.jobs[0].matte) if each and each.seen]
    if taken and not ask.choose(context.window, f"This replaces {' and '.join(taken)}.", "Replace"):
        return
    if not (report := _run(context, batch.run)).complete:
        raise Cancelled
    (entry,) = report.files
    if entry.error:
        raise OutputError(entry.error)
    if entry.output is None:
        raise InputError(f"{source.name}: no face was found in that part, so nothing was saved")
    first = video.frame_at(reader.start + (how.trim[0] if how.trim else 0))
    for face in entry.faces:
        spans = [(start + first, end + first) for start, end in face.details["still_matched"]]
        renderer.exposures[face.details["person"]] = spans
    session.work_at_risk &= how.trim is not None  # the edits of the rest are in no file
    view.show_lanes()
    view.seek(session.frame)
    offer_removal(context.window, report.leftovers.outdated)
    entry = replace(entry, notes=[*report.leftovers.warnings, *entry.notes])
    summary = VideoSummary(context.window, entry, how.matte, session.name_of)
    if summary.run() and summary.picked is not None:
        own = [each for each in (*view.moments(), *view.stretches) if each.tracklet.person == summary.picked]
        view.seek(own[0].first)
        session.select(("person", summary.picked))


def _run(context: Context, run: Callable[..., Report]) -> Report:
    dialog, start = ProgressDialog(context.window, "Exporting"), list[float]()
    words, last = "Exporting", 0.0

    def progress(state: Progress) -> None:
        """The analysis is done, so the pace counts from where the rest begins, or begins again."""
        nonlocal words, last
        if (fraction := state.fraction) < last:
            words, start[:] = "Covering frames that still matched", []
        if last := fraction:
            start[:] = start or (time.monotonic(), fraction)
            spent, done = time.monotonic() - start[0], (fraction - start[1]) / max(1 - start[1], 1e-9)
            left = spent * (1 - done) / done if done and spent > _TO_ESTIMATE else None
            dialog.state = f"{words}: {done:.0%}{time_left(left)}", done

    return dialog.work(lambda: run(progress, dialog.cancel), keep=True)
