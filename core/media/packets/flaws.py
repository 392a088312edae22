"""Damage that a file's own framing shows, and that FFmpeg steps over in silence."""

import mmap
import struct
import uuid
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av

from guise.core.media.packets.matroska import ends_inside_element

_OGG_PAGE = struct.Struct("<4sxBqIIIB")  # RFC 3533: mark, flags, time, track, number, checksum, segments
_LAST_PAGE = 4
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_FLV_TAG = 11  # bytes before a tag's content; four more after it repeat its size
_TS_SYNC, _TS_PACKETS = b"\x47", {188: 0, 192: 4, 204: 0}  # each size of packet, and where its mark is
_TS_SAMPLE = 8  # marks in a row that are no chance
_TS_TAIL = 10_000  # packets; more than the largest picture takes
_ASF_PROPERTIES = uuid.UUID("8CABDCA1-A947-11CF-8EE4-00C00C205365").bytes_le
_ASF_HEAD = 1 << 20  # bytes within which they lie
_BLANK = bytes(16)
_START_CODE = b"\0\0\1"
_LEADING = range(6, 10)  # HEVC's units for pictures that follow a key frame, and are shown before it
# Whether a unit holds a picture's samples, by its first byte (ITU-T H.264 and H.265, table 7-1).
_SLICES: dict[str, Callable[[int], bool]] = {
    "h264": lambda first: 1 <= first & 0x1F <= 5,
    "hevc": lambda first: first >> 1 < 32,
}


@dataclass(frozen=True)
class Flaws:
    """`hole` is the first byte at which something is missing or garbled. `cut` says that the end is."""

    hole: int | None = None
    cut: bool = False


def flaws_of(path: Path, kind: str) -> Flaws:
    """`kind` is FFmpeg's name for the format."""
    if kind == "matroska":
        return Flaws(cut=ends_inside_element(path))
    if not (walk := _WALKS.get(kind)):
        return Flaws()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return walk(content)


def _ogg(content: mmap.mmap) -> Flaws:
    """Each page has a checksum and a number, and a track's last says so."""
    at, open_tracks = 0, dict[int, int | None]()
    while at + _OGG_PAGE.size <= len(content):
        mark, flags, time, track, number, checksum, count = _OGG_PAGE.unpack_from(content, at)
        table = at + _OGG_PAGE.size
        end = table + count + sum(content[table : table + count])
        # zlib has the same polynomial, with the bits in the other order.
        page = (content[at : at + 22] + bytes(4) + content[at + 26 : end]).translate(_MIRRORED)
        found = int(f"{zlib.crc32(page, 0xFFFFFFFF) ^ 0xFFFFFFFF:032b}"[::-1], 2)
        if mark != b"OggS" or found != checksum or open_tracks.get(track) not in (None, number):
            return Flaws(at, bool(open_tracks))
        # A recording of a live stream leaps from its headers to the middle.
        open_tracks[track] = number + 1 if time > 0 or open_tracks.get(track) else None
        if flags & _LAST_PAGE:
            del open_tracks[track]
        at = end
    return Flaws(cut=bool(open_tracks))


def _flv(content: mmap.mmap) -> Flaws:
    at = int.from_bytes(content[5:9]) + 4
    while at < len(content):
        size = _FLV_TAG + int.from_bytes(content[at + 1 : at + 4])
        stated = content[at + size : at + size + 4]
        # Some recorders count the content alone, or leave the last size out.
        if int.from_bytes(stated) not in (size, size - _FLV_TAG) and at + size != len(content):
            return Flaws(None if content[at : at + 3] == b"FLV" else at, cut=at + size + 4 > len(content))
        at += size + 4
    return Flaws()


def _transport_stream(content: mmap.mmap) -> Flaws:
    """Its packets are of one size, so their marks are in step with its end only if that is a packet's."""
    for size, offset in _TS_PACKETS.items():
        tail = content[-min(_TS_TAIL, len(content) // size) * size :]
        if not tail[offset::size][-_TS_SAMPLE:].strip(_TS_SYNC):
            return Flaws(cut=_ends_midway([tail[at : at + 188] for at in range(offset, len(tail), size)]))
    return Flaws(cut=True)


def _ends_midway(packets: list[bytes]) -> bool:
    """Whether some track's last picture or sound is incomplete (ITU-T H.222.0, 2.4.3).

    One that states no length ends in a padded packet, unless it fits exactly, as one in 184 does.
    """
    parts: dict[int, list[bytes]] = {}
    for packet in packets:
        track, load = int.from_bytes(packet[1:3]) & 0x1FFF, packet[5 + packet[4] if packet[3] & 0x20 else 4 :]
        if packet[1] & 0x40:
            parts[track] = [load]
        elif load and track in parts:
            parts[track].append(load)
    for loads in (each for each in parts.values() if each[0].startswith(_START_CODE)):
        stated, unpadded = int.from_bytes(loads[0][4:6]), len(loads[-1]) == 184 and 0 < loads[-1][-1] < 0xFF
        if sum(map(len, loads)) < 6 + stated if stated else unpadded:
            return True
    return False


def _asf(content: mmap.mmap) -> Flaws:
    at = content.find(_ASF_PROPERTIES, 0, _ASF_HEAD)
    stated, live = int.from_bytes(content[at + 40 : at + 48], "little"), content[at + 88] & 1
    return Flaws(cut=at >= 0 and not live and stated > len(content))


def _y4m(content: mmap.mmap) -> Flaws:
    first = content.find(b"\nFRAME\n") + 1
    size = content.find(b"FRAME\n", first + 1) - first
    return Flaws(cut=first > 0 and size > 0 and (len(content) - first) % size > 0)


def _motion_jpeg(content: mmap.mmap) -> Flaws:
    return Flaws(cut=content.rfind(b"\xff\xd9") < content.rfind(b"\xff\xd8"))


_WALKS = {"ogg": _ogg, "flv": _flv, "mpegts": _transport_stream, "asf": _asf, "yuv4mpegpipe": _y4m}
_WALKS |= dict.fromkeys(("mjpeg", "jpeg_pipe"), _motion_jpeg)


def _units(packet: bytes) -> list[bytes]:
    """H.264's and HEVC's units, whether each follows its length or a start code."""
    units, at = [], 0
    while at < len(packet) and (size := int.from_bytes(packet[at : at + 4])):
        units.append(packet[at + 4 : (at := at + 4 + size)])
    if at != len(packet):
        units = packet.split(_START_CODE)[1:] if packet.lstrip(b"\0")[:1] == b"\1" else []
    return [unit for unit in units if unit]


def is_blanked(packet: bytes, codec: str) -> bool:
    """Whether an H.264 or HEVC picture has a run of zeros inside, which their syntax rules out."""
    suspects = _units(packet) if codec in _SLICES and _BLANK in packet else []
    return any(_SLICES[codec](unit[0]) and _BLANK in unit.rstrip(b"\0") for unit in suspects)


class Tally:
    """Counts the HEVC pictures that go into a decoder and come out: it drops a broken one in silence."""

    def __init__(self) -> None:
        self.missing = self._most = 0
        self.when = Fraction(0)
        """When the decoder last fell further behind."""
        self._begun = self._leading = False

    def put(self, packet: av.Packet) -> None:
        """Not due are those before the first key frame, and those after it that lean on them."""
        if not self._begun:
            self._begun = self._leading = packet.is_keyframe
        elif self._leading:
            self._leading = any(unit[0] >> 1 in _LEADING for unit in _units(bytes(packet)))
            if self._leading:
                return
        self.missing += self._begun and not packet.is_discard

    def get(self, time: Fraction) -> None:
        if self.missing > self._most:
            self._most, self.when = self.missing, time
        self.missing -= 1
