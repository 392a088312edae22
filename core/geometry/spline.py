"""The thin-plate spline (Bookstein, 1989)."""

import cv2
import numpy as np

from core.arrays import Array


def _kernel(points: Array, controls: Array) -> Array:
    """r^2 log r^2 from each point to each control: (n, k)."""
    ones = np.ones(max(len(points), len(controls)), points.dtype)
    left = np.column_stack([points, (points**2).sum(axis=1), ones[: len(points)]])
    right = np.vstack([-2 * controls.T, ones[: len(controls)], (controls**2).sum(axis=1)])
    squared = cv2.max(left @ right, 1e-12)  # type: ignore[call-overload]
    squared *= np.log(squared)
    return squared


class Spline:
    """Interpolates values from `controls` (k, 2) to `points` (n, 2).

    `smoothing`, for all or each, lets it miss a control. Without it, points that coincide, such as closed
    lips, make the system singular and fold the picture. It has no unit: coordinates are scaled to the
    controls.
    """

    def __init__(self, controls: Array, points: Array, *, smoothing: float | Array = 1e-3) -> None:
        centre = controls.mean(axis=0)
        size = np.sqrt(((controls - centre) ** 2).sum(axis=1).mean())
        controls = (controls.astype(np.float64) - centre) / size
        affine = np.column_stack([np.ones(len(controls)), controls])
        bending = _kernel(controls, controls) + smoothing * np.eye(len(controls))
        self._system = np.block([[bending, affine], [affine.T, np.zeros((3, 3))]])
        self._points = ((points - centre) / size).astype(np.float32)
        self._kernel = _kernel(self._points, controls.astype(np.float32))

    def __call__(self, values: Array) -> Array:
        """Values (k, d) at the controls give values (n, d), float32, at the points."""
        weights = np.linalg.solve(self._system, np.pad(values, ((0, 3), (0, 0)))).astype(np.float32)
        return self._kernel @ weights[:-3] + self._points @ weights[-2:] + weights[-3]


def grid(left: float, top: float, width: float, height: float, shape: tuple[int, int]) -> Array:
    """Cell centres (rows x columns, 2) of a rectangle of pixels, placed as `cv2.resize` assumes them."""
    rows, columns = shape
    x = left - 0.5 + (np.arange(columns) + 0.5) * width / columns
    y = top - 0.5 + (np.arange(rows) + 0.5) * height / rows
    return np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
