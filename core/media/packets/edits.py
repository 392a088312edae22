"""The edit lists of MP4's family, where they do more than trim a track's ends.

FFmpeg follows those only roughly. It fills a gap with the start of the track, which the author may have cut
out, passes over changes of speed, and is some frames out of step after each cut.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

from av.container import InputContainer
from av.stream import Stream

from guise.core.media.metadata.containers import Extent, boxes_in
from guise.core.media.video.fields import Decoded

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")
SLIVER = Fraction(1, 500)  # seconds of a frame that an edit takes in or leaves only by rounding
GLIMPSE = Fraction(1, 10)  # seconds; a frame from before a cut that stays for less is cut out with the rest
_WHOLE = Fraction(10**9)  # seconds; longer than any track


@dataclass(frozen=True)
class Edit:
    """From `time`, for `duration`, the track is played from `start` at `speed`; at 0, one picture stays.

    All are in seconds. Time that no edit covers is a gap.
    """

    time: Fraction = Fraction(0)
    duration: Fraction = _WHOLE
    start: Fraction = Fraction(0)
    speed: Fraction = Fraction(1)

    @property
    def end(self) -> Fraction:
        return self.time + self.duration

    def since(self, time: Fraction) -> "Edit":
        """What is left of it at `time`."""
        gone = max(time - self.time, Fraction(0))
        return Edit(self.time + gone, self.duration - gone, self.start + gone * self.speed, self.speed)


def read_edits(path: Path) -> dict[int, tuple[Edit, ...]]:
    """Each track's edits by its id. Empty where FFmpeg can be left to it, as for any other format."""
    try:
        with path.open("rb") as file:
            if file.read(8)[4:] not in _FIRST_BOXES:
                return {}
            movie = next(_boxes(file, None, b"moov"))
            clock = _third_field(file, movie, b"mvhd")
            lists = {
                _third_field(file, track, b"tkhd"): _edits(file, track, clock)
                for track in _boxes(file, movie, b"trak")
            }
    except (OSError, StopIteration, struct.error, ZeroDivisionError):  # FFmpeg will name the fault
        return {}
    plain = all(len(edits) == 1 and edits[0].speed == 1 for edits in lists.values())
    return {} if plain else lists


def _boxes(file: BinaryIO, inside: Extent | None, *trail: bytes) -> Iterator[Extent]:
    """The boxes at the end of a trail of names."""
    for name, content in boxes_in(file, inside):
        if name == trail[0]:
            yield from _boxes(file, content, *trail[1:]) if trail[1:] else [content]


def _third_field(file: BinaryIO, inside: Extent, *trail: bytes) -> int:
    """What a header holds after its two dates: ticks a second, or a track's id."""
    file.seek(next(_boxes(file, inside, *trail))[0])
    head = file.read(24)
    return struct.unpack_from(">I", head, 20 if head[:1] == b"\1" else 12)[0]


def _edits(file: BinaryIO, track: Extent, movie_clock: int) -> tuple[Edit, ...]:
    if not (box := next(_boxes(file, track, b"edts", b"elst"), None)):
        return (Edit(),)
    clock = _third_field(file, track, b"mdia", b"mdhd")
    file.seek(box[0])
    version, count = struct.unpack(">B3xI", file.read(8))
    entry = struct.Struct(">Qqi" if version else ">Iii")
    entries = list(entry.iter_unpack(file.read(min(count, (box[1] - box[0]) // entry.size) * entry.size)))
    edits, time = [], Fraction(0)
    for number, (ticks, start, speed) in enumerate(entries, 1):
        # A recorder that does not know the length yet writes none.
        duration = Fraction(ticks, movie_clock) or _WHOLE * (number == len(entries))
        if start >= 0 and duration:
            edits.append(Edit(time, duration, Fraction(start, clock), Fraction(max(speed, 0), 1 << 16)))
        time += duration
    return tuple(edits) if entries else (Edit(),)


def length_of(edits: Sequence[Edit], stored: Fraction) -> Fraction:
    """When a track of `stored` seconds ends."""
    ends = (
        min(each.end, each.time + (stored - each.start) / each.speed) if each.speed else each.end
        for each in edits
    )
    return max(ends, default=Fraction(0))


def shown_by(edit: Edit, frames: Iterable[Decoded]) -> Iterator[Decoded]:
    """Those of a track's stored `frames` that the edit shows, at the times when it does."""
    span, reached = edit.duration * edit.speed, Fraction(0)  # in stored seconds from the edit's start
    for frame in frames:
        begins, ends = frame.time - edit.start, frame.time + frame.duration - edit.start
        if begins < -SLIVER and ends <= max(min(GLIMPSE, span), SLIVER):
            continue
        if not span:
            yield replace(frame, time=edit.time, duration=edit.duration)
        if max(begins, reached) >= span - SLIVER:
            return
        begins, reached = (begins if begins > GLIMPSE else reached), min(ends, span)
        yield replace(frame, time=edit.time + begins / edit.speed, duration=(reached - begins) / edit.speed)


def wind(container: InputContainer, track: Stream, time: Fraction) -> None:
    """Go to a key frame that is shown no later than `time`, in seconds as the track is stored."""
    assert track.time_base
    tick = max(int(time / track.time_base), 0)
    container.seek(tick, stream=track)
    key = next(container.demux(track))  # a seek goes by the order of decoding
    late = key.pts is not None and key.dts is not None and key.pts > tick
    container.seek(max(key.dts - 1, 0) if late and key.dts else tick, stream=track)
