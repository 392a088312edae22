"""Writing a recording so that it plays at every moment, whatever stops the program or fills the disk."""

import contextlib
import errno
import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import av

from guise.core.domain.errors import OutputError
from guise.core.media.file_locks import claimed
from guise.core.media.files import Slot, atomic_output, cause_of, check_writable
from guise.core.media.video_export import VideoExport
from guise.core.media.video_frame import Frame, VideoFormat
from guise.core.media.video_writer import VideoWriter, abandon, container_for, container_options

_PIECE = 250  # milliseconds of pictures that reach the disk together
# An MP4 is written in fragments that each have their own index, and becomes an ordinary one when it ends.
_FRAGMENTS = {"movflags": "+hybrid_fragmented+empty_moov", "frag_duration": str(_PIECE * 1000)}
_CLUSTERS = {"cluster_time_limit": str(_PIECE)}
_PIECEWISE = {"mp4": _FRAGMENTS, "mov": _FRAGMENTS, "matroska": _CLUSTERS, "webm": _CLUSTERS, "gif": {}}


class Take:
    """The file that FFmpeg writes to. It is held in memory until it has a picture, so that an earlier file of
    its name gives way only to one that plays. From then on it grows in place."""

    def __init__(self, place: Path | Slot) -> None:
        self.slot = place if isinstance(place, Slot) else Slot.at(place)
        self.path = self.slot.path
        self.seconds = 0.0
        """How much of the recording is on the disk."""
        self._file: BinaryIO = io.BytesIO()
        self._whole = 0  # bytes up to the end of the last piece
        self._failure: OSError | None = None

    @property
    def on_disk(self) -> bool:
        return not isinstance(self._file, io.BytesIO)

    def write(self, content: bytes) -> None:
        """After a failure nothing more is written, or the header could come to name an index that is not."""
        try:
            rest = memoryview(content)
            while rest and not self._failure:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            self._failure = error

    def seek(self, offset: int, whence: int) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def secure(self, seconds: float, *, last: bool = False) -> None:
        """Call between frames. If a piece has been written since, see that it is on the disk."""
        if self._failure:
            raise self._failure
        size = self.tell()
        if last or (self._whole and size > self._whole):  # the first write is the header alone
            if isinstance(self._file, io.BytesIO):
                with atomic_output(self.slot) as partial:
                    partial.write_bytes(self._file.getvalue())
                self._file = self.path.open("rb+", buffering=0)
                self._file.seek(size)
            os.fsync(self._file.fileno())
            if not os.fstat(self._file.fileno()).st_nlink:
                raise OSError(errno.ENOENT, "it was deleted while recording")
            self.seconds = seconds
        self._whole = size

    def release(self, ending: bytes) -> None:
        """Close the file. If writing failed, what there is of the last piece gives way to `ending`."""
        with self._file, contextlib.suppress(OSError):
            if self._failure:
                self._file.truncate(self._whole)
                self._file.seek(self._whole)
                self._file.write(ending)


@contextlib.contextmanager
def write_take(take: Take, video: VideoFormat) -> Iterator[Callable[[Frame], None]]:
    """Give a function that adds a frame. However the block ends, the frames so far are kept."""
    path, kind, end = take.path, container_for(take.path), None
    check_writable(path.parent)
    take.slot.check()
    options = container_options(kind, video) | _PIECEWISE[kind] | {"flush_packets": "1"}

    def add(frame: Frame) -> None:
        nonlocal end
        writer.write(frame)
        take.secure(float(frame.time))
        end = float(frame.time + frame.duration)

    try:
        with claimed(path), contextlib.ExitStack() as stack:
            stack.callback(take.release, b";" if kind == "gif" else b"")
            container = av.container.open(take, "w", format=kind, container_options=options)
            stack.callback(abandon, container)
            writer = VideoWriter(container, video, VideoExport(), prompt=True)
            try:
                yield add
            finally:
                if end is not None:
                    writer.finish()
                    container.close()
                    take.secure(end, last=True)
    except (av.FFmpegError, OSError) as error:
        kept = f"; its first {take.seconds:.1f} s are kept" if take.on_disk and path.exists() else ""
        raise OutputError(f"{path}: cannot be written ({cause_of(error)}){kept}") from None
