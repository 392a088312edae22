"""Carrying a video's sound over to its altered copy, in step.

It is decoded and encoded again. Headers and packets have room for text and for sound that is never played,
so none is copied.
"""

import contextlib
import heapq
import math
import re
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer
from av.stream import Disposition

from guise.core.domain.arrays import Array
from guise.core.media.video_edits import Edit, wind
from guise.core.media.video_frame import moment
from guise.core.media.video_source import Tracks, kind_of, open_container
from guise.core.media.video_timeline import SoundClock, Timeline, packets_of
from guise.core.media.video_track import survey

# The lossless codecs that each container's usual players accept. Other sound becomes AAC, or Opus in WebM.
_LOSSLESS = {
    "mp4": ("alac", "flac"),
    "mov": ("alac", "pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be"),
    "matroska": ("alac", "flac", "pcm_s16le", "pcm_s24le"),
}
_LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}  # what so many channels are, if they have no names
_AAC = {"aac_coder": "fast"}  # half the time of the default, which gains only at low bit rates
_SAMPLE_RATE = 48_000  # Hz; every encoder takes it
_BIT_RATE = 128_000  # bits a second for each channel, at which a second encoding is not heard
_DRIFT = 0.04  # seconds by which timestamps may wander before sound is cut or silence put in
_LEAD_IN = Fraction(1, 10)  # seconds before a cut that a decoder needs
_DROPOUT = 0.15  # seconds of missing sound that a listener would take for a fault
_LONGEST_SILENCE = 60  # seconds that are filled in at once; past it, the timestamps jump


class _Track:
    """One track's samples, each put where its timestamp says. Where two overlap, the later is heard."""

    def __init__(
        self, source: AudioStream, output: OutputContainer, timeline: Timeline, end: Fraction | None
    ) -> None:
        self._output, self._clock = output, SoundClock(timeline)
        self._stream = stream = _add_stream(source, output)
        self.notes: dict[str, str] = {}
        """The first sentence of each kind."""
        if stream.channels < source.channels:
            self.notes["mixed"] = f"The sound's {source.channels} channels were mixed into {stream.channels}."
        self._end = None if end is None else round((end + timeline.joins[0].shift) * stream.rate)
        self._resampler: av.AudioResampler | None = None
        self._make_up: tuple[object, ...] = ()
        self._held: Array = np.zeros((0, stream.channels), np.float32)
        self._at: int | None = None  # the number of the first held sample
        self._shift, self._after_cut = Fraction(0), False
        self._edit: Edit | None = None
        self._has_edits = source.container.format.name.startswith("mov")  # a gap there is the author's
        self.seconds = -math.inf
        """How far the sound has come."""

    def add(self, packet: "av.Packet[AudioStream]", edit: Edit | None) -> None:
        """`edit` is the one that plays the packet, unless FFmpeg has followed the edits."""
        if edit and edit.speed != 1:
            self.notes["speed"] = "Where an edit changes the speed, the sound was left out."
            return
        shift, self._edit = edit.time - edit.start if edit else self._clock.shift(packet), edit
        # The packets that an edit cuts out prepare the decoder, which gives no sound for them.
        self._after_cut |= packet.is_discard or shift != self._shift
        self._shift = shift
        try:
            sounds = packet.decode()
        except av.FFmpegError:
            self._after_cut, sounds = True, []
            where = moment(max(self.seconds, 0))
            self.notes.setdefault("gap", f"The sound is damaged, first at {where}; it is silent there.")
        for sound in sounds:
            self._add_sound(sound, packet.time_base)

    def _add_sound(self, sound: av.AudioFrame, tick: Fraction) -> None:
        stream = self._stream
        start = None if sound.pts is None else round((sound.pts * tick + self._shift) * stream.rate)
        make_up = (sound.format.name, sound.layout.name, sound.sample_rate)
        if self._resampler is None or make_up != self._make_up:
            same = sound.layout.nb_channels == stream.channels
            layout = None if same or _are_microphones(sound.layout) else stream.layout
            self._resampler, self._make_up = av.AudioResampler("flt", layout, stream.rate), make_up
        sound.pts = None
        for each in self._resampler.resample(sound):
            samples = each.to_ndarray().reshape(-1, each.layout.nb_channels)
            if each.layout.name.startswith("ambisonic") and samples.shape[1] != stream.channels:
                samples = samples[:, [0] * stream.channels]  # the one that hears all round
            if self._edit and start is not None:
                first, last = (round(time * stream.rate) for time in (self._edit.time, self._edit.end))
                samples, start = samples[max(first - start, 0) : max(last - start, 0)], max(first, start)
            if len(samples):
                self._place(_folded(samples, stream.channels), start)
            start = None

    def _place(self, samples: Array, start: int | None) -> None:
        rate = self._stream.rate
        if self._at is None:
            self._at = max(start or 0, 0)
        reached = self._at + len(self._held)
        slack = 0 if self._after_cut or not reached else _DRIFT * rate
        if start is None or abs(start - reached) <= slack:
            start = reached
        if start - reached > _DROPOUT * rate and not (self._after_cut or self._has_edits):
            span = f"from {moment(reached / rate)} to {moment(start / rate)}"
            self.notes.setdefault("gap", f"There is no sound {span}: it is damaged there, or was paused.")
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


def _are_microphones(layout: av.AudioLayout) -> bool:
    """Whether the channels stand for no usual set of loudspeakers. FFmpeg would guess one, and lose a voice
    that it took for the subwoofer's."""
    unnamed = any(word in layout.name for word in (" channels", "ambisonic"))
    return layout.nb_channels not in _LAYOUTS and (unnamed or layout.nb_channels > max(_LAYOUTS))


def _folded(samples: Array, channels: int) -> Array:
    """Samples x `channels`, from any number of them, which are dealt out in turn."""
    count = samples.shape[1]
    if count == channels:
        return samples
    dealt = np.arange(count)[:, None] % channels == np.arange(channels)
    return samples @ (dealt / np.sqrt(np.maximum(dealt.sum(axis=0), 1))).astype(np.float32)


def _add_stream(source: AudioStream, output: OutputContainer) -> AudioStream:
    kind, codec = output.format.name, source.codec_context.codec.canonical_name
    lossless = codec in _LOSSLESS.get(kind, ())
    encoder = av.Codec(codec if lossless else "libopus" if kind == "webm" else "aac", "w")
    rate = source.sample_rate if source.sample_rate in (encoder.audio_rates or [source.sample_rate]) else None
    layout = _LAYOUTS.get(source.channels, "stereo" if _are_microphones(source.layout) else "5.1")
    if lossless and codec.startswith("pcm") and source.channels > 2:
        layout = source.layout.name
    options = _AAC if encoder.name == "aac" else {}
    stream = output.add_stream(encoder.name, rate or _SAMPLE_RATE, dict(options), layout=layout)
    assert isinstance(stream, AudioStream)
    if not lossless:
        stream.bit_rate = _BIT_RATE * stream.channels
    elif source.format and source.format.name in (each.name for each in encoder.audio_formats or ()):
        stream.format = source.format
    if code := re.fullmatch(r"([a-z]{2,3})(-\w+)*", (source.language or "").lower()):
        stream.metadata["language"] = code[1]  # of ISO 639, and no other text
    stream.disposition = Disposition.default
    return stream


class Soundtrack:
    """The sound that a player would play of `source`, written to `output` as the picture advances."""

    def __init__(self, source: Path, output: OutputContainer, stack: contextlib.ExitStack) -> None:
        container = stack.enter_context(open_container(source))
        tracks, timeline = Tracks.of(source, container), survey(source)[0]
        sounds = tracks.sounds
        # An edit that ends inside a packet leaves the rest of that packet in the file.
        trimmed = kind_of(container) == "mov" and len(timeline.joins) == 1 and not tracks.edits
        self._tracks = {
            each.index: _Track(each, output, timeline, _end_of(each) if trimmed else None) for each in sounds
        }
        self._packets: Iterator[tuple[Fraction, av.Packet, Edit | None]]
        if tracks.edits or not sounds:
            played = (
                _edited(
                    stack.enter_context(open_container(source)), each.index, tracks.edits.get(each.id, ())
                )
                for each in sounds
            )
            self._packets = heapq.merge(*played, key=lambda each: each[0])
        else:
            self._packets = ((Fraction(0), packet, None) for packet in packets_of(container, *sounds))
        self._reached = -math.inf
        self.kept = len(sounds)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for track in self._tracks.values() for note in track.notes.values()))

    def write_until(self, time: Fraction | None) -> None:
        """Write the sound up to `time`, in seconds; None writes the rest."""
        while (time is None or self._reached < time) and (each := next(self._packets, None)):
            _, packet, edit = each
            track = self._tracks[packet.stream_index]
            track.add(packet, edit)
            self._reached = track.seconds

    def finish(self) -> None:
        for track in self._tracks.values():
            track.finish()


def _edited(
    container: InputContainer, index: int, edits: tuple[Edit, ...]
) -> Iterator[tuple[Fraction, av.Packet, Edit]]:
    """A track's packets as its edits play them, each after its time."""
    track = container.streams[index]
    for edit in edits:
        wind(container, track, edit.start - _LEAD_IN)
        track.codec_context.flush_buffers()
        for packet in packets_of(container, track):
            if (time := edit.time + (packet.pts or 0) * packet.time_base - edit.start) >= edit.end:
                break
            yield time, packet, edit


def _end_of(track: AudioStream) -> Fraction | None:
    return (
        ((track.start_time or 0) + track.duration) * track.time_base
        if track.duration and track.time_base
        else None
    )
