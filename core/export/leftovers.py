"""What an output folder holds besides a run's results, since all of it gets handed on with them."""

import itertools
import math
import os
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from guise.core.domain.errors import OutputError
from guise.core.export import ledger
from guise.core.export.gate import is_workplace
from guise.core.export.inputs import is_picture
from guise.core.export.job import Job
from guise.core.export.naming import stems_of
from guise.core.export.report import Entry, counted, some_of
from guise.core.media.files.kinds import Kind, kind_of
from guise.core.media.files.paths import cause_of, digest_if_readable, file_digest, real, size_of, stamp_of
from guise.core.schemes import recovery_path

_MOST_FILES = 100_000  # looked at; a folder with more is a whole disk, and nobody hands it on


@dataclass(frozen=True)
class Outdated:
    """An earlier export of one of the run's inputs. `exposes` says that it leaves someone recognisable."""

    path: Path
    digest: bytes
    exposes: bool

    def __str__(self) -> str:
        return str(self.path) + (" (someone in it is recognisable)" if self.exposes else "")

    def remove(self) -> None:
        """With its recovery file, and only if it still is that export."""
        recovery = recovery_path(self.path)
        try:
            if stamp_of(self.path) and file_digest(self.path) == self.digest:
                own = {record.recovery for record in ledger.of_output(self.digest)}
                self.path.unlink()
                if recovery.is_file() and file_digest(recovery) in own:
                    recovery.unlink()
        except OSError as error:
            raise OutputError(f"{self.path}: cannot be removed ({cause_of(error)})") from error


@dataclass(frozen=True)
class Leftovers:
    """`originals` are the run's inputs, or copies of them. `strangers` are pictures that are no known
    export, that leave someone recognisable, or that have the name of an input which they were not made from.
    """

    outdated: Sequence[Outdated] = ()
    private: Sequence[Path] = ()
    originals: Sequence[Path] = ()
    strangers: Sequence[Path] = ()

    @property
    def warnings(self) -> list[str]:
        """Sentences on all but the outdated exports, for which there is an offer to make."""
        kinds = (
            (self.private, "private file", "; do not hand on"),
            (self.originals, "unaltered original", "; do not hand on"),
            (self.strangers, "other picture", ", perhaps unaltered or outdated; look at"),
        )
        return [
            f"The output folder holds {counted(len(paths), noun)}{advice}: "
            f"{some_of([str(path) for path in paths], most=10)}."
            for paths, noun, advice in kinds
            if paths
        ]

    def to_dict(self) -> dict[str, list[str]]:
        """The same files, for the report."""
        return {name: list(map(str, getattr(self, name))) for name in ("private", "originals", "strangers")}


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


def find_leftovers(
    folder: Path, entries: Sequence[Entry], jobs: Sequence[Job], *, whole: bool = True
) -> Leftovers:
    """Earlier exports, under any name, of the inputs that this run has written, and what else lies there.

    Unless the folder is the output as a `whole`, only an export that hides fewer faces than the new one
    counts: beside a single file, the user may be trying out other looks.
    """
    written = {entry.source: entry for entry in entries if entry.output}
    records = {record.output: record for record in ledger.of_sources(list(written))}
    sizes, sources = {record.size for record in records.values()}, [job.source for job in jobs]
    inputs, outputs = set(map(real, sources)), {real(job.output) for job in jobs}
    outputs |= {real(job.matte.path) for job in jobs if job.matte}
    handed_on = whole and not is_workplace(folder)
    stems = stems_of(sources, folder) if whole else set()
    # Below a home folder lie other jobs, whose exports are not outdated by this one.
    within = None if handed_on else {parent for stem in stems for parent in stem.parents}
    sizes |= set(filter(None, map(size_of, sources))) if handed_on else set()
    outdated, private, originals, strangers = [], [], [], []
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
        elif handed_on and (path.relative_to(folder).with_suffix("") in stems or not _hides_all(size)):
            strangers.append(path)
    return Leftovers(outdated, private, originals, [*filter(is_picture, strangers)])
