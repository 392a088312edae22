"""A photo file to the picture that a viewer shows of it, and the few facts that an export keeps."""

import contextlib
import functools
import io
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from PIL import ExifTags, Image, ImageFile

from guise.core.domain.errors import InputError
from guise.core.media.colour import declared
from guise.core.media.colour.codes import HDR_CURVES
from guise.core.media.files.paths import cause_of
from guise.core.media.metadata import containers, leftovers, tags
from guise.core.media.metadata.editors_crop import crop_in
from guise.core.media.metadata.pixel_shape import width_of_pixels
from guise.core.media.metadata.xmp import Panorama, read_xmp
from guise.core.media.photo.formats import FORMATS, Format
from guise.core.media.photo.opening import CODEC_ERRORS, MAX_PIXELS, Header, header_of, open_photo
from guise.core.media.photo.pixels import eight_bits, pixels_of
from guise.core.media.photo.quality import Compression, compression_of
from guise.core.media.photo.raw import develop, directories

MAX_SIDE = 32_000  # pixels; OpenCV's warps stop at 32,767
_ORIENTATION = ExifTags.Base.Orientation
_lenient = functools.partial(contextlib.suppress, *CODEC_ERRORS)  # viewers pass over tags that cannot be read


@dataclass(eq=False)
class Decoded:
    """A file's main picture, cropped and upright, in values that `profile` describes."""

    image: Image.Image
    format: Format
    writable: bool
    profile: bytes | None = None
    notes: list[str] = field(default_factory=list)
    credits: dict[int, str] = field(default_factory=dict)
    dpi: tuple[float, float] | None = None
    panorama: Panorama | None = None
    source_type: str | None = None
    compression: Compression | None = None


def _check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise InputError(
            f"{path}: {width} x {height} pixels is past the limit of "
            f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} pixels a side"
        )


def decode(path: Path) -> Decoded:
    """Raises InputError for what is no photo, or lacks pixels."""
    with open_photo(path) as (file, image, raw):
        header = header_of(file, image, raw)
        if header.animated:
            raise InputError(f"{path}: is an animation of {header.pages} frames, not a photo")
        if image is None:
            return (_by_libraw if raw else _by_ffmpeg)(path, file, header)
        _check_size(path, *image.size)
        return _by_pillow(path, file, image, header)


def decode_image(name: Path, image: Image.Image) -> Decoded:
    """For an image that another program holds, which is left as it is."""
    _check_size(name, *image.size)
    try:
        if not min(image.size):
            raise ValueError("it has no pixels")
        if isinstance(image, ImageFile.ImageFile) and image.tile and image.fp is None:
            raise ValueError("it was closed before it was loaded")
        image.load()
    except CODEC_ERRORS as error:
        raise InputError(f"{name}: cannot be read ({cause_of(error)})") from error
    found, exif = decode_frame(name, image, containers.Parts()), _exif_of(image)
    _read_credits(found, exif, image.info)
    with _lenient():
        found.dpi = tags.resolution_of(image, exif, exif.get(_ORIENTATION, 1))
    return found


def _by_libraw(path: Path, file: BinaryIO, header: Header) -> Decoded:
    image = develop(file, functools.partial(_check_size, path))
    notes = [
        "It is a camera raw file, and was developed as the camera was set, with no edit but a crop in it.",
        "Its embedded previews, maker notes and tags were dropped.",
    ]
    found = Decoded(image, header.format, header.writable, notes=notes)
    _read_credits(found, directories(file)[0], {})
    return found


def _exif_of(image: Image.Image) -> Image.Exif:
    with _lenient():
        return image.getexif()
    return Image.Exif()


def _read_credits(found: Decoded, exif: Image.Exif, info: Mapping[Any, Any]) -> None:
    """With the projection and the source type. `info` is Pillow's."""
    if notice := info.get("Copyright"):  # PNG's own place for it
        found.credits[tags.XMP] = str(notice)
    with _lenient():
        found.credits |= tags.exif_credits(exif)
    with _lenient():
        notice, found.panorama, found.source_type = read_xmp(info.get("xmp") or exif.get(tags.XMP, b""))
        if notice:
            found.credits[tags.XMP] = notice


def _by_ffmpeg(path: Path, file: BinaryIO, header: Header) -> Decoded:
    from guise.core.media.photo import ffmpeg

    with ffmpeg.opened(file, MAX_PIXELS) as container:
        _check_size(path, container.streams.video[0].width, container.streams.video[0].height)
        image, orientation, others = ffmpeg.picture_in(container)
        if (name := str(container.streams.video[0].name)) == "exr" and containers.exr_end(file) > file.tell():
            raise EOFError("image file is truncated")
    exif = directories(file)[0]
    if info := containers.parts_of(name.upper(), file).info:
        image.info.update(info.items())
        with _lenient():
            orientation = (exif := image.getexif()).get(_ORIENTATION, orientation)
    notes = [*leftovers.others_dropped(others), "Any tags, previews and layers that it holds were dropped."]
    profile = image.info.get("icc_profile")
    found = Decoded(tags.upright(image, orientation), header.format, header.writable, profile, notes)
    _read_credits(found, exif, info)
    with _lenient():
        found.dpi = tags.resolution_of(image, exif, orientation)
    return found


def _by_pillow(path: Path, file: BinaryIO, source: ImageFile.ImageFile, header: Header) -> Decoded:
    # Pillow turns a TIFF as it loads, and forgets that it did.
    turned = source.getexif().get(_ORIENTATION, 1) if source.format == "TIFF" else 1
    parts = containers.parts_of(str(source.format), file)
    found, info = Decoded(pixels_of(source, file, parts.chunks), header.format, header.writable), source.info
    info.update(parts.info.items())
    exif = _exif_of(source)
    with _lenient():
        found.credits |= tags.iptc_credits(source)
    _read_credits(found, exif, info)
    found.notes = leftovers.leftovers(source, exif, parts, file, header.pages - 1)
    with _lenient():
        if crop_in(info.get("xmp", b"")):
            found.notes.append("Its tags ask an editor for a crop, which viewers ignore: all of it was kept.")
    with _lenient():
        found.compression = compression_of(source, parts, file.seek(0, io.SEEK_END))
    orientation = exif.get(_ORIENTATION, 1)
    if source.format == "HEIF" and not parts.chunks.keys() & {b"irot", b"imir"}:  # libheif applies only those
        orientation = info.get("original_orientation") or 1
    with _lenient():
        info.setdefault("aspect", (1, width_of_pixels(source, file)))
    with _lenient():
        found.dpi = tags.resolution_of(source, exif, max(orientation, turned))
    return _as_shown(path, found, source, parts.chunks, orientation)


def decode_frame(path: Path, source: Image.Image, parts: containers.Parts) -> Decoded:
    """The frame that an animation is at, as it would be shown if it were a still."""
    try:
        found = Decoded(eight_bits(source), FORMATS["PNG"], True)
        return _as_shown(path, found, source, parts.chunks, _exif_of(source).get(_ORIENTATION, 1))
    except CODEC_ERRORS as error:
        raise InputError(f"{path}: damaged ({cause_of(error)})") from error


def _as_shown(
    path: Path, found: Decoded, source: Image.Image, chunks: dict[bytes, bytes], orientation: int
) -> Decoded:
    """Give it its colours, crop, shape and turn."""
    with _lenient():
        found.profile = declared.by_exif(source.getexif())
    embedded = source.info.get("icc_profile")
    embedded = embedded if isinstance(embedded, bytes) else None
    # PNG's codes overrule its profile, and HEIF's profile overrules its codes.
    codes = chunks.get(b"cICP", b"")[:2] or (None if embedded else chunks.get(b"nclx", b"")[1:4:2])
    if codes and len(codes) == 2:
        found.profile = declared.by_codes(*codes) or found.profile
        if codes[1] in HDR_CURVES:
            found.notes.append("It is an HDR picture, and was brought into the standard range.")
    else:
        found.profile = embedded or declared.by_png_chunks(source.info) or found.profile

    if source.format == "AVIF" and b"clap" in chunks:  # libheif crops a HEIC, but nothing crops an AVIF
        found.image = _cropped(found.image, chunks[b"clap"])
    if b"clap" in chunks and _was_cropped(found.image, chunks.get(b"ispe", b"")):
        found.notes.append("What was cropped from view was dropped.")
    if b"pasp" in chunks:
        turned_by_libheif = source.format == "HEIF" and chunks.get(b"irot", b"\0")[0] % 2
        shape = struct.unpack(">II", chunks[b"pasp"])
        found.image = _square_pixels(path, found.image, *(shape[::-1] if turned_by_libheif else shape))
    found.image = tags.upright(found.image, orientation)
    return found


def _cropped(image: Image.Image, aperture: bytes) -> Image.Image:
    """The clean aperture: a width, a height and its centre's offsets, as fractions (ISO/IEC 14496-12)."""
    numbers = struct.unpack(">8i", aperture)
    width, height, across, down = (
        top / bottom for top, bottom in zip(numbers[::2], numbers[1::2], strict=True)
    )
    left, top = (image.width - width) / 2 + across, (image.height - height) / 2 + down
    box = max(left, 0), max(top, 0), min(left + width, image.width), min(top + height, image.height)
    if min(box[2] - box[0], box[3] - box[1]) < 1:
        raise ValueError("its crop leaves nothing")
    return image.crop(box)


def _was_cropped(image: Image.Image, stored_size: bytes) -> bool:
    """By more than the encoder's padding, up to an even size of at least 64 pixels."""
    stored = sorted(struct.unpack(">4xII", stored_size))
    return any(whole > max(shown + 1, 64) for whole, shown in zip(stored, sorted(image.size), strict=True))


def _square_pixels(path: Path, image: Image.Image, wide: int, tall: int) -> Image.Image:
    if wide == tall or not wide * tall:
        return image
    size = round(image.width * max(wide / tall, 1)), round(image.height * max(tall / wide, 1))
    _check_size(path, *size)
    return image.resize(size)
