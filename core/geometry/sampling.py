"""Cutting an aligned crop out of a picture of any size."""

import cv2
import numpy as np

from core.arrays import Array


def sample_affine(
    picture: Array, to_picture: Array, size: tuple[int, int], border: int = cv2.BORDER_REPLICATE
) -> Array:
    """A crop of `size` (width, height), where `to_picture` (2, 3) maps its pixels to the picture's.

    Only the neighbourhood is read, and it is halved first where the crop would otherwise alias.
    """
    width, height = size
    corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]]) @ to_picture.T
    limit = np.array(picture.shape[1::-1])
    low = np.clip(corners.min(axis=0) - 4, 0, limit - 1).astype(int)
    high = np.clip(corners.max(axis=0) + 4, low + 1, limit).astype(int)
    near = picture[low[1] : high[1], low[0] : high[0]]
    matrix = to_picture.astype(np.float64)
    matrix[:, 2] -= low
    while np.hypot(*matrix[:, 0]) > 1.6 and min(near.shape[:2]) >= 4:
        near = near[: near.shape[0] // 2 * 2, : near.shape[1] // 2 * 2]
        near = cv2.resize(near, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        matrix[:, 2] -= 0.5
        matrix /= 2
    return cv2.warpAffine(
        near, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border
    )
