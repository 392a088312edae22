"""Moving a painted face into its new shape."""

from dataclasses import dataclass

import cv2
import numpy as np

from core.analysis.analysis import Study
from core.arrays import Array, Pixels
from core.caching import face_cache
from core.geometry.reference import Reference
from core.geometry.spline import Spline
from core.geometry.topology import CONTROLS, OVAL
from core.geometry.zones import ramp
from core.render.window import Window, clear_of, scaled

_REACH = 1.4  # nothing moves beyond the face's outline made this much larger
_GRID_STEP = 5  # canvas pixels


@dataclass(frozen=True, eq=False)
class _Field:
    """`back` (rows, columns, 2) leads from each of the `cells` of `window` to where its colour comes from.
    Nothing moves beyond `border`, and `own` is 1 for cells that are the face itself."""

    window: Window
    border: Array
    cells: Array
    own: Array
    back: Array


def _moves(study: Study, shift: Array) -> Array:
    return (shift @ study.sample.pose.rotation.T)[:, :2] * study.sample.pose.scale


def moved_landmarks(study: Study, shift: Array) -> Array:
    """The mesh (478, 2) after `warp`; each point moves as the nearest control point does."""
    points = study.landmarks[:, :2]
    controls = points[CONTROLS]
    nearest = ((controls**2).sum(axis=1) - 2 * points @ controls.T).argmin(axis=1)
    return points + _moves(study, shift)[nearest]


@face_cache(8)
def _field(study: Study, shifts: bytes, reference: Reference, scale: float, shape: tuple[int, ...]) -> _Field:
    pose = study.sample.pose
    moves = _moves(study, np.frombuffer(shifts).reshape(-1, 3)) * scale
    points = scaled(study.landmarks, scale)
    outline = cv2.convexHull(points.astype(np.float32))[:, 0]
    centre = points[OVAL].mean(axis=0)
    ring = centre + _REACH * (points[OVAL[::2]] - centre)
    border = centre + _REACH * (outline - centre)
    window = Window.around(border, shape)
    cells, grid = window.cells(_GRID_STEP * pose.scale * scale)
    angles, radii = _polar(outline - centre)
    cell_angles, cell_radii = _polar(cells - centre)
    reach = cell_radii / np.interp(cell_angles, angles, radii, period=2 * np.pi)
    moving = reach < _REACH - 0.05
    smoothing = np.append(reference.smoothing(pose, 0.01), np.full(len(ring), 0.01))
    spline = Spline(np.vstack([points[CONTROLS] + moves, ring]), cells[moving], smoothing=smoothing)
    back = np.zeros(cells.shape, np.float32)
    back[moving] = spline(np.vstack([-moves, np.zeros_like(ring)]))
    back *= 1 - ramp(reach, 1.1, _REACH - 0.05)[:, None]
    return _Field(window, border, cells, 1 - ramp(reach, 0.8, 1.0), back.reshape(*grid, 2))


def warp(
    picture: Pixels, study: Study, shift: Array, reference: Reference, scale: float, others: Array
) -> None:
    """Move the control points by `shift` (controls, 3), in place, and the picture smoothly with them."""
    if np.abs(_moves(study, shift)).max() * scale < 0.02:
        return
    field = _field(study.measured, shift.astype(float).tobytes(), reference, scale, picture.shape)
    window, cells, back = field.window, field.cells, field.back
    if study.earlier is not None:  # the field goes with the head
        step = _head_step(study.earlier, study, scale)
        window = Window.around(field.border @ step[:2, :2].T + step[:2, 2], picture.shape)
        cells, back = cells @ step[:2, :2].T + step[:2, 2], cv2.transform(back, step[:2, :2])
    if len(others):
        hold = np.maximum(clear_of(cells, others), field.own).astype(np.float32)
        back = back * hold.reshape(*back.shape[:2], 1)
    if study.earlier is None:
        where = window.refine(back)
    else:
        across, down = np.divide(field.window.size, back.shape[1::-1])
        to_window = step[:2] @ [[across, 0, field.cells[0, 0]], [0, down, field.cells[0, 1]], [0, 0, 1]]
        to_window[:, 2] -= window.corner
        where = cv2.warpAffine(back, to_window, window.size, borderMode=cv2.BORDER_REPLICATE)
    where[..., 0] += np.arange(window.width, dtype=np.float32)
    where[..., 1] += np.arange(window.height, dtype=np.float32)[:, None]
    area = window.of(picture)
    # Four times faster, and the softness does not show in a preview or in motion.
    quality = cv2.INTER_LINEAR if scale < 1 or study.frames else cv2.INTER_CUBIC
    area[:] = cv2.remap(area, where, None, quality, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def _head_step(before: Study, after: Study, scale: float) -> Array:
    """How (3, 3) the head has moved in the picture."""
    old, new = (np.vstack([each.sample.head.to_picture(scale), (0, 0, 1)]) for each in (before, after))
    return new @ np.linalg.inv(old)


def _polar(offsets: Array) -> tuple[Array, Array]:
    return np.arctan2(offsets[:, 1], offsets[:, 0]), np.hypot(offsets[:, 0], offsets[:, 1])
