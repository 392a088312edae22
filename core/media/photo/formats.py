"""The photo formats that Guise writes, and what each can hold."""

from dataclasses import dataclass
from pathlib import Path

from guise.core.domain.errors import UsageError

DEFAULT_QUALITY = 95  # on the encoders' own scale of 1 to 100; where the source's is no guide


@dataclass(frozen=True)
class Format:
    """`name` is Pillow's. The first suffix is the usual one."""

    name: str
    suffixes: tuple[str, ...]
    lossy: bool
    alpha: bool = True
    profile: bool = True
    grey: bool = True  # whether it is written with one channel for a grey picture
    tags: bool = True  # whether it is written with EXIF and XMP

    @property
    def described(self) -> bool:
        """Whether it has a place for XMP."""
        return self.tags or self.name in ("GIF", "JPEG2000")


FORMATS = {
    format.name: format
    for format in (
        Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), lossy=True, alpha=False),
        Format("PNG", (".png",), lossy=False),
        Format("WEBP", (".webp",), lossy=True, grey=False),
        Format("HEIF", (".heic", ".heif", ".hif"), lossy=True, grey=False),
        Format("AVIF", (".avif",), lossy=True, grey=False),
        Format("TIFF", (".tif", ".tiff"), lossy=False),
        Format("BMP", (".bmp",), lossy=False, profile=False, tags=False),
        Format("GIF", (".gif",), lossy=True, profile=False, grey=False, tags=False),
        Format("JPEG2000", (".jp2",), lossy=False, profile=False, tags=False),
        Format("PPM", (".ppm", ".pgm", ".pnm"), lossy=False, alpha=False, profile=False, tags=False),
        Format("QOI", (".qoi",), lossy=False, profile=False, grey=False, tags=False),
        Format("TGA", (".tga",), lossy=False, profile=False, tags=False),
    )
}
PHOTO_SUFFIXES = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}
RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".dcr", ".dng", ".iiq", ".kdc", ".mos", ".nef", ".nrw", ".orf"),
    *(".pef", ".raf", ".rw2", ".sr2", ".srf", ".srw"),
)
"""The usual names of camera raw files."""
MOTION_JPEG_SUFFIXES = (".mjpeg", ".mjpg")
"""Videos that only their name tells from a JPEG with further pictures after it."""


def format_for(path: Path) -> Format:
    """The format that an output's suffix asks for."""
    if format := PHOTO_SUFFIXES.get(path.suffix.lower()):
        return format
    usual = ", ".join(format.suffixes[0] for format in FORMATS.values())
    raise UsageError(f"{path}: a photo's name must end in one of {usual}")
