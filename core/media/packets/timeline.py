"""One pass over a file's packets, to find where it is damaged and to put its tracks on one steady clock."""

import bisect
import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Stream

from guise.core.media.packets.flaws import flaws_of, is_blanked
from guise.core.media.packets.matroska import read_header
from guise.core.media.packets.source import Tracks, kind_of, late_tracks
from guise.core.media.video.frame import cut_short, damaged, moment

USUAL_RATE = Fraction(30)  # frames a second, for a file that states none
_CLOCK_RATE = 1000  # frames a second; from here on, the figure is the rate of the file's clock
_STEP_BACK = Fraction(1, 10)  # seconds; less is a repeated timestamp, and more is another recording
_LEAP = 10  # seconds; in a broadcast format, FFmpeg too takes a longer gap for another recording
_LONGEST_STILL = 600  # seconds for which a slide or a screen may be shown without a new picture
_LATE_START = 1  # seconds; a later one is the reading of some recorder's clock, and no pause
_OVERHEAD, _CLUSTER_OVERHEAD = 32, 96  # bytes that Matroska may need beside each packet, and each cluster
_MISSING = Fraction(3, 2)  # frames between two pictures, above which one is missing
_NOTICED = 5  # missing frames; fewer are a busy recorder's, or were only reordered
_SKIPPED = Fraction(3, 4)  # frames of a gap; film that is shown at a video's rate has gaps of a half
_STEADY = 0.1  # the share of pictures that may have a gap after them, in a video whose rate counts as steady
_UNSTEADY = ("mov", "matroska", "avi", "gif", "ogg", "flv")  # their own framing tells a loss from a pause
_SEARCHABLE = ("flv", "mpeg", "mpegts")  # `open_container` can search these whole, and then read them
_BLANK_TAIL = 4096  # zero bytes at the end, a disk block of them, that no muxer writes as padding
# Bytes after the last packet, less an index, that are more than tags: in any file, and in a small one.
_LONG_TAIL, _SMALL_TAIL, _TAIL_SHARE = 4_000_000, 8000, 0.25
_INDEX_ENTRY = 64  # bytes; the most that a format's index takes for each packet


@dataclass(frozen=True)
class Join:
    """Where a recording begins: its first picture's packet number, byte position and `time` on the steady
    clock, and the seconds to add to its timestamps."""

    number: int
    position: int
    time: Fraction
    shift: Fraction


@dataclass(frozen=True)
class Timeline:
    """`joins` has the first recording too. `end` is in seconds, and `packets` counts the pictures'.

    `late_sounds` are the indices of the tracks that may be heard where the one that plays is silent, since
    they begin at another time. If `ascending`, the pictures' timestamps rise in the order in which they are
    stored. `all_keys` says that each is marked as a key frame, as in a file whose writer marked none.
    """

    joins: tuple[Join, ...]
    end: Fraction | None = None
    packets: int | None = None
    notes: tuple[str, ...] = ()
    late_sounds: frozenset[int] = frozenset()
    ascending: bool = False
    all_keys: bool = False


def is_broadcast(container: InputContainer) -> bool:
    """Whether the format is made to be cut and joined at any byte, as MPEG's streams are."""
    return bool(container.format.flags & av.format.Flags.ts_discont.value)  # type: ignore[operator]


def is_open_ended(container: InputContainer) -> bool:
    """Whether nothing says where the file ends, so that it may well begin or end inside a picture."""
    return is_broadcast(container) or not container.duration or _in_fragments(container)


def _in_fragments(container: InputContainer) -> bool:
    """Whether it is an MP4 whose header does not list all its pictures, as a recorder writes it."""
    tracks = container.streams.video if kind_of(container) == "mov" else ()
    return any(each.frames < len(each.index_entries) for each in tracks)


def rate_of(tracks: Tracks) -> Fraction:
    """Frames a second."""
    track = tracks.picture
    stated = [track.average_rate, track.guessed_rate, track.codec_context.framerate]
    if track.container.format.flags & av.format.Flags.no_timestamps.value:  # type: ignore[operator]
        stated.reverse()  # a bare stream's average is always FFmpeg's 25
    return next((Fraction(rate) for rate in stated if rate and rate < _CLOCK_RATE), USUAL_RATE)


def unread_timeline(container: InputContainer, tracks: Tracks) -> Timeline:
    """What the file's header alone says."""
    played: list[Stream] = [tracks.picture, *tracks.sounds]
    starts = [each.start_time * each.time_base for each in played if each.start_time and each.time_base]
    origin = min(starts) if len(starts) == len(played) else Fraction(0)
    shifted = is_broadcast(container) or (origin > _LATE_START and not tracks.edits)
    return Timeline((Join(0, 0, Fraction(0), -origin if shifted else Fraction(0)),))


def check_whole(path: Path, container: InputContainer) -> None:
    """Refuse a file that ends before it says it does. FFmpeg would play what there is, and say nothing."""
    size, kind = path.stat().st_size, kind_of(container)
    if kind == "matroska":
        short = read_header(path).cut_short
    elif kind == "avi":
        with path.open("rb") as file:
            short = size < int.from_bytes(file.read(8)[4:], "little") < 0xFFFFFFFF
    else:
        ends = (stream.index_entries[-1] for stream in container.streams if len(stream.index_entries))
        short = any(entry.pos + entry.size > size for entry in ends) and not _in_fragments(container)
    if short:
        raise cut_short(path)


def _ends_blank(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _BLANK_TAIL, 0))
        return file.read() == bytes(_BLANK_TAIL)


def packets_of(container: InputContainer, *tracks: Stream) -> Iterator[av.Packet]:
    """Without the empty ones, which a decoder would take for the end."""
    with contextlib.suppress(IndexError):  # PyAV's, after the last, for a track that appeared on the way
        yield from (packet for packet in container.demux(*tracks) if packet.size)


def _seconds(packet: av.Packet, stamp: int | None) -> Fraction | None:
    return None if stamp is None else stamp * packet.time_base


def read_timeline(
    path: Path, container: InputContainer, tracks: Tracks, key_frame: Callable[[av.Packet, Fraction], None]
) -> Timeline:
    """Read every packet, and tell `key_frame` of each key frame and its time. Raises InputError at a hole."""
    scan = _Scan(path, container, tracks)
    try:
        for packet in packets_of(container):
            scan.add(packet)
            if packet.stream is tracks.picture and packet.is_keyframe and not packet.is_discard:
                key_frame(packet, scan.end)
    except (av.FFmpegError, OSError):
        raise scan.hole() from None
    return scan.finish()


class _Scan:
    """Demuxers skip what they cannot read without an error, so a hole is known by what it leaves: missing
    pictures together with bytes that belong to no packet, or with fewer packets than the index has."""

    def __init__(self, path: Path, container: InputContainer, tracks: Tracks) -> None:
        self._path, self._container, self._tracks = path, container, tracks
        self._kind, self._broadcast = kind_of(container), is_broadcast(container)
        self._step = 1 / rate_of(tracks)
        self._joins = list(unread_timeline(container, tracks).joins)
        self._indexed = [entry.size for entry in tracks.picture.index_entries] if self._kind == "avi" else []
        self._count = self._packets = self._furthest = self._position = self._explained = 0
        self._suspect = 0  # pictures for which a packet that lost some bytes may still explain a gap
        self._latest: Fraction | None = None  # these three are on the present recording's own clock
        self._decoded: Fraction | None = None
        self._others_end = Fraction(0)
        self._start: Fraction | None = None
        self._astray: Fraction | None = None  # when the packets first differed from the index
        self._gap: tuple[Fraction, Fraction] | None = None
        self._shown: list[tuple[Fraction, Fraction]] = []
        self._flaws = flaws_of(path, self._kind)
        self._torn: dict[int, bool] = {}  # whether each track's latest packet lacks some bytes
        self._garbled: list[tuple[int, Fraction]] = []  # each such picture's number and time
        self._begun: dict[int, Fraction] = {}  # when each other track's first packet came
        self._ascending = self._all_keys = True
        self.end = Fraction(0)

    def hole(self, since: Fraction | None = None, until: Fraction | None = None) -> Exception:
        zero = self._start or 0
        since = self.end if since is None else since
        to = "on" if until is None else f"to {moment(until - zero)}"
        return damaged(self._path, f"from {moment(since - zero)} {to}")

    def add(self, packet: av.Packet) -> None:
        self._packets += 1
        self._furthest = max(self._furthest, (packet.pos or 0) + packet.size)
        shown = _seconds(packet, packet.dts if packet.pts is None else packet.pts)
        if packet.stream is self._tracks.picture:
            self._add_picture(packet, shown)
            self._all_keys &= packet.is_keyframe
        elif shown is not None and not packet.is_discard:
            self._begun.setdefault(packet.stream_index, self.end)
            self._others_end = max(self._others_end, shown + (packet.duration or 0) * packet.time_base)
        self._torn[packet.stream_index] = packet.is_corrupt
        self._explained += _OVERHEAD + packet.size + sum(each.data_size for each in packet.iter_sidedata())

    def _add_picture(self, packet: av.Packet, shown: Fraction | None) -> None:
        position = packet.pos or self._position
        lost_bytes = position - self._position > self._explained + _CLUSTER_OVERHEAD
        length = _seconds(packet, packet.duration) or self._step
        blanked = is_blanked(bytes(packet), self._tracks.picture.codec_context.name)
        if blanked or (self._flaws.hole is not None and position > self._flaws.hole):
            raise self.hole(until=self.end + length if blanked else shown and shown + self._joins[-1].shift)
        if packet.is_corrupt:
            self._garbled.append((self._count, self.end))
        if self._astray is None and self._indexed[self._count : self._count + 1] not in ([], [packet.size]):
            self._astray = self.end
        if shown is None:
            self._shown.append((self.end, self.end + length))
            self.end += length
        elif not packet.is_discard:
            decoded = _seconds(packet, packet.dts)
            if self._begins_anew(packet, shown, decoded):
                self._join(position, shown)
            time = shown + self._joins[-1].shift
            missing = time - self.end > (_MISSING - 1) * length
            if self._count and lost_bytes and missing:
                self._doubt(time)
            if self._kind not in _UNSTEADY:
                self._shown.append((time, time + length))
            self._start = time if self._start is None else min(self._start, time)
            self._latest = shown if self._latest is None else max(self._latest, shown)
            self._ascending &= shown == self._latest
            self._decoded, self.end = decoded, max(self.end, time + length)
        self._suspect = 2 if packet.is_corrupt else max(self._suspect - 1, 0)
        self._count, self._position, self._explained = self._count + 1, position, 0

    def _doubt(self, time: Fraction) -> None:
        """Pictures are missing up to `time`, and some bytes are not accounted for. Only in Matroska is that
        proof: other formats pad and interleave more freely."""
        if self._kind == "matroska":
            raise self.hole(until=time)
        if self._kind not in ("mov", "gif") and time - self.end > _NOTICED * self._step:
            self._gap = self._gap or (self.end, time)

    def _begins_anew(self, packet: av.Packet, shown: Fraction, decoded: Fraction | None) -> bool:
        if self._latest is not None and packet.is_keyframe and shown < self._latest - _STEP_BACK:
            return not self._tracks.edits
        if not self._broadcast or decoded is None or self._decoded is None:
            return False
        step = decoded - self._decoded
        broken = self._suspect or packet.is_corrupt
        # A picture that builds on the one before goes on with the same recording, however long after it.
        if step < -_STEP_BACK or (step > _LEAP and (packet.is_keyframe or broken or step > _LONGEST_STILL)):
            return True
        if broken and step > _MISSING * self._step:
            if not packet.is_keyframe:
                raise self.hole(until=shown + self._joins[-1].shift)
            return True
        return False

    def _join(self, position: int, shown: Fraction) -> None:
        sound_end = self._others_end + self._joins[-1].shift
        time = sound_end if self.end < sound_end < self.end + _LATE_START else self.end
        self._joins.append(Join(self._count, position, time, time - shown))
        self._latest, self._others_end, self.end = None, Fraction(0), time

    def finish(self) -> Timeline:
        container, joins, zero = self._container, self._joins, self._start or 0
        if self._count < sum(map(bool, self._indexed)):
            raise self.hole(self._astray)
        size = self._path.stat().st_size
        tail = size - max(self._position + self._explained, self._furthest)
        long_tail = min(_LONG_TAIL, max(_SMALL_TAIL, _TAIL_SHARE * size)) + _INDEX_ENTRY * self._packets
        if self._kind in ("matroska", "flv", "asf", "mxf") and container.duration and len(joins) == 1:
            reached = max(self.end - joins[0].shift, self._others_end)
            slack = 2 * self._step + _STEP_BACK if self._kind in ("matroska", "mxf") else _LATE_START
            if Fraction(container.duration, av.time_base) > reached + slack and self._ends_badly(tail):
                raise self.hole()
        notes = []
        if gap := self._gap or self._skipped():
            since, until = (moment(time - zero) for time in gap)
            notes.append(
                f"There are no pictures from {since} to {until}: it is damaged there, or was paused."
            )
        edges = [self._count, *(join.number for join in joins)]
        inside = (time for number, time in self._garbled if all(abs(number - edge) > 2 for edge in edges))
        if not notes and (time := next(inside, None)) is not None:
            notes.append(f"Some of its data is missing at {moment(time - zero)}: it is damaged there.")
        if len(joins) > 1:
            notes.append(
                f"The recording breaks off and begins anew at {moment(joins[1].time - zero)}"
                f"{f' and {len(joins) - 2} more times' if len(joins) > 2 else ''}; the parts were joined."
            )
        late = late_tracks(container)
        late_sounds = self._late_sounds(late)
        if late.keys() - late_sounds:
            notes.append("Sound or pictures in a track that begins only midway were left out.")
        if self._kind != "mov" and tail > _BLANK_TAIL and _ends_blank(self._path):
            notes.append(
                f"The file is blank from {moment(self.end - zero)} on: "
                "it is damaged there, or its recorder took more room than it filled."
            )
        elif self._flaws.cut or any(self._torn.values()):
            notes.append(f"The file seems cut short at {moment(self.end - zero)}: it ends in mid-flow.")
        elif self._position and tail > long_tail:
            notes.append(f"The file's last {tail / size:.0%} does not play with the rest, and was left out.")
        return Timeline(
            tuple(joins), self.end, self._count, tuple(notes), late_sounds, self._ascending, self._all_keys
        )

    def _late_sounds(self, late: dict[int, str]) -> frozenset[int]:
        streams, played = self._container.streams, [self._begun.get(n.index, 0) for n in self._tracks.sounds]
        if self._kind not in _SEARCHABLE or "Video" in late.values() or (played and len(streams.video) > 1):
            return frozenset()  # they may be another picture's
        begun = {each.index: self._begun[each.index] for each in streams.audio if each.index in self._begun}
        return frozenset(late) | {
            index for index, time in begun.items() if all(abs(time - each) > _LATE_START for each in played)
        }

    def _skipped(self) -> tuple[Fraction, Fraction] | None:
        """Where the rate is steady, a gap tells of lost packets even if no byte does. A broadcast's is."""
        pairs = itertools.pairwise(sorted(self._shown))
        gaps = [(end, time) for (_, end), (time, _) in pairs if time - end > _SKIPPED * self._step]
        if len(gaps) > _STEADY * self._count:
            gaps = [
                (end, time) for end, time in gaps if self._broadcast and time - end > _NOTICED * self._step
            ]
        return next(iter(gaps), None)

    def _ends_badly(self, tail: int) -> bool:
        """A whole Matroska file may state a later end, for a last picture that is shown for long."""
        return self._kind != "matroska" or tail > _CLUSTER_OVERHEAD + _OVERHEAD * self._count


class SoundClock:
    """Puts one sound track's packets, taken in order, on the timeline's clock."""

    def __init__(self, timeline: Timeline) -> None:
        self._joins = timeline.joins
        self._positions = [join.position for join in timeline.joins]
        self._last: Fraction | None = None
        self.recording = 0
        """The number of the join that the last packet comes after."""

    def shift(self, packet: av.Packet) -> Fraction:
        """The seconds to add to this packet's times."""
        position, time = packet.pos, _seconds(packet, packet.pts)
        if time is not None and not packet.is_discard:
            broke = self._last is not None and not -_STEP_BACK <= time - self._last <= _LEAP
            self._last = time
            if position is not None:
                passed = bisect.bisect_right(self._positions, position) - 1
                # A recording's first sound may be stored before its first picture.
                early = broke and passed == self.recording and passed + 1 < len(self._joins)
                self.recording = max(self.recording, passed + early)
        return self._joins[self.recording].shift
