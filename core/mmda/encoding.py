"""A face's appearance as one vector, and back.

Only the half that is the same left and right is encoded. What differs between the sides is mostly light,
pose and expression, which every edit leaves alone.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array
from core.geometry.reference import HEIGHT, WIDTH, Reference
from core.geometry.topology import CONTROLS
from core.geometry.zones import blur, shrink

TO_OPPONENT = np.array([[0.3, 0.6, 0.1], [1, -1, 0], [0.5, 0.5, -1]], np.float32)
"""Log RGB to lightness, redness and yellowness."""
TO_RGB = np.linalg.inv(TO_OPPONENT)

# How much each part counts in the principal components, set so that none of them drowns the others.
_COLOUR_WEIGHT = 2.0
_ROUGHNESS_WEIGHT = 1.5
_TONE_WEIGHT = 8.0
_SHAPE_WEIGHT = 0.4
_CELL = 8  # canvas pixels to a value of roughness
_RIM = 14  # canvas pixels; towards the outline, hair and background creep in, so texture counts for less


@dataclass(frozen=True, eq=False)
class Appearance:
    """A face, or the difference between two.

    `texture` (HEIGHT, WIDTH, 3) is log colour in opponent channels, relative to the skin's mean, `tone` (3,).
    `shape` (controls, 3) is in canvas pixels, with the pose removed.
    """

    texture: Array
    tone: Array
    shape: Array


class _Half:
    """Lists the face's pixels in the left half of a canvas, and lays such a list out on both halves."""

    def __init__(self, inside: Array, weight: float) -> None:
        half = inside[:, : inside.shape[1] // 2]
        self._listed = np.flatnonzero(half > 0)
        self._weights = weight * np.clip(half.ravel()[self._listed] / _RIM, 0.15, 1)[:, None]
        _, nearest = cv2.distanceTransformWithLabels(
            (half <= 0).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        self._source = np.hstack([nearest, nearest[:, ::-1]]) - 1
        self.size = len(self._listed)

    def fold(self, plane: Array, left_share: float) -> Array:
        middle = plane.shape[1] // 2
        mixed = left_share * plane[:, :middle] + (1 - left_share) * plane[:, : middle - 1 : -1]
        return (mixed.reshape(-1, plane.shape[2])[self._listed] * self._weights).ravel()

    def unfold(self, values: Array) -> Array:
        return (values.reshape(self.size, -1) / self._weights).take(self._source, axis=0)


class Encoding:
    """Lightness at the canvas's size, colour at half of it, roughness, tone and shape.

    Roughness is how lined or stubbled each part is. It sharpens the reading of age and gender, and is not
    decoded.
    """

    def __init__(self, reference: Reference) -> None:
        self._lightness = _Half(reference.inside, 1.0)
        self._colour = _Half(shrink(reference.inside, 2), _COLOUR_WEIGHT)
        self._roughness = _Half(shrink(reference.inside, _CELL), _ROUGHNESS_WEIGHT)
        self._mirror = np.array([CONTROLS.tolist().index(point) for point in reference.mirror[CONTROLS]])
        self._origin = reference.shape[CONTROLS]
        self._ends = np.cumsum([self._lightness.size, 2 * self._colour.size, self._roughness.size, 3])
        self.size = int(self._ends[-1]) + self._origin.size

    def encode(self, face: Appearance, *, yaw: float = 0.0) -> Array:
        """A float32 vector. The side that `yaw` turns towards the camera counts for more."""
        left_share = float(np.clip(0.5 + 1.5 * yaw, 0, 1))
        offsets = face.shape - self._origin
        parts = [
            self._lightness.fold(face.texture[..., :1], left_share),
            self._colour.fold(shrink(face.texture, 2)[..., 1:], left_share),
            self._roughness.fold(_roughness(face.texture), left_share),
            face.tone * _TONE_WEIGHT,
            (offsets + offsets[self._mirror] * [-1, 1, 1]).ravel() * (_SHAPE_WEIGHT / 2),
        ]
        return np.concatenate(parts, dtype=np.float32)

    def decode(self, vector: Array) -> Appearance:
        """The reverse of `encode`, with the shape as offsets from the reference, so that it is linear."""
        lightness, colour, _, _, _ = np.split(vector.astype(np.float32), self._ends)
        planes = [self._lightness.unfold(lightness), cv2.resize(self._colour.unfold(colour), (WIDTH, HEIGHT))]
        return Appearance(cv2.merge(planes), self.tone_of(vector), self.shape_of(vector))

    def tone_of(self, vector: Array) -> Array:
        """Only the tone of `decode`."""
        return vector[self._ends[-2] : self._ends[-1]] / _TONE_WEIGHT

    def shape_of(self, vector: Array) -> Array:
        """Only the shape of `decode`."""
        return vector[self._ends[-1] :].reshape(-1, 3) / _SHAPE_WEIGHT


def _roughness(texture: Array) -> Array:
    lightness = cv2.extractChannel(texture, 0)
    levels = np.log(shrink(np.abs(lightness - blur(lightness, 1.5)), _CELL) + 0.006)
    return (levels - 0.7 * levels[4:-4, 4:-4].mean())[..., None]  # most of the overall level is the lens's
