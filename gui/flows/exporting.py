"""From the Export button to the summary. The pictures are made by `core.export`, as for the command line."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from guise.core.domain.errors import Cancelled, GuiseError, UsageError
from guise.core.export.job import Job, Settings
from guise.core.export.project import ExportChoice, digest_of
from guise.core.export.report import Entry, counted
from guise.core.media.files import Slot, real, stamp_of
from guise.core.media.formats import PHOTO_SUFFIXES, format_for
from guise.core.schemes import recovery_path
from guise.gui.dialogs import ask
from guise.gui.dialogs.export import ExportDialog
from guise.gui.dialogs.outdated import offer_removal
from guise.gui.dialogs.progress import ProgressDialog, time_left
from guise.gui.dialogs.summary import SummaryDialog
from guise.gui.flows.context import Context
from guise.gui.flows.opening import SAMPLE
from guise.gui.state import export_plan, export_summary
from guise.gui.state.picture import Picture
from guise.gui.work.library import CHANGED

if TYPE_CHECKING:
    from guise.core.export.leftovers import Leftovers
    from guise.core.export.run import Progress

_NOT_WRITTEN = "No face was found, so nothing was saved. Add the missed face, or tick the box to include it."


def _job(picture: Picture, slot: Slot, *, seeded: bool) -> Job:
    return Job(
        picture.path,
        slot.path,
        faces=[
            replace(e.face, doubtful=False) if e.face.doubtful and e.confirmed else e.face
            for e in picture.faces
        ],
        recipes=[edit.recipe for edit in picture.faces],
        pixels=picture.pasted,
        slot=slot,
        examined=stamp_of(real(picture.path)),
        attempts=[picture.shown(edit) for edit in picture.faces],
        regions=picture.regions,
        dismissed=[picture.outcome(edit) for edit in picture.listed if edit.dismissed],
        seeded=seeded,
    )


def _refusal(picture: Picture) -> str | None:
    """Boxes found in an earlier version of a file would miss the faces in this one."""
    try:
        same = picture.error or picture.pasted is not None or digest_of(picture.path) == picture.digest
    except GuiseError as error:
        return str(error)
    return picture.error if same else CHANGED


def _in_our_words(entry: Entry) -> Entry:
    from guise.core.export.gate import OVERWRITE_HINT

    kept = "; it was kept, so this picture is not exported"
    return replace(entry, error=entry.error.replace(OVERWRITE_HINT, kept)) if entry.error else entry


def _beside(folder: Path) -> Path:
    """Where a folder's results might go. Inside it, they would be opened with it the next time."""
    outside = folder.name and folder != Path.home() and os.access(folder.parent, os.W_OK)
    return folder.with_name(f"{folder.name} altered") if outside else folder / "altered"


def _run(jobs: dict[Picture, Job], settings: Settings, dialog: ProgressDialog) -> dict[Picture, Entry]:
    from guise.core.export.run import export_all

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
        dialog = ExportDialog(
            context.window,
            context.chooser,
            current,
            session.pictures if ready else [current],
            everything=everything,
            file=self._name_for(current),
            folder=session.export.place or _beside(self._folder_for(current)),
            last=session.export,
        )
        if dialog.run():
            self._write(dialog.pictures, dialog.choice, dialog.target, several=dialog.several)

    def _asked(self, everything: bool) -> list[Picture]:
        session = self._context.session
        return [each for each in session.pictures if everything or each is session.current]

    def _folder_for(self, picture: Picture) -> Path:
        if picture.pasted is not None or picture.path == SAMPLE:
            return self._context.chooser.start()
        return picture.path.parents[min(len(picture.relative.parts), len(picture.path.parents)) - 1]

    def _name_for(self, picture: Picture) -> Path:
        from guise.core.export.inputs import photo_header

        suffix = picture.path.suffix
        if suffix.lower() not in PHOTO_SUFFIXES:
            suffix = header.format.suffixes[0] if (header := photo_header(picture.path)) else ".jpg"
        # A name often identifies. Only this job's own exports say where the next one goes.
        earlier = [path.parent for each, path in self._files.items() if each in self._context.session.opened]
        folder = earlier[-1] if earlier else self._folder_for(picture)
        names = (folder / f"picture-{number}{suffix}" for number in itertools.count(1))
        return self._files.get(picture) or next(name for name in names if not os.path.lexists(name))

    def _slots(
        self, pictures: Sequence[Picture], choice: ExportChoice, place: Path, *, several: bool
    ) -> list[Slot]:
        from guise.core.export.inputs import Input
        from guise.core.export.naming import plan_outputs

        gate = replace(self._context.gate(), overwrite=False)  # that is asked later
        if not several:
            format_for(place)
            return gate.admit([place])
        if project := self._context.session.path:
            gate = replace(gate, private=[*gate.private, project])
        inputs = [Input(picture.path, picture.relative) for picture in pictures]
        return plan_outputs(inputs, place, suffix=choice.suffix, rename=choice.rename, gate=gate)

    def _write(
        self, pictures: Sequence[Picture], choice: ExportChoice, place: Path, *, several: bool
    ) -> None:
        from guise.core.export.delivery import confirmed

        context, settings = self._context, self._settings(choice)
        slots = dict(zip(pictures, self._slots(pictures, choice, place, several=several), strict=True))

        def state(picture: Picture) -> object:
            """All that decides an output, and the marks of the files that are there now."""
            output, doubts = slots[picture].path, [edit.in_doubt for edit in picture.listed]
            return (
                picture.digest,
                picture.plan,
                doubts,
                settings,
                stamp_of(output),
                stamp_of(recovery_path(output)),
            )

        entries = {
            picture: earlier[1]
            for picture, slot in slots.items()
            if (earlier := self._written.get(picture, {}).get(slot.path))
            and earlier[0] == state(picture)
            and not _refusal(picture)
        }
        every = {picture: _job(picture, slot, seeded=picture.reseeded) for picture, slot in slots.items()}
        jobs = {picture: job for picture, job in every.items() if picture not in entries}
        taken = [job.output for picture, job in jobs.items() if slots[picture].seen]
        keep = bool(taken) and self._keep_existing(taken, several)
        if not keep:
            context.gate().check_replacing([slots[picture] for picture in jobs], named=not several)
        asked = replace(settings, resume=keep, overwrite=not keep)
        previewed = export_plan.warnings(pictures)
        dialog = ProgressDialog(context.window, "Exporting")
        context.library.pause("export", True)
        try:
            fresh = dialog.work(lambda: _run(jobs, asked, dialog), keep=True)
        finally:
            context.library.pause("export", False)
        entries = {picture: _in_our_words(confirmed(entry)) for picture, entry in (entries | fresh).items()}
        for picture in fresh:
            if (entry := entries[picture]).output is not None:
                picture.note_export(entry.attempts, entry.faces)
                self._written.setdefault(picture, {})[entry.output] = state(picture), entry
            elif entry.error and entry.error.endswith(CHANGED):
                context.session.renew(picture, CHANGED)
        if several:
            context.session.mark_exported(choice)
        else:
            self._files[pictures[0]] = place
            last = context.session.export
            context.session.mark_exported(
                replace(choice, place=last.place, rename=last.rename, review=last.review)
            )
        context.chooser.remember("export", place.parent)
        folder = place if several else place.parent
        leftovers = self._clear_up(folder, list(entries.values()), list(every.values()), several=several)
        only = None if several else entries.get(pictures[0])
        if only and only.output is None:
            raise UsageError(only.error or _NOT_WRITTEN)
        if only is None or only.notes or previewed != export_plan.warnings(pictures):
            self._report(pictures, entries, choice, folder, leftovers, several=several)
        else:
            saved = f"Exported {only.output}" + (", with its recovery file" if choice.reversible else "")
            context.say(" ".join([*(f"{each}." for each in (saved, *only.concerns)), *only.dropped]))

    def _clear_up(
        self, folder: Path, entries: Sequence[Entry], jobs: Sequence[Job], *, several: bool
    ) -> Leftovers:
        """Offer to remove the outdated exports, and give what is left."""
        from guise.core.export.leftovers import find_leftovers

        window = self._context.window
        opened = {real(picture.path) for picture in self._context.session.opened}
        found = ProgressDialog(window, "Looking for outdated exports").work(
            lambda: find_leftovers(folder, entries, jobs, whole=several), keep=True
        )
        outdated = [each for each in found.outdated if real(each.path) not in opened]
        return replace(found, outdated=offer_removal(window, outdated))

    def _settings(self, choice: ExportChoice) -> Settings:
        from guise.core.schemes.keys import load_key

        tools = self._context.tools
        recovery = (
            self._context.key_file("Recovery files are encrypted with a key.") if choice.reversible else None
        )
        return Settings(
            quality=choice.quality,
            keep_credits=choice.keep_credits,
            copy_faceless=choice.copy_faceless,
            verify=tools.matcher_error is None,
            models=tools.models,
            disclose=choice.disclose,
            label=choice.label,
            caption=choice.caption,
            credit=choice.credit,
            recovery_key=load_key(recovery) if recovery else None,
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
        folder: Path,
        leftovers: Leftovers,
        *,
        several: bool,
    ) -> None:
        from guise.core.export.naming import about_numbered

        session, rows = self._context.session, export_summary.rows(entries)
        text = export_summary.text(pictures, entries, choice, folder, leftovers)
        if several:
            others = (
                about_numbered([*entries.values()]),
                export_summary.about_passed_over(session.passed_over),
            )
            text = "\n".join(filter(None, (text, *others)))
        dialog = SummaryDialog(self._context.window, text, rows, folder)
        if dialog.run() and dialog.picked:
            session.set_page("pictures")
            session.show(
                next((each for each in session.pictures if each.path == dialog.picked.path), session.current)
            )
