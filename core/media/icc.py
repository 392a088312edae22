"""The bytes of ICC colour profiles, laid out as in ICC.1:2022, section 7."""

import struct

from PIL import ImageCms

_HEADER = 128  # bytes
_SPACE = slice(16, 20)
_DATE = slice(24, 36)
_PROFILE_ID = slice(84, 100)
_ENTRY = struct.Struct(">4sII")  # a tag's signature, offset and size
_ONE = 65536  # in the fixed-point numbers
_COLOUR_TAGS = frozenset(
    b"desc cprt wtpt bkpt chad chrm cicp lumi rXYZ gXYZ bXYZ rTRC gTRC bTRC kTRC "
    b"A2B0 A2B1 A2B2 B2A0 B2A1 B2A2".split()
)
# By ITU-T H.273's code: a name, and red, green and blue in XYZ, adapted to D50 by Bradford's matrix.
_PRIMARIES = {
    9: ("Rec. 2020", (0.67348, 0.27904, -0.00193), (0.16567, 0.67534, 0.02998), (0.12505, 0.04561, 0.79684)),
    12: (
        "Display P3",
        (0.51512, 0.24120, -0.00105),
        (0.29198, 0.69225, 0.04189),
        (0.15710, 0.06657, 0.78407),
    ),
}


def space_of(profile: bytes) -> str:
    """The colour space that a profile describes: RGB, GRAY or CMYK."""
    return profile[_SPACE].decode("latin-1").strip()


def _tags(profile: bytes) -> dict[bytes, bytes]:
    (count,) = struct.unpack_from(">I", profile, _HEADER)
    entries = (_ENTRY.unpack_from(profile, _HEADER + 4 + index * _ENTRY.size) for index in range(count))
    return {signature: profile[offset : offset + size] for signature, offset, size in entries}


def _with_tags(profile: bytes, tags: dict[bytes, bytes]) -> bytes:
    table, body = struct.pack(">I", len(tags)), b""
    start = _HEADER + 4 + len(tags) * _ENTRY.size
    for signature, content in tags.items():
        table += _ENTRY.pack(signature, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    header = bytearray(profile[:_HEADER])
    header[:4], header[_PROFILE_ID] = struct.pack(">I", start + len(body)), bytes(16)
    header[_DATE] = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)  # the true one tells of a display or an export
    return bytes(header) + table + body


def without_device_tags(profile: bytes) -> bytes:
    """The profile with only its colour tags. A screenshot's profile can hold the display's serial number."""
    tags = _tags(profile)
    kept = {signature: content for signature, content in tags.items() if signature in _COLOUR_TAGS}
    return profile if kept == tags else _with_tags(profile, kept)


def profile_for(primaries: int) -> bytes | None:
    """A profile for a HEIC or AVIF file that names its wide gamut by a code; None for any other code."""
    if primaries not in _PRIMARIES:
        return None
    name, *colorants = _PRIMARIES[primaries]
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tags = {signature: content for signature, content in _tags(srgb).items() if signature != b"chrm"}
    for signature, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), colorants, strict=True):
        tags[signature] = struct.pack(">4s4x3i", b"XYZ ", *(round(value * _ONE) for value in xyz))
    text = name.encode("utf-16-be")
    tags[b"desc"] = struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", len(text), 28) + text
    return _with_tags(srgb, tags)
