"""Saving a live feed at its true speed."""

import queue
import threading
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from core.media.video import Frame, VideoFormat
from core.media.video_writer import write_video

_BACKLOG = 30  # frames waiting for the encoder; past it they are dropped, and the one before lasts longer


class _NothingRecorded(Exception):
    """Leaves the writer's block so that no file appears."""


class Recording:
    """Encodes on a thread of its own. Each frame lasts until the next, however many were dropped between."""

    def __init__(self, path: Path, video: VideoFormat) -> None:
        """Raises at once where `path` cannot be written."""
        self.path = path
        self.seconds = 0.0
        self._frames: queue.SimpleQueue[Frame | None] = queue.SimpleQueue()
        self._zero: Fraction | None = None
        self._error: Exception | None = None
        self._saved = False
        self._ready = threading.Event()
        self._thread = threading.Thread(target=self._write, args=(video,))
        self._thread.start()
        self._ready.wait()
        self._raise_failure()

    def _write(self, video: VideoFormat) -> None:
        try:
            with write_video(self.path, video) as writer:
                self._ready.set()
                if (held := self._frames.get()) is None:
                    raise _NothingRecorded
                while frame := self._frames.get():
                    writer.write(replace(held, duration=frame.time - held.time))
                    held = frame
                writer.write(held)
            self._saved = True
        except _NothingRecorded:
            pass
        except Exception as error:
            self._error = error
        finally:
            self._ready.set()

    def _raise_failure(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error

    def add(self, frame: Frame) -> None:
        """Queue a frame. Raises OutputError once writing has failed."""
        self._raise_failure()
        self._zero = frame.time if self._zero is None else self._zero
        if self._frames.qsize() < _BACKLOG:
            self._frames.put(replace(frame, time=frame.time - self._zero))
            self.seconds = float(frame.time - self._zero + frame.duration)

    def finish(self) -> bool:
        """Complete the file with what there is. False if there is none: it had no frame, or had failed."""
        self._frames.put(None)
        self._thread.join()
        self._raise_failure()
        return self._saved
