"""A file that grows in whole pieces, and so plays whatever stops the program or fills the disk."""

import contextlib
import errno
import io
import os
from collections.abc import Callable
from typing import BinaryIO

from guise.core.media.files.writing import Slot, atomic_output


class GrowingFile:
    """What FFmpeg writes here waits in memory until `secure` puts it on the disk."""

    def __init__(self, slot: Slot, filler: Callable[[int], bytes]) -> None:
        """`filler` gives what players pass over, of at least so many bytes."""
        self._slot, self._filler, self.path = slot, filler, slot.path
        self._file: BinaryIO | None = None
        self._at = self._whole = 0  # the second is the bytes on the disk, less the tail
        self._new, self._tail = io.BytesIO(), b""
        self._corrections: list[tuple[int, bytes]] = []

    @property
    def waiting(self) -> bytes:
        return self._new.getvalue()

    def write(self, content: bytes) -> None:
        old = max(self._whole - self._at, 0)
        if old:
            self._corrections.append((self._at, content[:old]))
        self._new.seek(self._at + old - self._whole)
        self._new.write(content[old:])
        self._at += len(content)

    def seek(self, offset: int, whence: int) -> int:
        self._at = offset + (0, self._at, self._whole + len(self.waiting))[whence]
        return self._at

    def tell(self) -> int:
        return self._at

    def secure(self, tail: bytes) -> None:
        """Add what waits, and a `tail` that the next call replaces. After an OSError, it is as it was."""
        new, self._new = self.waiting, io.BytesIO()
        if self._file is None:
            with atomic_output(self._slot) as partial:
                partial.write_bytes(new + tail)
            self._file = self._slot.path.open("rb+", buffering=0)
        else:
            try:
                self._end_with(self._file, new + tail)
            except OSError:
                with contextlib.suppress(OSError):
                    self._end_with(self._file, self._tail)
                raise
        self._whole, self._tail = self._whole + len(new), tail
        for at, content in self._corrections:  # last, or the header could name an index that is not there
            self._file.seek(at)
            self._file.write(content)
        self._corrections.clear()
        os.fsync(self._file.fileno())
        if not os.fstat(self._file.fileno()).st_nlink:
            raise OSError(errno.ENOENT, "it was deleted while recording")

    def _end_with(self, file: BinaryIO, content: bytes) -> None:
        """In one write: a kill between two would leave it without a tail, or with a part of the old."""
        spare = len(self._tail) - len(content)
        rest = memoryview(content + self._filler(spare) if spare > 0 else content)
        file.seek(self._whole)
        while rest:
            rest = rest[file.write(rest) :]
        file.truncate(self._whole + len(content))

    def close(self) -> None:
        if self._file:
            self._file.close()
