"""Soft masks of the parts of a face, on the reference canvas."""

import math

import cv2
import numpy as np

from core.arrays import Array
from core.geometry.reference import HEIGHT, WIDTH, Reference
from core.geometry.topology import BROWS, EYES, LIPS

_NOSE = [168, 412, 420, 358, 327, 2, 98, 129, 198, 188]
_BEARD = [2, 327, 426, 411, 352, 454, 323, 361, 397, 379, 400, 152]
_BEARD += [176, 150, 172, 132, 93, 234, 123, 187, 206, 98]
_FEATURES = [9, 295, 353, 346, 426, 422, 200, 202, 206, 117, 124, 65]


def ramp(values: Array, low: float | Array, high: float | Array) -> Array:
    """0 up to `low`, 1 from `high`, and a smooth step between."""
    share = ((values - low) / (high - low)).clip(0, 1)
    return share * share * (3 - 2 * share)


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


class Zones:
    """Each is (HEIGHT, WIDTH), float32, from 0 to 1."""

    def __init__(self, reference: Reference) -> None:
        rows = np.arange(HEIGHT, dtype=np.float32)[:, None] * np.ones(WIDTH, np.float32)
        brow_line = float(reference.shape[105, 1])
        self.forehead = 1 - ramp(rows, brow_line - 10, brow_line + 2)
        self.eyes = blur(grow(reference.region(*EYES), 4), 2)
        self.lashes = blur(np.roll(grow(reference.region(*EYES), 2), -1, axis=0), 1.1)
        self.lids = self.eyes * (1 - reference.region(*EYES))
        self.brows = blur(grow(reference.region(*BROWS), 3), 2)
        self.lips = blur(grow(reference.region(LIPS), 1), 1.2)
        self.nose = blur(reference.region(_NOSE), 3)
        self.beard = blur(grow(reference.region(_BEARD), 2), 4) * (1 - self.lips)
        self.sockets = blur(grow(reference.region(*EYES), 26), 4)
        self.frames = self.sockets * (1 - self.eyes) * (1 - self.brows)
        self.features = blur(grow(reference.region(_FEATURES), 3), 4)
        # The brows reach almost to the outline and must be replaced whole, so the edge is narrow at the
        # sides.
        self.face = ramp(reference.inside, 0.5, 6 + 7 * self.forehead)
        near = np.maximum.reduce([self.brows, blur(grow(self.eyes, 3), 2), 0.8 * self.nose, self.lips])
        # At full strength, a new identity mottles the skin and smudges the brows.
        self.identity = np.maximum(near, 0.7) * (1 - 0.15 * blur(grow(self.brows, 3), 3))
        self.skin = (1 - self.eyes) * (1 - self.brows) * (1 - self.lips) * ramp(reference.inside, 1, 5)
