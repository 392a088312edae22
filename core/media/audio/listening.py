"""A video's sound for a preview: stereo at 48 kHz, from any moment on."""

import contextlib
import itertools
import math
from collections.abc import Generator

import av
import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import InputError
from guise.core.media.audio.soundtrack import Soundtrack
from guise.core.media.audio.writer import SAMPLE_RATE, Treatment
from guise.core.media.video.export import VideoExport
from guise.core.media.video.reader import VideoReader

_BLOCK = SAMPLE_RATE // 10  # samples
_AHEAD = 1.5  # seconds that are decoded before they are due, since a file's tracks take turns


class _Mix:
    """A sink for any number of tracks, which holds the blocks that are not yet taken."""

    rate, layout = SAMPLE_RATE, av.AudioLayout("stereo")

    def __init__(self) -> None:
        self.blocks: dict[int, Array] = {}

    def write(self, samples: Array, at: int) -> None:
        first, offset = divmod(at, _BLOCK)
        padded = np.pad(samples, ((offset, -(offset + len(samples)) % _BLOCK), (0, 0)))
        for number, block in enumerate(padded.reshape(-1, _BLOCK, 2), first):
            self.blocks[number] = self.blocks.get(number, 0) + block

    def finish(self) -> None:
        pass


def hear(reader: VideoReader, since: float, export: VideoExport) -> Generator[Array, None, None]:
    """Blocks of (samples, 2) without a gap, from `since` on the frames' clock, as `export` would treat them.

    It opens the file for itself, and so may run on a thread of its own.
    """
    if export.sound == "mute" or not reader.has_sound:
        return
    mix, part, more = _Mix(), (since, math.inf), True
    with contextlib.ExitStack() as stack:
        try:
            sound = Soundtrack(
                reader.path, lambda _: Treatment(mix, export, reader.span, part), stack, part, quick=True
            )
            for number in itertools.count():
                if more and not (more := sound.write_until(number * _BLOCK / SAMPLE_RATE + _AHEAD)):
                    sound.finish()
                if not more and number > max(mix.blocks, default=-1):
                    return
                yield mix.blocks.pop(number, np.zeros((_BLOCK, 2), np.float32))
        except av.FFmpegError:
            raise InputError(f"{reader.path}: its sound cannot be read") from None
