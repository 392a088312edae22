"""What a photo file holds besides its picture, in words for the report. An export drops all of it."""

import contextlib
import re
from typing import BinaryIO

from PIL import ExifTags, Image, TiffImagePlugin

from guise.core.media.metadata.containers import Parts

_PICTURE_CHUNKS = frozenset(
    (
        *b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB iCCP cICP pHYs sBIT bKGD acTL fcTL fdAT eXIf".split(),
        *b"VP8 ,VP8L,VP8X,ALPH,ANIM,ANMF,ICCP,EXIF,XMP ".split(b","),
    )
)
_TEXT_CHUNKS = frozenset((b"tEXt", b"zTXt", b"iTXt"))
_TOLD_SEGMENTS = (b"JFIF\0", b"Exif\0", b"ICC_PROFILE", b"Adobe", b"MPF\0", b"Photoshop", b"http://ns.adobe")
# TIFF's own, on how pixels are stored, and the orientation, resolution and profile, which an export follows.
_LAYOUT_TAGS = frozenset((*range(254, 268), 273, 274, *range(277, 285), 296, 297, *range(317, 326)))
_LAYOUT_TAGS |= {338, 339, 347, *range(529, 533), 34675}
_PHOTOSHOP_PREVIEWS = {0x0409, 0x040C}
_LAYERS = 37724  # Photoshop's, in a TIFF
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # of JPEG, other than the restarts within a scan
_PACKED, _BLANK = ("PNG", "WEBP", "HEIF", "AVIF"), 512  # their decoders take so many zeros for pixels
_BINARY_PPM = re.compile(rb"P[56](\s+\d+){2}\s+255\s")
_PADDING = 16  # bytes after the picture that are not worth a word


def jpeg_end(content: bytes) -> int | None:
    """Where a JPEG's first picture ends, or None if it has no end marker."""
    start = 2
    while found := _MARKER.search(content, start):
        start = found.end()
        if content[start - 1] == 0xD9:
            return start
        start += int.from_bytes(content[start : start + 2], "big")
    return None


def _end_of(image: Image.Image, file: BinaryIO) -> int | None:
    """Where the picture ends, in the formats without chunks that tell."""
    file.seek(0)
    if image.format == "JPEG":
        return jpeg_end(file.read())
    if image.format == "GIF":
        return file.read().rfind(b"\0;") + 2
    if image.format == "PPM" and (head := _BINARY_PPM.match(file.read())):  # they may follow one another
        return head.end() + len(image.tobytes())
    return int.from_bytes(file.read(6)[2:], "little") if image.format == "BMP" else None


def _tags(image: Image.Image, exif: Image.Exif, parts: Parts) -> list[str]:
    info, segments = image.info, getattr(image, "applist", ())
    chunks = parts.chunks.keys() if image.format in ("PNG", "WEBP") else set[bytes]()
    texts = getattr(image, "text", {}).keys() - {"XML:com.adobe.xmp"} if chunks & _TEXT_CHUNKS else ()
    told = {ExifTags.IFD.GPSInfo, TiffImagePlugin.XMP, TiffImagePlugin.IPTC_NAA_CHUNK}
    found = {
        "EXIF": set(exif) - _LAYOUT_TAGS - told,
        "a GPS position": ExifTags.IFD.GPSInfo in exif,
        "XMP": info.get("xmp"),
        "IPTC": info.get("photoshop") or image.format == "IPTC" or TiffImagePlugin.IPTC_NAA_CHUNK in exif,
        "comments": info.get("comment") or info.get("id_section") or texts,
        "a colour profile's text": info.get("icc_profile"),
        "other programs' data": chunks - _PICTURE_CHUNKS - _TEXT_CHUNKS
        or any(name != "COM" and not content.startswith(_TOLD_SEGMENTS) for name, content in segments)
        or info.get("metadata")
        or image.format == "FITS"
        or getattr(image, "resources", None),
    }
    return [name for name, present in found.items() if present]


def _has_preview(image: Image.Image, exif: Image.Exif) -> bool:
    with contextlib.suppress(OSError, ValueError, SyntaxError):
        if ExifTags.Base.JpegIFOffset in exif.get_ifd(ExifTags.IFD.IFD1):
            return True
    return bool(
        _PHOTOSHOP_PREVIEWS & image.info.get("photoshop", {}).keys()
        or ExifTags.Base.SubIFDs in exif
        or any(content.startswith(b"JFXX") for _, content in getattr(image, "applist", ()))
    )


def others_dropped(count: int) -> list[str]:
    """The words for a file's further pictures."""
    if count == 1:
        return ["The file holds another picture (a view, page, frame, preview or map), which was dropped."]
    kinds = "views, pages, frames, previews or maps"
    return [f"The file holds {count} other pictures ({kinds}), which were dropped."] if count else []


def leftovers(image: Image.Image, exif: Image.Exif, parts: Parts, file: BinaryIO, others: int) -> list[str]:
    """A sentence for each kind. `others` counts the further pictures that Pillow knows of."""
    icons, by_ffmpeg = len(image.info.get("sizes", ())) - 1, image.info.get("others", 0)
    notes = others_dropped(max(others, parts.others, icons, by_ffmpeg))
    if _has_preview(image, exif):
        notes.append("Its embedded preview was dropped.")
    if _LAYERS in exif or (image.format == "PSD" and getattr(image, "_layers_position", None)):
        notes.append("Its layers were dropped, and the picture that they make was kept.")
    end = parts.end or _end_of(image, file)
    if (b"moov" in parts.chunks and not others) or (end and file.seek(0, 2) > end + _PADDING):
        notes.append("Data after the picture, such as a motion clip, was dropped.")
    elif image.format in _PACKED and file.seek(max(file.seek(0, 2) - _BLANK, 0)) and not any(file.read()):
        notes.append("The file's end is blank, as after an unfinished download: it may be damaged there.")
    if tags := _tags(image, exif, parts):
        notes.append(f"Its tags were dropped: {', '.join(tags)}.")
    return notes
