"""Where analyses are kept: with the user's caches, for their eyes only, and encrypted.

An analysis holds meshes, templates, a few portraits and a small copy of every frame, original faces and all.
Its key comes from the video's bytes, so it tells nothing to anyone who lacks the original.
"""

import contextlib
import hashlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import platformdirs
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from guise.core.domain.errors import InputError, OutputError
from guise.core.media.files.paths import cause_of, unreadable

MOST_BYTES, MOST_DAYS = 4e9, 30
"""Past either, the analyses that were used longest ago are deleted."""
_NONCE = 12  # bytes
_BLOCK = 2**22  # bytes read at a time


def folder() -> Path:
    return platformdirs.user_cache_path("guise", appauthor=False) / "videos"


def stored() -> dict[Path, os.stat_result]:
    """Every analysis, the one last used first."""
    found = {}
    for path in folder().glob("*.analysis*"):
        with contextlib.suppress(OSError):
            found[path] = path.stat()
    return dict(sorted(found.items(), key=lambda each: -each[1].st_mtime))


def clear(keep_bytes: float = 0, keep_days: float = 0) -> None:
    """Delete all analyses, or those past the limits."""
    total = 0
    for path, status in stored().items():
        total += status.st_size
        if total >= keep_bytes or time.time() - status.st_mtime > keep_days * 86_400:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:  # Windows keeps one that is open
                raise OutputError(f"{path}: cannot be deleted ({cause_of(error)}); close its video") from None


def secret_of(source: Path, go_on: Callable[[], object]) -> bytes:
    """A digest of a video that is written nowhere. Its SHA-256 is in the ledger, and so cannot be a key."""
    digest = hashlib.sha256(b"guise video analysis")
    try:
        with source.open("rb") as file:
            while block := file.read(_BLOCK):
                go_on()
                digest.update(block)
    except OSError as error:
        raise unreadable(source, error) from error
    return digest.digest()


class Records:
    """Named bytes on the disk; safe across threads. Without a `path`, they go when this is closed."""

    def __init__(self, secret: bytes, path: Path | None = None) -> None:
        self._cipher, self._lock = AESGCM(secret), threading.Lock()
        self._database = sqlite3.connect(path or "", check_same_thread=False)
        if path is None:
            self._database.execute("CREATE TABLE records (name TEXT PRIMARY KEY, content BLOB)")

    @classmethod
    def find(cls, secret: bytes, name: str) -> "Records | None":
        """The records that were kept under this name, if they are there and whole."""
        path = folder() / f"{name}.analysis"
        try:
            os.utime(path)
            records = cls(secret, path)
        except (OSError, sqlite3.Error):
            return None
        with contextlib.suppress(InputError):
            with records._reading():
                names = records._database.execute("SELECT name FROM records").fetchall()
            for (each,) in names:
                records.get(each)
            return records
        records.close()
        return None

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, InvalidTag, TypeError, ValueError):
            raise InputError("the video's analysis is damaged; open the video again") from None

    def get(self, name: str) -> bytes:
        with self._reading():
            (sealed,) = self._database.execute("SELECT content FROM records WHERE name=?", [name]).fetchone()
            return self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], name.encode())

    def put(self, name: str, content: bytes) -> None:
        nonce = os.urandom(_NONCE)
        sealed = nonce + self._cipher.encrypt(nonce, content, name.encode())
        try:
            with self._lock:
                self._database.execute("INSERT INTO records VALUES (?, ?)", [name, sealed])
        except sqlite3.Error as error:
            raise OutputError(f"the temporary folder cannot take the analysis ({cause_of(error)})") from None

    def keep(self, name: str) -> None:
        """Copy them to the cache. If that cannot be written, the video is just analysed again next time."""
        path = folder() / f"{name}.analysis"
        part = path.with_suffix(f".analysis-{os.getpid()}")
        with (
            contextlib.suppress(OSError, OutputError, sqlite3.Error),
            contextlib.ExitStack() as stack,
            self._lock,
        ):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            clear(MOST_BYTES, MOST_DAYS)
            stack.callback(part.unlink, missing_ok=True)
            part.touch(0o600)
            self._database.commit()
            with contextlib.closing(sqlite3.connect(part)) as copy:
                self._database.backup(copy)
            part.replace(path)

    def close(self) -> None:
        with self._lock:
            self._database.close()
