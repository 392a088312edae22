"""Camera raw files, which LibRaw develops as the camera was set. Most look like a TIFF of their preview."""

import contextlib
import io
import re
import struct
from collections.abc import Callable, Mapping
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image

from guise.core.domain.arrays import Array
from guise.core.media.metadata.editors_crop import UnsureCrop, crop_in, cropped
from guise.core.media.metadata.tags import XMP, upright
from guise.core.media.photo.formats import RAW_SUFFIXES

_TAG = ExifTags.Base
# Canon's three, Olympus's, Panasonic's, Fujifilm's, Minolta's and Sigma's. The others are plain TIFF.
_MARKS = re.compile(rb"(?s)II\*\0.{4}CR\x02|.{4}ftypcrx |II.{4}HEAP|IIR[OS]|MMOR|IIU\0|FUJIFILM|\0MRM|FOVb")
_MOSAIC, _LINEAR = 32803, 34892  # as TIFF's photometric interpretation
_PACKINGS, _LEAST_SIDE = (5, 8, 32773, 32946), 22  # TIFF's LZW, Deflate and PackBits; pixels
_LAYOUT = (256, 257, 258, 259, 277, 278, 284, 317, 322, 323)  # TIFF's tags on how samples are stored
_OF_SENSOR = {271, 272, 274, 33421, 33422, *range(50706, 53000)} - {50740}  # DNG's, less the maker's notes
_USER_CROP = 51125  # DNG's tag for the owner's crop, in shares of the maker's
_LENS_STEPS = 51022  # DNG's tag for the maker's corrections of the lens, which LibRaw leaves out
_XMP = re.compile(rb"(?s)<x:xmpmeta.*?</x:xmpmeta>")
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's, by LibRaw's flip
_SRGB_GAMMA = (2.4, 12.92)


def directories(file: BinaryIO) -> list[Image.Exif]:
    """The tags of a TIFF's first picture, and of those within it. Any other file has one, which is empty."""
    found = [first := Image.Exif()]
    file.seek(0)
    with contextlib.suppress(SyntaxError, ValueError, TypeError, OSError, struct.error):
        first.load_from_fp(file)
        for offset in np.ravel(first.get(_TAG.SubIFDs, ())).tolist():
            found.append(inner := Image.Exif())
            inner.endian = first.endian
            inner.load_from_fp(file, offset)
    return found


def is_raw(file: BinaryIO, suffix: str) -> bool:
    """LibRaw cannot be asked: it takes a scanner's grey TIFF, and any file of certain sizes, for a mosaic."""
    tags = directories(file)
    file.seek(0)
    if _MARKS.match(file.read(16)):
        return True
    kinds, named = {each.get(_TAG.PhotometricInterpretation) for each in tags}, suffix.lower() in RAW_SUFFIXES
    if _TAG.DNGVersion in tags[0]:  # a developed TIFF may have its tags too, but starts with no preview
        return bool(named or kinds & {_MOSAIC, _LINEAR} or tags[0].get(_TAG.NewSubfileType))
    return _TAG.Make in tags[0] and (named or _MOSAIC in kinds)


def _tiff(tags: dict[int, Any], content: bytes, order: str) -> bytes:
    """One picture, whose strips' offsets count from the start of `content`."""
    (directory := Image.Exif()).update(tags)
    directory.endian = order
    return directory.tobytes().removeprefix(b"Exif\0\0") + content


def _for_libraw(file: BinaryIO, check_size: Callable[[int, int], None]) -> BinaryIO:
    """The file, or a plain copy of a DNG that LibRaw lacks: a tiny one, or one of packed integers."""
    first, *_ = tags = directories(file)
    own = next((each for each in tags if not each.get(_TAG.NewSubfileType)), Image.Exif())
    kind, size = own.get(_TAG.PhotometricInterpretation), [own.get(tag, 0) for tag in _LAYOUT[:2]]
    packed = own.get(_TAG.Compression) in _PACKINGS and np.max(own.get(_TAG.SampleFormat, 1)) == 1
    file.seek(0)
    if not (_TAG.DNGVersion in first and kind in (_MOSAIC, _LINEAR) and (packed or min(size) < _LEAST_SIDE)):
        return file
    check_size(*size)
    values = _samples(own, file.read())
    values = np.pad(values, [(0, max(_LEAST_SIDE - side, 0)) for side in size[::-1]] + [(0, 0)], "reflect")
    plain: dict[int, Any] = {_TAG.DefaultCropOrigin: (0, 0), _TAG.DefaultCropSize: tuple(size)}
    plain[_TAG.WhiteLevel] = 2 ** int(np.max(own[_TAG.BitsPerSample])) - 1
    plain |= {tag: each[tag] for each in (first, own) for tag in _OF_SENSOR & each.keys()}
    plain |= dict(zip((_TAG.ImageLength, _TAG.ImageWidth, _TAG.SamplesPerPixel), values.shape, strict=True))
    plain |= {_TAG.PhotometricInterpretation: kind, _TAG.Compression: 1, _TAG.BitsPerSample: 16}
    plain |= {_TAG.StripOffsets: 0, _TAG.StripByteCounts: 2 * values.size}
    return io.BytesIO(_tiff(plain, values.astype("<u2").tobytes(), "<"))


def retagged(picture: Image.Exif, content: bytes, meaning: Mapping[Any, int]) -> bytes:
    """A TIFF of this picture's samples under other tags. libtiff takes its tiles as strips."""
    layout = {tag: picture[tag] for tag in _LAYOUT if tag in picture} | dict(meaning)
    layout[_TAG.StripOffsets] = picture.get(_TAG.TileOffsets) or picture[_TAG.StripOffsets]
    layout[_TAG.StripByteCounts] = picture.get(_TAG.TileByteCounts) or picture[_TAG.StripByteCounts]
    return _tiff(layout, content, str(picture.endian))


def _samples(picture: Image.Exif, content: bytes) -> Array:
    """libtiff unpacks them, if it is told that they are grey or RGB."""
    bits, kind = np.max(picture[_TAG.BitsPerSample]), 1 if picture.get(_TAG.SamplesPerPixel, 1) == 1 else 2
    copy = np.frombuffer(retagged(picture, content, {_TAG.PhotometricInterpretation: kind}), np.uint8)
    if bits > 16 or (values := cv2.imdecode(copy, cv2.IMREAD_UNCHANGED)) is None:
        raise ValueError("its samples cannot be unpacked")
    stored: Array = np.atleast_3d(values)[..., ::-1]  # OpenCV gives blue first, and fills all of its bits
    return stored >> int(8 * stored.itemsize - bits)


def _editors_crop(file: BinaryIO) -> Mapping[str, str] | None:
    """Only a DNG says what an editor takes for the whole picture."""
    first, *_ = tags = directories(file)
    if _TAG.DNGVersion not in first:
        file.seek(0)
        if any(map(crop_in, _XMP.findall(file.read()))):
            raise UnsureCrop("can be placed only in a DNG")
        return None
    crop = crop_in(first.get(XMP, b""))
    if crop and any(_LENS_STEPS in each for each in tags):
        raise UnsureCrop("follows the camera's lens correction")
    return crop


def develop(file: BinaryIO, check_size: Callable[[int, int], None]) -> Image.Image:
    """In sRGB, cropped and upright. Raises ValueError for what LibRaw cannot read."""
    import rawpy

    crop = _editors_crop(file)
    try:
        with rawpy.imread(file := _for_libraw(file, check_size)) as raw:
            sizes = raw.sizes
            check_size(sizes.width, sizes.height)
            as_shot = raw.camera_whitebalance[0] > 0  # or else daylight; LibRaw would guess from the scene
            pixels = raw.postprocess(use_camera_wb=as_shot, gamma=_SRGB_GAMMA, user_flip=0)
    except rawpy.LibRawError as error:
        raise ValueError("LibRaw cannot develop it") from error
    image = Image.fromarray(pixels.squeeze())  # a monochrome sensor's has one channel
    start, size = (sizes.crop_left_margin, sizes.crop_top_margin), (sizes.crop_width, sizes.crop_height)
    corners, tags = np.cumsum([start, size], axis=0), directories(file)
    own = next((each for each in tags if not each.get(_TAG.NewSubfileType)), tags[0])
    if _TAG.DefaultCropSize in own:  # LibRaw passes over one that touches the right or the bottom edge
        stated = np.array([own.get(_TAG.DefaultCropOrigin, (0, 0)), own[_TAG.DefaultCropSize]], float)
        image = _part(image, stated.cumsum(axis=0) / (sizes.width, sizes.height))
    elif min(size) and (corners <= (sizes.raw_width, sizes.raw_height)).all():  # or it is of another mode
        image = _part(image, (corners - (sizes.left_margin, sizes.top_margin)) / (sizes.width, sizes.height))
    if crop:  # the editor starts from the owner's crop, and then keeps its own in that one's place
        image = cropped(image, crop)
    elif chosen := next(filter(None, (each.get(_USER_CROP) for each in tags)), None):
        image = _part(image, np.array(chosen, float).reshape(2, 2)[:, ::-1])  # it gives rows first
    return upright(image, _ORIENTATIONS[sizes.flip % 8])


def _part(image: Image.Image, corners: Array) -> Image.Image:
    """Between two corners, as shares of the width and height: LibRaw has stretched oblong pixels."""
    part = image.crop(tuple((corners.clip(0, 1) * image.size).ravel()))
    if not min(part.size):
        raise ValueError("its crop leaves nothing")
    return part
