"""The only EXIF tags that Guise reads: the orientation, the date and the copyright notice."""

from collections.abc import Mapping

from PIL import ExifTags, Image

_TURNS = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_CREDIT_TAGS = (ExifTags.Base.Copyright, ExifTags.Base.DateTime)
_CREDIT_DETAIL_TAGS = (ExifTags.Base.DateTimeOriginal,)


def turn_in(exif: Image.Exif) -> Image.Transpose | None:
    """What makes the picture upright."""
    return _TURNS.get(exif.get(ExifTags.Base.Orientation, 1))


def credits_in(exif: Image.Exif) -> dict[int, str]:
    """The date and the copyright notice, by tag."""
    found = {tag: exif.get(tag) for tag in _CREDIT_TAGS}
    found |= {tag: exif.get_ifd(ExifTags.IFD.Exif).get(tag) for tag in _CREDIT_DETAIL_TAGS}
    return {int(tag): value for tag, value in found.items() if isinstance(value, str)}


def exif_of(credits: Mapping[int, str]) -> Image.Exif:
    """The reverse of `credits_in`."""
    exif = Image.Exif()
    for tag, value in credits.items():
        # Pillow read the bytes as Latin-1, and would write other characters than ASCII as question marks.
        place = exif.get_ifd(ExifTags.IFD.Exif) if tag in _CREDIT_DETAIL_TAGS else exif
        place[tag] = value if value.isascii() else value.encode("latin-1", "replace")
    if exif.get_ifd(ExifTags.IFD.Exif):
        exif[ExifTags.IFD.Exif] = 0  # the TIFF writer follows only the directories that are listed
    return exif
