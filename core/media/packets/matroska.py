"""What a Matroska file's header tells players, and FFmpeg passes over (RFC 9559)."""

import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

_SEGMENT, _SEEK_HEAD, _SEEK, _SEEK_ID, _SEEK_POSITION = 0x18538067, 0x114D9B74, 0x4DBB, 0x53AB, 0x53AC
_CLUSTER, _TRACKS, _TRACK, _TYPE, _ENABLED = 0x1F43B675, 0x1654AE6B, 0xAE, 0x83, 0xB9
_CHAPTERS, _EDITION, _ORDERED, _DEFAULT = 0x1043A770, 0x45B9, 0x45DD, 0x45DB
_CHAPTER, _START, _END, _PLAYED, _OTHER_FILE = 0xB6, 0x91, 0x92, 0x4598, 0x6E67
_TYPES = {1: "video", 2: "audio"}
_NANOSECOND = Fraction(1, 10**9)


@dataclass(frozen=True)
class _Element:
    """An element's id, and where its content lies. A live recorder leaves `end` unknown."""

    file: BinaryIO
    name: int
    start: int
    end: int | None

    def children(self, since: int = 0) -> Iterator["_Element"]:
        at: int | None = self.start + since
        while at is not None and (self.end is None or at < self.end):
            self.file.seek(at)
            name, length = self._coded(), self._coded()
            if not (name and length):
                return
            unknown, start = (1 << 7 * len(length)) - 1, self.file.tell()
            size = int.from_bytes(length, "big") & unknown
            at = None if size == unknown else start + size
            yield _Element(self.file, int.from_bytes(name, "big"), start, at)

    def _coded(self) -> bytes:
        """A number whose leading zero bits say how many more bytes it has; nothing where there is none."""
        first = self.file.read(1).strip(b"\0")
        return first and first + self.file.read(8 - first[0].bit_length())

    def all(self, name: int) -> list["_Element"]:
        return [each for each in self.children() if each.name == name]

    def number(self, name: int, default: int = 0) -> int:
        for each in self.all(name):
            self.file.seek(each.start)
            return int.from_bytes(self.file.read(min((each.end or each.start) - each.start, 8)), "big")
        return default


@dataclass(frozen=True)
class Header:
    """`switched_off` has each such track's type and its number among those of that type. `playlist` has the
    spans, in seconds, that ordered chapters play instead of the file, with None for one of another file."""

    cut_short: bool = False
    switched_off: frozenset[tuple[str, int]] = frozenset()
    playlist: tuple[tuple[Fraction, Fraction] | None, ...] = ()


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        segment = next((e for e in _Element(file, 0, 0, size).children() if e.name == _SEGMENT), None)
        if segment is None:
            return Header()
        parts = _parts(_Element(file, _SEGMENT, segment.start, size), size)
        tracks = parts[_TRACKS].all(_TRACK) if _TRACKS in parts else []
        off = {
            (kind, number)
            for code, kind in _TYPES.items()
            for number, track in enumerate(each for each in tracks if each.number(_TYPE) == code)
            if not track.number(_ENABLED, 1)
        }
        playlist = _playlist(parts[_CHAPTERS]) if _CHAPTERS in parts else ()
        return Header((segment.end or 0) > size, frozenset(off), playlist)


def ends_inside_element(path: Path) -> bool:
    """For a live recording, which states no size: whether it stops in the middle of a cluster or a block."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        last: _Element | None = _Element(file, 0, 0, None)
        while last and last.end is None:  # what follows an element of unknown size reads as its content
            last = next(iter(deque(last.children(), maxlen=1)), None)
        return last is not None and (last.end or 0) > size


def _parts(segment: _Element, size: int) -> dict[int, _Element]:
    """The segment's elements before its pictures, and those that an editor has moved behind them."""
    parts: dict[int, _Element] = {}
    for part in segment.children():
        if part.name == _CLUSTER:
            break
        parts.setdefault(part.name, part)
    for seek in parts[_SEEK_HEAD].all(_SEEK) if _SEEK_HEAD in parts else ():
        part = next(segment.children(min(seek.number(_SEEK_POSITION), size)), segment)
        if part.name == seek.number(_SEEK_ID):
            parts.setdefault(part.name, part)
    return {name: part for name, part in parts.items() if (part.end or 0) <= size}


def _playlist(chapters: _Element) -> tuple[tuple[Fraction, Fraction] | None, ...]:
    edition = max(chapters.all(_EDITION), key=lambda each: each.number(_DEFAULT), default=None)
    if not (edition and edition.number(_ORDERED)):
        return ()
    return tuple(
        None
        if each.all(_OTHER_FILE)
        else (each.number(_START) * _NANOSECOND, each.number(_END) * _NANOSECOND)
        for each in edition.all(_CHAPTER)
        if each.number(_PLAYED, 1)
    )
