"""Every write ends here: a file appears whole or not at all, and only in the place of what was expected."""

import contextlib
import functools
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from guise.core.domain.errors import GuiseError, OutputError
from guise.core.media.files.kinds import Kind, kind_of, objection
from guise.core.media.files.locks import claimed, clear_abandoned, discard, part_for
from guise.core.media.files.owner_only import create_owner_only
from guise.core.media.files.paths import Stamp, cause_of, stamp_of, unwritable


def check_writable(folder: Path) -> None:
    """Raise OutputError now, and once, for a folder that can be neither written nor made."""
    try:
        existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise OutputError(f"{folder}: cannot be used as an output folder ({cause_of(error)})") from error


@dataclass(frozen=True)
class Slot:
    """A name to write, and what was `seen` there when that was decided. Nothing else is ever replaced."""

    path: Path
    seen: Stamp | None = None

    @classmethod
    def at(cls, path: Path) -> Self:
        """For replacing what is there now."""
        return cls(path, stamp_of(path))

    def check(self, kind: Kind | None = None) -> None:
        """Raise OutputError if this slot, or a file of this kind in it, cannot be written any more."""
        if (now := stamp_of(self.path)) is None:
            return
        if now != self.seen:
            raise OutputError(f"{self.path}: another run or program has written it meanwhile, so it was kept")
        if self.path.exists() and not self.path.is_file():
            raise OutputError(f"{self.path}: cannot be written (it is a folder or a device)")
        if kind and (why := objection(self.path, kind)):
            raise OutputError(why)


def publish(parts: Mapping[Slot, Path]) -> None:
    """Move each part into its slot. If one move fails, the earlier ones are undone."""
    for slot, part in parts.items():
        slot.check(kind_of(part) or Kind.OTHER)
    with contextlib.ExitStack() as spares, contextlib.ExitStack() as undo:
        for number, (slot, part) in enumerate(parts.items(), 1):
            back: Callable[[], object] = slot.path.unlink
            if number < len(parts) and stamp_of(slot.path):
                spares.callback(discard, spare := part_for(next(iter(parts)).path))
                try:
                    os.link(slot.path, spare)
                except OSError:  # FAT has no links
                    shutil.copy2(slot.path, spare)
                back = functools.partial(spare.replace, slot.path)
            part.replace(slot.path)
            undo.callback(back)
        undo.pop_all()


@contextlib.contextmanager
def _part(slot: Slot) -> Iterator[Path]:
    """A name to work under while no other run can write the slot. An OSError becomes an OutputError."""
    with claimed(slot.path):
        part = part_for(slot.path)
        try:
            slot.check()
            yield part
        except OSError as error:
            raise unwritable(slot.path, error) from error
        finally:
            discard(part)


@contextlib.contextmanager
def atomic_output(path: Path | Slot, *, private: bool = False) -> Iterator[Path]:
    """Give a hidden, empty file beside `path` to write, and move it into place if the block ends well.

    The file has the suffix of `path`, for writers that choose a format by it. Missing folders are made.
    A `private` file can be read by its owner only, from the start. Raises OutputError for a name that another
    run is writing or has written meanwhile, and for one that a key or a file of another kind has.
    """
    slot = path if isinstance(path, Slot) else Slot.at(path)
    clear_abandoned(slot.path.parent)
    with _part(slot) as part:
        if private:
            create_owner_only(part)
        else:
            part.touch(exist_ok=False)
        yield part
        with part.open("rb+") as written:
            os.fsync(written.fileno())
        publish({slot: part})


@contextlib.contextmanager
def staged(slot: Slot, *beside: Slot) -> Iterator[Path]:
    """Give a stand-in for the slot's path, of the same name in a hidden folder, for any writer to write.

    If the block ends well, that file and those written `beside` it move into their slots together.
    """
    with _part(slot) as folder:
        folder.mkdir()
        try:
            yield folder / slot.path.name
        except GuiseError as error:  # its message must name the file that the user knows
            error.args = (str(error).replace(folder.name + os.sep, ""),)
            raise
        parts = {each: folder / each.path.name for each in (slot, *beside)}
        publish({each: part for each, part in parts.items() if stamp_of(part)})


def write_bytes(path: Path | Slot, content: bytes, *, private: bool = False) -> None:
    """Write a small file atomically."""
    with atomic_output(path, private=private) as part:
        part.write_bytes(content)
