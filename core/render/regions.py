"""Covering a region that the user drew."""

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.region import Region
from guise.core.render.cover import fill_for


def region_mask(region: Region, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], Array]:
    """The rows and columns of a region's box within a picture, and which of their pixels it touches."""
    corner, size = np.array(region.box[:2]), np.array(region.box[2:])
    limits = np.clip([np.floor(corner), np.ceil(corner + size)], 0, shape[1::-1])
    (left, top), (right, bottom) = limits.astype(int).tolist()
    mask = np.full((bottom - top, right - left), region.shape == "box", np.uint8)
    if region.shape == "ellipse":
        (x, y), (across, down) = corner + size / 2 - 0.5, size / 2 + 1
        rows, columns = np.ogrid[top:bottom, left:right]
        mask[((columns - x) / across) ** 2 + ((rows - y) / down) ** 2 <= 1] = 1
    elif region.shape == "brush" and mask.size:
        points = np.floor(np.array(region.stroke) * size + corner - (left, top)).astype(np.int32)
        width = min(int(2 * region.radius * size.min()) + 3, np.iinfo(np.int16).max)  # OpenCV's limit
        cv2.polylines(mask, [np.vstack([points[:1], points])], False, (1,), width)
    return (slice(top, bottom), slice(left, right)), mask.view(bool)


def cover_region(canvas: Pixels, region: Region, changed: Array | None = None) -> None:
    """Replace a region in place, and set its pixels in `changed`."""
    place, mask = region_mask(region, canvas.shape)
    if mask.any():
        np.copyto(canvas[place], fill_for(canvas[place], region.cover), where=mask[..., None])
        if changed is not None:
            changed[place] |= mask
