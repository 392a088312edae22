"""Where a track's samples go: through a trim and a disguise, to an encoder.

Sound is always encoded again. Headers and packets have room for text and for sound that is never played, so
none is copied.
"""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Protocol

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.stream import Disposition

from guise.core.domain.arrays import Array
from guise.core.media.video.export import Span, VideoExport
from guise.core.sound.disguise import THROUGHOUT, Disguise

SAMPLE_RATE = 48_000  # Hz; every encoder takes it
# The lossless codecs that each container's usual players accept. Other sound becomes AAC, or Opus in WebM.
_LOSSLESS = {
    "mp4": ("alac", "flac"),
    "mov": ("alac", "pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be"),
    "matroska": ("alac", "flac", "pcm_s16le", "pcm_s24le"),
}
_LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}  # what so many channels are, if they have no names
_SURROUNDS = [sorted(n.name for n in av.AudioLayout(each).channels) for each in ("5.1", "5.1(side)", "7.1")]
_AAC = {"aac_coder": "fast"}  # half the time of the default, which gains only at low bit rates
_REACH = 0.1  # seconds from an end of the video within which a span goes all the way
_BIT_RATE = 128_000  # bits a second for each channel, at which a second encoding is not heard


class Sink(Protocol):
    """Takes (samples, channels) in order. `at` numbers the first, and may leap over a long silence."""

    rate: int
    layout: av.AudioLayout

    def write(self, samples: Array, at: int) -> None: ...

    def finish(self) -> None: ...


class SoundWriter:
    """A sink that encodes. The packets go to the stream's own file, unless another `mux` is given.

    It takes samples at the stream's own rate, or at the `rate` given.
    """

    def __init__(
        self, stream: AudioStream, mux: Callable[[list[av.Packet]], None] | None = None, rate: int = 0
    ) -> None:
        assert isinstance(stream.container, OutputContainer)
        self._stream, self._mux = stream, mux or stream.container.mux
        self.rate, self.layout = rate or stream.rate, stream.layout

    def write(self, samples: Array, at: int) -> None:
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", self.layout.name)
        frame.sample_rate, frame.pts, frame.time_base = self.rate, at, Fraction(1, self.rate)
        self._mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._mux(self._stream.encode(None))


class Treatment:
    """A sink that passes on only the `part`, on a clock that starts with it, and disguised if `export` asks.

    `part` and `picture`, which is when there are frames, are in seconds on the samples' clock.
    """

    def __init__(self, sink: Sink, export: VideoExport, picture: Span, part: Span) -> None:
        self._sink, self._export = sink, export
        # Sound may begin before the frames and outlast them, where nobody could have drawn a span.
        self._spans = [
            (
                picture[0] + start if start > _REACH else -math.inf,
                picture[0] + end if picture[0] + end < picture[1] - _REACH else math.inf,
            )
            for start, end in export.voice_spans or THROUGHOUT
        ]
        self.rate, self.layout = sink.rate, sink.layout
        self._first, self._last = round(part[0] * sink.rate), part[1] * sink.rate
        self._disguise: Disguise | None = None
        self._taken = self._given = 0

    def write(self, samples: Array, at: int) -> None:
        samples = samples[max(self._first - at, 0) : math.floor(np.clip(self._last - at, 0, len(samples)))]
        if not len(samples):
            return
        at, export = max(at, self._first), self._export
        if at != self._taken:
            self._drain()
            self._given = at
        if export.sound == "disguise" and not self._disguise:
            self._disguise = Disguise(export.voice, self.rate, samples.shape[1], self._spans, at / self.rate)
        self._taken = at + len(samples)
        self._give(self._disguise.push(samples) if self._disguise else samples)

    def _give(self, samples: Array) -> None:
        if len(samples):
            self._sink.write(np.ascontiguousarray(samples, np.float32), self._given - self._first)
            self._given += len(samples)

    def _drain(self) -> None:
        if self._disguise:
            self._give(self._disguise.finish())
        self._disguise = None

    def finish(self) -> None:
        self._drain()
        self._sink.finish()


def are_microphones(layout: av.AudioLayout) -> bool:
    """Whether the channels stand for no usual set of loudspeakers. FFmpeg would guess one, and lose a voice
    that it took for the subwoofer's."""
    reordered = sorted(channel.name for channel in layout.channels) in _SURROUNDS
    unnamed = any(word in layout.name for word in (" channels", "ambisonic")) and not reordered
    return layout.nb_channels > (2 if unnamed else max(_LAYOUTS))


def lossy_stream(output: OutputContainer, rate: int, layout: str) -> AudioStream:
    """A new track of AAC, or of Opus in WebM, at `rate` if that codec has it."""
    encoder = av.Codec("libopus" if output.format.name == "webm" else "aac", "w")
    rate = rate if rate in (encoder.audio_rates or [rate]) else SAMPLE_RATE
    stream = output.add_stream(encoder.name, rate, dict(_AAC if encoder.name == "aac" else {}), layout=layout)
    assert isinstance(stream, AudioStream)
    stream.bit_rate, stream.disposition = _BIT_RATE * stream.channels, Disposition.default
    return stream


def sound_stream(output: OutputContainer, source: AudioStream, *, for_editors: bool) -> AudioStream:
    """A new track for the sound of `source`. Editors get it uncompressed."""
    codec, lossless = source.codec_context.codec.canonical_name, _LOSSLESS.get(output.format.name, ())
    codec = "pcm_s24le" if for_editors and not (codec in lossless and codec.startswith("pcm")) else codec
    layout = _LAYOUTS.get(source.channels, "stereo" if are_microphones(source.layout) else "5.1")
    if codec in lossless:
        layout = source.layout.name if source.channels > 2 else layout
        stream = output.add_stream(codec, source.sample_rate, layout=layout)
        assert isinstance(stream, AudioStream)
        stream.disposition = Disposition.default
        if source.format and source.format.name in (each.name for each in stream.codec.audio_formats or ()):
            stream.format = source.format
    else:
        stream = lossy_stream(output, source.sample_rate, layout)
    if code := re.fullmatch(r"([a-z]{2,3})(-\w+)*", (source.language or "").lower()):
        stream.metadata["language"] = code[1]  # of ISO 639, and no other text
    return stream
