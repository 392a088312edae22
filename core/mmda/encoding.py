"""A face's appearance as one vector, and back.

Only the half that is the same left and right is encoded. What differs between the sides is mostly light,
pose and expression, which come from the photo.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from guise.core.domain.arrays import Array
from guise.core.geometry.reference import FINE, Reference
from guise.core.geometry.topology import CONTROLS
from guise.core.geometry.zones import on_canvas, shrink

TO_OPPONENT = np.array([[0.3, 0.6, 0.1], [1, -1, 0], [0.5, 0.5, -1]], np.float32)
"""Log RGB to lightness, redness and yellowness."""
TO_RGB = np.linalg.inv(TO_OPPONENT)
COLOUR_STEP = 2  # canvas pixels to a value of colour

# How much each part counts in the principal components, set so that none of them drowns the others.
_LIGHTNESS_WEIGHT = 1 / FINE
_COLOUR_WEIGHT = 2.0
_TONE_WEIGHT = 8.0
_SHAPE_WEIGHT = 0.5
_RIM = 14  # canvas pixels; towards the outline, hair and background creep in, so texture counts for less
_LEAST_WEIGHT = 0.3


@dataclass(frozen=True, eq=False)
class Appearance:
    """A face, or the difference between two, in log opponent colour and with its light taken out.

    `lightness` lies on the fine canvas, and `colour` (..., 2) on one `COLOUR_STEP` times as coarse as the
    canvas. Both are relative to the skin's mean, `tone` (3,). `shape` (controls, 3) is in canvas pixels from
    the reference, with the pose removed.
    """

    lightness: Array
    colour: Array
    tone: Array
    shape: Array

    @classmethod
    def of(cls, texture: Array, tone: Array, shape: Array) -> "Appearance":
        """From a `texture` (..., 3) on the canvas or on the fine canvas."""
        lightness = on_canvas(cv2.extractChannel(texture, 0), FINE, cv2.INTER_CUBIC)
        colour = shrink(texture, COLOUR_STEP * FINE * len(texture) // len(lightness))[..., 1:]
        return cls(lightness, colour, tone, shape)

    @property
    def texture(self) -> Array:
        """Lightness and colour (HEIGHT, WIDTH, 3) on the canvas."""
        return cv2.merge([shrink(self.lightness, FINE), on_canvas(self.colour)])


class Half:
    """Lists the face's pixels in the left half of a canvas, and lays such a list out on both halves."""

    def __init__(self, inside: Array, weight: float, least: float = _LEAST_WEIGHT) -> None:
        half = inside[:, : inside.shape[1] // 2]
        self._listed = np.flatnonzero(half > 0)
        self._weights = weight * np.clip(half.ravel()[self._listed] / _RIM, least, 1)[:, None]
        _, nearest = cv2.distanceTransformWithLabels(
            (half <= 0).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        self._source = np.hstack([nearest, nearest[:, ::-1]]) - 1
        self.size = len(self._listed)

    def fold(self, plane: Array) -> Array:
        middle = plane.shape[1] // 2
        mixed = (plane[:, :middle] + plane[:, : middle - 1 : -1]) / 2
        return (mixed.reshape(len(plane) * middle, -1)[self._listed] * self._weights).ravel()

    def unfold(self, values: Array) -> Array:
        """Beyond the outline, each pixel takes the nearest value inside it."""
        return (values.reshape(self.size, -1) / self._weights).take(self._source, axis=0)


class Encoding:
    """Lightness, colour, tone and shape, in that order."""

    def __init__(self, reference: Reference) -> None:
        self._lightness = Half(on_canvas(reference.inside, FINE, cv2.INTER_NEAREST), _LIGHTNESS_WEIGHT)
        self._colour = Half(shrink(reference.inside, COLOUR_STEP), _COLOUR_WEIGHT)
        self._mirror = np.array([CONTROLS.tolist().index(point) for point in reference.mirror[CONTROLS]])
        self._ends = np.cumsum([self._lightness.size, 2 * self._colour.size, 3])
        self.size = int(self._ends[-1]) + 3 * len(CONTROLS)

    def encode(self, face: Appearance) -> Array:
        """A float32 vector."""
        parts = [
            self._lightness.fold(face.lightness),
            self._colour.fold(face.colour),
            face.tone * _TONE_WEIGHT,
            self.symmetric(face.shape).ravel() * _SHAPE_WEIGHT,
        ]
        return np.concatenate(parts, dtype=np.float32)

    def decode(self, vector: Array) -> Appearance:
        """The reverse of `encode`."""
        lightness, colour, _, _ = np.split(vector.astype(np.float32), self._ends)
        planes = self._lightness.unfold(lightness)[..., 0], self._colour.unfold(colour)
        return Appearance(*planes, self.tone_of(vector), self.shape_of(vector))

    def symmetric(self, shape: Array) -> Array:
        """The part of a `shape` (controls, 3) that is encoded."""
        return (shape + shape[self._mirror] * [-1, 1, 1]) / 2

    def tone_of(self, vector: Array) -> Array:
        """Only the tone of `decode`."""
        return vector[self._ends[-2] : self._ends[-1]] / _TONE_WEIGHT

    def shape_of(self, vector: Array) -> Array:
        """Only the shape of `decode`."""
        return vector[self._ends[-1] :].reshape(-1, 3) / _SHAPE_WEIGHT
