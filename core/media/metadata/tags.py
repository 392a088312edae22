"""The only EXIF and IPTC tags that Guise reads: orientation, resolution, date and copyright notice."""

import re
import struct
from collections.abc import Mapping

from PIL import ExifTags, Image, ImageFile, IptcImagePlugin

_TURNS = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
XMP, IPTC = 700, 33723
"""TIFF's tags for these two blocks. Among a photo's credits, they stand for the notice in each."""

_TAG = ExifTags.Base
_DATE = re.compile(r"\d{4}[-:]\d\d[-:]\d\d[ T]\d\d:\d\d:\d\d")
_PER_INCH = {2: 1.0, 3: 2.54}  # by EXIF's resolution unit
_USUAL_DPI = 72.0
_MOST_DPI = 65_535  # JPEG's
_MOST_NOTICE = 4096  # characters; a JPEG holds 64 kB in one tag
_IPTC_NOTICE, _IPTC_VERSION, _IPTC_CHARSET = (2, 116), (2, 0), (1, 90)


def upright(image: Image.Image, orientation: int) -> Image.Image:
    """Not Pillow's exif_transpose, which writes the tags again and fails on odd ones."""
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def exif_credits(exif: Image.Exif) -> dict[int, str]:
    """The dates and the copyright notice, by tag."""
    taken = exif.get_ifd(ExifTags.IFD.Exif).get(_TAG.DateTimeOriginal)
    dates = {_TAG.DateTime: exif.get(_TAG.DateTime), _TAG.DateTimeOriginal: taken}
    found = {int(tag): date[0] for tag, text in dates.items() if (date := _DATE.match(str(text)))}
    if isinstance(notice := exif.get(_TAG.Copyright), str):
        found[_TAG.Copyright] = notice[:_MOST_NOTICE]
    return found


def iptc_credits(image: ImageFile.ImageFile) -> dict[int, str]:
    """IPTC's copyright notice, byte for byte as Latin-1, which is how Pillow gives EXIF's."""
    notice = (IptcImagePlugin.getiptcinfo(image) or {}).get(_IPTC_NOTICE)
    notice = b"; ".join(notice) if isinstance(notice, list) else notice
    return {IPTC: notice[:_MOST_NOTICE].decode("latin-1")} if notice else {}


def _text(notice: str) -> str:
    """IPTC's text is UTF-8 where it is valid as such, as the Metadata Working Group has it."""
    try:
        return notice.encode("latin-1").decode()
    except UnicodeError:
        return notice.encode("latin-1", "replace").decode("cp1252", "replace")


def xmp_notice(credits: Mapping[int, str], *, has_iptc: bool) -> str | None:
    """The notice for XMP, which carries IPTC's too in a format that has no other place for it."""
    notices = [credits.get(XMP), None if has_iptc else _text(credits.get(IPTC, ""))]
    return "; ".join(dict.fromkeys(filter(None, notices)))[:_MOST_NOTICE] or None


def iptc_of(credits: Mapping[int, str]) -> bytes:
    """IPTC's records for the notice; empty without one."""
    if IPTC not in credits:
        return b""
    records = {_IPTC_CHARSET: b"\x1b%G", _IPTC_VERSION: b"\0\4", _IPTC_NOTICE: _text(credits[IPTC]).encode()}
    return b"".join(struct.pack(">3BH", 0x1C, *tag, len(text)) + text for tag, text in records.items())


def exif_of(credits: Mapping[int, str], dpi: tuple[float, float] | None = None) -> Image.Exif:
    """The reverse of `exif_credits`, and a resolution other than the one that readers assume."""
    exif = Image.Exif()
    for tag in credits.keys() - {XMP, IPTC}:
        # Pillow read the bytes as Latin-1, and would write other characters than ASCII as question marks.
        place, value = exif.get_ifd(ExifTags.IFD.Exif) if tag == _TAG.DateTimeOriginal else exif, credits[tag]
        place[tag] = value if value.isascii() else value.encode("latin-1", "replace")
    if exif.get_ifd(ExifTags.IFD.Exif):
        exif[ExifTags.IFD.Exif] = 0  # the TIFF writer follows only the directories that are listed
    if dpi and dpi != (_USUAL_DPI, _USUAL_DPI):
        exif[_TAG.XResolution], exif[_TAG.YResolution], exif[_TAG.ResolutionUnit] = *dpi, 2
    return exif


def resolution_of(image: Image.Image, exif: Image.Exif, orientation: int) -> tuple[float, float] | None:
    """Pixels an inch across and down, once upright. Where a file gives only their ratio, the lesser is the
    usual 72. Where its tags disagree, oblong pixels count, since some viewer may show them."""
    info, per_inch = image.info, _PER_INCH.get(exif.get(_TAG.ResolutionUnit, 2), 0)
    across = exif.get(_TAG.XResolution, 0)
    tagged = across, exif.get(_TAG.YResolution, across)
    stated = [info.get("dpi", (0, 0)), [each * per_inch for each in tagged]]
    if image.format in ("JPEG", "MPO") and not info.get("jfif_unit"):  # Pillow's is then only EXIF's first
        stated.pop(0)
    ratios = [info.get(name, (1, 1)) for name in ("aspect", "resolution", "jfif_density", "dpi")] + [tagged]
    stated += [
        [_USUAL_DPI * each / min(x, y) for each in (x, y)] for x, y in ratios if 0 < min(x, y) < max(x, y)
    ]
    usable = [
        (round(float(x), 1), round(float(y), 1)) for x, y in stated if 1 < min(x, y) <= max(x, y) <= _MOST_DPI
    ]
    dpi = min(usable, key=lambda each: each[0] == each[1], default=None)
    return (dpi[1], dpi[0]) if dpi and orientation in (5, 6, 7, 8) else dpi
