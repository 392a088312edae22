"""The parts of a photo file that Pillow does not pass on: PNG's and WebP's chunks, HEIF's boxes, and more."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from guise.core.media.metadata.xmp import BOX_ID

Extent = tuple[int, int]
"""Where some bytes begin and end in a file."""

_SMALL = 64  # bytes kept of a chunk; enough for those that describe colour
_MOST_META = 2**26  # bytes of HEIF's description of its items
_PICTURE_ITEMS = (b"hvc1", b"av01", b"jpeg", b"grid", b"iovl", b"iden", b"tmap")
_ALPHA = (b"auxiliary:alpha", b"auxid:1")  # the ends of MPEG's and HEVC's names for it
_JP2_TAGS = {
    b"JpgTiffExif->JP2": "exif",
    bytes.fromhex("0537cdab9d0c4431a72afa561f2a113e"): "exif",
    BOX_ID: "xmp",
}
_PSD_HEADER, _PSD_TAGS = 26, {1058: "exif", 1060: "xmp"}  # bytes, and the numbers of resources
_BMP_HEAD, _BMP_V5 = (
    14,
    struct.Struct("<I52x4s52xII4x"),
)  # its size, kind of colour space, and profile's place


@dataclass
class Parts:
    """The start of each of a file's `chunks` by name: in HEIF, of the main picture's properties.

    `others` counts HEIF's further pictures, and `end` is where a PNG or WebP file ought to end. `info` is
    what Pillow's lacks, under Pillow's names.
    """

    chunks: dict[bytes, bytes] = field(default_factory=dict)
    others: int = 0
    end: int | None = None
    info: dict[str, bytes] = field(default_factory=dict)


def parts_of(format: str, file: BinaryIO) -> Parts:
    """By Pillow's name for the format."""
    readers = {"PNG": _png_parts, "WEBP": _webp_parts, "HEIF": _heif_parts, "AVIF": _heif_parts}
    readers |= {"BMP": _bmp_parts, "JPEG2000": _jp2_parts, "PSD": _psd_parts}
    return readers[format](file) if format in readers else Parts()


def _bmp_parts(file: BinaryIO) -> Parts:
    file.seek(_BMP_HEAD)
    size, space, start, length = _BMP_V5.unpack(file.read(_BMP_V5.size).ljust(_BMP_V5.size))
    file.seek(_BMP_HEAD + start)
    embedded = size >= _BMP_V5.size and space == b"MBED"[::-1]
    return Parts(info={"icc_profile": file.read(length)} if embedded else {})


def _jp2_parts(file: BinaryIO) -> Parts:
    parts = Parts()
    for name, (start, end) in boxes_in(file):
        if name == b"jp2h":
            colours = next((each for kind, each in _boxes(file.read(end - start)) if kind == b"colr"), b"")
            if colours[:1] in (b"\2", b"\3"):  # 1 is a space by its number
                parts.info["icc_profile"] = colours[3:]
        elif name == b"uuid" and (tags := _JP2_TAGS.get(file.read(16))):
            parts.info[tags] = file.read(end - file.tell())
    return parts


def _psd_parts(file: BinaryIO) -> Parts:
    resources = psd_resources(file)
    return Parts(info={name: resources[number] for number, name in _PSD_TAGS.items() if number in resources})


def psd_resources(file: BinaryIO) -> dict[int, bytes]:
    """A Photoshop file's, by their numbers. The file is left at the layers that follow them."""
    file.seek(_PSD_HEADER)
    _, content = (file.read(int.from_bytes(file.read(4))) for _ in range(2))
    found, start = {}, 0
    while start + 12 <= len(content):  # a mark, a number, a name and a size, then the content; all even
        at = start + 12 + content[start + 6] // 2 * 2
        size = int.from_bytes(content[at - 4 : at])
        found[int.from_bytes(content[start + 4 : start + 6])] = content[at : at + size]
        start = at + size + size % 2
    return found


def _png_parts(file: BinaryIO) -> Parts:
    parts, start = Parts(), 8
    while file.seek(start) and len(head := file.read(8)) == 8:
        length, name = struct.unpack(">I4s", head)
        parts.chunks.setdefault(name, file.read(min(length, _SMALL)))
        start += 12 + length
        if name == b"IEND":
            parts.end = start
            break
    return parts


def _webp_parts(file: BinaryIO) -> Parts:
    file.seek(4)
    end = 8 + int.from_bytes(file.read(4), "little")
    parts, start = Parts(end=end), 12
    while start < end and file.seek(start) and len(head := file.read(8)) == 8:
        name, length = struct.unpack("<4sI", head)
        parts.chunks.setdefault(name, file.read(min(length, _SMALL)))
        start += 8 + length + length % 2
    return parts


def boxes_in(file: BinaryIO, inside: Extent | None = None) -> Iterator[tuple[bytes, Extent]]:
    """Each box of MP4's family and its content, at whose start the file then is. Of the file, or `inside`."""
    at, end = inside or (0, file.seek(0, io.SEEK_END))
    while at + 8 <= end:
        file.seek(at)
        size, name = struct.unpack(">I4s", file.read(8))
        size = int.from_bytes(file.read(8)) if size == 1 else size
        at = min(at + size, end) if size >= 8 else end
        yield name, (file.tell(), at)


def _boxes(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    return ((name, content[start:end]) for name, (start, end) in boxes_in(io.BytesIO(content)))


def _properties(box: bytes) -> dict[int, list[tuple[bytes, bytes]]]:
    """Each item's properties (ISO/IEC 23008-12, 9.3)."""
    boxes = dict(_boxes(box))
    listed, links = list(_boxes(boxes.get(b"ipco", b""))), boxes.get(b"ipma", bytes(8))
    head, code = struct.Struct(">IB" if links[0] else ">HB"), "H" if links[3] & 1 else "B"
    width, found, start = struct.calcsize(code), {}, 8
    for _ in range(int.from_bytes(links[4:8], "big")):
        item, count = head.unpack_from(links, start)
        marked = struct.unpack_from(f">{count}{code}", links, start + head.size)
        numbers = (each % 2 ** (8 * width - 1) for each in marked)  # the top bit marks the essential ones
        found[item] = [listed[number - 1] for number in numbers if 0 < number <= len(listed)]
        start += head.size + count * width
    return found


def _heif_parts(file: BinaryIO) -> Parts:
    """For HEIC and AVIF. A `colr` property goes by its kind, such as `nclx`, a clip by `moov`, and tiles or
    further pictures by `iref`."""
    meta, clip = dict[bytes, bytes](), False
    for name, (start, end) in boxes_in(file):
        if name == b"meta":
            meta = dict(_boxes(file.read(min(end - start, _MOST_META))[4:]))
        clip |= name not in (b"ftyp", b"meta", b"mdat", b"free", b"skip")
    main, properties = int.from_bytes(meta.get(b"pitm", b"")[4:], "big"), _properties(meta.get(b"iprp", b""))
    links, tiles = meta.get(b"iref", bytes(4)), {}
    code = "I" if links[0] else "H"
    for name, link in _boxes(links[4:]):
        if name == b"dimg":
            item, count = struct.unpack_from(f">{code}H", link)
            tiles[item] = struct.unpack_from(f">{count}{code}", link, struct.calcsize(f">{code}H"))
    parts = Parts({b"moov": b""} if clip else {})
    for item in (*tiles.get(main, ())[:1], main):  # a grid may leave its colours to its tiles
        for name, content in properties.get(item, ()):
            if name == b"colr":
                parts.chunks[content[:4]] = content[4:_SMALL]
            elif item == main:
                parts.chunks[name] = content[:_SMALL]
    listing, pieces = meta.get(b"iinf", bytes(6)), {main}.union(*tiles.values())
    for _, entry in _boxes(listing[8 if listing[0] else 6 :]):
        item, kind = struct.unpack_from(">I2x4s" if entry[0] > 2 else ">H2x4s", entry, 4)
        alpha = any(
            name == b"auxC" and any(end in urn for end in _ALPHA) for name, urn in properties.get(item, ())
        )
        parts.others += kind in _PICTURE_ITEMS and item not in pieces and not alpha
    if parts.others or main in tiles:
        parts.chunks[b"iref"] = b""
    return parts


def exr_end(file: BinaryIO) -> int:
    """Where an OpenEXR file's last block of pixels ends. FFmpeg shows missing blocks as black."""
    file.seek(0)
    content, start = file.read(), 8
    tiled, several = content[5] & 0x02, content[5] & 0x10
    while content[start] or (several and content[start + 1]):  # each attribute's name, type, size and value
        start += not content[start]
        start = content.index(0, content.index(0, start) + 1) + 1
        start += 4 + int.from_bytes(content[start : start + 4], "little")
    start += 2 if several else 1
    (first,) = struct.unpack_from("<Q", content, start)
    last = max(offset for (offset,) in struct.iter_unpack("<Q", content[start:first]))
    last += (16 if tiled else 4) + (4 if several else 0)  # the block's place comes before its size
    return int(last) + 4 + int.from_bytes(content[last : last + 4], "little")
