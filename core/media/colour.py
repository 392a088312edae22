"""Colour profiles: faces are altered in sRGB, and the rest of a picture keeps its own values."""

import functools
import io
import struct
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageCms

from core.arrays import Pixels

# The layout of a profile, from ICC.1:2022, section 7.
_HEADER = 128  # bytes
_SPACE = slice(16, 20)
_PROFILE_ID = slice(84, 100)
_ENTRY = struct.Struct(">4sII")  # a tag's signature, offset and size
_COLOUR_TAGS = frozenset(
    b"desc cprt wtpt bkpt chad chrm cicp lumi rXYZ gXYZ bXYZ rTRC gTRC bTRC kTRC "
    b"A2B0 A2B1 A2B2 B2A0 B2A1 B2A2".split()
)
_BAND = 256  # rows converted at a time, which keeps the copies small


def space_of(profile: bytes) -> str:
    """The colour space that a profile describes: RGB, GRAY or CMYK."""
    return profile[_SPACE].decode("latin-1").strip()


def without_device_tags(profile: bytes) -> bytes:
    """The profile with only its colour tags. A screenshot's profile can hold the display's serial number."""
    (count,) = struct.unpack_from(">I", profile, _HEADER)
    entries = [_ENTRY.unpack_from(profile, _HEADER + 4 + index * _ENTRY.size) for index in range(count)]
    kept = [entry for entry in entries if entry[0] in _COLOUR_TAGS]
    if kept == entries:
        return profile
    table, body = struct.pack(">I", len(kept)), b""
    start = _HEADER + 4 + len(kept) * _ENTRY.size
    for signature, offset, size in kept:
        table += _ENTRY.pack(signature, start + len(body), size)
        body += profile[offset : offset + size] + bytes(-size % 4)
    header = bytearray(profile[:_HEADER])
    header[:4], header[_PROFILE_ID] = struct.pack(">I", start + len(body)), bytes(16)
    return bytes(header) + table + body


@functools.lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str, *, back: bool = False) -> ImageCms.ImageCmsTransform:
    own, srgb = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
    source, target = (srgb, own) if back else (own, srgb)
    # Without lcms's one-pixel cache a transform may be shared between threads.
    return ImageCms.buildTransform(source, target, mode, "RGB", flags=ImageCms.Flags.NOCACHE)


def to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    """An RGB or CMYK image as its profile says that it looks."""
    return _transform(profile, image.mode).apply(image)


def _convert(pixels: Pixels, transform: ImageCms.ImageCmsTransform) -> Pixels:
    return np.asarray(transform.apply(Image.fromarray(pixels)))


@functools.lru_cache(maxsize=8)
def is_srgb(profile: bytes) -> bool:
    """Whether an RGB profile moves no colour by more than rounding does."""
    levels = np.arange(0, 256, 51, dtype=np.uint8)
    colours = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
    return np.allclose(_convert(colours, _transform(profile, "RGB")), colours, rtol=0, atol=2)


@dataclass(frozen=True, eq=False)
class WideGamut:
    """A picture's values in its own RGB space, and the sRGB pixels that were made from them."""

    profile: bytes = field(repr=False)
    native: Pixels = field(repr=False)
    srgb: Pixels = field(repr=False)

    @classmethod
    def of(cls, native: Pixels, profile: bytes) -> "WideGamut":
        srgb = np.empty_like(native)
        for top in range(0, len(native), _BAND):
            srgb[top : top + _BAND] = _convert(native[top : top + _BAND], _transform(profile, "RGB"))
        srgb.flags.writeable = False
        return cls(profile, native, srgb)

    def image(self, pixels: Pixels) -> Image.Image:
        """Edited sRGB pixels in the picture's own space. Unchanged ones keep their exact values."""
        image = Image.fromarray(self.native)
        for top in range(0, len(pixels), _BAND):
            band = pixels[top : top + _BAND]
            if not np.array_equal(band, self.srgb[top : top + _BAND]):
                changed = (band != self.srgb[top : top + _BAND]).any(axis=2)
                converted = _convert(band, _transform(self.profile, "RGB", back=True))
                image.paste(Image.fromarray(converted), (0, top), Image.fromarray(changed))
        return image
