"""Hiding a face that is not altered: blur, pixelate or solid."""

import math

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Box

# An ordinary blur is a convolution, and can be partly inverted. These covers are instead drawn afresh from
# a few mean colours, so there is nothing finer in them to recover, however large the face.
_CELLS = 3  # mean colours along each side
_STEP = 4  # levels out of 255 to which they are rounded
_BLOCKS = 8  # blocks along each side of the pixelated look
_SOLID = (72, 74, 80)  # RGB; a neutral dark grey
_MARGIN = 0.14  # of the box, on each side: room for ears, hairline and a detector's error
_CORNER = 0.42  # radius over the box's shorter side; up to 3.4 margins keeps the box's own corners inside
_FEATHER = 0.08  # of the box's shorter side: the blur's fade, which lies wholly outside the margin


def cover(canvas: Pixels, box: Box, style: str, *, wraps: bool = False) -> None:
    """Replace everything in `box`, and a margin around it, in place. The box may overhang the picture.

    If the picture `wraps`, what overhangs its right edge lies at its left.
    """
    place, opacity = footprint(box, canvas.shape, soft=style == "blur", wraps=wraps)
    if (patch := canvas[place]).size:
        fill = fill_for(patch, style)
        canvas[place] = fill if style == "pixelate" else cv2.blendLinear(fill, patch, opacity, 1 - opacity)


def footprint(
    box: Box, shape: tuple[int, ...], *, soft: bool = True, wraps: bool = False
) -> tuple[tuple[slice, slice | Array], Array]:
    """The rows and columns that a cover reaches, and its opacity there."""
    x, y, width, height = box
    short = min(width, height)
    half = np.array([width, height]) * (0.5 + _MARGIN)
    centre = np.array([x + width / 2, y + height / 2])
    fade = max(1.0, short * _FEATHER) if soft else 1.0
    low, high = np.floor(centre - half - fade).astype(int), np.ceil(centre + half + fade).astype(int)
    (left, top), (right, bottom) = np.clip([low, high], 0, shape[1::-1]).tolist()
    columns: slice | Array = slice(left, right)
    if wraps and high[0] - low[0] <= shape[1]:
        left, right = low[0], high[0]
        columns = np.arange(left, right) % shape[1]
    elif wraps:  # as at a pole: a band all round
        left, right, columns, half[0] = 0, shape[1], slice(None), math.inf
    across = np.abs(np.arange(left, right, dtype=np.float32) + 0.5 - float(centre[0]))
    down = np.abs(np.arange(top, bottom, dtype=np.float32) + 0.5 - float(centre[1]))
    radius = short * _CORNER
    across = np.maximum(across - float(half[0] - radius), 0)
    down = np.maximum(down - float(half[1] - radius), 0)
    outside = np.hypot(across[None], down[:, None]) - np.float32(radius)
    return (slice(top, bottom), columns), np.clip(1 - outside / np.float32(fade), 0, 1)


def fill_for(patch: Pixels, style: str) -> Pixels:
    if style == "solid":
        return np.full_like(patch, _SOLID)
    size = patch.shape[1::-1]
    means: Array = cv2.resize(patch, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    means = (means // _STEP * _STEP + _STEP // 2).astype(np.uint8)
    if style == "blur":
        return cv2.resize(means, size, interpolation=cv2.INTER_CUBIC)
    blocks = cv2.resize(means, (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_CUBIC)
    return cv2.resize(blocks, size, interpolation=cv2.INTER_NEAREST_EXACT)
