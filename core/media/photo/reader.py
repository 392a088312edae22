"""A photo file to the picture that a viewer shows of it, and the few facts that an export keeps."""

import contextlib
import functools
import io
import re
import struct
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from PIL import ExifTags, Image, ImageFile, IptcImagePlugin, PngImagePlugin
from PIL.TiffImagePlugin import TiffImageFile

from guise.core import process
from guise.core.domain.errors import InputError
from guise.core.media.colour import declared
from guise.core.media.colour.codes import HDR_CURVES
from guise.core.media.files.paths import cause_of, unreadable
from guise.core.media.metadata import containers, leftovers, tags
from guise.core.media.metadata.editors_crop import UnsureCrop, crop_in
from guise.core.media.metadata.pixel_shape import width_of_pixels
from guise.core.media.metadata.xmp import Panorama, read_xmp
from guise.core.media.photo.formats import FORMATS, PHOTO_SUFFIXES, Format
from guise.core.media.photo.pixels import eight_bits, pixels_of, with_known_matrix
from guise.core.media.photo.quality import Compression, compression_of
from guise.core.media.photo.raw import develop, directories, is_raw
from guise.core.media.video.export import VIDEO_SUFFIXES

MAX_PIXELS = 250_000_000  # above the 200 megapixels of the largest phone sensors
MAX_SIDE = 32_000  # pixels; OpenCV's warps stop at 32,767
CODEC_ERRORS = (
    *(OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, LookupError, ArithmeticError),
    struct.error,
)
# Pillow runs Ghostscript for EPS. It fails on deep SGI files and on XPM's names of colours, and inverts XBM,
# which FFmpeg reads. The others it only recognises.
_NOT_OPENED = ("EPS", "SGI", "XBM", "XPM", "BUFR", "GRIB", "HDF5", "MPEG", "WMF")
_POSTSCRIPT = (b"%!", b"\xc5\xd0\xd3\xc6")
_MANY_KINDS = (b"II", b"MM", b"8BPS")  # TIFF and Photoshop files
# A TGA has no signature, and Pillow takes some videos for one. This is a kind, and a palette that fits it.
_TGA_START = re.compile(b"(?s).(\0[\2\3\x0a\x0b]\0{4}|\1[\1\x09]\0\0..[\x0f\x10\x18\x20])")
_TGA_SUFFIXES = (".tga", ".icb", ".vda", ".vst")
_ALSO_FFMPEGS = {"mjpeg": "JPEG", "tiff": "TIFF", "bmp": "BMP", "png": "PNG"}  # where Pillow declines one
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF", "FLI")
_DECLINED = (SyntaxError, IndexError, TypeError, struct.error)  # by a reader of Pillow's
_NO_CONVERSION = ("Reformat failed", "Unsupported color conversion")  # as libavif and libheif say
_IPTC_COMPRESSION = (3, 120)
_RAW_PIXELS = 2  # for each byte of a raw file; few cameras compress harder
_ORIENTATION = ExifTags.Base.Orientation
_LOADING = threading.Lock()
_lenient = functools.partial(contextlib.suppress, *CODEC_ERRORS)  # viewers pass over tags that cannot be read


@dataclass(frozen=True)
class Header:
    """What a file says of itself before it is decoded.

    Unless its own is `writable`, `format` is PNG, or JPEG for camera raw, whose `pixel_count` is a guess.
    """

    format: Format
    pixel_count: int
    pages: int = 1
    animated: bool = False
    writable: bool = True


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


def open_image(file: BinaryIO, without: Sequence[str] = ()) -> ImageFile.ImageFile | None:
    """Not by `Image.open`, for which HEIF and a higher pixel limit would be set for the whole process."""
    import pillow_heif

    if process.ours.is_set():  # for the few readers that look at these themselves
        Image.MAX_IMAGE_PIXELS = None
        PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # an editor's history fills megabytes
    with _LOADING:
        Image.init()
    heif = pillow_heif.HeifImageFile, lambda start: "/hei" in pillow_heif.get_file_mimetype(start)
    readers = Image.OPEN | {"HEIF": heif, "IPTC": (_open_iptc, lambda start: start[:1] == b"\x1c")}
    file.seek(0)
    start = file.read(16)
    for name in dict.fromkeys((*FORMATS, *readers)):
        reader, accepts = readers[name]
        with contextlib.suppress(*_DECLINED, *([OSError] if name == "BMP" else ())):  # as for rare bit fields
            if name not in (*_NOT_OPENED, *without) and (accepts is None or accepts(start)):
                file.seek(0)
                return reader(with_known_matrix(file) if name in ("AVIF", "HEIF") else file, "")
    return None


def _open_iptc(file: BinaryIO, name: str) -> ImageFile.ImageFile:
    """Pillow would open whatever it wraps, PostScript too. Only plain samples and JPEG belong there."""
    image = IptcImagePlugin.IptcImageFile(file, name)
    if image.getint(_IPTC_COMPRESSION) != 1 and file.read(3) != b"\xff\xd8\xff":
        raise SyntaxError("it wraps no JPEG")
    return image


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[tuple[BinaryIO, ImageFile.ImageFile | None, bool]]:
    """The file, Pillow's image of it if the format is one of Pillow's, and whether it is camera raw."""
    image, start, raw = None, b"", False
    try:
        if path.is_fifo():  # opening it would wait for ever
            raise InputError(f"{path}: is a pipe; save the picture as a file")
        with path.open("rb") as file:
            if (start := file.read(8)).startswith(_POSTSCRIPT):
                raise InputError(f"{path}: is PostScript, which is a program; save it as PNG or TIFF first")
            if not (raw := is_raw(file, path.suffix)):
                tga = _TGA_START.match(start) or path.suffix.lower() in _TGA_SUFFIXES
                image = open_image(file, without=() if tga else ("TGA",))
            if isinstance(image, TiffImageFile):
                image = _main_page(image, file)
            yield file, image, raw
    except (*CODEC_ERRORS, Image.DecompressionBombError) as error:
        if isinstance(error, Image.DecompressionBombError) or "MAX_TEXT" in str(error):
            raise InputError(f"{path}: past this program's limits for Pillow ({cause_of(error)})") from error
        if isinstance(error, OSError) and error.errno:
            raise unreadable(path, error) from error
        problem = f"damaged ({cause_of(error)})" if image else "not a picture that Guise can read, or damaged"
        if any(words in str(error) for words in _NO_CONVERSION):
            problem = "its colours are stored in a way that cannot be converted; save it as JPEG or PNG"
        if isinstance(error, UnsureCrop):
            problem = f"an editor's crop in it {error}, so more might show; export it from that editor first"
        elif raw:
            problem = "a camera raw file that is damaged, or of a kind too new; develop it to JPEG or TIFF"
        elif not image and path.suffix.lower() in VIDEO_SUFFIXES - PHOTO_SUFFIXES.keys():
            problem = "a photo is needed here; save a frame of the video as one"
        elif start.startswith(_MANY_KINDS):
            problem += "; if other programs open it, save it as RGB with 8 or 16 bits"
        raise InputError(f"{path}: {problem}") from error


def _main_page(tiff: TiffImageFile, file: BinaryIO) -> TiffImageFile:
    """The first that is no preview. It may lie within one, which then has the file's tags."""
    for page in range(tiff.n_frames):
        tiff.seek(page)
        if not _is_preview(tiff):
            return tiff
    tiff.seek(0)
    file.seek(0)
    content, offsets = file.read(), tiff.tag_v2.get(ExifTags.Base.SubIFDs, ())
    if not (offsets or b"+" in content[2:4]):  # in BigTIFF, Pillow does not see them
        return tiff
    for offset in offsets:  # each is made the first page
        pointer = offset.to_bytes(4, "little" if content.startswith(b"II") else "big")
        inner = TiffImageFile(io.BytesIO(content[:4] + pointer + content[8:]))
        if not _is_preview(inner):
            inner.info = tiff.info | inner.info
            inner.getexif().update({**tiff.getexif(), **inner.getexif()})
            return inner
    raise ValueError("it holds only previews")


def _is_preview(tiff: TiffImageFile) -> bool:
    return bool(tiff.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1)


def _header(file: BinaryIO, image: ImageFile.ImageFile | None, raw: bool) -> Header:
    if raw:  # LibRaw would read all of the file to tell its size
        return Header(FORMATS["JPEG"], _RAW_PIXELS * file.seek(0, io.SEEK_END), writable=False)
    if image:
        name, pixel_count = "JPEG" if image.format == "MPO" else str(image.format), image.width * image.height
        pages = 1 if name == "PSD" else getattr(image, "n_frames", 1)  # Pillow counts a PSD's layers
    else:
        from guise.core.media.photo import ffmpeg

        with ffmpeg.opened(file, MAX_PIXELS) as container:
            stream, pages = container.streams.video[0], 1
            name, pixel_count = _ALSO_FFMPEGS.get(str(stream.name), ""), stream.width * stream.height
    format, animated = FORMATS.get(name, FORMATS["PNG"]), name in _ANIMATED and pages > 1
    return Header(format, pixel_count, pages, animated, name in FORMATS)


def read_header(path: Path) -> Header:
    """Tell a photo by its content, whatever its suffix. Raises InputError for anything else."""
    with _opened(path) as found:
        return _header(*found)


def _check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise InputError(
            f"{path}: {width} x {height} pixels is past the limit of "
            f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} pixels a side"
        )


def decode(path: Path) -> Decoded:
    """Raises InputError for what is no photo, or lacks pixels."""
    with _opened(path) as (file, image, raw):
        header = _header(file, image, raw)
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
