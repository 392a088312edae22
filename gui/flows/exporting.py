"""From the Export button to the summary. The files are made by the same batch as the library's."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from guise import Cancelled, Entry, UsageError
from guise.core.export.project import ExportChoice
from guise.core.export.report import counted
from guise.gui.dialogs import ask
from guise.gui.dialogs.export import ExportDialog
from guise.gui.dialogs.outdated import offer_removal
from guise.gui.dialogs.progress import ProgressDialog, Result, time_left
from guise.gui.dialogs.summary import SummaryDialog
from guise.gui.flows.context import Context
from guise.gui.state import export_plan, export_summary
from guise.gui.state.picture import Picture
from guise.plans import CHANGED

if TYPE_CHECKING:
    from guise import Progress, Report
    from guise.core.export.batch import Batch
    from guise.core.export.job import Settings

_NOT_WRITTEN = "No face was found, so nothing was saved. Add the missed face, or tick the box to include it."


def _beside(folder: Path) -> Path:
    """Where a folder's results might go. Inside it, they would be opened with it the next time."""
    outside = folder.name and folder != Path.home() and os.access(folder.parent, os.W_OK)
    return folder.with_name(f"{folder.name} altered") if outside else folder / "altered"


def _state(picture: Picture, output: Path, settings: Settings) -> object:
    """All that decides an output, and the marks of the files that are there now."""
    from guise.exporting import stamps_at

    doubts = [edit.in_doubt for edit in picture.listed]
    stamps = stamps_at(picture.path, output)
    return picture.plan, doubts, replace(settings, resume=False, overwrite=False), stamps


class Exporter:
    """Remembers what it wrote, so that an export that is made again does only what is left."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._files: WeakKeyDictionary[Picture, Path] = WeakKeyDictionary()
        self._written: WeakKeyDictionary[Picture, dict[Path, tuple[object, Entry]]] = WeakKeyDictionary()

    def export(self, *, everything: bool) -> None:
        """Every face is checked first, so that the dialog can warn of all that the export would show."""
        context, session = self._context, self._context.session
        while due := [each for each in self._asked(everything) if not (each.error or each.checked)]:
            context.wait_for_checks(due)  # a file that has changed starts afresh meanwhile
        if (current := session.current) is None:
            return
        ready = all(each.error or each.checked for each in session.pictures)
        free = self._name_for(current)
        dialog = ExportDialog(
            context.window,
            context.chooser,
            current,
            session.pictures if ready else [current],
            everything=everything,
            file=self._files.get(current, free),
            own_suffix=free.suffix,
            folder=session.export.place or _beside(context.folder_of(current)),
            last=session.export,
            people=session.names,
        )
        if dialog.run():
            choice = dialog.choice
            texts = {name: getattr(choice, name) for name in dialog.texts}
            session.keep_choice(replace(session.export, **texts))  # a refusal must not cost the caption
            self._write(dialog.pictures, choice, several=dialog.several)

    def _asked(self, everything: bool) -> list[Picture]:
        session = self._context.session
        return [each for each in session.pictures if everything or each is session.current]

    def _name_for(self, picture: Picture) -> Path:
        from guise.exporting import free_name

        # Only this job's own exports say where the next one goes.
        earlier = [path.parent for each, path in self._files.items() if each in self._context.session.opened]
        folder = earlier[-1] if earlier else self._context.folder_of(picture)
        return free_name(folder, picture.path)

    def _write(self, pictures: Sequence[Picture], choice: ExportChoice, *, several: bool) -> None:
        from guise.exporting import pages_of, without_options

        context, session, place = self._context, self._context.session, choice.place
        assert place is not None
        pages, previewed = pages_of(choice, folder=several), export_plan.warnings(pictures)
        context.loader.pause("export", True)
        try:
            report = self._run(batch := self._batch(pictures, choice, several=several))
        finally:
            context.loader.pause("export", False)
        by_path = {picture.path: picture for picture in pictures}
        entries = {by_path[entry.input]: without_options(entry) for entry in report.files}
        for picture, entry in entries.items():
            if entry.output is not None:
                picture.note_export(entry.attempts, entry.faces)
                state = _state(picture, entry.output, batch.settings)
                self._written.setdefault(picture, {})[entry.output] = state, entry
            elif entry.error and CHANGED in entry.error:
                session.renew(picture, CHANGED)
        last = session.export
        if not several:
            self._files[pictures[0]] = place
        session.mark_exported(
            choice if several else replace(choice, place=last.place, rename=last.rename, review=last.review)
        )
        context.chooser.remember("export", place.parent)
        opened = {os.path.realpath(picture.path) for picture in session.opened}
        outdated = [each for each in report.leftovers.outdated if os.path.realpath(each.path) not in opened]
        left = replace(report.leftovers, outdated=offer_removal(context.window, outdated))
        only = None if several else entries.get(pictures[0])
        if only and only.output is None:
            raise UsageError(only.error or _NOT_WRITTEN)
        if only and not (only.notes or pages or previewed != export_plan.warnings(pictures)):
            saved = f"Exported {only.output}" + (", with its recovery file" if choice.reversible else "")
            context.say(" ".join([*(f"{each}." for each in (saved, *only.concerns)), *only.dropped]))
            return
        pages = {} if report.errors else pages
        passed = session.passed_over if several else {}
        closed = [*set(session.opened).difference(session.pictures)]
        text = export_summary.text(pictures, closed, replace(report, leftovers=left), choice, pages, passed)
        dialog = SummaryDialog(
            context.window, text, export_summary.rows(entries), place if several else place.parent, pages
        )
        if dialog.run() and (picked := dialog.picked):
            session.set_page("pictures")
            session.show(
                next((each for each in session.pictures if each.path == picked.path), session.current)
            )

    def _batch(self, pictures: Sequence[Picture], choice: ExportChoice, *, several: bool) -> Batch:
        """Asks for a key, and about the files that are in the way."""
        from guise.exporting import plan_edited

        context, session = self._context, self._context.session

        def prepare(work: Callable[[], Result]) -> Result:
            return ProgressDialog(context.window, "Getting ready").work(work)

        given: dict[str, object] = {"verify": context.tools.matcher_error is None}
        if choice.reversible:
            given["key_file"] = context.key_file("Recovery files are encrypted with a key.").path
        edited, gate = [each.to_export(session.names) for each in pictures], context.gate()
        if several and session.path:
            gate = replace(gate, private=[*gate.private, session.path])
        batch = prepare(
            partial(plan_edited, edited, choice, given, context.tools.models, gate, folder=several)
        )
        earlier = {
            job.source: written[1]
            for picture, job in zip(pictures, batch.jobs, strict=True)
            if (written := self._written.get(picture, {}).get(job.output))
            and written[0] == _state(picture, job.output, batch.settings)
            and not job.refusal
        }
        due = [job.slot for job in batch.jobs if job.slot and job.source not in earlier]
        taken = [slot.path for slot in due if slot.seen]
        keep = bool(taken) and self._keep_existing(taken, several)
        if not keep:
            prepare(partial(batch.gate.check_replacing, due, named=not several))
        settings = replace(batch.settings, resume=keep, overwrite=not keep)
        return replace(batch, settings=settings, earlier=[*earlier.values()])

    def _run(self, batch: Batch) -> Report:
        dialog = ProgressDialog(self._context.window, "Exporting")

        def tell(state: Progress) -> None:
            last = "Exported; finishing…" if state.done == state.total else ""
            going = f"Exported {state.done} of {state.total}{time_left(state.seconds_left)}"
            dialog.state = last or going, state.fraction

        return dialog.work(partial(batch.run, tell, dialog.cancel), keep=True)

    def _keep_existing(self, paths: Sequence[Path], several: bool) -> bool:
        if several:
            others = f" and {counted(len(paths) - 1, 'other file')} of this export" * (len(paths) > 1)
            text = (
                f"The folder already has {paths[0].name}{others}. "
                "Files that you keep get none of your later edits: a face hidden since then still shows."
            )
            answer = ask.choose(self._context.window, text, "Replace", "Keep them and export the rest")
        else:
            answer = ask.choose(self._context.window, f"{paths[0].name} exists already.", "Replace")
        if answer is None:
            raise Cancelled
        return answer != "Replace"
