"""The reference shape, and the canvas on which every face's texture is compared."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from core.arrays import Array, Pixels
from core.geometry.pose import Pose
from core.geometry.sampling import sample_affine
from core.geometry.spline import Spline, grid
from core.geometry.topology import CONTROLS, EYES, LIPS, MOUTH, OVAL, RIGID

WIDTH, HEIGHT = 160, 192
"""The canvas in pixels: about the size of a face in the training pictures."""
HEAD_CORNER = np.array([-96, -112])
HEAD_SIZE = (352, 448)
"""The head crop, in canvas pixels: it also holds hair, ears and neck."""
GLIMPSE_STEP = 8  # canvas pixels
_GRID, _GLIMPSE_GRID = (HEIGHT // 2, WIDTH // 2), (HEIGHT // GLIMPSE_STEP, WIDTH // GLIMPSE_STEP)


def fill(outlines: list[Array], size: tuple[int, ...]) -> Array:
    """A float32 mask of `size` (width, height): 1 inside the polygons, with smooth edges."""
    mask = np.zeros(size[::-1], np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [np.round(outline[:, :2] * 16).astype(np.int32)], (255,), cv2.LINE_AA, shift=4)
    return np.divide(mask, 255, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Head:
    """An upright crop around a face at the canvas's scale. `pose` places its pixels in the picture."""

    pixels: Pixels
    landmarks: Array
    pose: Pose

    def to_picture(self, scale: float) -> Array:
        """The map (2, 3) from the crop to the picture resized by `scale`."""
        matrix = self.pose.matrix * scale
        matrix[:, 2] += (scale - 1) / 2
        return matrix


@dataclass(frozen=True, eq=False)
class Reference:
    """The mean face: `shape` (478, 3) in canvas pixels, and each point's `mirror` image (478,)."""

    shape: Array
    mirror: Array

    def pose(self, landmarks: Array) -> Pose:
        """How a face's head is turned, in three dimensions."""
        return Pose.between(self.shape[RIGID], landmarks[RIGID])

    def head_pose(self, landmarks: Array) -> Pose:
        """Where a face's head crop lies in the picture."""
        return Pose.between(self.shape[CONTROLS, :2] - HEAD_CORNER, landmarks[CONTROLS, :2])

    def head(self, pixels: Pixels, landmarks: Array) -> Head:
        """Align a face."""
        pose = self.head_pose(landmarks)
        return Head(sample_affine(pixels, pose.matrix, HEAD_SIZE), pose.remove(landmarks[:, :2]), pose)

    def flatten(self, picture: Array, landmarks: Array) -> Array:
        """Warp a picture so that its `landmarks` lie on the reference: (HEIGHT, WIDTH, ...)."""
        coarse = self._spline(landmarks[CONTROLS, :2]).reshape(*_GRID, 2)
        where = cv2.resize(coarse, (WIDTH, HEIGHT))
        return cv2.remap(picture, where, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]

    def glimpse(self, pixels: Pixels, landmarks: Array) -> Pixels:
        """As `flatten`, but straight from a picture of any size, and `GLIMPSE_STEP` times as coarse."""
        rows, columns = _GLIMPSE_GRID
        coarse = self._glimpse_spline(landmarks[CONTROLS, :2]).reshape(rows, columns, 2)
        where = cv2.resize(coarse, (3 * columns, 3 * rows))  # nine samples to a cell even out the noise
        samples = cv2.remap(pixels, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        return cv2.resize(samples, (columns, rows), interpolation=cv2.INTER_AREA)

    def region(self, *outlines: list[int]) -> Array:
        """The canvas mask of some outlines of mesh points."""
        return fill([self.shape[outline] for outline in outlines], (WIDTH, HEIGHT))

    def smoothing(self, pose: Pose, least: float) -> Array:
        """For splines that start from a picture: `least` at each control point, and far more at those that
        the head's turn hides. They lie behind other points there, and would fold the map."""
        shown = (self._normals @ pose.rotation[2]) / self._normals[:, 2]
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
    def cheeks(self) -> Array:
        """Where nearly every face shows bare skin: between the eyes and the mouth, away from the outline."""
        rows = np.arange(HEIGHT)[:, None]
        return (self.inside > 14) & (rows > self.shape[230, 1] + 2) & (rows < self.shape[2, 1])

    @cached_property
    def _spline(self) -> Spline:
        return Spline(self.shape[CONTROLS, :2], grid(0, 0, WIDTH, HEIGHT, _GRID))

    @cached_property
    def _glimpse_spline(self) -> Spline:
        return Spline(self.shape[CONTROLS, :2], grid(0, 0, WIDTH, HEIGHT, _GLIMPSE_GRID))
