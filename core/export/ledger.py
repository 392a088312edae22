"""The exports that were made on this computer, so that Guise can tell its own results from other files.

An export carries no mark of its source, and a list beside it would be handed on with it. So the ledger lies
with the user's settings. It holds digests and each file's outcome: no name, date, pixel, seed or template.
A ledger that is missing or cannot be read knows nothing, which only makes Guise more careful.
"""

import contextlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import platformdirs

from guise.core.export.report import Entry
from guise.core.media.files.paths import digest_if_readable, size_of

_PATIENCE = 30.0  # seconds to wait while other workers write
_SCHEMA = """
CREATE TABLE IF NOT EXISTS exports (
    output BLOB, size INTEGER, source BLOB, receipts TEXT, recovery BLOB, outcome TEXT,
    UNIQUE (output, receipts, recovery));
CREATE INDEX IF NOT EXISTS by_source ON exports (source);
CREATE INDEX IF NOT EXISTS by_size ON exports (size);
"""


@dataclass(frozen=True)
class Record:
    """`output`, `source` and `recovery` are the SHA-256 of those files; `recovery` is empty without one."""

    output: bytes
    size: int
    source: bytes
    recovery: bytes
    entry: Entry

    @property
    def is_matte(self) -> bool:
        """Then `entry` is its video's."""
        return "matte" in self.entry.details

    @property
    def exposes(self) -> bool:
        """Whether it leaves a face that was found recognisable."""
        slipped = any(each.concerns for each in self.entry.dismissed)
        return not self.is_matte and (slipped or any(face.recognisable for face in self.entry.faces))


def protected(entry: Entry) -> int:
    """How many faces and regions an export hides."""
    return sum(not each.recognisable for each in (*entry.faces, *entry.regions))


def path() -> Path:
    return platformdirs.user_state_path("Guise", appauthor=False) / "exports-1.sqlite"


@contextlib.contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    with contextlib.closing(sqlite3.connect(path(), timeout=_PATIENCE)) as connection, connection:
        yield connection


def add(record: Record) -> bool:
    """Whether it could be stored."""
    entry = replace(record.entry, input=Path(), output=None, dropped=())
    outcome = json.dumps(entry.to_dict() | {"dropped": record.entry.dropped})
    row = record.output, record.size, record.source, " ".join(entry.receipts), record.recovery, outcome
    try:
        path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path().exists():  # closing a file would drop the locks that other threads' SQLite holds on it
            path().touch(0o600)
        with _opened() as connection:
            connection.executescript(_SCHEMA)
            connection.execute("INSERT OR REPLACE INTO exports VALUES (?, ?, ?, ?, ?, ?)", row)
    except (OSError, sqlite3.Error):
        return False
    return True


def _select(column: str, values: Sequence[bytes | int]) -> list[Record]:
    try:
        if not path().exists():
            return []
        with _opened() as connection:
            query = f"SELECT * FROM exports WHERE {column} = ?"
            rows = [row for value in values for row in connection.execute(query, (value,))]
        return [
            Record(output, size, source, recovery, Entry.from_dict(json.loads(outcome)))
            for output, size, source, _, recovery, outcome in rows
        ]
    except (OSError, ValueError, KeyError, sqlite3.Error):
        return []


def of_output(digest: bytes) -> list[Record]:
    """Each time that a file with these bytes was exported."""
    return _select("output", [digest])


def of_sources(digests: Sequence[bytes]) -> list[Record]:
    """Every export of these inputs."""
    return _select("source", digests)


def of_size(size: int) -> list[Record]:
    """Every export of this many bytes: a hint that needs no file to be read."""
    return _select("size", [size])


def of_file(file: Path) -> list[Record]:
    """Nothing, unless this file is an export, and unchanged since."""
    return of_output(digest_if_readable(file)) if (size := size_of(file)) and of_size(size) else []


def exports_among(files: Sequence[Path], source: Path) -> list[Path]:
    """Those of the files that are exports of this input, and unchanged since."""
    records = of_sources([digest_if_readable(source)]) if size_of(source) else []  # a pipe would never end
    sizes, digests = {each.size for each in records}, {each.output for each in records}
    return [file for file in files if size_of(file) in sizes and digest_if_readable(file) in digests]


def was_input(file: Path) -> bool:
    """Whether an export was ever made from a file with these bytes."""
    return bool(of_sources([digest_if_readable(file)]))
