"""The thin-plate spline between one face in a picture and the canvas, in both directions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from guise.core.domain.arrays import Array
from guise.core.geometry.pose import Pose
from guise.core.geometry.reference import CELL, CELLS, HEIGHT, WIDTH, Reference, fill
from guise.core.geometry.sampling import fetch
from guise.core.geometry.spline import Spline, grid
from guise.core.geometry.topology import CONTROLS
from guise.core.geometry.zones import ramp

# The head's frame is the picture, turned and scaled to lie on the canvas. A turned head reaches beyond that.
_LEFT, _TOP, _STEP, _GRID = -18, 4, 3.5, (74, 65)
_POINTS = grid(_LEFT, _TOP, _STEP * _GRID[1], _STEP * _GRID[0], _GRID)
_CELL_CENTRES = grid(0, 0, WIDTH, HEIGHT, CELLS).reshape(*CELLS, 2).astype(np.float32)
_SMOOTHING = 0.002
_ROUNDS, _DAMPING = 5, 0.45  # of the inversion; undamped, it would overshoot on a turned head's far side
_FARTHEST_CORRECTION = 2.0  # canvas pixels in a round
_FOLDED = (4, 9)  # canvas pixels by which the way to the canvas and back misses
_ALIASING = 1.25  # picture pixels to a sample, from which the picture is made smaller first


@dataclass(frozen=True, eq=False)
class Alignment:
    """`pose` turns the reference in three dimensions. `head` places the canvas in the picture, unbent."""

    reference: Reference
    landmarks: Array
    pose: Pose
    head: Pose

    @classmethod
    def of(cls, reference: Reference, landmarks: Array) -> "Alignment":
        head = Pose.between(reference.shape[CONTROLS, :2], landmarks[CONTROLS, :2])
        return cls(reference, landmarks, reference.pose(landmarks), head)

    def to_picture(self, scale: float = 1.0) -> Array:
        """The map (3, 3) from the head's frame to the picture resized by `scale`."""
        matrix = np.vstack([self.head.matrix * scale, (0, 0, 1)])
        matrix[:2, 2] += (scale - 1) / 2
        return matrix

    def to_canvas(self, points: Array) -> Array:
        """Where `points` (rows, columns, 2) of the head's frame lie on the canvas."""
        return points + fetch(self._bend, ((points - _POINTS[0]) / _STEP).astype(np.float32))

    def unfolded(self, points: Array, on_canvas: Array, like: "Alignment") -> Array:
        """1 at `points` (rows, columns, 2) of the head's frame, but 0 where the spline folds back onto the
        canvas: beyond a turned head's far cheek, it would show that cheek again. The way back is slow to
        work out, so it is taken from an alignment that is `like` this one."""
        home = fetch(like.cells.astype(np.float32), ((on_canvas + 0.5) / CELL - 0.5).astype(np.float32))
        hull = cv2.convexHull(((self._upright - _POINTS[0]) / _STEP).astype(np.float32))[:, 0]
        inside = fetch(fill([hull], _GRID[::-1]), ((points - _POINTS[0]) / _STEP).astype(np.float32))
        return np.maximum(inside, 1 - ramp(np.linalg.norm(home - points, axis=-1), *_FOLDED)).astype("f")

    @cached_property
    def _upright(self) -> Array:
        return self.head.remove(self.landmarks[CONTROLS, :2])

    @cached_property
    def _bend(self) -> Array:
        spline = Spline(self._upright, _POINTS, smoothing=self.reference.smoothing(self.pose, _SMOOTHING))
        return spline(self.reference.shape[CONTROLS, :2] - self._upright).reshape(*_GRID, 2)

    @cached_property
    def _rough_cells(self) -> Array:
        return self.reference.spline(self._upright).reshape(*CELLS, 2)

    @cached_property
    def cells(self) -> Array:
        """Where the canvas's cells lie in the head's frame.

        The spline back is not the inverse of the spline there, least of all beyond the outline. So it is
        corrected until it is, or hair on the canvas would not meet hair in the picture.
        """
        points = self._rough_cells.copy()
        for _ in range(_ROUNDS):
            miss = _DAMPING * (_CELL_CENTRES - self.to_canvas(points))
            points += self.reference.steady * np.clip(miss, -_FARTHEST_CORRECTION, _FARTHEST_CORRECTION)
        return points

    def on_canvas(self, plane: Array, from_head: Array, size: tuple[int, int] = (WIDTH, HEIGHT)) -> Array:
        """A `plane` warped to the canvas, given the map (2 or 3, 3) to it from the head's frame."""
        return fetch(plane, cv2.resize(cv2.transform(self.cells, from_head[:2]), size))

    def flatten(
        self, picture: Array, fineness: float = 1, plane: Callable[[Array], Array] = np.asarray
    ) -> Array:
        """The picture, or a `plane` of it, on the canvas, with `fineness` samples to a canvas pixel."""
        near, where = self._near(picture, self.cells, fineness, cv2.INTER_AREA)
        return fetch(plane(near), where, cv2.INTER_CUBIC)

    def glimpse(self, picture: Array) -> Array:
        """The picture on a canvas of half the size, roughly and quickly."""
        return fetch(*self._near(picture, self._rough_cells, 0.5, cv2.INTER_LINEAR))

    def _near(self, picture: Array, cells: Array, fineness: float, shrinking: int) -> tuple[Array, Array]:
        """The part of a picture that the canvas shows, and where in it each sample lies."""
        where = cv2.transform(cells, self.head.matrix)
        left, top, width, height = cv2.boundingRect(where.reshape(-1, 2))
        margin, limits = 4 * self.head.scale + 3, np.array(picture.shape[1::-1])
        low = np.clip(np.array([left, top]) - margin, 0, limits - 1).astype(int)
        high = np.clip(np.array([left + width, top + height]) + margin, low + 1, limits).astype(int)
        near, where = picture[low[1] : high[1], low[0] : high[0]], where - low
        if (step := self.head.scale / fineness) > _ALIASING:
            size = np.maximum(np.round((high - low) / step), 1).astype(int)
            near = cv2.resize(near, size.tolist(), interpolation=shrinking)
            where = (where + 0.5) * size / (high - low) - 0.5
        return near, cv2.resize(where.astype(np.float32), (round(WIDTH * fineness), round(HEIGHT * fineness)))
