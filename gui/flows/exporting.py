"""From the Export button to the summary. The pictures are made by `core.batch`, as for the command line."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.batch.job import Job, Settings
from core.batch.report import FAILED, Entry, summary
from core.errors import Cancelled, GuiseError, UsageError
from core.media.formats import PHOTO_SUFFIXES, format_for
from core.project import digest_of
from gui.dialogs import ask
from gui.dialogs.export import ExportDialog
from gui.dialogs.progress import ProgressDialog, time_left
from gui.dialogs.summary import SummaryDialog
from gui.flows.context import Context
from gui.flows.opening import SAMPLE
from gui.state.export_plan import ExportChoice
from gui.state.picture import Picture
from gui.state.wording import count, outcome

if TYPE_CHECKING:
    from core.batch.run import Progress
    from core.schemes.keys import Key

_KEPT = "kept from an earlier export, so it may lack your later edits"


def _job(picture: Picture, output: Path) -> Job:
    faces, recipes = [edit.face for edit in picture.faces], [picture.shown(edit) for edit in picture.faces]
    return Job(picture.path, output, faces=faces, recipes=recipes, pixels=picture.pasted)


def _refusal(picture: Picture) -> str | None:
    """Boxes found in an earlier version of a file would miss the faces in this one."""
    try:
        same = picture.error or picture.pasted is not None or digest_of(picture.path) == picture.digest
    except GuiseError as error:
        return str(error)
    return picture.error if same else "the file has changed since its faces were found; open it again"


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
        start = self._folder_for(session.current)
        dialog = ExportDialog(
            context.window,
            context.chooser,
            session.current,
            session.pictures if not context.library.unfinished else [session.current],
            everything=everything,
            file=self._name_for(session.current),
            last=self._last
            or ExportChoice(start.with_name(f"{start.name} altered") if start.name else start),
            check_error=context.tools.matcher_error,
        )
        if dialog.run():
            self._write(dialog.pictures, dialog.choice, several=dialog.several)

    def _folder_for(self, picture: Picture) -> Path:
        if picture.pasted is not None or picture.path == SAMPLE:
            return self._context.chooser.start("export")
        return picture.path.parents[len(picture.relative.parts) - 1]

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
        context, tools = self._context, self._context.tools
        outputs = dict(zip(pictures, self._outputs(pictures, choice, several=several), strict=True))
        settings = Settings(
            quality=choice.quality,
            keep_credits=choice.keep_credits,
            copy_faceless=choice.copy_faceless,
            verify=tools.matcher_error is None,
            matcher=tools.matcher_name,
            device=tools.device,
            model=context.session.model_path,
            recovery_key=self._key() if choice.reversible else None,
            overwrite=True,
        )

        def state(picture: Picture) -> object:
            """All that decides an output, and the mark of the file that is there now."""
            output = outputs[picture]
            return picture.digest, picture.edits, settings, output.exists() and output.stat().st_mtime_ns

        entries = {
            picture: earlier[1]
            for picture, output in outputs.items()
            if (earlier := self._written.get(output)) and earlier[0] == state(picture)
        }
        taken = [picture for picture in pictures if picture not in entries and outputs[picture].exists()]
        kept = taken if taken and self._keep_existing([outputs[each] for each in taken], several) else []
        jobs = {
            each: _job(each, outputs[each]) for each in pictures if each not in entries and each not in kept
        }
        dialog = ProgressDialog(context.window, "Exporting")
        context.library.pause("export", True)
        try:
            fresh = dialog.work(lambda: _run(jobs, settings, dialog))
        finally:
            context.library.pause("export", False)
        for picture, entry in fresh.items():
            if entry.output is not None:
                picture.note_export(entry)
                self._written[entry.output] = state(picture), entry
        self._last = choice if several else self._last and replace(choice, place=self._last.place)
        context.chooser.remember("export", choice.place.parent)
        context.session.changed.emit()
        self._report(pictures, entries | fresh, kept, choice, several=several)

    def _key(self) -> Key:
        from core.schemes.keys import load_key

        return load_key(self._context.key_file("The recovery files are encrypted with a key."))

    def _keep_existing(self, paths: Sequence[Path], several: bool) -> bool:
        if several:
            text = f"The folder has {count(len(paths), 'file')} with these names, such as {paths[0].name}."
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
        kept: Sequence[Picture],
        choice: ExportChoice,
        *,
        several: bool,
    ) -> None:
        concerns = {each: _concerns(each, entries[each]) for each in entries} | {
            each: [_KEPT] for each in kept
        }
        if not several and (entry := entries.get(pictures[0])):
            if entry.output is None:
                raise UsageError(entry.error if entry.status == FAILED else _NOT_WRITTEN)
            if not concerns[pictures[0]]:
                self._context.say(f"Exported {entry.output}")
                return
        lines = [summary(list(entries.values())), *{note for each in entries.values() for note in each.notes}]
        if left := len(pictures) - len(concerns):
            lines.append(f"Stopped with {count(left, 'picture')} to go. Export again to do only those.")
        if choice.rename:
            from core.batch.naming import names_table

            lines.append(f"The old names are in {names_table(choice.place)}. Keep that to yourself.")
        if choice.reversible:
            lines.append("Keep the .recovery files to yourself: with the key they give the faces back.")
        listed = [picture for picture in pictures if concerns.get(picture)]
        listed.sort(key=lambda picture: picture.exported)
        rows = [(str(picture.relative), "; ".join(concerns[picture])) for picture in listed]
        folder = choice.place if several else choice.place.parent
        dialog = SummaryDialog(self._context.window, "\n".join(lines), rows, folder)
        if dialog.run() and dialog.picked is not None:
            self._context.session.show(listed[dialog.picked])


_NOT_WRITTEN = (
    "No face was found, so nothing was saved. Add the missed face, or tick the box that includes it."
)


def _concerns(picture: Picture, entry: Entry) -> list[str]:
    """The entry's own, less what the user has already decided, and with the preview's reasons for covers."""
    if len(entry.faces) != len(picture.faces):
        return entry.concerns
    faces = []
    for face, edit in zip(entry.faces, picture.faces, strict=True):
        reason = outcome(picture, edit).detail if picture.check_of(edit) else face["reason"]
        faces.append(
            {**face, "doubtful": edit.to_review, "reason": None if edit.recipe.action == "cover" else reason}
        )
    return replace(entry, faces=faces).concerns
