"""Taking off what a painted face leaves of spectacles: the arms and corners that lie beyond its outline."""

import cv2
import numpy as np

from core.analysis.analysis import Study
from core.arrays import Array, Pixels
from core.caching import face_cache
from core.geometry.reference import Head
from core.geometry.zones import blur, grow, ramp
from core.render.window import Window

_SIDES = ((33, 127), (263, 356))  # each eye's outer corner, and the outline beside it
_ABOVE, _BELOW, _BEYOND = 30, 26, 26  # canvas pixels from them
_TALLER = 27  # canvas pixels: over twice the thickest frame


def column_medians(pixels: Pixels, height: int) -> Pixels:
    """The median of each run of `height` pixels down a column. Found bit by bit: sorting is ten times
    slower."""
    rows = len(pixels) - height + 1
    runs = np.stack([pixels[start : start + rows] for start in range(height)])
    median = np.zeros_like(runs[0])
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        above = (runs >= median + np.uint8(bit)).view(np.uint8).sum(axis=0, dtype=np.uint8)
        median += (above > height // 2) * np.uint8(bit)
    return median


@face_cache(12)
def _patches(head: Head) -> list[tuple[Array, Pixels, Array]]:
    """For each side: a corner in the head crop, the pixels from there without the arm, and the arm's mask."""
    patches = []
    for side in _SIDES:
        points = head.landmarks[list(side)]
        around = np.vstack(
            [points - (_BEYOND, _ABOVE + _TALLER // 2), points + np.array([_BEYOND, _BELOW + _TALLER // 2])]
        )
        band = Window.around(around, head.pixels.shape)
        pixels = band.of(head.pixels)
        plain = column_medians(pixels, _TALLER)
        red, green, blue = cv2.split(cv2.absdiff(plain, pixels[_TALLER // 2 : -(_TALLER // 2)]))
        unlike = np.maximum(np.maximum(red, green), blue)
        y, x = (np.arange(length, dtype=np.float32) for length in unlike.shape)
        inward = np.minimum(ramp(np.minimum(x, x[::-1]), 0, 6), ramp(np.minimum(y, y[::-1]), 0, 6)[:, None])
        outside_eye = ramp((x + band.left - points[0, 0]) * np.sign(points[1, 0] - points[0, 0]), 2, 6)
        mask = blur(grow(ramp(unlike.astype(np.float32), 10, 26), 2), 1) * inward * outside_eye
        patches.append((np.array([band.left, band.top + _TALLER // 2]), blur(plain, 0.8), mask))
    return patches


def remove_arms(picture: Pixels, study: Study, amount: float, scale: float, others: Array) -> None:
    """Replace, in place, thin level things beside the eyes by what lies above and below them."""
    head = study.sample.head
    for corner, plain, mask in _patches(study.measured.sample.head):
        to_picture = head.to_picture(scale)
        to_picture[:, 2] += to_picture[:, :2] @ corner
        bottom, right = np.subtract(mask.shape, 1)
        corners = np.array([[across, down, 1] for across in (0, right) for down in (0, bottom)])
        window = Window.around(corners @ to_picture.T, picture.shape)
        to_picture[:, 2] -= window.corner
        share: Array = cv2.warpAffine(mask, to_picture, window.size)
        share *= amount * window.clear_of(others, 8 * head.pose.scale * scale)
        area = window.of(picture)
        area[:] = cv2.blendLinear(cv2.warpAffine(plain, to_picture, window.size), area, share, 1 - share)
