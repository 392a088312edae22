"""Pointing the built-in detector's networks at parts of a picture. They see faces that are near upright."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from core.arrays import Array, Pixels
from core.faces import networks
from core.faces.mesh import Region
from core.faces.sighting import Sighting, distinct, tilt
from core.geometry.sampling import sample_affine

_SIDE = 192  # pixels; of an ordinary look
_FLOOR = -2.5  # least logit that is reported: a score of 0.08
_LEAST_WIDTH = 4  # pixels at the network; a narrower box is noise
_RISE = 0.03  # of the network's box, which runs from brow to chin: how much higher the face's centre lies
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def look(pixels: Pixels, regions: Sequence[Region], *, grid: int = 1) -> list[list[Sighting]]:
    """The faces in each region, in pixels of the picture.

    A `grid` of 2 or 3 looks with that much less resolution, for a quarter or a ninth of the work.
    """
    return [distinct(scan(*crop(pixels, region, _SIDE // grid))) for region in regions]


def crop(pixels: Pixels, region: Region, side: int, *, mirrored: bool = False) -> tuple[Pixels, Array]:
    """The region as a square image, and the map (2, 3) from that image's pixels to the picture's."""
    step = region.side / side
    cos, sin = step * math.cos(region.angle), step * math.sin(region.angle)
    linear = np.array([[-cos, -sin], [-sin, cos]] if mirrored else [[cos, -sin], [sin, cos]])
    matrix = np.column_stack([linear, (region.x, region.y) - linear @ np.full(2, (side - 1) / 2)])
    return sample_affine(pixels, matrix, (side, side), cv2.BORDER_CONSTANT), matrix


def scan(image: Pixels, to_picture: Array, *, within: Sequence[float] | None = None) -> list[Sighting]:
    """What the full-range network sees in an image; `within` (left, top, right, bottom) limits where."""
    logits, outlines = networks.full_range(image)
    rows, columns = np.nonzero((logits > _FLOOR) & (logits >= cv2.dilate(logits, _NEIGHBOURS)))
    found = zip(
        logits[rows, columns], outlines[rows, columns], networks.cell_centres(rows, columns), strict=True
    )
    return [
        _sighting(logit, outline, at, to_picture)
        for logit, outline, at in found
        if outline[2] >= _LEAST_WIDTH
        and (within is None or (within[0] <= at[0] <= within[2] and within[1] <= at[1] <= within[3]))
    ]


def scan_close_up(image: Pixels, to_picture: Array) -> list[Sighting]:
    """The likeliest large face near the image's middle, by the short-range network, whose mistakes differ."""
    logits, outlines, anchors = networks.short_range(image)
    off_centre = np.abs(outlines[:, :2] + anchors - len(image) / 2).max(axis=1)
    best = np.where(off_centre < len(image) / 5, logits, -np.inf).argmax()
    seen = logits[best] > _FLOOR and outlines[best, 2] >= _LEAST_WIDTH
    return [_sighting(logits[best], outlines[best], anchors[best], to_picture)] if seen else []


def _sighting(logit: float, outline: Array, anchor: Array, to_picture: Array) -> Sighting:
    # Plain floats, which are ten times as quick as arrays this short.
    (xx, xy, left), (yx, yy, top) = to_picture.tolist()

    def mapped(x: float, y: float) -> tuple[float, float]:
        return xx * x + xy * y, yx * x + yy * y

    x, y, width, _, eye_x, eye_y, other_x, other_y, _, _, mouth_x, mouth_y = outline[:12].tolist()
    side = math.copysign(1, xx * yy - xy * yx)  # in a mirror image the eyes change places
    across = mapped(side * (other_x - eye_x), side * (other_y - eye_y))
    down = mapped(mouth_x - (eye_x + other_x) / 2, mouth_y - (eye_y + other_y) / 2)
    angle, breadth = tilt(across, down), math.hypot(*across) / max(math.hypot(*down), 1e-6)
    size = width * math.hypot(xx, yx)
    x, y = mapped(x + float(anchor[0]) - 0.5, y + float(anchor[1]) - 0.5)
    x, y = x + left + _RISE * size * math.sin(angle), y + top - _RISE * size * math.cos(angle)
    return Sighting(x, y, size, angle, 1 / (1 + math.exp(-logit)), breadth=breadth)
