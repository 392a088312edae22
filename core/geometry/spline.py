"""The thin-plate spline (Bookstein, 1989)."""

import math

import cv2
import numpy as np

from guise.core.domain.arrays import Array


def _kernel(controls: Array, points: Array) -> Array:
    """r^2 log r^2 from each of the controls (2, k) to each of the points (2, n): (k, n)."""
    left, right = np.ones((4, controls.shape[1]), points.dtype), np.ones((4, points.shape[1]), points.dtype)
    left[:2], left[2] = -2 * controls, controls[0] ** 2 + controls[1] ** 2
    right[:2], right[3] = points, points[0] ** 2 + points[1] ** 2
    squared = left.T @ right
    cv2.max(squared, 1e-12, squared)  # type: ignore[call-overload]
    squared *= cv2.log(squared)  # six times as fast as numpy's
    return squared


class Spline:
    """Interpolates values from `controls` (k, 2) to `points` (n, 2).

    `smoothing`, for all or each, lets it miss a control. Without it, points that coincide, such as closed
    lips, make the system singular and fold the picture. It has no unit: coordinates are scaled to the
    controls.
    """

    def __init__(self, controls: Array, points: Array, *, smoothing: float | Array = 1e-3) -> None:
        count, knots = len(controls), controls.T.astype(np.float64, order="C")
        centre = knots.sum(axis=1, keepdims=True) / count
        size = math.sqrt(((knots - centre) ** 2).sum() / count)
        knots = (knots - centre) / size
        self._system = system = np.zeros((count + 3, count + 3))
        system[:count, :count] = _kernel(knots, knots)
        system[np.diag_indices(count)] += smoothing
        system[count, :count], system[count + 1 :, :count] = 1, knots
        system[:count, count:] = system[count:, :count].T
        self._points = ((points.T - centre) / size).astype(np.float32, order="C")
        self._kernel = _kernel(knots, self._points)

    def __call__(self, values: Array) -> Array:
        """Values (k, d) at the controls give values (n, d), float32, at the points."""
        wanted = np.concatenate([values, np.zeros((3, values.shape[1]))])
        weights = np.linalg.solve(self._system, wanted).T.astype(np.float32, order="C")
        # Row by row: for so few, a matrix product spends longer on packing the kernel than on the sums.
        rows = [row[:-3] @ self._kernel + row[-2:] @ self._points + row[-3] for row in weights]
        return np.stack(rows, axis=1)


def grid(left: float, top: float, width: float, height: float, shape: tuple[int, int]) -> Array:
    """Cell centres (rows x columns, 2) of a rectangle of pixels, placed as `cv2.resize` assumes them."""
    rows, columns = shape
    cells = np.empty((2, rows, columns))
    cells[0] = left - 0.5 + (np.arange(columns) + 0.5) * width / columns
    cells[1] = (top - 0.5 + (np.arange(rows) + 0.5) * height / rows)[:, None]
    return cells.reshape(2, -1).T
