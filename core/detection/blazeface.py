"""Pointing BlazeFace at parts of a picture, for a second opinion and for tracking. It sees upright faces."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from guise.core.detection import networks
from guise.core.detection.mesh import Region
from guise.core.detection.sighting import Sighting, distinct, tilt
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.sampling import sample_affine

_SIDE = 192  # pixels; of an ordinary look
_FLOOR = -2.5  # least logit that is reported: a score of 0.08
_LEAST_WIDTH = 4  # pixels at the network; a narrower box is noise
_RISE = 0.03  # of the network's box, which runs from brow to chin: how much higher the face's centre lies
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def look(
    pixels: Pixels, regions: Sequence[Region], *, grid: int = 1, exposure: Array | None = None
) -> list[list[Sighting]]:
    """The faces in each region, in pixels of the picture.

    A `grid` of 2 or 3 looks with that much less resolution, for a quarter or a ninth of the work.
    """
    return [distinct(scan(*crop(pixels, region, _SIDE // grid, exposure=exposure))) for region in regions]


def crop(
    pixels: Pixels, region: Region, side: int, *, mirrored: bool = False, exposure: Array | None = None
) -> tuple[Pixels, Array]:
    """The region as a square image, and the map (2, 3) from that image's pixels to the picture's.

    An `exposure` (3, 4) maps its colours.
    """
    step, middle = region.side / side, (side - 1) / 2
    cos, sin = step * math.cos(region.angle), step * math.sin(region.angle)
    xx, yx = (-cos, -sin) if mirrored else (cos, sin)
    matrix = np.array([[xx, -sin, region.x - (xx - sin) * middle], [yx, cos, region.y - (yx + cos) * middle]])
    image = sample_affine(pixels, matrix, (side, side), cv2.BORDER_CONSTANT)
    return image if exposure is None else cv2.transform(image, exposure), matrix


def scan(image: Pixels, to_picture: Array) -> list[Sighting]:
    """What the network sees in an image."""
    logits, outlines = networks.full_range(image)
    rows, columns = np.nonzero((logits > _FLOOR) & (logits >= cv2.dilate(logits, _NEIGHBOURS)))
    centres = map(networks.cell_centre, rows.tolist(), columns.tolist())
    found = zip(logits[rows, columns].tolist(), outlines[rows, columns].tolist(), centres, strict=True)
    matrix = to_picture.tolist()
    return [
        _sighting(logit, outline, at, matrix) for logit, outline, at in found if outline[2] >= _LEAST_WIDTH
    ]


def _sighting(
    logit: float, outline: Sequence[float], anchor: Sequence[float], to_picture: list[list[float]]
) -> Sighting:
    # Plain floats, which are ten times as quick as arrays this short.
    (xx, xy, left), (yx, yy, top) = to_picture

    def mapped(x: float, y: float) -> tuple[float, float]:
        return xx * x + xy * y, yx * x + yy * y

    x, y, width, _, eye_x, eye_y, other_x, other_y, _, _, mouth_x, mouth_y = outline[:12]
    side = math.copysign(1, xx * yy - xy * yx)  # in a mirror image the eyes change places
    across = mapped(side * (other_x - eye_x), side * (other_y - eye_y))
    down = mapped(mouth_x - (eye_x + other_x) / 2, mouth_y - (eye_y + other_y) / 2)
    angle, size = tilt(across, down), width * math.hypot(xx, yx)
    x, y = mapped(x + anchor[0] - 0.5, y + anchor[1] - 0.5)
    x, y = x + left + _RISE * size * math.sin(angle), y + top - _RISE * size * math.cos(angle)
    return Sighting(x, y, size, angle, 1 / (1 + math.exp(-logit)))
