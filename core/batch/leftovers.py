"""What an output folder holds besides a run's results, since all of it gets handed on with them."""

import contextlib
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.batch import ledger
from core.batch.job import Job
from core.batch.report import Entry, counted, some_of
from core.errors import InputError, OutputError
from core.media.file_kinds import Kind, kind_of
from core.media.files import cause_of, file_digest, real, stamp_of
from core.schemes import recovery_path

_PRIVATE = (Kind.KEY, Kind.REGISTRY, Kind.PROJECT, Kind.REPORT, Kind.MODEL, Kind.TEMPLATES)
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
    outdated: Sequence[Outdated] = ()
    private: Sequence[Path] = ()

    @property
    def about_private(self) -> str:
        """A sentence, or nothing."""
        names = some_of([str(path) for path in self.private], most=10)
        count = counted(len(self.private), "private file")
        return f"The output folder holds {count}; do not hand on: {names}." if self.private else ""


def _files(folder: Path, *, deep: bool) -> Iterator[Path]:
    for place, _, names in os.walk(folder):
        yield from (Path(place, name) for name in sorted(names))
        if not deep:
            return


def _protected(faces: Sequence[Mapping[str, Any]]) -> int:
    return sum(not (face.get("recognisable_by_choice") or face.get("matched")) for face in faces)


def find_leftovers(
    folder: Path, entries: Sequence[Entry], jobs: Sequence[Job], *, whole: bool = True
) -> Leftovers:
    """Earlier exports, under any name, of the inputs that this run has written, and private files.

    Unless the folder is the output as a `whole`, only an export that protects fewer faces than the new one
    counts: beside a single file, the user may be trying out other looks.
    """
    protected = {entry.source: _protected(entry.faces) for entry in entries if entry.output}
    records = {record.output: record for record in ledger.of_sources(list(protected))}
    sizes = {record.size for record in records.values()}
    ours = {real(path) for job in jobs for path in (job.source, job.output)}
    outdated, private = [], []
    for path in itertools.islice(_files(folder, deep=whole), _MOST_FILES):
        if (stamp := stamp_of(path)) is None or not (whole or stamp[0] in sizes) or real(path) in ours:
            continue
        if whole and (kind_of(path) in _PRIVATE or path.name.endswith(".names.csv")):
            private.append(path)
        elif stamp[0] in sizes and path.is_file():
            with contextlib.suppress(InputError):
                if record := records.get(file_digest(path)):
                    faces = record.outcome["faces"]
                    fewer = _protected(faces) < protected[record.source]
                    shows = fewer or _protected(faces) < len(faces)
                    if whole or fewer:
                        outdated.append(Outdated(path, record.output, shows))
    return Leftovers(outdated, private)
