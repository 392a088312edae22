"""Giving a face its new shape with a thin-plate spline (the paper's section III-B.3)."""

from dataclasses import dataclass

import cv2
import numpy as np

from guise.core.analysis.sample import Sample
from guise.core.caching import face_cache
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.expression import respect
from guise.core.geometry.sampling import fetch
from guise.core.geometry.spline import Spline, grid
from guise.core.geometry.topology import CONTROLS, OVAL
from guise.core.geometry.zones import ramp
from guise.core.render.design import Design
from guise.core.render.window import Window, clear_of

_REACH = 1.4  # nothing moves beyond the face's outline made this much larger
_STEP = 4  # canvas pixels
MAP_STEP = 2.5
"""Canvas pixels between the places at which a map over the picture is worked out."""
_ROUNDS = 4  # of following the field backwards


@dataclass(frozen=True, eq=False)
class Field:
    """In the head's frame, so that it goes with the head. `back` (rows, columns, 2) leads from each of the
    `cells` to where its colour comes from. Nothing moves beyond `border`, and `own` is 1 on the face."""

    border: Array
    cells: Array
    own: Array
    back: Array

    def back_at(self, points: Array) -> Array:
        """`back` at `points` (rows, columns, 2)."""
        return fetch(self.back, ((points - self.cells[0]) / _STEP).astype(np.float32))

    def moved(self, points: Array) -> Array:
        """Where the warp takes `points` (n, 2)."""
        found = points[None]
        for _ in range(_ROUNDS):
            found = points - self.back_at(found)
        return found[0]

    def clear_of(self, others: Array, to_picture: Array) -> "Field":
        """The field, held still on the boxes of `others` in the picture."""
        if not len(others):
            return self
        hold = np.maximum(clear_of(placed(self.cells, to_picture), others), self.own).astype(np.float32)
        return Field(self.border, self.cells, self.own, self.back * hold.reshape(*self.back.shape[:2], 1))


def placed(points: Array, matrix: Array) -> Array:
    """`points` (..., 2) under an affine map (2 or 3, 3)."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def _polar(offsets: Array) -> tuple[Array, Array]:
    return np.arctan2(offsets[:, 1], offsets[:, 0]), np.hypot(offsets[:, 0], offsets[:, 1])


@face_cache(24)
def field_of(sample: Sample, design: Design) -> Field:
    """The warp that moves a face's control points by the design's shift, as far as its expression allows."""
    pose, head, reference = sample.pose, sample.alignment.head, sample.alignment.reference
    shift = respect(reference.shape[CONTROLS] + sample.shape, design.shift)
    moves = (shift @ pose.rotation.T)[:, :2] @ head.rotation * (pose.scale / head.scale)
    points = head.remove(sample.alignment.landmarks[:, :2])
    outline, centre = cv2.convexHull(points.astype(np.float32))[:, 0], points[OVAL].mean(axis=0)
    ring, border = (centre + _REACH * (each - centre) for each in (points[OVAL[::2]], outline))
    columns, rows = np.ceil(np.ptp(border, axis=0) / _STEP).astype(int)
    cells = grid(*border.min(axis=0), _STEP * columns, _STEP * rows, (rows, columns))  # type: ignore[call-arg]
    (angles, radii), (cell_angles, cell_radii) = _polar(outline - centre), _polar(cells - centre)
    reach = cell_radii / np.interp(cell_angles, angles, radii, period=2 * np.pi)
    moving = reach < _REACH - 0.05
    smoothing = np.append(reference.smoothing(pose, 0.01), np.full(len(ring), 0.01))
    spline = Spline(np.vstack([points[CONTROLS] + moves, ring]), cells[moving], smoothing=smoothing)
    back = np.zeros(cells.shape, np.float32)
    back[moving] = spline(np.vstack([-moves, np.zeros_like(ring)]))
    back *= 1 - ramp(reach, 1.1, _REACH - 0.05)[:, None]
    return Field(border, cells, 1 - ramp(reach, 0.8, 1.0), back.reshape(rows, columns, 2))


def warp(picture: Pixels, field: Field, to_picture: Array, interpolation: int) -> None:
    """Move the picture by a `field`, in place, given the map to it from the head's frame."""
    window = Window.around(placed(field.border, to_picture), picture.shape)
    cells, shape = window.cells(MAP_STEP * np.hypot(*to_picture[0, :2]))
    back = field.back_at(placed(cells, np.linalg.inv(to_picture)).reshape(*shape, 2))
    where = window.refine(cv2.transform(back, to_picture[:2, :2]))
    where[..., 0] += np.arange(window.width, dtype=np.float32)
    where[..., 1] += np.arange(window.height, dtype=np.float32)[:, None]
    # What moves in from beyond the picture is its mirror image. Its last row would be drawn out to streaks.
    window.of(picture)[:] = fetch(window.of(picture), where, interpolation, cv2.BORDER_REFLECT_101)
