"""Rectangles of a picture, so that work stays in a face's neighbourhood."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from guise.core.domain.arrays import Array
from guise.core.geometry.spline import grid

_CLEAR = 1.3  # of another face's size; its hair and ears lie within


@dataclass(frozen=True)
class Window:
    """Whole pixels, inside the picture."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def around(cls, points: Array, picture_shape: tuple[int, ...], margin: float = 0) -> "Window":
        """The smallest window that holds what the picture shows of `points` (n, 2); at least one pixel."""
        edges = []
        for along, limit in zip(points.T, picture_shape[1::-1], strict=True):
            low = min(max(math.floor(along.min() - margin), 0), limit - 1)
            edges.append((low, min(max(math.ceil(along.max() + margin) + 1, low + 1), limit) - low))
        (left, width), (top, height) = edges
        return cls(left, top, width, height)

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def corner(self) -> Array:
        return np.array([self.left, self.top])

    def of(self, picture: Array) -> Array:
        """A view of the window's pixels."""
        return picture[self.top : self.top + self.height, self.left : self.left + self.width]

    def cells(self, step: float) -> tuple[Array, tuple[int, int]]:
        """A coarse grid's points (n, 2), about `step` pixels apart, and its rows and columns."""
        shape = (max(round(self.height / max(step, 1)), 1), max(round(self.width / max(step, 1)), 1))
        return grid(self.left, self.top, self.width, self.height, shape), shape

    def refine(self, coarse: Array) -> Array:
        """Values on such a grid, for every pixel."""
        return cv2.resize(coarse, self.size)

    def clear_of(self, others: Array, step: float) -> Array | float:
        """`clear_of` for every pixel, worked out about `step` pixels apart."""
        if not len(others):
            return 1.0
        cells, shape = self.cells(step)
        return self.refine(clear_of(cells, others).reshape(shape))


def clear_of(points: Array, others: Array) -> Array:
    """1 at `points` (n, 2) that are away from the boxes `others` (m, 4), falling to 0 on their faces."""
    centres, radii = others[:, :2] + others[:, 2:] / 2, np.maximum(others[:, 2:] / 2, 1)
    gaps = np.abs(np.clip(centres, points.min(axis=0), points.max(axis=0)) - centres)
    near = (gaps < _CLEAR * radii).all(axis=1)  # or a crowd's time would grow with the square of its faces
    offsets = (points[:, None] - centres[near]) / radii[near]
    distance = np.linalg.norm(offsets, axis=2).min(axis=1, initial=_CLEAR)
    return np.clip((distance - 1) / (_CLEAR - 1), 0, 1).astype(np.float32)


def scaled(points: Array, scale: float) -> Array:
    """Picture points (n, 2 or more) in a copy of the picture resized by `scale`."""
    return (points[:, :2] + 0.5) * scale - 0.5
