"""The encoders' settings, and how hard a photo was compressed, so that its export is not bloated."""

import bisect
import functools
import io
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, JpegImagePlugin

from guise.core.domain.arrays import Array
from guise.core.media.metadata.containers import Parts
from guise.core.media.photo.formats import DEFAULT_QUALITY, FORMATS, Format
from guise.core.media.photo.writer import encoded

LOSSLESS = 100
_QUALITIES = range(50, DEFAULT_QUALITY, 5)  # under 50, a second compression shows
_PATCH, _PATCHES = 64, 6  # the side of each patch of a trial picture in pixels, and how many along its side


def encoder_options(format: Format, quality: int, subsampling: int | None = None) -> dict[str, Any]:
    usual = "4:4:4" if quality >= DEFAULT_QUALITY else "4:2:0"
    options: dict[str, dict[str, Any]] = {
        "JPEG": {"quality": quality, "subsampling": usual if subsampling is None else subsampling},
        "PNG": {"compress_level": 3},  # a third of the default's time, for a few percent in size
        "WEBP": {"quality": quality, "lossless": quality == LOSSLESS, "exact": True},
        "HEIF": {"quality": quality, "enc_params": {"preset": "ultrafast"}},
        "AVIF": {"quality": quality, "speed": 8},
        "TIFF": {"compression": "tiff_adobe_deflate"},
    }
    return options.get(format.name, {})


@dataclass(frozen=True, eq=False)
class Compression:
    """What it takes to compress a picture about as its file was. `subsampling` is Pillow's, for JPEG.

    A camera's own JPEG tables are not kept, since they tell its make. `find_quality` is no lambda, so that a
    photo can go to another process.
    """

    find_quality: Callable[[], int]
    subsampling: int | None = None

    @functools.cached_property
    def quality(self) -> int:
        """Found on first use, since it can take trials."""
        return self.find_quality()


def _coarseness(jpeg: Image.Image) -> float:
    """The mean logarithm of the steps in which brightness is stored."""
    assert isinstance(jpeg, JpegImagePlugin.JpegImageFile)
    steps = jpeg.quantization.get(jpeg.layer[0][3], [1])
    return float(np.log(np.maximum(steps, 1)).mean())


@functools.cache
def _coarseness_by_quality() -> Array:
    found = []
    for quality in range(1, LOSSLESS + 1):
        Image.new("L", (1, 1)).save(file := io.BytesIO(), "JPEG", quality=quality)
        found.append(_coarseness(Image.open(file)))
    return np.array(found)


def _patches(image: Image.Image) -> Image.Image:
    """A small picture of patches from all over this one."""

    def starts(length: int) -> list[int]:
        whole = max(1, length // _PATCH)
        return (np.linspace(0, whole - 1, min(whole, _PATCHES)).astype(int) * _PATCH).tolist()

    if max(image.size) <= _PATCH * _PATCHES:
        return image.convert("RGB")
    lefts, tops = starts(image.width), starts(image.height)
    trial = Image.new("RGB", (len(lefts) * _PATCH, len(tops) * _PATCH))
    for (column, left), (row, top) in itertools.product(enumerate(lefts), enumerate(tops)):
        trial.paste(image.crop((left, top, left + _PATCH, top + _PATCH)), (column * _PATCH, row * _PATCH))
    return trial


def _quality_at(trial: Image.Image, format: Format, bytes_a_pixel: float) -> int:
    """The least quality at which the picture takes this much room."""
    trial.info = {}

    def room(quality: int) -> float:
        return len(encoded(trial, format, encoder_options(format, quality))) / (trial.width * trial.height)

    return (*_QUALITIES, DEFAULT_QUALITY)[bisect.bisect_left(_QUALITIES, bytes_a_pixel, key=room)]


def compression_of(image: Image.Image, parts: Parts, file_size: int) -> Compression | None:
    """None for a format that has no quality to choose."""
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        quality = 1 + int(np.abs(_coarseness_by_quality() - _coarseness(image)).argmin())
        subsampling = JpegImagePlugin.get_sampling(image)
        return Compression(functools.partial(int, quality), subsampling if subsampling >= 0 else None)
    if b"VP8L" in parts.chunks:
        return Compression(functools.partial(int, LOSSLESS))
    if image.format in ("WEBP", "HEIF", "AVIF"):  # these do not say
        room = file_size / (image.width * image.height)
        return Compression(functools.partial(_quality_at, _patches(image), FORMATS[image.format], room))
    return None
