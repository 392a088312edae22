"""Hiding a face that is not altered: blur, pixelate or solid."""

import math

import cv2
import numpy as np

from core.arrays import Array, Pixels
from core.faces.face import Box

# An ordinary blur is a convolution, and can be partly inverted. These covers are instead drawn afresh from
# a few mean colours, so there is nothing finer in them to recover, however large the face.
_CELLS = 3  # mean colours along each side
_STEP = 4  # levels out of 255 to which they are rounded
_BLOCKS = 8  # blocks along each side of the pixelated look
_SOLID = (72, 74, 80)  # RGB; a neutral dark grey
_MARGIN = 0.14  # of the box, on each side: room for ears, hairline and a detector's error
_CORNER = 0.42  # radius over the box's shorter side; up to 3.4 margins keeps the box's own corners inside
_FEATHER = 0.08  # of the box's shorter side: the blur's fade, which lies wholly outside the margin


def cover(canvas: Pixels, box: Box, style: str) -> None:
    """Replace everything in `box`, and a margin around it, in place. The box may overhang the picture."""
    x, y, width, height = box
    short = min(width, height)
    half = np.array([width, height]) * (0.5 + _MARGIN)
    centre = np.array([x + width / 2, y + height / 2])
    fade = max(1.0, short * _FEATHER) if style == "blur" else 1.0
    left, top = (max(0, math.floor(edge)) for edge in centre - half - fade)
    right, bottom = (max(0, math.ceil(edge)) for edge in centre + half + fade)
    patch = canvas[top:bottom, left:right]
    if patch.size == 0:
        return
    fill = _fill(patch, style)
    if style == "pixelate":
        patch[:] = fill
        return
    across = np.abs(np.arange(patch.shape[1], dtype=np.float32) + left + 0.5 - float(centre[0]))
    down = np.abs(np.arange(patch.shape[0], dtype=np.float32) + top + 0.5 - float(centre[1]))
    radius = short * _CORNER
    across = np.maximum(across - float(half[0] - radius), 0)
    down = np.maximum(down - float(half[1] - radius), 0)
    outside = np.hypot(across[None], down[:, None]) - np.float32(radius)
    opacity = np.clip(1 - outside / np.float32(fade), 0, 1)
    patch[:] = cv2.blendLinear(fill, patch, opacity, 1 - opacity)


def _fill(patch: Pixels, style: str) -> Pixels:
    if style == "solid":
        return np.full_like(patch, _SOLID)
    size = patch.shape[1::-1]
    means: Array = cv2.resize(patch, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    means = (means // _STEP * _STEP + _STEP // 2).astype(np.uint8)
    if style == "blur":
        return cv2.resize(means, size, interpolation=cv2.INTER_CUBIC)
    blocks = cv2.resize(means, (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_CUBIC)
    return cv2.resize(blocks, size, interpolation=cv2.INTER_NEAREST_EXACT)
