"""Saving a live feed at its true speed, with no newcomer in it."""

import queue
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from guise.core.media.files import Slot
from guise.core.media.video import Frame, VideoFormat
from guise.core.media.video_take import Take, write_take
from guise.core.video.live import Live, Shown

_BACKLOG = 30  # frames waiting to be searched; past it they are dropped, and the one before lasts longer


class Recording:
    """Looks back and encodes on a thread of its own. Each frame lasts until the next, however many were
    dropped between."""

    def __init__(self, place: Path | Slot, video: VideoFormat, live: Live) -> None:
        """`live` is where the frames come from. Raises at once where `place` cannot be written."""
        self.seconds = 0.0
        self._take = Take(place)
        self.path = self._take.path
        self._queue: queue.SimpleQueue[Shown | None] = queue.SimpleQueue()
        self._first: Frame | None = None
        self._error: Exception | None = None
        self._ready = threading.Event()
        self._thread = threading.Thread(target=self._write, args=(video, live))
        self._thread.start()
        self._ready.wait()
        self._raise_failure()

    def _write(self, video: VideoFormat, live: Live) -> None:
        try:
            with write_take(self._take, video) as write:
                self._ready.set()
                for frame in _gapless(live.looking_back(iter(self._queue.get, None))):
                    write(frame)
        except Exception as error:
            self._error = error
        finally:
            self._ready.set()

    def _raise_failure(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error

    def add(self, shown: Shown) -> None:
        """Queue a frame. Raises OutputError once writing has failed."""
        self._raise_failure()
        frame = shown.frame
        self._first = self._first or frame
        if self._queue.qsize() < _BACKLOG:
            self._queue.put(shown)
            self.seconds = float(frame.time + frame.duration - self._first.time)

    def finish(self) -> bool:
        """Complete the file with what there is. False if there is none."""
        self._queue.put(None)
        self._thread.join()
        self.seconds = self._take.seconds
        self._raise_failure()
        return self._take.on_disk


def _gapless(frames: Iterator[Frame]) -> Iterator[Frame]:
    """The frames on a clock that starts with the first."""
    if (held := next(frames, None)) is None:
        return
    zero = held.time
    for frame in frames:
        yield Frame(held.pixels, held.time - zero, frame.time - held.time)
        held = frame
    yield replace(held, time=held.time - zero)
