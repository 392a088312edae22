"""Hiding a face that is not altered: blur, pixelate or solid, in the shape of the face or the whole head."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from guise.core.detection.parser import CROP, FaceParser, Part
from guise.core.detection.sighting import ASPECT
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Face
from guise.core.geometry.sampling import sample_affine
from guise.core.model_set import Models

# An ordinary blur is a convolution, and can be partly inverted. These covers are instead drawn afresh from
# a few mean colours, so there is nothing finer in them to recover, however large the face.
_CELLS = 3  # mean colours along each side
_STEP = 4  # levels out of 255 to which they are rounded
_BLOCKS = 8  # blocks along each side of the pixelated look
_SOLID = (72, 74, 80)  # RGB; a neutral dark grey

# How far an outline reaches to the sides, up and down, where the face's own reaches 1.
_FACE = 1.26, 1.3, 1.2  # with the hairline, and room for a detector's error
_BOX = 1.26, 1.26, 1.26
_HEAD = 2.1, 2.1, 1.4  # with ears, short hair, a cap, and the back of a head in profile
_HEAD_AT_MOST = 3.0, 2.9, 2.9  # with long hair or a brim
_ROUND, _FULL, _BOXY = 2.25, 2.4, 3.5  # exponents of a superellipse; the last holds a box with its corners
_TAPER = 0.08  # how much narrower a face's oval is towards the chin, and wider towards the crown
_AROUND = np.array([np.cos(turn := np.linspace(0, math.tau, 72)), np.sin(turn)])
_PARSED = 2.8  # how far up and down the parser sees, in the same units
_STRAY, _HAIR_ROOM = 0.005, 1.3  # share of the hair that is not counted, and how far beyond the rest to go
_FEATHER = 0.18  # of the box's shorter side: the fade, which lies wholly outside the outline
_GRID = 160  # cells along the longer side, at most, on which the fade is worked out


class Footprint(NamedTuple):
    """The rows and columns that a cover reaches, and its `opacity` there."""

    place: tuple[slice, slice | Array]
    opacity: Array


def cover(canvas: Pixels, where: Footprint, style: str) -> None:
    """Replace what lies in a footprint, in place."""
    if (patch := canvas[where.place]).size:
        canvas[where.place] = cv2.blendLinear(fill_for(patch, style), patch, where.opacity, 1 - where.opacity)


def footprint(
    pixels: Pixels, face: Face, area: str = "face", scale: float = 1.0, models: Models | None = None
) -> Footprint:
    """Of the `face` or the `head`, in the face's picture resized by `scale`. It may overhang the picture.

    A head's needs the `models`.
    """
    x, y, width, height = (scale * each for each in face.box)
    centre, axes = (
        np.array([x + width / 2, y + height / 2]),
        _axes(max(width, 1), max(height, 1), face.tilt or 0),
    )
    outline = _outline(_BOX, _BOXY) if face.tilt is None else _outline(_FACE, _ROUND, _TAPER)
    if area == "head":
        assert models is not None
        outline = np.vstack([outline, _outline(_head_reach(models.parser, pixels, centre, axes), _FULL)])
    corners, fade = centre + outline @ axes.T, max(_FEATHER * min(width, height), 1)
    low, high = (
        np.floor(corners.min(axis=0) - fade).astype(int),
        np.ceil(corners.max(axis=0) + fade).astype(int),
    )
    (left, top), (right, bottom) = np.clip([low, high], 0, pixels.shape[1::-1]).tolist()
    columns: slice | Array = slice(left, right)
    if face.wraps and high[0] - low[0] <= pixels.shape[1]:
        left, right = low[0], high[0]
        columns = np.arange(left, right) % pixels.shape[1]
    elif face.wraps:  # as at a pole: a band all round
        band = _opacity(corners, fade, low, high, (low[0], top, high[0], bottom)).max(axis=1, keepdims=True)
        return Footprint((slice(top, bottom), slice(None)), band.repeat(pixels.shape[1], axis=1))
    return Footprint(
        (slice(top, bottom), columns), _opacity(corners, fade, low, high, (left, top, right, bottom))
    )


def fill_for(patch: Pixels, style: str) -> Pixels:
    """What takes a patch's place."""
    if style == "solid":
        return np.full_like(patch, _SOLID)
    size = patch.shape[1::-1]
    means: Array = cv2.resize(patch, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    means = (means // _STEP * _STEP + _STEP // 2).astype(np.uint8)
    if style == "blur":
        return cv2.resize(means, size, interpolation=cv2.INTER_CUBIC)
    blocks = cv2.resize(means, (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_CUBIC)
    return cv2.resize(blocks, size, interpolation=cv2.INTER_NEAREST_EXACT)


def _axes(width: float, height: float, tilt: float) -> Array:
    """The map (2, 2) from a face's own units, in which its outline reaches 1 every way, to pixels."""
    cos, sin = math.cos(tilt), math.sin(tilt)
    leaning = np.array([[cos, -ASPECT * sin], [sin, ASPECT * cos]])
    return np.asarray(leaning / np.linalg.norm(leaning, axis=1, keepdims=True) * [[width / 2], [height / 2]])


def _outline(reach: Sequence[float], exponent: float, taper: float = 0.0) -> Array:
    """Points (n, 2) around a superellipse, in a face's own units."""
    across, along = _AROUND / (np.abs(_AROUND) ** exponent).sum(axis=0) ** (1 / exponent)
    sides, up, down = reach
    return np.column_stack([across * (1 - taper * along) * sides, along * np.where(along < 0, up, down)])


def _head_reach(parser: FaceParser, pixels: Pixels, centre: Array, axes: Array) -> list[float]:
    """Further than usual where the parser sees hair or a hat there. To one side only, it is a neighbour's."""
    step, middle = 2 * _PARSED / CROP.side * np.array([ASPECT, 1]), (CROP.side - 1) / 2
    to_picture = np.column_stack([axes * step, centre - axes @ step * middle])
    shares = parser.shares(sample_affine(pixels, to_picture, (CROP.side, CROP.side)))
    head = (shares[[Part.FACE, Part.HAIR, Part.HAT]].sum(axis=0) > 0.5).view(np.uint8)
    cv2.circle(head, (int(middle), int(middle)), int(1 / step[1]), (1,), cv2.FILLED)
    _, parts = cv2.connectedComponents(head)
    own = (np.argwhere(parts == parts[int(middle), int(middle)])[:, ::-1] - middle) * step
    (left, top), (right, bottom) = np.quantile(own, (_STRAY, 1 - _STRAY), axis=0)
    reach = np.multiply((min(-left, right), -top, bottom), _HAIR_ROOM)
    return list(np.clip(reach, _HEAD, _HEAD_AT_MOST))


def _opacity(points: Array, fade: float, low: Array, high: Array, window: tuple[int, int, int, int]) -> Array:
    """1 within the points' hull, easing to 0 over `fade` pixels, in a `window` (left, top, right, bottom)."""
    left, top, right, bottom = window
    if right <= left or bottom <= top:
        return np.zeros((bottom - top, right - left), np.float32)
    cell = max((high - low).max() / _GRID, 1)
    outside = np.ones(np.ceil((high - low)[::-1] / cell).astype(int), np.uint8)
    cv2.fillConvexPoly(outside, cv2.convexHull(np.rint((points - low) / cell - 0.5).astype(np.int32)), (0,))
    distance = cv2.GaussianBlur(cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE), (3, 3), 0)
    near = np.clip((fade / cell - distance) / max(fade / cell - 0.5, 0.5), 0, 1).astype(np.float32)
    offset = (np.subtract((left, top), low) + 0.5) / cell - 0.5
    matrix = np.column_stack([np.eye(2) / cell, offset])
    return sample_affine(near * near * (3 - 2 * near), matrix, (right - left, bottom - top))
