"""From the Export button to the summary. The pictures are made by `core.batch`, as for the command line."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.batch.job import Job, Settings
from core.batch.report import Entry, counted
from core.errors import Cancelled, GuiseError, UsageError
from core.media.formats import PHOTO_SUFFIXES, format_for
from core.project import digest_of
from gui.dialogs import ask
from gui.dialogs.export import ExportDialog
from gui.dialogs.progress import ProgressDialog, time_left
from gui.dialogs.summary import SummaryDialog
from gui.flows.context import Context
from gui.flows.opening import SAMPLE
from gui.state import export_summary
from gui.state.export_plan import ExportChoice
from gui.state.picture import Picture
from gui.work.library import CHANGED

if TYPE_CHECKING:
    from core.batch.run import Progress

_NOT_WRITTEN = "No face was found, so nothing was saved. Add the missed face, or tick the box to include it."


def _job(picture: Picture, output: Path) -> Job:
    faces, recipes = [edit.face for edit in picture.faces], [picture.shown(edit) for edit in picture.faces]
    return Job(picture.path, output, faces=faces, recipes=recipes, pixels=picture.pasted)


def _refusal(picture: Picture) -> str | None:
    """Boxes found in an earlier version of a file would miss the faces in this one."""
    try:
        same = picture.error or picture.pasted is not None or digest_of(picture.path) == picture.digest
    except GuiseError as error:
        return str(error)
    return picture.error if same else CHANGED


def _written_at(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:  # if it is not just missing, writing will name the cause
        return None


def _beside(folder: Path) -> Path:
    """Where a folder's results might go. Inside it, they would be opened with it the next time."""
    outside = folder.name and folder != Path.home() and os.access(folder.parent, os.W_OK)
    return folder.with_name(f"{folder.name} altered") if outside else folder / "altered"


def _run(jobs: dict[Picture, Job], settings: Settings, dialog: ProgressDialog) -> dict[Picture, Entry]:
    from core.batch.run import export_all

    def tell(state: Progress) -> None:
        dialog.state = (
            f"Exported {state.done} of {state.total}{time_left(state.seconds_left)}",
            state.fraction,
        )

    entries = {each: Entry.failure(each.path, why) for each in jobs if (why := _refusal(each))}
    due = {picture.path: picture for picture in jobs if picture not in entries}
    for entry in export_all(
        [jobs[each] for each in due.values()], settings, progress=tell, cancel=dialog.cancel
    ):
        entries[due[entry.input]] = entry
    return entries


class Exporter:
    """Remembers what it wrote, so that an export that is made again does only what is left."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._last: ExportChoice | None = None
        self._written: dict[Path, tuple[object, Entry]] = {}

    def export(self, *, everything: bool) -> None:
        context, session = self._context, self._context.session
        context.wait_for_faces(None if everything else session.current)
        if session.current is None:
            return
        dialog = ExportDialog(
            context.window,
            context.chooser,
            session.current,
            session.pictures if not context.library.unfinished else [session.current],
            everything=everything,
            file=self._name_for(session.current),
            last=self._last or ExportChoice(_beside(self._folder_for(session.current))),
            check_error=context.tools.matcher_error,
        )
        if dialog.run():
            self._write(dialog.pictures, dialog.choice, several=dialog.several)

    def _folder_for(self, picture: Picture) -> Path:
        if picture.pasted is not None or picture.path == SAMPLE:
            return self._context.chooser.start("export")
        return picture.path.parents[min(len(picture.relative.parts), len(picture.path.parents)) - 1]

    def _name_for(self, picture: Picture) -> Path:
        suffix = picture.path.suffix if picture.path.suffix.lower() in PHOTO_SUFFIXES else ".jpg"
        used = self._context.preferences.get("folders/export")
        folder = self._context.chooser.start("export") if used else self._folder_for(picture)
        return folder / f"{picture.path.stem}-altered{suffix}"

    def _outputs(self, pictures: Sequence[Picture], choice: ExportChoice, *, several: bool) -> list[Path]:
        from core.batch.inputs import Input
        from core.batch.naming import plan_outputs, refuse_replacing

        if several:
            inputs = [Input(picture.path, picture.relative) for picture in pictures]
            outputs = plan_outputs(inputs, choice.place, suffix=choice.suffix, rename=choice.rename)
        else:
            format_for(choice.place)
            outputs = [choice.place]
        refuse_replacing((each.path for each in self._context.session.opened if each.pasted is None), outputs)
        return outputs

    def _write(self, pictures: Sequence[Picture], choice: ExportChoice, *, several: bool) -> None:
        context, settings = self._context, self._settings(choice, several=several)
        outputs = dict(zip(pictures, self._outputs(pictures, choice, several=several), strict=True))

        def state(picture: Picture) -> object:
            """All that decides an output, and the mark of the file that is there now."""
            return picture.digest, picture.edits, settings, _written_at(outputs[picture])

        entries = {
            picture: earlier[1]
            for picture, output in outputs.items()
            if (earlier := self._written.get(output)) and earlier[0] == state(picture)
        }
        jobs = {picture: _job(picture, outputs[picture]) for picture in pictures if picture not in entries}
        taken = [job.output for job in jobs.values() if _written_at(job.output)]
        resume = bool(taken) and self._keep_existing(taken, several)
        previewed = [picture.check_of(edit) for picture in pictures for edit in picture.faces]
        dialog = ProgressDialog(context.window, "Exporting")
        context.library.pause("export", True)
        try:
            fresh = dialog.work(lambda: _run(jobs, replace(settings, resume=resume), dialog), keep=True)
        finally:
            context.library.pause("export", False)
        for picture, entry in fresh.items():
            if entry.output is not None and not entry.details.get("resumed"):
                picture.note_export(entry)
                self._written[entry.output] = state(picture), entry
            elif entry.error and entry.error.endswith(CHANGED):
                context.session.renew(picture, CHANGED)
        self._last = choice if several else self._last and replace(choice, place=self._last.place)
        context.chooser.remember("export", choice.place.parent)
        context.session.changed.emit()
        entries |= fresh
        if several or not (only := entries.get(pictures[0])):
            self._report(pictures, entries, choice, several=several)
        elif only.output is None:
            raise UsageError(only.error or _NOT_WRITTEN)
        elif only.notes or (
            only.concerns and previewed != list(map(pictures[0].check_of, pictures[0].faces))
        ):
            self._report(pictures, entries, choice, several=False)  # the preview did not show all of this
        else:
            context.say(f"Exported {only.output}" + (", with its recovery file" if choice.reversible else ""))

    def _settings(self, choice: ExportChoice, *, several: bool) -> Settings:
        from core.schemes.keys import load_key, refuse_key_in

        tools, pseudonyms = self._context.tools, self._context.last_key
        recovery = (
            self._context.key_file("Recovery files are encrypted with a key.") if choice.reversible else None
        )
        for key_file in filter(None, (pseudonyms, recovery) if several else ()):
            refuse_key_in(choice.place, key_file)
        return Settings(
            quality=choice.quality,
            keep_credits=choice.keep_credits,
            copy_faceless=choice.copy_faceless,
            verify=tools.matcher_error is None,
            matcher=tools.matcher_name,
            device=tools.device,
            model=self._context.session.model_path,
            recovery_key=load_key(recovery) if recovery else None,
            overwrite=True,
        )

    def _keep_existing(self, paths: Sequence[Path], several: bool) -> bool:
        if several:
            text = f"The folder has {counted(len(paths), 'file')} with these names, such as {paths[0].name}."
            answer = ask.choose(self._context.window, text, "Replace", "Keep them and export the rest")
        else:
            answer = ask.choose(self._context.window, f"{paths[0].name} exists already.", "Replace")
        if answer is None:
            raise Cancelled
        return answer != "Replace"

    def _report(
        self,
        pictures: Sequence[Picture],
        entries: dict[Picture, Entry],
        choice: ExportChoice,
        *,
        several: bool,
    ) -> None:
        session, rows = self._context.session, export_summary.rows(entries)
        text = export_summary.text(pictures, entries, choice)
        dialog = SummaryDialog(
            self._context.window, text, rows, choice.place if several else choice.place.parent
        )
        if dialog.run() and dialog.picked:
            session.show(
                next((each for each in session.pictures if each.path == dialog.picked.path), session.current)
            )
