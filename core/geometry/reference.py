"""The reference shape, and the canvas on which every face's texture is compared."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from guise.core.domain.arrays import Array
from guise.core.geometry.pose import Pose
from guise.core.geometry.spline import Spline, grid
from guise.core.geometry.topology import CONTROLS, EYES, LIPS, MOUTH, OVAL, RIGID

WIDTH, HEIGHT = 192, 256
"""The canvas, in the pixels that shapes are measured in. It holds a face and a margin of its surroundings."""
FACE_WIDTH, FACE_CENTRE = 150, (95.5, 139.5)  # the room above is for the forehead, which the mesh leaves out
FINE = 2
"""The face model's lightness lies on a canvas with this many samples to a pixel each way."""
CELL = 4  # canvas pixels to a value of anything smooth, such as light or a spline
CELLS = (HEIGHT // CELL, WIDTH // CELL)
_UNDER_LIP = 200  # the lower lip hides this point whenever the mouth is wide open


def fill(outlines: list[Array], size: tuple[int, ...]) -> Array:
    """A float32 mask of `size` (width, height): 1 inside the polygons, with smooth edges."""
    mask = np.zeros(size[::-1], np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [np.round(outline[:, :2] * 16).astype(np.int32)], (255,), cv2.LINE_AA, shift=4)
    return np.divide(mask, 255, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Reference:
    """The mean face: `shape` (478, 3) in canvas pixels, and each point's `mirror` image (478,)."""

    shape: Array
    mirror: Array

    def pose(self, landmarks: Array) -> Pose:
        """How a face's head is turned, in three dimensions."""
        return Pose.between(self.shape[RIGID], landmarks[RIGID])

    def region(self, *outlines: list[int]) -> Array:
        """The canvas mask of some outlines of mesh points."""
        return fill([self.shape[outline] for outline in outlines], (WIDTH, HEIGHT))

    def smoothing(self, pose: Pose, least: float) -> Array:
        """For splines that start from a picture: `least` at each control point, and far more at those that
        the head's turn hides. They lie behind other points there, and would fold the map."""
        shown = (self._normals @ pose.rotation[2]) / self._normals[:, 2]
        shown[CONTROLS == _UNDER_LIP] = -1
        return least * 10 ** np.interp(shown, (-0.1, 0.45), (3, 0))

    @cached_property
    def _normals(self) -> Array:
        """Of the surface through each control point's nearest neighbours."""
        distances = np.linalg.norm(self.shape[CONTROLS, None] - self.shape, axis=2)
        near = self.shape[np.argsort(distances, axis=1)[:, :12]]
        normals = np.linalg.svd(near - near.mean(axis=1, keepdims=True))[2][:, 2]
        normals *= np.sign(normals[:, 2:])
        normals[:, 2] = np.maximum(normals[:, 2], 0.35)
        on_edges = np.isin(CONTROLS, [*EYES[0], *EYES[1], *MOUTH, *LIPS])
        normals[on_edges] = (0, 0, 1)
        return normals

    @cached_property
    def inside(self) -> Array:
        """Each canvas pixel's distance, in pixels, inside the face's outline; 0 outside."""
        return cv2.distanceTransform((self.region(OVAL) > 0.5).astype(np.uint8), cv2.DIST_L2, 5)

    @cached_property
    def outside(self) -> Array:
        """And its distance outside it; 0 inside."""
        return cv2.distanceTransform((self.inside == 0).astype(np.uint8), cv2.DIST_L2, 5)

    @cached_property
    def spline(self) -> Spline:
        """From the control points to the canvas's `CELLS`."""
        return Spline(self.shape[CONTROLS, :2], grid(0, 0, WIDTH, HEIGHT, CELLS))

    @cached_property
    def steady(self) -> Array:
        """1 at the `CELLS` that no blink or open mouth squeezes or stretches, falling to 0 near those."""
        openings = (self.region(*EYES, LIPS) < 0.5).astype(np.uint8)
        away = cv2.resize(cv2.distanceTransform(openings, cv2.DIST_L2, 5), CELLS[::-1])
        return np.clip(away / 12 - 0.5, 0, 1)[..., None]
