"""The recovery file: the pixels that an export replaced, sealed, and bound to that very export."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.arrays import Pixels
from core.errors import InputError
from core.media.colour import WideGamut
from core.media.files import file_digest
from core.media.photo import Photo, read_header, read_photo
from core.schemes import recovery_path
from core.schemes.keys import Key

_KIND = "recovery"
_BLOCK = 16  # pixels; JPEG's largest block, across which an altered pixel's compression error spreads


def write_recovery(original: Photo, altered: Pixels, output: Path, key: Key) -> Path:
    """Keep what it takes to undo `altered`, which has just been saved as `output`."""
    # sRGB would clip a wide-gamut photo's colours, so its own values are kept where the export has them too.
    wide = original.wide_gamut if read_header(output).format.profile else None
    source = wide.native if wide else original.pixels
    places = _changed(original.pixels, altered)
    content = io.BytesIO()
    np.savez_compressed(
        content,
        *(source[place] for place in places),
        corners=np.array([(rows.start, columns.start) for rows, columns in places], int),
        digest=np.frombuffer(file_digest(output), np.uint8),
    )
    key.seal(path := recovery_path(output), _KIND, content.getvalue())
    return path


def belongs_to(recovery: Path, digest: bytes, key: Key) -> bool:
    """Whether this key opens the file, and it is for the export that has this SHA-256."""
    try:
        with np.load(io.BytesIO(key.unseal(recovery, _KIND))) as stored:
            return bool(stored["digest"].tobytes() == digest)
    except InputError:
        return False


def restore(altered: Path, key: Key, recovery: Path | None = None) -> Photo:
    """The export with its original faces. Refuses a wrong key, and any change to either file."""
    recovery, digest = recovery or recovery_path(altered), file_digest(altered)
    if not recovery.exists():
        raise InputError(
            f"{altered}: its recovery file, {recovery}, is missing; only --reversible writes one"
        )
    with np.load(io.BytesIO(key.unseal(recovery, _KIND))) as stored:
        if stored["digest"].tobytes() != digest:
            raise InputError(
                f"{altered}: changed since it was exported, or {recovery.name} is another file's"
            )
        photo = read_photo(altered)
        pixels = np.array(photo.wide_gamut.native if photo.wide_gamut else photo.pixels)
        for index, (top, left) in enumerate(stored["corners"]):
            patch = stored[f"arr_{index}"]
            pixels[top : top + patch.shape[0], left : left + patch.shape[1]] = patch
    # A cover can hide the only colour in a picture.
    photo = replace(photo, grey=photo.grey and bool((pixels[..., :2] == pixels[..., 1:]).all()))
    if photo.wide_gamut:
        wide = WideGamut.of(pixels, photo.wide_gamut.profile)
        return replace(photo, pixels=wide.srgb, wide_gamut=wide)
    return photo.with_pixels(pixels)


def _changed(original: Pixels, altered: Pixels) -> list[tuple[slice, slice]]:
    """Rectangles of whole blocks that hold every pixel that differs."""
    from scipy import ndimage

    starts = np.arange(0, original.shape[1], _BLOCK)
    blocks = [
        np.logical_or.reduceat(
            (original[top : top + _BLOCK] != altered[top : top + _BLOCK]).any(axis=(0, 2)), starts
        )
        for top in range(0, len(original), _BLOCK)
    ]
    return [
        (slice(rows.start * _BLOCK, rows.stop * _BLOCK), slice(columns.start * _BLOCK, columns.stop * _BLOCK))
        for rows, columns in ndimage.find_objects(ndimage.label(blocks)[0])
    ]
