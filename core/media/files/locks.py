"""One writer for a name at a time, and clearing away what a killed one left.

A writer holds `.guise-TAG.lock` beside its output and works in `.guise-TAG-RANDOM.part`. The system lets go
of the lock however the process ends, so a part whose lock is free has been abandoned.
"""

import contextlib
import hashlib
import os
import re
import secrets
import shutil
import unicodedata
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from guise.core.domain.errors import OutputError
from guise.core.media.files.paths import unwritable

_PATIENCE = 1.0  # seconds; another run that only clears up holds a lock for far less
_WORK_FILE = re.compile(r"\.guise-(?P<tag>[0-9a-f]{12})(\.lock|(-[0-9a-f]+)?\.part(\.[^.]*)?)")
_HELD: ContextVar[frozenset[str]] = ContextVar("held", default=frozenset())


def folded(path: Path | str) -> str:
    """Equal for names that Windows or macOS would take for the same file."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def folded_parts(path: Path | str) -> tuple[str, ...]:
    """Of a path as any system may have written it, or a table, whose cells keep no odd spaces."""
    return tuple(" ".join(part.split()) for part in Path(folded(path).replace("\\", "/")).parts)


def _tag(path: Path) -> str:
    return hashlib.sha256(ascii(folded(path.name)).encode()).hexdigest()[:12]


def part_for(path: Path) -> Path:
    """A fresh hidden name beside `path`, for use while `path` is `claimed`."""
    return path.parent / f".guise-{_tag(path)}-{secrets.token_hex(3)}.part{path.suffix}"


def discard(part: Path) -> None:
    """Remove a work file or folder, if it is there."""
    shutil.rmtree(part, ignore_errors=True)
    with contextlib.suppress(OSError):
        part.unlink()


@contextlib.contextmanager
def _locked(folder: Path, tag: str, patience: float) -> Iterator[bool]:
    """Gives False on a disk that has no locks. Raises TimeoutError where another holds this one."""
    import filelock

    path = folder / f".guise-{tag}.lock"
    lock = filelock.FileLock(path, timeout=patience)
    try:
        lock.acquire()
    except TimeoutError:
        raise
    except OSError:
        pass  # if the folder cannot be written at all, writing will name the cause
    try:
        yield lock.is_locked
    finally:
        with contextlib.suppress(OSError):  # filelock notices that a file which it waited for has gone
            path.unlink()
        lock.release()


@contextlib.contextmanager
def claimed(path: Path, *, patience: float = _PATIENCE) -> Iterator[None]:
    """Keep other runs and threads from writing `path`. The holder may claim it again. Makes its folder."""
    name = os.path.realpath(path.parent) + os.sep + _tag(path)
    if name in _HELD.get():
        yield
        return
    with contextlib.ExitStack() as stack:
        try:
            if not path.parent.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(_locked(path.parent, _tag(path), patience))
        except TimeoutError:
            raise OutputError(f"{path}: another run is writing this file; choose another name") from None
        except OSError as error:
            raise unwritable(path, error) from error
        _HELD.set(_HELD.get() | {name})
        try:
            yield
        finally:
            _HELD.set(_HELD.get() - {name})


def clear_abandoned(folder: Path) -> None:
    """Remove the parts and locks of runs that were killed. Those of a living run stay."""
    with contextlib.suppress(OSError):
        for path in list(folder.glob(".guise-*")):
            if found := _WORK_FILE.fullmatch(path.name):
                with contextlib.suppress(TimeoutError), _locked(folder, found["tag"], 0) as abandoned:
                    if abandoned and ".part" in path.name:
                        discard(path)
