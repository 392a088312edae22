"""Soft masks of the parts of a face, on the reference canvas."""

import functools
import math

import cv2
import numpy as np

from guise.core.domain.arrays import Array
from guise.core.geometry.reference import FINE, HEIGHT, WIDTH, Reference
from guise.core.geometry.topology import BROWS, EYES, LIPS, MOUTH

_BEARD = [2, 327, 426, 411, 352, 454, 323, 361, 397, 379, 400, 152]
_BEARD += [176, 150, 172, 132, 93, 234, 123, 187, 206, 98]
_NOSE = [168, 412, 420, 279, 358, 327, 2, 98, 129, 49, 198, 188]
_FEATURES = [9, 295, 353, 346, 426, 422, 200, 202, 206, 117, 124, 65]


def ramp(values: Array, low: float | Array, high: float | Array) -> Array:
    """0 up to `low`, 1 from `high`, and a smooth step between."""
    share = ((values - low) / (high - low)).clip(0, 1)
    return share * share * (3 - 2 * share)


@functools.cache
def fading_border(size: tuple[int, int], depth: int) -> Array:
    """A plane of `size` (width, height) that falls to 0 at its edge, over `depth` pixels."""
    across, down = (ramp(np.minimum(np.arange(n), np.arange(n)[::-1]), 0, depth) for n in size)
    return np.outer(down, across).astype(np.float32)


def blur(plane: Array, sigma: float) -> Array:
    """A Gaussian blur, cut off at 2.5 sigma."""
    side = 2 * math.ceil(2.5 * sigma) + 1
    return cv2.GaussianBlur(plane, (side, side), sigma)


def tinted(texture: Array, factors: Array | float = 1.0, plus: Array | float = 0.0) -> Array:
    """`texture * factors + plus` for three channels; ten times faster than numpy's broadcasting."""
    matrix = np.zeros((3, 4))
    matrix.flat[::5], matrix[:, 3] = factors, plus
    return cv2.transform(texture, matrix)


def grow(mask: Array, radius: int) -> Array:
    """A mask made larger by `radius` pixels all round, or smaller if that is negative."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(radius) + 1,) * 2)
    return (cv2.dilate if radius > 0 else cv2.erode)(mask, disc)


def shrink(plane: Array, factor: int) -> Array:
    """Means of `factor` x `factor` blocks."""
    return cv2.resize(plane, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def on_canvas(plane: Array, fineness: int = 1, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """A coarser plane, enlarged to the canvas."""
    return cv2.resize(plane, (WIDTH * fineness, HEIGHT * fineness), interpolation=interpolation)


def beyond_canvas(fine: Array, lightness: Array) -> Array:
    """What a plane on the `fine` canvas holds beyond its `lightness` on the canvas."""
    return fine - on_canvas(lightness, FINE, cv2.INTER_CUBIC)


class Zones:
    """Each is (HEIGHT, WIDTH), float32, from 0 to 1."""

    def __init__(self, reference: Reference) -> None:
        rows = np.arange(HEIGHT, dtype=np.float32)[:, None] * np.ones(WIDTH, np.float32)
        self.forehead = 1 - ramp(rows, *(reference.shape[105, 1] + np.array([-10, 2], np.float32)))
        self.openings = [blur(reference.region(eye), 0.7) for eye in EYES]
        self.eyes = blur(grow(reference.region(*EYES), 4), 2)
        self.lids = blur(grow(reference.region(*EYES), 9), 3)
        self.under_eyes = blur(grow(reference.region(*EYES), 14), 3) * ramp(
            rows, *reference.shape[[159, 230], 1]
        )
        self.brows = blur(grow(reference.region(*BROWS), 3), 2)
        middle = grow(reference.region([8, 151, 10]), 8)
        self.mid_brow = blur(middle, 2.5)
        self.lips = blur(grow(reference.region(LIPS), 1), 1.2)
        self.beard = blur(grow(reference.region(_BEARD), 2), 4) * (1 - self.lips)
        self.features = blur(grow(reference.region(_FEATURES), 3), 4)
        self.parting = blur(reference.region(MOUTH), 0.6)
        self.muzzle = self.features * ramp(rows, *reference.shape[[5, 2], 1])
        self.jaw = self.beard * (1 - self.muzzle) * ramp(reference.inside, 3, 6)
        self.skin = (1 - self.eyes) * (1 - self.brows) * (1 - self.lips) * ramp(reference.inside, 1, 5)
        self.bare = self.skin * (1 - self.beard) * ramp(reference.inside, 4, 12)
        self.plain = ramp(blur(self.skin * (1 - self.muzzle) * (1 - self.beard), 3), 0.8, 1)
        self.nose = blur(grow(reference.region(_NOSE), 1), 1.5)
        # As far as a face may go: a little beyond the mesh at the sides and chin, and up to the hairline.
        self.reach = 1 - ramp(reference.outside, 6 + 2 * self.forehead, 11 + 19 * self.forehead)
