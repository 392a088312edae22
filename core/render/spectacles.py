"""Taking off what a painted face leaves of spectacles: the arms and corners that lie beyond its outline."""

import cv2
import numpy as np

from core.analysis.analysis import Study
from core.arrays import Array, Pixels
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


def remove_arms(picture: Pixels, study: Study, amount: float, scale: float, others: Array) -> None:
    """Replace, in place, thin level things beside the eyes by what lies above and below them."""
    head = study.sample.head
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
        x, y = np.meshgrid(np.arange(plain.shape[1]), np.arange(plain.shape[0]))
        inward = np.minimum(np.minimum(x, x[:, ::-1]), np.minimum(y, y[::-1]))
        outside_eye = ramp((x + band.left - points[0, 0]) * np.sign(points[1, 0] - points[0, 0]), 2, 6)
        mask = blur(grow(ramp(unlike.astype(np.float32), 10, 26), 2), 1) * ramp(inward, 0, 6) * outside_eye

        to_picture = head.to_picture(scale)
        to_picture[:, 2] += to_picture[:, :2] @ (band.left, band.top + _TALLER // 2)
        window = Window.around(
            np.array([[across, down, 1] for across in (0, x.max()) for down in (0, y.max())]) @ to_picture.T,
            picture.shape,
        )
        to_picture[:, 2] -= window.corner
        share = cv2.warpAffine((amount * mask).astype(np.float32), to_picture, window.size)
        share = share * window.clear_of(others, 8 * head.pose.scale * scale)
        area = window.of(picture)
        area[:] = cv2.blendLinear(
            cv2.warpAffine(blur(plain, 0.8), to_picture, window.size), area, share, 1 - share
        )
