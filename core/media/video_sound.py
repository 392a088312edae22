"""Carrying a video's sound over to its altered copy, in step.

It is decoded and encoded again. Headers and packets have room for text and for sound that is never played,
so none is copied.
"""

import contextlib
import math
import re
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.stream import Disposition

from core.arrays import Array
from core.media.video_frame import moment
from core.media.video_source import Tracks, kind_of, open_container
from core.media.video_timeline import SoundClock, Timeline, packets_of
from core.media.video_track import survey

# The lossless codecs that each container's usual players accept. Other sound becomes AAC, or Opus in WebM.
_LOSSLESS = {
    "mp4": ("alac", "flac"),
    "mov": ("alac", "pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be"),
    "matroska": ("alac", "flac", "pcm_s16le", "pcm_s24le"),
}
_LAYOUTS = {1: "mono", 2: "stereo", 8: "7.1"}  # any other number of channels is mixed into 5.1
_SAMPLE_RATE = 48_000  # Hz; every encoder takes it
_BIT_RATE = 128_000  # bits a second for each channel, at which a second encoding is not heard
_DRIFT = 0.04  # seconds by which timestamps may wander before sound is cut or silence put in
_LONGEST_SILENCE = 60  # seconds that are filled in at once; past it, the timestamps jump


class _Track:
    """One track's samples, each put where its timestamp says. Where two overlap, the later is heard."""

    def __init__(
        self, source: AudioStream, output: OutputContainer, timeline: Timeline, end: Fraction | None
    ) -> None:
        self._output, self._clock = output, SoundClock(timeline)
        self._stream = stream = _add_stream(source, output)
        self._end = None if end is None else round((end + timeline.joins[0].shift) * stream.rate)
        self._resampler: av.AudioResampler | None = None
        self._make_up: tuple[object, ...] = ()
        self._held: Array = np.zeros((0, stream.channels), np.float32)
        self._at: int | None = None  # the number of the first held sample
        self._shift, self._after_cut = Fraction(0), False
        self.seconds = -math.inf
        """How far the sound has come."""

    def add(self, packet: "av.Packet[AudioStream]") -> bool:
        """False if the packet cannot be decoded."""
        shift = self._clock.shift(packet)
        # The packets that an edit cuts out prepare the decoder, which gives no sound for them.
        self._after_cut |= packet.is_discard or shift != self._shift
        self._shift = shift
        try:
            sounds = packet.decode()
        except av.FFmpegError:
            self._after_cut = True
            return False
        for sound in sounds:
            self._add_sound(sound, packet.time_base)
        return True

    def _add_sound(self, sound: av.AudioFrame, tick: Fraction) -> None:
        stream = self._stream
        start = None if sound.pts is None else round((sound.pts * tick + self._shift) * stream.rate)
        make_up = (sound.format.name, sound.layout.name, sound.sample_rate)
        if self._resampler is None or make_up != self._make_up:
            self._resampler, self._make_up = av.AudioResampler("flt", stream.layout, stream.rate), make_up
        sound.pts = None
        for each in self._resampler.resample(sound):
            self._place(each.to_ndarray().reshape(-1, stream.channels), start)
            start = None

    def _place(self, samples: Array, start: int | None) -> None:
        rate = self._stream.rate
        if self._at is None:
            self._at = max(start or 0, 0)
        reached = self._at + len(self._held)
        slack = 0 if self._after_cut or not reached else _DRIFT * rate
        if start is None or abs(start - reached) <= slack:
            start = reached
        self._after_cut = False
        self._write(self._held[: max(start - self._at, 0)])
        if start - self._at > _LONGEST_SILENCE * rate:
            self._at = start
        self._write(np.zeros((max(start - self._at, 0), samples.shape[1]), np.float32))
        self._held = samples[self._at - start :]
        self.seconds = self._at / rate

    def _write(self, samples: Array) -> None:
        assert self._at is not None
        stream, at = self._stream, self._at
        self._at += len(samples)
        samples = samples if self._end is None else samples[: max(self._end - at, 0)]
        if len(samples):
            frame = av.AudioFrame.from_ndarray(
                np.nan_to_num(samples).reshape(1, -1), "flt", stream.layout.name
            )
            frame.sample_rate, frame.pts, frame.time_base = stream.rate, at, Fraction(1, stream.rate)
            self._output.mux(stream.encode(frame))

    def finish(self) -> None:
        if self._at is not None:
            self._write(self._held)
        self._output.mux(self._stream.encode(None))


def _add_stream(source: AudioStream, output: OutputContainer) -> AudioStream:
    kind, codec = output.format.name, source.codec_context.codec.canonical_name
    lossless = codec in _LOSSLESS.get(kind, ())
    encoder = av.Codec(codec if lossless else "libopus" if kind == "webm" else "aac", "w")
    rate = source.sample_rate if source.sample_rate in (encoder.audio_rates or [source.sample_rate]) else None
    stream = output.add_stream(
        encoder.name, rate or _SAMPLE_RATE, layout=_LAYOUTS.get(source.channels, "5.1")
    )
    assert isinstance(stream, AudioStream)
    if not lossless:
        stream.bit_rate = _BIT_RATE * stream.channels
    elif source.format and source.format.name in (each.name for each in encoder.audio_formats or ()):
        stream.format = source.format
    if re.fullmatch("[a-z]{3}", language := source.language or ""):  # a code of ISO 639, and no other text
        stream.metadata["language"] = language
    stream.disposition = Disposition.default
    return stream


class Soundtrack:
    """The sound that a player would play of `source`, written to `output` as the picture advances."""

    def __init__(self, source: Path, output: OutputContainer, stack: contextlib.ExitStack) -> None:
        container = stack.enter_context(open_container(source))
        sounds, timeline = Tracks.of(source, container).sounds, survey(source)[0]
        # An edit that ends inside a packet leaves the rest of that packet in the file.
        edited = kind_of(container) == "mov" and len(timeline.joins) == 1
        self._tracks = {
            each.index: _Track(each, output, timeline, _end_of(each) if edited else None) for each in sounds
        }
        self._packets = packets_of(container, *sounds) if sounds else iter(())
        self._reached = -math.inf
        self.kept = len(sounds)
        self.notes: list[str] = []

    def write_until(self, time: Fraction | None) -> None:
        """Write the sound up to `time`, in seconds; None writes the rest."""
        while (time is None or self._reached < time) and (packet := next(self._packets, None)) is not None:
            track = self._tracks[packet.stream_index]
            if not track.add(packet):
                where = moment(max(track.seconds, 0))
                self.notes = self.notes or [f"The sound is damaged, first at {where}; it is silent there."]
            self._reached = track.seconds

    def finish(self) -> None:
        for track in self._tracks.values():
            track.finish()


def _end_of(track: AudioStream) -> Fraction | None:
    return (
        ((track.start_time or 0) + track.duration) * track.time_base
        if track.duration and track.time_base
        else None
    )
