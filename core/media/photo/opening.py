"""Telling a photo by its content, and opening it with the library that reads it. Nothing is decoded."""

import contextlib
import io
import re
import struct
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image, ImageFile, IptcImagePlugin, PngImagePlugin
from PIL.TiffImagePlugin import TiffImageFile

from guise.core import process
from guise.core.domain.errors import InputError
from guise.core.media.files.paths import cause_of, unreadable
from guise.core.media.metadata.editors_crop import UnsureCrop
from guise.core.media.photo.formats import FORMATS, PHOTO_SUFFIXES, Format
from guise.core.media.photo.pixels import with_known_matrix
from guise.core.media.photo.raw import is_raw
from guise.core.media.video.export import VIDEO_SUFFIXES

MAX_PIXELS = 250_000_000  # above the 200 megapixels of the largest phone sensors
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
_LOADING = threading.Lock()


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
def open_photo(path: Path) -> Iterator[tuple[BinaryIO, ImageFile.ImageFile | None, bool]]:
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


def header_of(file: BinaryIO, image: ImageFile.ImageFile | None, raw: bool) -> Header:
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
    with open_photo(path) as found:
        return header_of(*found)
