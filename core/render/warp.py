"""Moving a painted face into its new shape."""

import cv2
import numpy as np

from core.analysis.analysis import Study
from core.arrays import Array, Pixels
from core.geometry.reference import Reference
from core.geometry.spline import Spline
from core.geometry.topology import CONTROLS, OVAL
from core.geometry.zones import ramp
from core.render.window import Window, clear_of, scaled

_REACH = 1.4  # nothing moves beyond the face's outline made this much larger
_GRID_STEP = 5  # canvas pixels


def _moves(study: Study, shift: Array) -> Array:
    return (shift @ study.sample.pose.rotation.T)[:, :2] * study.sample.pose.scale


def moved_landmarks(study: Study, shift: Array) -> Array:
    """The mesh (478, 2) after `warp`; each point moves as the nearest control point does."""
    points = study.landmarks[:, :2]
    nearest = np.linalg.norm(points[:, None] - points[CONTROLS], axis=2).argmin(axis=1)
    return points + _moves(study, shift)[nearest]


def warp(
    picture: Pixels, study: Study, shift: Array, reference: Reference, scale: float, others: Array
) -> None:
    """Move the control points by `shift` (controls, 3), in place, and the picture smoothly with them."""
    pose = study.sample.pose
    moves = _moves(study, shift) * scale
    if np.abs(moves).max() < 0.02:
        return
    points = scaled(study.landmarks, scale)
    outline = cv2.convexHull(points.astype(np.float32))[:, 0]
    centre = points[OVAL].mean(axis=0)
    ring = centre + _REACH * (points[OVAL[::2]] - centre)
    window = Window.around(centre + _REACH * (outline - centre), picture.shape)
    cells, shape = window.cells(_GRID_STEP * pose.scale * scale)
    smoothing = np.append(reference.smoothing(pose, 0.01), np.full(len(ring), 0.01))
    spline = Spline(np.vstack([points[CONTROLS] + moves, ring]), cells, smoothing=smoothing)
    back = spline(np.vstack([-moves, np.zeros_like(ring)]))

    angles, radii = _polar(outline - centre)
    cell_angles, cell_radii = _polar(cells - centre)
    reach = cell_radii / np.interp(cell_angles, angles, radii, period=2 * np.pi)
    hold = (1 - ramp(reach, 1.1, _REACH - 0.05)) * np.maximum(
        clear_of(cells, others), 1 - ramp(reach, 0.8, 1.0)
    )
    where = window.refine((back * hold[:, None]).astype(np.float32).reshape(*shape, 2))
    where[..., 0] += np.arange(window.width, dtype=np.float32)
    where[..., 1] += np.arange(window.height, dtype=np.float32)[:, None]
    area = window.of(picture)
    # Four times faster, and the softness does not show in a preview or in motion.
    quality = cv2.INTER_LINEAR if scale < 1 or study.frames else cv2.INTER_CUBIC
    area[:] = cv2.remap(area, where, None, quality, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def _polar(offsets: Array) -> tuple[Array, Array]:
    return np.arctan2(offsets[:, 1], offsets[:, 0]), np.hypot(offsets[:, 0], offsets[:, 1])
