"""Making ICC colour profiles, laid out as in ICC.1:2022, section 7. No byte of a file's own is passed on."""

import struct
from collections.abc import Sequence

import numpy as np
from PIL import ImageCms

from guise.core.domain.arrays import Array

Colorants = tuple[float, ...]
"""X, Y and Z of red, then of green and of blue, under D50."""
Curve = tuple[float, ...]
"""From a value to light: ICC's parameters (g) or (g, a, b, c, d), or a table of 256 entries from 0 to 1."""

_HEADER = 128  # bytes
_SPACE = slice(16, 20)
_DATE = slice(24, 36)
_ENTRY = struct.Struct(">4sII")  # a tag's signature, offset and size
_ONE = 65536  # in the fixed-point numbers
_FUNCTIONS = {1: 0, 5: 3}  # the type of a parametric curve, by its number of parameters
_D50 = (0.9642, 1.0, 0.8249)
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def space_of(profile: bytes) -> str:
    """The colour space that a profile describes: RGB, GRAY or CMYK."""
    return profile[_SPACE].decode("latin-1").strip()


def to_xyz(chromaticities: Sequence[float]) -> Array:
    """The matrix from linear RGB, given x and y of white, red, green and blue."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    points = np.stack([x, y, 1 - x - y])
    white, primaries = points[:, 0] / y[0], points[:, 1:]
    return primaries * np.linalg.solve(primaries, white)


def colorants_of(chromaticities: Sequence[float]) -> Colorants:
    """`to_xyz`, adapted by Bradford's matrix."""
    cones = _BRADFORD @ to_xyz(chromaticities)
    gains = np.diag(_BRADFORD @ _D50 / cones.sum(axis=1))
    return tuple((np.linalg.inv(_BRADFORD) @ gains @ cones).T.ravel().tolist())


def _numbers(values: Sequence[float] | Array) -> bytes:
    return np.rint(np.multiply(values, _ONE)).astype(">i4").tobytes()


def _curve_tag(curve: Curve) -> bytes:
    if len(curve) in _FUNCTIONS:
        return struct.pack(">4s4xH2x", b"para", _FUNCTIONS[len(curve)]) + _numbers(curve)
    table = np.rint(np.multiply(curve, _ONE - 1)).astype(">u2")
    return struct.pack(">4s4xI", b"curv", len(curve)) + table.tobytes()


def profile(name: str, colorants: Colorants | None, curve: Curve) -> bytes:
    """A display profile: a grey one without `colorants`."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    (count,) = struct.unpack_from(">I", srgb, _HEADER)
    tags = {
        signature: srgb[offset : offset + size]
        for signature, offset, size in _ENTRY.iter_unpack(srgb[_HEADER + 4 :][: count * _ENTRY.size])
        if signature in (b"cprt", b"wtpt", b"chad")
    }
    text = name.encode("utf-16-be")
    tags[b"desc"] = struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", len(text), 28) + text
    if colorants is None:
        tags[b"kTRC"] = _curve_tag(curve)
    else:
        for channel, xyz in zip((b"r", b"g", b"b"), np.reshape(colorants, (3, 3)), strict=True):
            tags[channel + b"XYZ"] = b"XYZ " + bytes(4) + _numbers(xyz)
            tags[channel + b"TRC"] = _curve_tag(curve)

    table, body = struct.pack(">I", len(tags)), b""
    start = _HEADER + 4 + len(tags) * _ENTRY.size
    for signature, content in tags.items():
        table += _ENTRY.pack(signature, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    header = bytearray(srgb[:_HEADER])
    header[:4], header[_SPACE] = struct.pack(">I", start + len(body)), b"RGB " if colorants else b"GRAY"
    header[_DATE] = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)  # the true one would tell when it was exported
    return bytes(header) + table + body
