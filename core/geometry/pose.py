"""The similarity transform between a face and the reference shape (Procrustes)."""

import math
from dataclasses import dataclass

import numpy as np

from guise.core.domain.arrays import Array


@dataclass(frozen=True, eq=False)
class Pose:
    """Places reference points in the picture: `scale * points @ rotation.T + offset`, in 2 or 3
    dimensions."""

    scale: float
    rotation: Array
    offset: Array

    @classmethod
    def between(cls, reference: Array, points: Array) -> "Pose":
        """The pose that brings `reference` (n, d) nearest to `points` (n, d)."""
        origin, centre = reference.sum(axis=0) / len(points), points.sum(axis=0) / len(points)
        source, target = reference - origin, points - centre
        left, _, right = np.linalg.svd(target.T @ source)
        left[:, -1] *= np.sign(np.linalg.det(left @ right))
        rotation = left @ right
        scale = math.sqrt(np.vdot(target, target) / np.vdot(source, source))
        return cls(scale, rotation, centre - scale * rotation @ origin)

    def remove(self, points: Array) -> Array:
        """Picture points as they would lie on the reference."""
        return (points - self.offset) @ self.rotation / self.scale

    @property
    def matrix(self) -> Array:
        """The transform as one (d, d + 1) matrix."""
        return np.column_stack([self.scale * self.rotation, self.offset])

    @property
    def yaw(self) -> float:
        """Radians; positive when the face's side on the picture's right is the farther one."""
        return math.asin(np.clip(self.rotation[2, 0], -1, 1))

    @property
    def pitch(self) -> float:
        """Radians; positive when the chin is farther than the forehead."""
        return math.asin(np.clip(self.rotation[2, 1], -1, 1))
