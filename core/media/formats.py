"""The photo formats that Guise reads and writes, and what each can hold."""

from dataclasses import dataclass
from pathlib import Path

from core.errors import UsageError

DEFAULT_QUALITY = 95  # on the encoders' own scale of 1 to 100


@dataclass(frozen=True)
class Format:
    """`name` is Pillow's. The first suffix is the usual one."""

    name: str
    suffixes: tuple[str, ...]
    lossy: bool
    alpha: bool = True
    profile: bool = True


FORMATS = {
    format.name: format
    for format in (
        Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), lossy=True, alpha=False),
        Format("PNG", (".png",), lossy=False),
        Format("WEBP", (".webp",), lossy=True),
        Format("HEIF", (".heic", ".heif", ".hif"), lossy=True),
        Format("AVIF", (".avif",), lossy=True),
        Format("TIFF", (".tif", ".tiff"), lossy=False),
        Format("BMP", (".bmp",), lossy=False, profile=False),
        Format("GIF", (".gif",), lossy=True, profile=False),
    )
}
PHOTO_SUFFIXES = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}
RAW_SUFFIXES = (".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw")
"""Camera raw files. Most look like a TIFF whose first picture is only a preview."""


def format_for(path: Path) -> Format:
    """The format that an output's suffix asks for."""
    if format := PHOTO_SUFFIXES.get(path.suffix.lower()):
        return format
    usual = ", ".join(format.suffixes[0] for format in FORMATS.values())
    raise UsageError(f"{path}: a photo's name must end in one of {usual}")
