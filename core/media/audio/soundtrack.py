"""The sound that a player would play of a video, as samples that are in step with its frames."""

import contextlib
import functools
import heapq
import itertools
import math
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer

from guise.core.domain.arrays import Array
from guise.core.media.audio.writer import Sink, are_microphones
from guise.core.media.packets.edits import Edit, wind
from guise.core.media.packets.source import (
    UNKNOWN_SOUND,
    UNPLAYED_SOUND,
    Tracks,
    is_decodable,
    kind_of,
    open_container,
)
from guise.core.media.packets.timeline import SoundClock, Timeline, packets_of
from guise.core.media.video.export import Span
from guise.core.media.video.frame import moment
from guise.core.media.video.survey import outline, survey

_DRIFT = 0.04  # seconds by which timestamps may wander before sound is cut or silence put in
_LEAD_IN = Fraction(1, 10)  # seconds before a cut that a decoder needs
_INTERLEAVE = 2  # seconds by which a file may store one track ahead of another
_DROPOUT = 0.15  # seconds of missing sound that a listener would take for a fault
_LONGEST_SILENCE = 60  # seconds that are always filled in; an export fills in as many as its picture lasts
_BROADCAST_CODECS = ("aac", "aac_latm", "ac3", "eac3", "mp1", "mp2", "mp3")
# How their frames begin, and the decoder. The last two read their whole families.
_SYNC_WORDS = {
    rb"\xff[\xf0\xf1\xf8\xf9]": "aac",
    rb"\x56[\xe0-\xff]": "aac_latm",
    rb"\x0b\x77": "eac3",
    rb"\xff[\xe2-\xff]": "mp3float",
}


class _Track:
    """One track's samples, each put where its timestamp says. Where two overlap, the later is heard."""

    def __init__(
        self,
        source: AudioStream,
        sink: Sink,
        timeline: Timeline,
        end: Fraction | None,
        since: float,
        *,
        quick: bool,
    ) -> None:
        self._sink, self._clock, self._since = sink, SoundClock(timeline), since
        # Past it, the timestamps jump. Uncompressed sound in MOV has none, and would play early from there.
        self._longest_silence = max(_LONGEST_SILENCE, 0 if quick else timeline.end or 0)
        self._channels = channels = sink.layout.nb_channels
        self.notes: dict[str, str] = {}
        """The first sentence of each kind."""
        if channels < source.channels:
            self.notes["mixed"] = f"The sound's {source.channels} channels were mixed into {channels}."
        self._spare_subwoofer = are_microphones(source.layout) and sink.layout.name in ("5.1", "7.1")
        if self._spare_subwoofer:
            self.notes["mixed"] = "The sound's fourth channel, which may be a voice, was added to the centre."
        self._end = None if end is None else round((end + timeline.joins[0].shift) * sink.rate)
        self._resampler: av.AudioResampler | None = None
        self._make_up: tuple[object, ...] = ()
        self._held: Array = np.zeros((0, channels), np.float32)
        self._at: int | None = None  # the number of the first held sample
        self._shift, self._after_cut = Fraction(0), False
        self._edit: Edit | None = None
        self._has_edits = source.container.format.name.startswith("mov")  # a gap there is the author's
        self._may_change = source.container.format.name == "mpegts"
        self._decoder = functools.lru_cache(1)(av.AudioCodecContext.create)
        self.seconds = -math.inf
        """How far the sound has come."""

    def add(self, packet: "av.Packet[AudioStream]", edit: Edit | None) -> None:
        """`edit` is the one that plays the packet, unless FFmpeg has followed the edits."""
        if edit and edit.speed != 1:
            self.notes["speed"] = "Where an edit changes the speed, the sound was left out."
            return
        shift, self._edit = edit.time - edit.start if edit else self._clock.shift(packet), edit
        if packet.pts is not None and packet.pts * packet.time_base + shift < self._since - _INTERLEAVE:
            return
        # The packets that an edit cuts out prepare the decoder, which gives no sound for them.
        self._after_cut |= packet.is_discard or shift != self._shift
        self._shift = shift
        try:
            sounds = self._decoder_for(packet).decode(packet)
        except av.FFmpegError:
            self._after_cut, sounds = True, []
            where = moment(max(self.seconds, 0))
            self.notes.setdefault("gap", f"The sound is damaged, first at {where}; it is silent there.")
        for sound in sounds:
            self._add_sound(sound, packet.time_base)

    def _decoder_for(self, packet: "av.Packet[AudioStream]") -> av.AudioCodecContext:
        """A broadcast may change a track's codec. FFmpeg cuts the packets anew, but keeps the decoder."""
        own = packet.stream.codec_context
        if self._may_change and own.codec.canonical_name in _BROADCAST_CODECS:
            content = bytes(packet)
            for sync, name in _SYNC_WORDS.items():
                if re.match(sync, content):
                    return self._decoder(name, "r")
        return own

    def _add_sound(self, sound: av.AudioFrame, tick: Fraction) -> None:
        sink, channels = self._sink, self._channels
        start = None if sound.pts is None else round((sound.pts * tick + self._shift) * sink.rate)
        make_up = (sound.format.name, sound.layout.name, sound.sample_rate)
        if self._resampler is None or make_up != self._make_up:
            same = sound.layout.nb_channels == channels <= 2  # more may be in another order
            layout = None if same or are_microphones(sound.layout) else sink.layout
            self._resampler, self._make_up = av.AudioResampler("flt", layout, sink.rate), make_up
        sound.pts = None
        for each in self._resampler.resample(sound):
            samples = each.to_ndarray().reshape(-1, each.layout.nb_channels)
            if each.layout.name.startswith("ambisonic") and samples.shape[1] != channels:
                samples = samples[:, [0] * channels]  # the one that hears all round
            if self._spare_subwoofer:  # whose channel keeps only the lowest notes
                samples[:, 2:3] += samples[:, 3:4]
            if self._edit and start is not None:
                first, last = (round(time * sink.rate) for time in (self._edit.time, self._edit.end))
                samples, start = samples[max(first - start, 0) : max(last - start, 0)], max(first, start)
            if len(samples):
                self._place(_folded(samples, channels), start)
            start = None

    def _place(self, samples: Array, start: int | None) -> None:
        rate = self._sink.rate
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
        if start - self._at > self._longest_silence * rate:
            self._at = start
        while self._at < start:
            self._write(np.zeros((min(start - self._at, rate), samples.shape[1]), np.float32))
        self._held = samples[self._at - start :]
        self.seconds = self._at / rate

    def _write(self, samples: Array) -> None:
        assert self._at is not None
        at, self._at = self._at, self._at + len(samples)
        self._sink.write(
            np.nan_to_num(samples if self._end is None else samples[: max(self._end - at, 0)]), at
        )

    def finish(self) -> None:
        if self._at is not None:
            self._write(self._held)
        self._sink.finish()


def _folded(samples: Array, channels: int) -> Array:
    """Samples x `channels`, from any number of them, which are dealt out in turn."""
    count = samples.shape[1]
    if count == channels:
        return samples
    dealt = np.arange(count)[:, None] % channels == np.arange(channels)
    return samples @ (dealt / np.sqrt(np.maximum(dealt.sum(axis=0), 1))).astype(np.float32)


class Soundtrack:
    """Gives each track of `source` to a sink of its own, as the picture advances.

    Only what is near the `part`, in seconds on the frames' clock, is decoded. `stack` gets what is to be
    closed. A `quick` one is for a preview, as a quick `VideoReader` is.
    """

    def __init__(
        self,
        source: Path,
        sink_for: Callable[[AudioStream], Sink],
        stack: contextlib.ExitStack,
        part: Span,
        *,
        quick: bool = False,
    ) -> None:
        container = stack.enter_context(open_container(source))
        tracks, kind, (since, _) = Tracks.of(source, container), kind_of(container), part
        timeline = (outline(source, container, tracks) if quick else survey(source))[0]
        self._part, self._reached, self._notes = part, -math.inf, dict[str, None]()
        self._packets: Iterator[tuple[Fraction, av.Packet, Edit | None]] = iter(())
        self._tracks: dict[int, _Track] = {}
        if timeline.late_sounds:
            container = stack.enter_context(open_container(source, whole=True))
            if sounds := self._turns(source, container, tracks, timeline.late_sounds):
                widest = max(sounds, key=lambda each: each.channels)
                track = _Track(widest, sink_for(widest), timeline, None, since, quick=quick)
                self._tracks = {each.index: track for each in sounds}
                self._packets = ((Fraction(0), each, None) for each in self._in_turn(container, sounds))
            return
        sounds, plain = tracks.sounds, len(timeline.joins) == 1 and not tracks.edits
        # An edit that ends inside a packet leaves the rest of that packet in the file.
        ends = [_end_of(each) if plain and kind == "mov" else None for each in sounds]
        self._tracks = {
            each.index: _Track(each, sink_for(each), timeline, end, since, quick=quick)
            for each, end in zip(sounds, ends, strict=True)
        }
        if tracks.edits:
            played = (_edited(source, stack, each.index, tracks.edits.get(each.id, ())) for each in sounds)
            self._packets = heapq.merge(*played, key=lambda each: each[0])
        else:
            if plain and kind in ("mov", "matroska") and since > 2 * _INTERLEAVE:
                container.seek(int((since - _INTERLEAVE - timeline.joins[0].shift) * av.time_base))
            self._packets = ((Fraction(0), packet, None) for packet in packets_of(container, *sounds))

    def _turns(
        self, source: Path, whole: InputContainer, tracks: Tracks, late: frozenset[int]
    ) -> tuple[AudioStream, ...]:
        """The track that plays, and then the `late` ones that may take over from it."""
        others = [each for each in whole.streams.audio if each.index in late and is_decodable(each)]
        if len(others) < len(late):
            self._notes[UNKNOWN_SOUND] = None
        if len(whole.streams.video) > 1:  # the rest are other programmes'
            return Tracks.of(source, whole).sounds
        first = {each.index for each in tracks.sounds}
        return (*(each for each in whole.streams.audio if each.index in first), *others)

    def _in_turn(self, container: InputContainer, sounds: tuple[AudioStream, ...]) -> Iterator[av.Packet]:
        """One track's packets at a time: the first one's, and another's wherever that has stopped."""
        heard, waiting, passed = sounds[0].index, list[av.Packet](), 0.0
        for packet in itertools.chain(packets_of(container, *sounds), [None]):
            waiting += [packet] if packet else []
            if packet and packet.stream is sounds[0]:
                heard = packet.stream_index
            elif waiting and (not packet or _length(_of(packet.stream_index, waiting)) > _INTERLEAVE):
                heard = min(each.stream_index for each in waiting)
            if due := _of(heard, waiting):
                yield from due
                others = (each for each in waiting if each.stream_index != heard)
                ahead = [each for each in others if 0 < _time(each) - _time(due[-1]) <= _INTERLEAVE]
                passed, waiting = passed + _length(waiting) - _length(due) - _length(ahead), ahead
            if passed > _DROPOUT:
                self._notes[UNPLAYED_SOUND] = None

    @property
    def is_heard(self) -> bool:
        return bool(self._tracks)

    @property
    def notes(self) -> list[str]:
        own = (note for track in self._tracks.values() for note in track.notes.values())
        return list(self._notes | dict.fromkeys(own))

    def write_until(self, time: float | Fraction) -> bool:
        """Pass on the sound up to `time`, in seconds into the part. False if it ends sooner."""
        while self._reached < self._part[0] + time:
            if not (each := next(self._packets, None)):
                return False
            _, packet, edit = each
            track = self._tracks[packet.stream_index]
            track.add(packet, edit)
            self._reached = track.seconds
        return True

    def finish(self) -> None:
        self.write_until(self._part[1] - self._part[0] + _INTERLEAVE)
        for track in dict.fromkeys(self._tracks.values()):
            track.finish()


def _of(index: int, packets: list[av.Packet]) -> list[av.Packet]:
    return [each for each in packets if each.stream_index == index]


def _time(packet: av.Packet) -> Fraction:
    return (packet.pts or 0) * packet.time_base


def _length(packets: list[av.Packet]) -> float:
    return sum((each.duration or 0) * float(each.time_base) for each in packets)


def _edited(
    source: Path, stack: contextlib.ExitStack, index: int, edits: tuple[Edit, ...]
) -> Iterator[tuple[Fraction, av.Packet, Edit]]:
    """A track's packets as its edits play them, each after its time."""
    container = stack.enter_context(open_container(source))
    track = container.streams[index]
    for edit in edits:
        wind(container, track, edit.start - _LEAD_IN)
        track.codec_context.flush_buffers()
        for packet in packets_of(container, track):
            if (time := edit.time + _time(packet) - edit.start) >= edit.end:
                break
            yield time, packet, edit


def _end_of(track: AudioStream) -> Fraction | None:
    if not (track.duration and track.time_base):
        return None
    return ((track.start_time or 0) + track.duration) * track.time_base
