"""Colour spaces: faces are altered in sRGB, and the rest of a picture keeps its own values.

A file's profile can hold text, a display's serial number or any other data. So it is only measured, and
an export gets a profile that is made from the measurement.
"""

import contextlib
import functools
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageCms

from guise.core.domain.arrays import Array, Pixels
from guise.core.media.colour import icc

D65 = (0.3127, 0.3290)
CHROMATICITIES = {  # x and y of white, red, green and blue
    "sRGB": (*D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060),
    "Display P3": (*D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
    "Rec. 2020": (*D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    "Adobe RGB": (*D65, 0.640, 0.330, 0.210, 0.710, 0.150, 0.060),
    "ProPhoto RGB": (0.3457, 0.3585, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001),
}
_GAMUTS = {name: icc.colorants_of(points) for name, points in CHROMATICITIES.items()}
SRGB_CURVE: icc.Curve = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
ADOBE_CURVE = (563 / 256,)
_BT709_CURVE = (1 / 0.45, 1 / 1.099, 0.099 / 1.099, 1 / 4.5, 0.081)
# Those under which 8 bits are enough, and values are worth keeping. 1.961 is that of Apple's displays.
_CURVES = (SRGB_CURVE, ADOBE_CURVE, (1.8,), (1.961,), (2.4,), (2.6,), _BT709_CURVE)
_SAME_GAMUT = 0.001  # in XYZ; makers' versions of one space differ by less
_DIGITS = 4  # of the colorants of any other gamut
_SAMPLE_SIDE = 256  # pixels of a picture, along each side, by which its gamut is judged
_MOST_CLIPPED = 0.001  # share of them that may lie outside a space that is to hold it
_CLIPPED = 2  # steps of 8-bit Lab; rounding alone gives up to this


@dataclass(frozen=True)
class Space:
    """An RGB space that an export can state."""

    name: str
    colorants: icc.Colorants
    curve: icc.Curve = SRGB_CURVE

    def profile(self, *, grey: bool = False) -> bytes:
        return _profile(self, grey)

    def to_srgb(self, values: Pixels) -> Pixels:
        return values if self == SRGB else _converted(values, self, SRGB)

    def from_srgb(self, pixels: Pixels) -> Pixels:
        return pixels if self == SRGB else _converted(pixels, SRGB, self)


SRGB, DISPLAY_P3, REC_2020 = (Space(name, _GAMUTS[name]) for name in ("sRGB", "Display P3", "Rec. 2020"))
ADOBE_RGB = Space("Adobe RGB", _GAMUTS["Adobe RGB"], ADOBE_CURVE)


@functools.lru_cache(maxsize=32)
def _profile(space: Space, grey: bool) -> bytes:
    return icc.profile("Grey" if grey else space.name, None if grey else space.colorants, space.curve)


@functools.lru_cache(maxsize=16)
def _transform(source: bytes, mode: str, target: bytes | None) -> ImageCms.ImageCmsTransform:
    """To a `target` profile, or to Lab."""
    # Without lcms's one-pixel cache a transform may be shared between threads.
    flags = ImageCms.Flags.NOCACHE
    if target is None or mode == "L":  # its shortcut is too coarse to measure by, and in grey's shadows
        flags |= ImageCms.Flags.NOOPTIMIZE
    to = io.BytesIO(target) if target else ImageCms.createProfile("LAB")
    return ImageCms.buildTransform(io.BytesIO(source), to, mode, "RGB" if target else "LAB", flags=flags)


def _converted(values: Pixels, source: Space, target: Space) -> Pixels:
    return np.asarray(_transform(source.profile(), "RGB", target.profile()).apply(Image.fromarray(values)))


def _difference(first: Image.Image, profile: bytes, second: Image.Image, other: bytes) -> Array:
    """How unlike each pixel of two images looks, in steps of 8-bit Lab."""
    one = np.asarray(_transform(profile, first.mode, None).apply(first))
    two = np.asarray(_transform(other, second.mode, None).apply(second))
    return np.abs((one - two).view(np.int8).astype(int)).max(axis=2)  # a and b are signed


@functools.lru_cache(maxsize=8)
def _equivalent(profile: bytes, mode: str) -> Space | None:
    """The space in which every value looks as under this profile, if there is one."""
    levels = np.array([0, 8, 17, 34, *range(51, 256, 51)], np.uint8)
    if mode == "L":
        chart, name, colorants = Image.fromarray(levels[None]), SRGB.name, SRGB.colorants
    else:
        own = ImageCms.ImageCmsProfile(io.BytesIO(profile)).profile
        primaries = [each[0] for each in (own.red_colorant, own.green_colorant, own.blue_colorant) if each]
        if len(primaries) < 3:
            return None
        measured = np.ravel(primaries)
        name, colorants = next(
            (each for each in _GAMUTS.items() if np.abs(measured - each[1]).max() < _SAME_GAMUT),
            ("RGB", tuple(measured.round(_DIGITS).tolist())),
        )
        chart = Image.fromarray(np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3))
    for curve in _CURVES:
        # Some programs go by the name, and would take any profile called sRGB for sRGB.
        space = Space("RGB" if name == SRGB.name and curve != SRGB_CURVE else name, colorants, curve)
        if _difference(chart, profile, chart.convert("RGB"), space.profile()).max() <= 1:
            return space
    return None


def _narrowest(image: Image.Image, profile: bytes) -> Space:
    """The narrowest of the common spaces that holds this picture's colours."""
    sample = image.resize((_SAMPLE_SIDE, _SAMPLE_SIDE), Image.Resampling.NEAREST)

    def error_in(space: Space) -> Array:
        converted = _transform(profile, sample.mode, space.profile()).apply(sample)
        return _difference(sample, profile, converted, space.profile())

    least = error_in(REC_2020)
    fit = (each for each in (SRGB, DISPLAY_P3) if (error_in(each) > least + _CLIPPED).mean() <= _MOST_CLIPPED)
    return next(fit, REC_2020)


def in_known_space(image: Image.Image, profile: bytes | None) -> tuple[Image.Image, Space | None]:
    """An image that looks as this one does under its profile, and the space of its values.

    They are the image's own values where a space fits. A broken or unsuitable profile is passed over, as
    viewers do.
    """
    kind = icc.space_of(profile) if profile else None
    grey = image.mode in ("1", "L", "LA")
    mode = {"RGB": "RGB", "GRAY": "L" if grey else None, "CMYK": "CMYK"}.get(kind or "")
    if profile is None or mode is None or (mode == "CMYK") != (image.mode == "CMYK"):
        return image, None
    try:
        if mode != "CMYK" and (space := _equivalent(profile, mode)):
            return image, space
        values = image.convert(mode)
        space = _narrowest(values, profile) if mode == "RGB" else SRGB
        return _transform(profile, mode, space.profile()).apply(values), space
    except (OSError, ImageCms.PyCMSError):
        return image, None


def in_srgb(image: Image.Image, profile: bytes | None) -> Pixels:
    """An RGB image as its profile says that it looks. Viewers pass over a broken or unsuitable one."""
    with contextlib.suppress(OSError, ImageCms.PyCMSError):
        image = _transform(profile, image.mode, SRGB.profile()).apply(image) if profile else image
    return np.array(image)
