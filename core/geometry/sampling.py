"""Cutting an aligned crop out of a picture of any size, and reading a plane between its pixels."""

import math

import cv2
import numpy as np

from guise.core.domain.arrays import Array


def _span(corner: float, across: float, down: float, length: int) -> tuple[int, int]:
    """Where a crop lies along one axis, with room to interpolate; at least one pixel of the picture."""
    low = int(min(max(corner + min(across, 0) + min(down, 0) - 4, 0), length - 1))
    return low, int(min(max(corner + max(across, 0) + max(down, 0) + 4, low + 1), length))


def sample_affine(
    picture: Array, to_picture: Array, size: tuple[int, int], border: int = cv2.BORDER_REPLICATE
) -> Array:
    """A crop of `size` (width, height), where `to_picture` (2, 3) maps its pixels to the picture's.

    Only the neighbourhood is read, and it is halved first where the crop would otherwise alias.
    """
    # Plain floats, which are several times as quick as arrays this short.
    (xx, xy, x), (yx, yy, y) = to_picture.tolist()
    left, right = _span(x, xx * size[0], xy * size[1], picture.shape[1])
    top, bottom = _span(y, yx * size[0], yy * size[1], picture.shape[0])
    near, x, y, step = picture[top:bottom, left:right], x - left, y - top, 1
    while math.hypot(xx, yx) > 1.6 * step and min(near.shape[:2]) >= 4:
        near = near[: near.shape[0] // 2 * 2, : near.shape[1] // 2 * 2]
        near = cv2.resize(near, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        x, y, step = (x - 0.5) / 2, (y - 0.5) / 2, 2 * step
    matrix = np.array([[xx / step, xy / step, x], [yx / step, yy / step, y]])
    return cv2.warpAffine(
        near, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border
    )


def fetch(
    plane: Array, where: Array, interpolation: int = cv2.INTER_LINEAR, border: int = cv2.BORDER_REPLICATE
) -> Array:
    """The values of a `plane` at `where` (rows, columns, 2), in float32."""
    return cv2.remap(plane, where, None, interpolation, borderMode=border)  # type: ignore[call-overload]
