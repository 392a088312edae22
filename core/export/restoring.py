"""Saving a photo that has its real faces back."""

from guise.core.media.files import Slot, write_bytes
from guise.core.media.formats import Format
from guise.core.media.photo import Photo, encode_photo

_BEST = 100  # quality; WebP is lossless at this


def save_restored(photo: Photo, slot: Slot, format: Format | None = None) -> None:
    """For its owner's eyes only, with as little loss as the format allows: by default the export's."""
    content = encode_photo(photo, format or photo.format, quality=_BEST, keep_credits=True)
    write_bytes(slot, content, private=True)
