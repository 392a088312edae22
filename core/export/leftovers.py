"""What an output folder holds besides a run's results, since all of it gets handed on with them."""

import contextlib
import itertools
import math
import os
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from guise.core.domain.errors import OutputError
from guise.core.export import ledger
from guise.core.export.gate import Gate, is_workplace
from guise.core.export.inputs import is_picture
from guise.core.export.job import Job
from guise.core.export.naming import stems_of
from guise.core.export.report import Entry, counted, some_of
from guise.core.media.files.kinds import Kind, kind_of
from guise.core.media.files.paths import cause_of, digest_if_readable, file_digest, real, size_of, stamp_of
from guise.core.schemes import RECOVERY_SUFFIX, recovery_path

_MOST_FILES = 100_000  # looked at; a folder with more is a whole disk, and nobody hands it on
_WORDS = {
    "private": ("private file", "; do not hand on"),
    "originals": ("unaltered original", "; do not hand on"),
    "strangers": ("other picture", ", perhaps unaltered or outdated; look at"),
    "remnants": ("remnant", ", with old names or counts; look at"),
}


@dataclass(frozen=True)
class Outdated:
    """An earlier export of one of the run's inputs. `exposes` says that it leaves someone recognisable."""

    path: Path
    digest: bytes
    exposes: bool

    def __str__(self) -> str:
        return str(self.path) + (" (someone in it is recognisable)" if self.exposes else "")

    def remove(self) -> None:
        """With its recovery file and the folders that this empties, and only if it still is that export."""
        recovery = recovery_path(self.path)
        try:
            if stamp_of(self.path) and file_digest(self.path) == self.digest:
                own = {record.recovery for record in ledger.of_output(self.digest)}
                self.path.unlink()
                if recovery.is_file() and file_digest(recovery) in own:
                    recovery.unlink()
                with contextlib.suppress(OSError):  # a folder's name may be a person's
                    os.removedirs(self.path.parent)
        except OSError as error:
            raise OutputError(f"{self.path}: cannot be removed ({cause_of(error)})") from error


@dataclass(frozen=True)
class Leftovers:
    """`originals` are the run's inputs, or copies of them. `strangers` are pictures that are no known
    export, that leave someone recognisable, or that have the name of an input which they were not made from.
    `remnants` tell of an earlier export: its summary, a lone recovery file, or a folder with an old name.
    """

    outdated: Sequence[Outdated] = ()
    private: Sequence[Path] = ()
    originals: Sequence[Path] = ()
    strangers: Sequence[Path] = ()
    remnants: Sequence[Path] = ()

    def to_dict(self) -> dict[str, list[str]]:
        """All but the outdated exports, and what has gone with those."""
        return {name: [*map(str, filter(os.path.lexists, getattr(self, name)))] for name in _WORDS}

    @property
    def warnings(self) -> list[str]:
        """The same in sentences. For the outdated exports, there is an offer to make."""
        return [
            f"The output folder holds {counted(len(paths), noun)}{advice}: {some_of(paths, most=10)}."
            for paths, (noun, advice) in zip(self.to_dict().values(), _WORDS.values(), strict=True)
            if paths
        ]


def _files(folder: Path, within: Container[Path] | None) -> Iterator[Path]:
    """In the folder, and in all its sub-folders or only in those `within`."""
    for place, folders, names in os.walk(folder):
        yield from (Path(place, name) for name in sorted(names))
        here = Path(place).relative_to(folder)
        folders[:] = sorted(name for name in folders if within is None or here / name in within)


def _hides_all(size: int) -> bool:
    """Whether a file of this size passes for an export in which nobody is recognisable."""
    return {record.exposes for record in ledger.of_size(size)} == {False}


def _holds(new: Entry, old: Entry) -> bool:
    """Whether one export of an input shows all that another does. Another part of a video is other work."""
    (start, end), (first, last) = (each.details.get("trim", (0, None)) for each in (new, old))
    return bool(start <= first and (last or math.inf) <= (end or math.inf))


def _is_remnant(path: Path, folder: Path) -> bool:
    """A summary in a sub-folder is that of another batch, and still holds for it."""
    if path.suffix == RECOVERY_SUFFIX:
        return not os.path.lexists(path.with_suffix(""))
    return path.parent == folder and kind_of(path) is Kind.SUMMARY


def find_leftovers(
    folder: Path, entries: Sequence[Entry], jobs: Sequence[Job], gate: Gate, *, whole: bool, renamed: bool
) -> Leftovers:
    """Earlier exports, under any name, of the inputs that this run has written, and what else lies there.

    Unless the folder is the output as a `whole`, only an export that hides fewer faces than the new one
    counts: beside a single file, the user may be trying out other looks.
    """
    written = {entry.source: entry for entry in entries if entry.output}
    records = {record.output: record for record in ledger.of_sources(list(written))}
    sizes, sources = {record.size for record in records.values()}, [job.source for job in jobs]
    inputs, outputs = set(map(real, sources)), {real(job.output) for job in jobs}
    outputs |= {real(slot.path) for slot in (*(job.matte for job in jobs), *gate.pages.values()) if slot}
    handed_on = whole and not is_workplace(folder)
    stems = stems_of(sources, folder) if whole else set()
    named = {parent for stem in stems for parent in stem.parents[:-1]}
    # Below a home folder lie other jobs, whose exports are not outdated by this one.
    within = None if handed_on else named
    sizes |= set(filter(None, map(size_of, sources))) if handed_on else set()
    outdated, private, originals, strangers = [], [], [], []
    remnants = [*filter(os.path.isdir, sorted(folder / name for name in named if renamed and handed_on))]
    for path in itertools.islice(_files(folder, within), _MOST_FILES):
        if (size := size_of(path)) is None or not (whole or size in sizes) or real(path) in outputs:
            continue
        digest = digest_if_readable(path) if size in sizes else b""
        if whole and ((kind_of(path) or Kind.OTHER).private or path.name.endswith(".names.csv")):
            private.append(path)
        elif (record := records.get(digest)) and real(path) not in inputs:
            hides_fewer = ledger.protected(record.entry) < ledger.protected(written[record.source])
            if not _holds(written[record.source], record.entry):
                strangers += [path] * (record.exposes and (handed_on or hides_fewer))
            elif whole or hides_fewer:
                exposes = record.exposes or (hides_fewer and not record.is_matte)
                outdated.append(Outdated(path, record.output, exposes))
        elif handed_on and (digest in written or real(path) in inputs):
            originals.append(path)
        elif handed_on and _is_remnant(path, folder):
            remnants.append(path)
        elif handed_on and (path.relative_to(folder).with_suffix("") in stems or not _hides_all(size)):
            strangers.append(path)
    return Leftovers(outdated, private, originals, [*filter(is_picture, strangers)], remnants)
