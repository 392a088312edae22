"""Microphones by name, and their samples on a feed's clock."""

import contextlib
import threading
import time
from collections import deque
from typing import Any

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import InputError
from guise.core.media.capture.camera import Feed, chosen
from guise.core.media.video.frame import moment

_MEMORY = 2.0  # seconds of arrivals, of which the earliest tells the device's clock; the others were held up
_DRIFT = 0.04  # seconds by which the two clocks may part before samples are dropped or silence put in
_PATIENCE = 1.0  # seconds without samples after which a microphone counts as gone
_KEPT = 30  # seconds of samples that wait to be read


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError:  # its wheels for Windows and macOS hold the library
        raise InputError("a microphone needs PortAudio: install the package libportaudio2") from None
    return sounddevice


def _devices() -> list[dict[str, Any]]:
    """Windows lists each again for every sound system that it has, so only the usual one counts."""
    audio = _portaudio()
    inputs = [each for each in audio.query_devices() if each["max_input_channels"]]
    usual = [each for each in inputs if each["hostapi"] == audio.default.hostapi]
    return sorted(usual, key=lambda each: each["index"] != audio.default.device[0])


def list_microphones() -> list[str]:
    """Their names, with the system's choice first. Raises InputError where sound cannot be used at all."""
    return [each["name"] for each in _devices()]


def open_microphone(feed: Feed, wanted: str | None = None, *, disguise: bool = False) -> "Microphone":
    """By its number in `list_microphones` or part of its name; without either, the system's choice."""
    devices, wanted = _devices(), wanted or "0"
    names = [each["name"] for each in devices]
    number = chosen(wanted, names, "microphone", [names.index(wanted)] if wanted in names else [])
    return Microphone(devices[number], feed, disguise=disguise)


class Microphone:
    """One channel, from the moment that it is made until it is closed. `disguise` is for its reader to do."""

    def __init__(self, device: dict[str, Any], feed: Feed, *, disguise: bool) -> None:
        self.name, self.rate, self.disguise = device["name"], round(device["default_samplerate"]), disguise
        self._feed, self._audio = feed, _portaudio()
        self._blocks: deque[tuple[int, Array]] = deque()  # each after its first sample's number
        self._leads: deque[tuple[int, int]] = deque()  # by how many samples the system's clock was ahead
        self._count, self._lead = 0, 0
        self._arrived, self._changed = time.monotonic(), threading.Condition()
        self._lost_at: float | None = None
        self._first: float | None = None
        self._sounded = False
        with contextlib.ExitStack() as stack:
            try:
                stream = self._audio.InputStream(
                    self.rate, device=device["index"], channels=1, dtype="float32", callback=self._arrive
                )
                stack.callback(stream.close)
                stream.start()
            except self._audio.PortAudioError as error:
                raise InputError(
                    f"the microphone {self.name} did not start ({error.args[0]}): "
                    "it may be busy, or access denied"
                ) from None
            self.close = stack.pop_all().close

    def _arrive(self, samples: Array, count: int, _: object, status: Any) -> None:
        with self._changed:
            self._arrived, self._count = time.monotonic(), self._count + count
            leads, blocks = self._leads, self._blocks
            while leads and (status.input_overflow or self._count - leads[0][0] > _MEMORY * self.rate):
                leads.popleft()
            leads.append((self._count, round(self._arrived * self.rate) - self._count))
            if abs((lead := min(each for _, each in leads)) - self._lead) > _DRIFT * self.rate:
                self._lead = lead
            blocks.append((self._lead + self._count - count, samples.copy()))  # PortAudio uses it again
            while blocks[-1][0] - blocks[0][0] > _KEPT * self.rate:
                blocks.popleft()
            self._changed.notify_all()

    def read(self, start: float, end: float) -> Array:
        """(samples, 1) between two times on the feed's clock, with silence where there are none."""
        zero = round(self._feed.zero * self.rate)
        first, last = (zero + round(each * self.rate) for each in (start, end))
        samples, blocks = np.zeros((last - first, 1), np.float32), self._blocks
        self._first = start if self._first is None else self._first
        with self._changed:
            while self._lead + self._count < last:
                if not self._changed.wait(self._arrived + _PATIENCE - time.monotonic()):
                    self._lost_at = start - self._first if self._lost_at is None else self._lost_at
                    break
            for at, block in blocks:
                if at < last and first < at + len(block):
                    piece = block[max(first - at, 0) : last - at]
                    samples[max(at - first, 0) :][: len(piece)] = piece
            while blocks and blocks[0][0] + len(blocks[0][1]) <= last:
                blocks.popleft()
        self._sounded |= bool(samples.any())
        return samples

    @property
    def notes(self) -> list[str]:
        """Sentences on sound that is missing from what was read."""
        if self._lost_at is not None:
            return [f"The microphone {self.name} stopped at {moment(self._lost_at)}; sound is missing there."]
        if self._first is not None and not self._sounded:  # which is how macOS refuses
            return [f"The microphone {self.name} gave only silence: it may be muted, or access denied."]
        return []
