"""Output that appears whole or not at all."""

import contextlib
import hashlib
import os
import secrets
import tempfile
from collections.abc import Iterator
from pathlib import Path

from core.errors import InputError, OutputError

_OWNER_ONLY, _ORDINARY = 0o600, 0o666  # permission bits, before the umask


def cause_of(error: BaseException) -> str:
    """An error's own words on one line, without the path that the caller names anyway."""
    words = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(words.split())


def unreadable(path: Path, error: OSError) -> InputError:
    """What to raise for a file that the system will not give."""
    return InputError(f"{path}: cannot be read ({cause_of(error)})")


def same_file(first: Path, second: Path) -> bool:
    """Whether both names lead to one existing file, through links or another letter case."""
    try:
        return first.samefile(second)
    except OSError:
        return False


def file_digest(path: Path) -> bytes:
    """A file's SHA-256."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise unreadable(path, error) from error


def check_writable(folder: Path) -> None:
    """Raise OutputError now, and once, for a folder that can be neither written nor made."""
    try:
        existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise OutputError(f"{folder}: cannot be used as an output folder ({cause_of(error)})") from error


@contextlib.contextmanager
def atomic_output(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Give a hidden, empty file beside `path` to write, and move it into place if the block ends well.

    The file has the suffix of `path`, for writers that choose a format by it. Missing folders are made.
    A `private` file can be read by its owner only, from the start. An OSError becomes an OutputError.
    """
    partial = path.parent / f".guise-{secrets.token_hex(6)}.part{path.suffix}"
    try:
        if not path.parent.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            raise OutputError(f"{path}: cannot be written (it is a folder or a device)")
        partial.touch(_OWNER_ONLY if private else _ORDINARY, exist_ok=False)
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    except OSError as error:
        raise OutputError(f"{path}: cannot be written ({cause_of(error)})") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_bytes(path: Path, content: bytes, *, private: bool = False) -> None:
    """Write a small file atomically."""
    with atomic_output(path, private=private) as partial:
        partial.write_bytes(content)
