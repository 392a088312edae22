"""What a name leads to, and reading it."""

import contextlib
import errno
import hashlib
import os
from pathlib import Path

from guise.core.domain.errors import InputError, OutputError

Stamp = tuple[int, int]
"""A file's size and time of change: enough to notice that it was written again."""


def cause_of(error: BaseException) -> str:
    """An error's own words on one line, without the path that the caller names anyway."""
    words = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(words.split())


def unreadable(path: Path, error: OSError) -> InputError:
    """What to raise for a file that the system will not give."""
    if error.errno == errno.EINVAL and not os.path.lexists(path):  # Windows, of a name with a wildcard
        error = OSError(errno.ENOENT, os.strerror(errno.ENOENT))
    return InputError(f"{path}: cannot be read ({cause_of(error)})")


def unwritable(path: Path, error: Exception) -> OutputError:
    return OutputError(f"{path}: cannot be written ({cause_of(error)})")


def read_bytes(path: Path, most: int) -> bytes:
    """A small file's content. Raises InputError."""
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise unreadable(path, error) from error
    if len(content) > most:
        raise InputError(f"{path}: too large; the limit is {most:,} bytes")
    return content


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


def digest_if_readable(path: Path) -> bytes:
    """Or nothing, which is no file's."""
    try:
        return file_digest(path)
    except InputError:
        return b""


def size_of(path: Path) -> int | None:
    """Through any link. None for what is not a file."""
    with contextlib.suppress(OSError):
        return path.stat().st_size if path.is_file() else None
    return None


def typed_path(name: str | os.PathLike[str]) -> Path:
    """With ~ as the home folder, which neither Python, Windows' shells nor `--option=~/` make of it."""
    return path.expanduser() if (path := Path(name)).parts[:1] == ("~",) else path


def absolute(path: Path) -> Path:
    """Without any `..`. A link keeps its own name."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def real(path: Path) -> Path:
    """The absolute path with every link followed. Unlike `Path.resolve`, it never raises for a loop."""
    return Path(os.path.realpath(path))


def stamp_of(path: Path) -> Stamp | None:
    """None where nothing has this name, not even a broken link."""
    try:
        status = path.lstat()
    except OSError:  # if it is not just missing, writing will name the cause
        return None
    return status.st_size, status.st_mtime_ns
