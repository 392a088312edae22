"""Colour profiles: faces are altered in sRGB, and the rest of a picture keeps its own values."""

import functools
import io
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageCms

from core.arrays import Pixels

_BAND = 256  # rows converted at a time, which keeps the copies small


def usable(profile: bytes | None) -> bytes | None:
    """The profile, or None for a broken one, which viewers pass over too."""
    try:
        return profile if profile and ImageCms.ImageCmsProfile(io.BytesIO(profile)) else None
    except OSError:
        return None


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

    def bands(self, pixels: Pixels) -> Iterator[tuple[int, Pixels]]:
        """Edited sRGB pixels in the picture's own space, by top row. Unchanged ones keep their values."""
        for top in range(0, len(pixels), _BAND):
            rows = slice(top, top + _BAND)
            band = self.native[rows]
            if not np.array_equal(pixels[rows], self.srgb[rows]):
                changed = (pixels[rows] != self.srgb[rows]).any(axis=2, keepdims=True)
                band = np.where(
                    changed, _convert(pixels[rows], _transform(self.profile, "RGB", back=True)), band
                )
            yield top, band

    def image(self, pixels: Pixels) -> Image.Image:
        """The `bands` as an image."""
        image = Image.new("RGB", (pixels.shape[1], pixels.shape[0]))
        for top, band in self.bands(pixels):
            image.paste(Image.fromarray(band), (0, top))
        return image

    def values(self, pixels: Pixels) -> Pixels:
        """The `bands` as an array."""
        values = np.empty_like(self.native)
        for top, band in self.bands(pixels):
            values[top : top + len(band)] = band
        return values
