"""Photo files to upright sRGB pixels, and back to files that carry nothing else of the original."""

import contextlib
import functools
import io
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, PngImagePlugin, UnidentifiedImageError

from core.arrays import Array, Pixels
from core.errors import InputError, OutputError
from core.media import bmp, colour, icc
from core.media.files import cause_of, write_bytes
from core.media.formats import DEFAULT_QUALITY, FORMATS, RAW_SUFFIXES, Format, format_for
from core.media.tags import credits_in, exif_of, turn_in

MAX_PIXELS = 250_000_000  # above the 200 megapixels of the largest phone sensors
MAX_SIDE = 32_000  # pixels; OpenCV's warps stop at 32,767
_BAND = 256  # rows copied out of Pillow at a time: asking for all at once needs two more full-size copies
# A large HEIC is stored in tiles, as phones do: one HEVC frame of its size takes much memory, and few devices
# can show it.
_HEIC_FRAME_PIXELS, _HEIC_TILE_SIDE = 16_000_000, 1024
_HDR_TRANSFERS = (16, 18)  # PQ and HLG in ITU-T H.273
_AVIF_HEAD = 16_384  # bytes; the boxes that describe the picture come first
_DECODER_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error)


@dataclass(frozen=True, eq=False)
class Photo:
    """A picture, and the little that an export keeps of its file.

    `pixels` are sRGB, and read-only when they come from a file. `alpha` is (H, W) uint8. `credits` holds the
    date and the copyright notice by EXIF tag.
    """

    pixels: Pixels = field(repr=False)
    format: Format = FORMATS["PNG"]
    alpha: Array | None = field(default=None, repr=False)
    grey: bool = False
    profile: bytes | None = field(default=None, repr=False)
    wide_gamut: colour.WideGamut | None = None
    credits: Mapping[int, str] = field(default_factory=dict, repr=False)

    def with_pixels(self, pixels: Pixels) -> "Photo":
        """The same photo showing other pixels of the same size."""
        if pixels.shape != self.pixels.shape:
            raise ValueError(f"expected pixels of shape {self.pixels.shape}, not {pixels.shape}")
        return replace(self, pixels=pixels)


@functools.cache
def _prepare_pillow() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS takes its place
    PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # an editor's history can fill megabytes


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    _prepare_pillow()
    try:
        if path.is_fifo():  # opening it would wait for ever
            raise InputError(f"{path}: is a pipe; save the picture as a file")
        with path.open("rb") as file, Image.open(file, formats=list(FORMATS)) as image:
            yield image
    except UnidentifiedImageError:
        raise InputError(f"{path}: not a picture that Guise can read, or damaged") from None
    except (*_DECODER_ERRORS, ImageCms.PyCMSError) as error:
        problem = "cannot be read" if getattr(error, "errno", None) else "damaged"
        raise InputError(f"{path}: {problem} ({cause_of(error)})") from error


@dataclass(frozen=True)
class Header:
    """What a file says of itself before it is decoded."""

    format: Format
    pixel_count: int
    pages: int


def _header(image: Image.Image) -> Header:
    format = FORMATS["JPEG" if image.format == "MPO" else str(image.format)]
    # A phone's further JPEG pictures are previews, depth and gain maps, which an export must lose anyway.
    pages = 1 if format.name == "JPEG" else getattr(image, "n_frames", 1)
    if format.name == "TIFF":
        for page in range(pages - 1, 0, -1):
            image.seek(page)
            pages -= image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1  # bit 0: a reduced copy
        image.seek(0)
    return Header(format, image.width * image.height, pages)


def read_header(path: Path) -> Header:
    """Tell a photo by its content, whatever its suffix. Raises InputError for anything else."""
    with _opened(path) as image:
        return _header(image)


def read_photo(path: Path) -> Photo:
    """Decode a photo, upright. A file with several pages or frames is refused."""
    if path.suffix.lower() in RAW_SUFFIXES:
        raise InputError(f"{path}: camera raw files are not read; develop it to JPEG or TIFF first")
    with _opened(path) as image:
        if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
            raise InputError(
                f"{path}: {image.width} x {image.height} pixels is past the limit of "
                f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} pixels a side"
            )
        header = _header(image)
        if header.pages > 1:
            raise InputError(
                f"{path}: holds {header.pages} pages or frames; save each as a picture of its own"
            )
        if image.mode in ("I", "F"):
            raise InputError(f"{path}: has 32-bit samples, of no fixed range; save it with 8 or 16 bits")
        primaries, transfer = _colour_codes(image, path)
        if transfer in _HDR_TRANSFERS:
            raise InputError(f"{path}: is an HDR picture (PQ or HLG); save it in the standard range first")
        image.load()
        profile = colour.usable(image.info.get("icc_profile")) or icc.profile_for(primaries)
        return _decoded(image, header.format, profile)


def _colour_codes(image: Image.Image, path: Path) -> tuple[int, int]:
    """The H.273 codes for primaries and transfer, by which HEIC and AVIF may describe their colours."""
    if codes := image.info.get("nclx_profile"):
        return codes["color_primaries"], codes["transfer_characteristics"]
    if image.format == "AVIF" and not image.info.get("icc_profile"):  # Pillow does not pass them on
        with path.open("rb") as file:
            if box := file.read(_AVIF_HEAD).partition(b"colrnclx")[2]:
                return struct.unpack_from(">HH", box)
    return 0, 0


def _decoded(image: Image.Image, format: Format, profile: bytes | None) -> Photo:
    credits, turn = {}, None
    with contextlib.suppress(*_DECODER_ERRORS):  # viewers pass over tags that cannot be read
        turn = turn_in(image.getexif())
        credits = credits_in(image.getexif())
    if image.mode.startswith("I;16"):
        image = _eight_bits(image)
    if turn is not None:  # not Pillow's exif_transpose, which writes the tags again and fails on odd ones
        image = image.transpose(turn)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = np.asarray(image.getchannel("A"))
    if image.mode == "CMYK" and profile and icc.space_of(profile) == "CMYK":
        image = colour.to_srgb(image, profile)
    pixels = _pixels_of(image)
    bands = (pixels[top : top + _BAND] for top in range(0, len(pixels), _BAND))
    grey = all(np.array_equal(band[..., 0], band[..., other]) for band in bands for other in (1, 2))
    pixels.flags.writeable = False
    wide_gamut = None
    space = icc.space_of(profile) if profile else None
    profile = icc.without_device_tags(profile) if profile and space in ("RGB", "GRAY") else None
    if profile and space == "RGB" and not colour.is_srgb(profile):
        wide_gamut = colour.WideGamut.of(pixels, profile)
        pixels = wide_gamut.srgb
    return Photo(pixels, format, alpha, grey, profile, wide_gamut, credits)


def _pixels_of(image: Image.Image) -> Pixels:
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    for top in range(0, image.height, _BAND):
        band = pixels[top : top + _BAND]
        band[:] = image.crop((0, top, image.width, top + len(band))).convert("RGB")
    return pixels


def _eight_bits(image: Image.Image) -> Image.Image:
    """Deep grey. Pillow would clip it to white, and leaves a TIFF's depth and polarity to its caller."""
    tags = getattr(image, "tag_v2", {})
    bits = tags.get(ExifTags.Base.BitsPerSample, (16,))[0]
    levels = (np.asarray(image) >> (bits - 8)).astype(np.uint8)
    white_is_zero = tags.get(ExifTags.Base.PhotometricInterpretation) == 0
    return Image.fromarray(255 - levels if white_is_zero else levels)


def _image(photo: Photo, format: Format) -> tuple[Image.Image, bytes | None]:
    """A new image, so that no metadata can come along, and the profile that describes its values."""
    profile = photo.profile if format.profile else None
    image = (
        photo.wide_gamut.image(photo.pixels)
        if photo.wide_gamut and profile
        else Image.fromarray(np.ascontiguousarray(photo.pixels))  # Pillow copies a part many times slower
    )
    if photo.alpha is not None and not format.alpha:
        image.paste("white", mask=Image.fromarray(255 - photo.alpha))
    if photo.grey:
        image = image.convert("L")
        if format.name in ("WEBP", "GIF") or (profile and icc.space_of(profile) == "RGB"):
            image = image.convert("RGB")
    if photo.alpha is not None and format.alpha:
        image.putalpha(Image.fromarray(photo.alpha))
    fits = profile and icc.space_of(profile) == ("RGB" if image.mode.startswith("RGB") else "GRAY")
    return image, profile if fits else None


def _encoder_options(format: Format, quality: int) -> dict[str, Any]:
    options: dict[str, dict[str, Any]] = {
        "JPEG": {"quality": quality, "subsampling": "4:4:4" if quality >= DEFAULT_QUALITY else "4:2:0"},
        "PNG": {"compress_level": 3},  # a third of the default's time, for a few percent in size
        "WEBP": {"quality": quality, "lossless": quality == 100},
        "HEIF": {"quality": quality, "enc_params": {"preset": "ultrafast"}},
        "AVIF": {"quality": quality, "speed": 8},
        "TIFF": {"compression": "tiff_adobe_deflate"},
    }
    return options.get(format.name, {})


def _tiled_heic(photo: Photo, file: io.BytesIO, options: dict[str, Any]) -> None:
    """Straight from the array, since the way through Pillow takes three more copies of it."""
    import pillow_heif

    values = photo.wide_gamut.values(photo.pixels) if photo.wide_gamut else np.ascontiguousarray(photo.pixels)
    profile = photo.profile if photo.profile and icc.space_of(photo.profile) == "RGB" else None
    size, samples = (values.shape[1], values.shape[0]), values.reshape(-1).data
    pillow_heif.encode("RGB", size, samples, file, tile_size=_HEIC_TILE_SIDE, icc_profile=profile, **options)


def encode_photo(
    photo: Photo, format: Format, *, quality: int = DEFAULT_QUALITY, keep_credits: bool = False
) -> bytes:
    """A file's bytes: the pixels, transparency and colour profile, and on request the date and copyright."""
    _prepare_pillow()
    options = _encoder_options(format, quality)
    if keep_credits and photo.credits:
        options["exif"] = exif_of(photo.credits)
        options.pop("compression", None)  # libtiff, which compresses, cannot write the date's directory
    large = photo.pixels[..., 0].size > _HEIC_FRAME_PIXELS
    encoded = io.BytesIO()
    try:
        if format.name == "HEIF" and large and photo.alpha is None and not photo.grey:
            _tiled_heic(photo, encoded, options)
        elif format.name == "BMP" and photo.alpha is not None:
            encoded.write(bmp.encode_with_alpha(_image(photo, format)[0]))
        else:
            image, profile = _image(photo, format)
            image.save(encoded, format.name, **options, **({"icc_profile": profile} if profile else {}))
    except _DECODER_ERRORS as error:
        raise OutputError(f"this picture cannot be stored as {format.name} ({cause_of(error)})") from error
    return encoded.getvalue()


def write_photo(
    photo: Photo,
    path: Path,
    *,
    quality: int = DEFAULT_QUALITY,
    keep_credits: bool = False,
    format: Format | None = None,
) -> None:
    """Save atomically, in `format` or else the one that the suffix names."""
    write_bytes(
        path, encode_photo(photo, format or format_for(path), quality=quality, keep_credits=keep_credits)
    )


def as_saved(pixels: Pixels, format: Format, *, quality: int = DEFAULT_QUALITY, grey: bool = False) -> Pixels:
    """What a reader of the saved file would see of these pixels, which may be a part of the picture."""
    if not (format.lossy or grey):
        return pixels
    encoded = encode_photo(
        Photo(pixels, grey=grey), format if format.lossy else FORMATS["BMP"], quality=quality
    )
    return np.asarray(Image.open(io.BytesIO(encoded)).convert("RGB"))
