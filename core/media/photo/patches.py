"""What an export changed in a photo's stored values, and putting it back."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from guise.core.domain.arrays import Array
from guise.core.media.photo.formats import Format
from guise.core.media.photo.photo import Photo, photo_of
from guise.core.media.photo.reader import decode

_BLOCK = 16  # pixels; JPEG's largest block, across which an altered pixel's compression error spreads


def patches_of(original: Photo, altered: Photo, format: Format) -> dict[str, Array]:
    """Rectangles of whole blocks that hold every value that differs in a file of this format, by name.

    `corners` has the top and left of each. `arr_N` are its colours, and `alpha_N` its transparency.
    """
    from scipy import ndimage

    height, width = original.pixels.shape[:2]
    alpha = original.alpha if format.alpha else None
    values, blocks = np.empty((height, width, 3), np.uint8), []
    whole = replace(original, restored=True)
    for (rows, before), (_, after) in zip(whole.stored_in(format), altered.stored_in(format), strict=True):
        values[rows], differs = before, (before != after).any(axis=2)
        if alpha is not None and altered.alpha is not None:
            differs |= alpha[rows] != altered.alpha[rows]
        for axis, length in enumerate(differs.shape):
            differs = np.logical_or.reduceat(differs, np.arange(0, length, _BLOCK), axis)
        blocks.append(differs)
    places = [
        tuple(slice(each.start * _BLOCK, each.stop * _BLOCK) for each in place)
        for place in ndimage.find_objects(ndimage.label(np.vstack(blocks))[0])
    ]
    patches = {f"arr_{number}": values[place] for number, place in enumerate(places)}
    if alpha is not None:
        patches |= {f"alpha_{number}": alpha[place] for number, place in enumerate(places)}
    return patches | {"corners": np.array([[each.start for each in place] for place in places], int)}


def patched(export: Path, patches: Mapping[str, Array]) -> Photo:
    """An export with its original values."""
    found = decode(export)
    transparent = found.image.has_transparency_data or "alpha_0" in patches
    values = np.array(found.image.convert("RGBA" if transparent else "RGB"))
    for number, (top, left) in enumerate(patches["corners"]):
        colours = patches[f"arr_{number}"]
        place = values[top : top + colours.shape[0], left : left + colours.shape[1]]
        place[..., :3] = colours
        if f"alpha_{number}" in patches:
            place[..., 3] = patches[f"alpha_{number}"]
    image = Image.fromarray(values)
    grey = bool((values[..., :2] == values[..., 1:3]).all())
    found.image = image.convert("LA" if transparent else "L") if grey else image  # a grey profile needs it
    return replace(photo_of(found), grey=grey, restored=True)
