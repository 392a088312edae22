"""Saving a live feed at its true speed, with no newcomer in it, and with a microphone's sound."""

import contextlib
import math
import queue
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2

from guise.core.media.audio.writer import Treatment
from guise.core.media.capture.microphone import Microphone
from guise.core.media.capture.take import Take, write_take
from guise.core.media.files.writing import Slot
from guise.core.media.video.copy import VOICE_NOTES
from guise.core.media.video.export import VideoExport
from guise.core.media.video.frame import Frame, VideoFormat
from guise.core.media.video.master import difference
from guise.core.video.live import Live
from guise.core.video.painting import Shown
from guise.core.video.strict import blur_all_but

_BACKLOG = 30  # frames waiting to be searched; past it they are dropped, and the one before lasts longer


class Recording:
    """Looks back and encodes on threads of its own. Each frame lasts until the next, however many were
    dropped between.

    Looking back takes seconds. Meanwhile the file holds a draft of each frame, sharp only where it was
    painted, so that a kill loses next to nothing and still shows no newcomer.
    """

    def __init__(
        self, place: Path | Slot, video: VideoFormat, live: Live, microphone: Microphone | None = None
    ) -> None:
        """`live` is where the frames come from. It closes the `microphone`, also when it raises, which it
        does at once where `place` cannot be written."""
        self.seconds, self._left_out = 0.0, 0
        self._place = place.path if isinstance(place, Slot) else place
        self._microphone, self._export = microphone, VideoExport()
        if microphone and microphone.disguise:
            self._export = VideoExport(sound="disguise")
        self._to_keep: queue.SimpleQueue[Shown | None] = queue.SimpleQueue()
        self._to_draft: queue.SimpleQueue[Shown | None] = queue.SimpleQueue()
        self._take: Take | None = None
        self._first: Frame | None = None
        self._unqueued: dict[queue.SimpleQueue[Shown | None], Shown] = {}  # the last frame, if it was dropped
        self._error: Exception | None = None
        self._ready = threading.Event()
        self._thread = threading.Thread(target=self._write, args=(place, video, live))
        self._thread.start()
        self._ready.wait()
        self._raise_failure()

    @property
    def path(self) -> Path:
        """Where it is now: beside an earlier file, until it has ended well."""
        return self._take.path if self._take else self._place

    def break_off(self) -> None:
        """Before `finish`, where the feed has failed: an earlier file stays, and this one beside it."""
        if self._take:
            self._take.replaces = False

    def _write(self, place: Path | Slot, video: VideoFormat, live: Live) -> None:
        microphone = self._microphone
        try:
            with (
                contextlib.closing(microphone) if microphone else contextlib.nullcontext(),
                write_take(place, video, microphone.rate if microphone else 0) as self._take,
                ThreadPoolExecutor(1, "look back") as looking,
            ):
                kept = looking.submit(self._keep, self._take, live)
                kept.add_done_callback(lambda _: self._to_draft.put(None))  # for when it has failed
                self._ready.set()
                try:
                    self._draft(self._take)
                finally:
                    self._to_keep.put(None)
                kept.result()
        except Exception as error:
            self._error = error
        finally:
            self._ready.set()

    def _keep(self, take: Take, live: Live) -> None:
        for frame in _gapless(live.looking_back(iter(self._to_keep.get, None))):
            take.write(frame)

    def _draft(self, take: Take) -> None:
        sound = take.sound and Treatment(take.sound, self._export, (0, math.inf), (0, math.inf))
        written = 0
        for frame in _gapless(map(_drafted, iter(self._to_draft.get, None))):
            if sound and self._microphone and self._first:
                start = self._first.time + frame.time
                samples = self._microphone.read(float(start), float(start + frame.duration))
                sound.write(samples, written)
                written += len(samples)
            take.draft(frame)
        if sound:
            sound.finish()

    def _raise_failure(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error

    def add(self, shown: Shown) -> None:
        """Queue a frame. Raises OutputError once writing has failed."""
        self._raise_failure()
        frame = shown.frame
        self._first = self._first or frame
        self.seconds = float(frame.time + frame.duration - self._first.time)
        for waiting in (self._to_keep, self._to_draft):
            self._left_out += waiting is self._to_keep and waiting in self._unqueued
            self._unqueued[waiting] = shown
            if waiting.qsize() < _BACKLOG:
                waiting.put(self._unqueued.pop(waiting))

    def finish(self) -> bool:
        """Complete the file with what there is. False if there is none."""
        while self._unqueued:  # no later frame will make the one before last longer
            waiting, last = self._unqueued.popitem()
            waiting.put(last)
        self._to_draft.put(None)
        self._thread.join()
        self.seconds = self._take.seconds if self._take else 0.0
        self._raise_failure()
        return self.seconds > 0

    @property
    def notes(self) -> list[str]:
        """Sentences on its sound, on frames that it lacks, and on an earlier file that stayed."""
        notes = [f"Saving fell behind, and left out {self._left_out} of its frames."] * bool(self._left_out)
        notes += [f"It broke off, so the earlier {self._place.name} was kept."] * (self.path != self._place)
        if not (self._microphone and self._take):
            return notes
        if not self._take.sound:
            return [*notes, "A GIF has no sound, so the microphone was left out."]
        return [*notes, *self._microphone.notes, VOICE_NOTES[self._export.sound]]


def _drafted(shown: Shown) -> Frame:
    pixels = shown.frame.pixels
    draft = blur_all_but(pixels, [])
    if shown.original:
        painted = difference(shown.original.pixels, pixels)
        cv2.copyTo(pixels, painted, draft)
    return replace(shown.frame, pixels=draft)


def _gapless(frames: Iterator[Frame]) -> Iterator[Frame]:
    """The frames on a clock that starts with the first."""
    if (held := next(frames, None)) is None:
        return
    zero = held.time
    for frame in frames:
        yield Frame(held.pixels, held.time - zero, frame.time - held.time)
        held = frame
    yield replace(held, time=held.time - zero)
