"""What a run may write. It is decided before any work, with all of the run's files in view.

`core.media.files.writing` then holds each write to the slot that was admitted here.
"""

import contextlib
import filecmp
import functools
import itertools
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from guise.core.domain.errors import InputError, OutputError, UsageError
from guise.core.export import ledger
from guise.core.export.report import Entry, read_written
from guise.core.media.files.kinds import Kind, kind_of, objection
from guise.core.media.files.locks import clear_abandoned, folded
from guise.core.media.files.paths import real, same_file, stamp_of
from guise.core.media.files.writing import Slot, check_writable
from guise.core.schemes import RECOVERY_SUFFIX

OVERWRITE_HINT = " (--overwrite replaces it)"
_SAMPLED = 200  # files of a folder; one that is handed on holds little else than exports


def _identity(path: Path) -> tuple[int, int] | str:
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def unnumbered(stem: str) -> str:
    """Without the number that is added where two names would meet."""
    return re.sub(r"-\d+$", "", stem)


def lies_in(path: Path, folder: Path) -> bool:
    """At any depth, whether the name itself or the file that it leads to. Neither need exist yet."""
    inside = real(folder)
    places = (real(path), real(path.parent) / path.name)
    return any(
        place.is_relative_to(inside) or any(same_file(parent, inside) for parent in place.parents)
        for place in places
    )


def is_workplace(folder: Path, originals: Sequence[Path] = ()) -> bool:
    """Whether nobody would hand this folder on: it holds the originals, or is where the user works."""
    dirs = platformdirs.PlatformDirs()
    usual = (
        dirs.user_desktop_path,
        dirs.user_documents_path,
        dirs.user_downloads_path,
        dirs.user_pictures_path,
    )
    places = (*originals, Path.cwd(), Path.home(), Path(tempfile.gettempdir()), *usual, dirs.user_videos_path)
    return any(real(place).is_relative_to(real(folder)) for place in places)


def among_exports(path: Path, originals: Sequence[Path] = ()) -> str:
    """A warning about a private file that would be handed on with earlier exports, or nothing."""
    for folder in itertools.takewhile(lambda each: not is_workplace(each, originals), real(path).parents):
        with contextlib.suppress(OSError):
            if any(map(ledger.of_file, itertools.islice(folder.iterdir(), _SAMPLED))):
                return f"{path} is private, and lies among the exports in {folder}; do not hand it on."
    return ""


def _is_scratch(folder: Path, inputs: Sequence[Path]) -> bool:
    """Whether it is a temporary folder apart from the work, as scripts make for a result and its report."""
    temporary = real(Path(tempfile.gettempdir()))
    work = {real(Path.cwd()), *(real(each).parent for each in inputs)} - {temporary, *temporary.parents}
    return lies_in(folder, temporary) and not any(lies_in(folder, place) for place in work)


def _is_copy(path: Path, sources: Sequence[Path]) -> bool:
    """To replace a copy of an input is no loss."""
    return any(each.is_file() and filecmp.cmp(path, each, shallow=False) for each in sources)


@dataclass(frozen=True)
class Gate:
    """A run's files.

    `inputs` are the files and folders that it reads pictures from, and `others` whatever else it reads.
    `private` files, such as keys and tables of names, must also stay out of the folder to hand on. So must
    the `report` and the `review`, which the run writes, as it does the `summary`. `overwrite` says that the
    user asked to replace outputs, and `resume` that the output folder is this batch's own.
    """

    inputs: Sequence[Path] = ()
    others: Sequence[Path] = ()
    private: Sequence[Path] = ()
    report: Path | None = None
    overwrite: bool = False
    review: Path | None = None
    summary: Path | None = None
    resume: bool = False

    @functools.cached_property
    def _named(self) -> dict[Kind, Path]:
        named = {Kind.REPORT: self.report, Kind.REVIEW: self.review, Kind.SUMMARY: self.summary}
        return {kind: path for kind, path in named.items() if path}

    @functools.cached_property
    def pages(self) -> dict[Kind, Slot]:
        """The slots of the report, the review and the summary, which `admit` checks too."""
        return {kind: Slot.at(real(path)) for kind, path in self._named.items()}

    @functools.cached_property
    def reported(self) -> dict[Path, Entry]:
        """What the report that is there lists as written. One that cannot be read stops only `resume`."""
        try:
            return read_written(self.report) if self.report and kind_of(self.report) else {}
        except InputError:
            if self.resume:
                raise
            return {}

    def entry_for(self, output: Path) -> Entry | None:
        """The one that is `reported`, unless the file was saved after the report."""
        with contextlib.suppress(OSError):
            if self.report and output.stat().st_mtime <= self.report.stat().st_mtime:
                return self.reported.get(real(output))
        return None

    def admit(self, outputs: Sequence[Path], folder: Path | None = None) -> list[Slot]:
        """The slots for photos and videos in the output `folder`, or for one file that was named outright.

        Raises UsageError for a run that would lose a file or hand on a private one. An output that is merely
        taken is admitted: that fails one file, and not the run. So does a `refusal`.
        """
        slots = [Slot.at(output) for output in outputs]
        private = [path for kind, path in self._named.items() if kind.private]
        self._spare_inputs([*outputs, *self._named.values()])
        if folder:
            check_writable(folder)
            self._keep_out(folder, [*self.private, *private])
        elif outputs and not is_workplace(outputs[0].parent, self.inputs):
            kept = [*self.private, *private]
            if _is_scratch(outputs[0].parent, self.inputs):
                kept = [path for path in self.private if kind_of(path) is not Kind.OTHER]
            self._keep_out(outputs[0].parent, kept)
        self._check_pages(outputs)
        if self.overwrite and not (self.resume and folder):
            self.check_replacing(slots, named=folder is None)
        for place in dict.fromkeys([*filter(None, [folder]), *(output.parent for output in outputs)]):
            clear_abandoned(place)
        return slots

    def admit_matte(self, matte: Path, outputs: Sequence[Slot]) -> Slot:
        """For a file that was named outright, besides the run's `outputs`."""
        if folded(real(matte)) in {folded(real(slot.path)) for slot in outputs}:
            raise UsageError(f"{matte}: the matte needs a name of its own")
        return self.admit([matte])[0]

    def admit_one(self, output: Path) -> Slot:
        """For a run that writes one photo or video. Raises OutputError if its name is taken."""
        (slot,) = self.admit([output])
        if slot.seen and not self.overwrite:
            raise OutputError(f"{output}: already exists{OVERWRITE_HINT}")
        slot.check()
        return slot

    def refusal(self, slot: Slot) -> str | None:
        """Why a file that is in the way of a resumed batch must stay. It may be an export that is in no list,
        and that shows too little besides a face to be known by, so the other files go on."""
        return self._reason_to_keep(slot, named=False) if self.overwrite and self.resume else None

    def check_replacing(self, slots: Sequence[Slot], *, named: bool) -> None:
        """Raise UsageError if a file in these slots must stay, whatever the user asks."""
        for slot in slots:
            if why := self._reason_to_keep(slot, named=named):
                raise UsageError(why)

    def _reason_to_keep(self, slot: Slot, *, named: bool) -> str | None:
        """Any file may be an original, since cameras use the same names again. One that the user `named` is
        taken for that only by its tags, or if it has been an input."""
        if not slot.seen:
            return None
        if why := objection(output := slot.path, Kind.OTHER):
            return why
        if output.is_file() and not ledger.of_file(output) and self._is_original(output, named=named):
            return (
                f"{output}: is not known as an export, or was edited since, and an original is never "
                "replaced; choose another output, or move the file away"
            )
        return None

    def _spare_inputs(self, outputs: Sequence[Path]) -> None:
        taken = {_identity(path): path for path in outputs if stamp_of(path)}
        for path in (*self.inputs, *self.others, *self.private) if taken else ():
            if (output := taken.get(_identity(path))) and not os.path.isdir(output):  # noqa: PTH112
                raise UsageError(
                    f"{output}: is an input, and an input is never replaced; choose another output"
                )

    def _keep_out(self, folder: Path, private: Iterable[Path]) -> None:
        for path in private:
            if lies_in(path, folder):
                raise UsageError(
                    f"{path}: is private, and inside the output folder, which is for sharing; move it out"
                )

    def _check_pages(self, outputs: Sequence[Path]) -> None:
        taken = {folded(real(path)) for path in (*outputs, *self.private)} if self.pages else set()
        for kind, slot in self.pages.items():
            path, option = self._named[kind], kind.name.lower()
            if (name := folded(slot.path)) in taken or name.removesuffix(RECOVERY_SUFFIX) in taken:
                raise UsageError(f"{path}: the {option} needs a name of its own")
            taken.add(name)
            if any(lies_in(output, path) for output in outputs[:1]) or os.path.isdir(path):  # noqa: PTH112
                raise UsageError(f"{path}: is a folder; --{option} takes a file's name")
            if why := objection(path, kind):
                raise UsageError(why)
            if kind is not Kind.REPORT and path.suffix.lower() not in (".html", ".htm"):
                raise UsageError(f"{path}: the {option}'s name must end in .html")
            slot.check()
            check_writable(slot.path.parent)

    def _is_original(self, path: Path, *, named: bool) -> bool:
        """For a file that is in no list of exports: the list may be another computer's, or deleted."""
        from guise.core.export.originals import from_a_camera, holds_a_picture, looks_exported, resaved

        if named:
            return (from_a_camera(path) or ledger.was_input(path)) and not _is_copy(path, self.inputs)
        if any(lies_in(path, folder) for folder in self._input_folders) or from_a_camera(path):
            return True
        numbered = self._numbered(path.parent).get(path.stem)
        stems = {path.stem, unnumbered(path.stem)}
        sources = (
            [numbered]
            if numbered
            else [each for each in self.inputs if each.stem in stems and each.is_file()]
        )
        if _is_copy(path, sources):
            return False
        if ledger.was_input(path) or resaved(path):
            return True
        # What holds no picture, such as a file cut short, is no loss.
        # Where the list has an input's exports, a file that only looks like one has been worked on since.
        # One beside its source is the photographer's own version.
        apart = (each for each in sources if not same_file(each.parent, path.parent))
        unlisted = (each for each in apart if self._vouches(path, each) or not ledger.was_input(each))
        exported = (
            looks_exported(path, each, expected=self.resume, reported=self._vouches(path, each))
            for each in unlisted
        )
        return holds_a_picture(path) and not any(exported)

    def _vouches(self, path: Path, source: Path) -> bool:
        """Whether the report has a file as this input's export, and the file has not been saved since.

        Times can mislead, so they do not count where a receipt can show the same for sure.
        """
        entry = self.entry_for(path)
        return entry is not None and entry.input == source and not entry.receipts

    @functools.cached_property
    def _numbered(self) -> Callable[[Path], dict[str, Path]]:
        """The inputs that a folder's table of names gives numbers to, by number."""
        from guise.core.export.naming import numbers_of

        return functools.cache(functools.partial(numbers_of, self.inputs))

    @functools.cached_property
    def _input_folders(self) -> list[Path]:
        return [path for path in self.inputs if os.path.isdir(path)]  # noqa: PTH112
