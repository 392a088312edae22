"""The thin-plate spline (Bookstein, 1989), as a matrix that is applied to values at the control points."""

import cv2
import numpy as np

from core.arrays import Array


def _terms(points: Array, controls: Array) -> Array:
    """The kernel r^2 log r^2 to each control, then the affine terms: (n, k + 3)."""
    squared = points @ (-2 * controls.T)
    squared += (points**2).sum(axis=1)[:, None]
    squared += (controls**2).sum(axis=1)
    np.maximum(squared, 1e-12, out=squared)
    squared *= cv2.log(squared)
    return np.hstack([squared, np.ones((len(points), 1), points.dtype), points])


class Spline:
    """Interpolates values from `controls` (k, 2) to `points` (n, 2).

    `smoothing`, for all or each, lets it miss a control. Without it, points that coincide, such as closed lips,
    make the system singular and fold the picture. It has no unit: coordinates are scaled to the controls.
    """

    def __init__(self, controls: Array, points: Array, *, smoothing: float | Array = 1e-3) -> None:
        centre = controls.mean(axis=0)
        size = np.sqrt(((controls - centre) ** 2).sum(axis=1).mean())
        controls = (controls.astype(np.float64) - centre) / size
        count = len(controls)
        system = np.zeros((count + 3, count + 3))
        system[:count] = _terms(controls, controls)
        system[count:, :count] = system[:count, count:].T
        system[:count, :count] += smoothing * np.eye(count)
        self._solve = cv2.invert(system)[1][:, :count]
        self._terms = _terms(((points - centre) / size).astype(np.float32), controls.astype(np.float32))

    def __call__(self, values: Array) -> Array:
        """Values (k, d) at the controls give values (n, d), float32, at the points."""
        return self._terms @ (self._solve @ values).astype(np.float32)


def grid(left: float, top: float, width: float, height: float, shape: tuple[int, int]) -> Array:
    """Cell centres (rows x columns, 2) of a rectangle of pixels, placed as `cv2.resize` assumes them."""
    rows, columns = shape
    x = left - 0.5 + (np.arange(columns) + 0.5) * width / columns
    y = top - 0.5 + (np.arange(rows) + 0.5) * height / rows
    return np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
