"""A detector's rough idea of where a face is, before the mesh is fitted."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from core.arrays import Array
from core.faces.face import Box
from core.faces.mesh import Region

QUARTER = math.pi / 2  # radians
_ASPECT = 1.3  # a face's height over its width, hairline to chin: the median of WIDER FACE's boxes


@dataclass(frozen=True, eq=False)
class Sighting:
    """A face's centre and size (the side of a square of its area) in pixels, and its tilt in radians.

    `keypoints` (5, 2) are as in `Face`, from detectors that give them.
    """

    x: float
    y: float
    size: float
    angle: float
    score: float
    keypoints: Array | None = field(default=None, repr=False)

    def region(self, margin: float, turn: float = 0.0) -> Region:
        """The square of `margin` sizes around the face, turned by `turn` radians from the face's own tilt."""
        return Region(self.x, self.y, self.size * margin, self.angle + turn)

    @property
    def quarter_turns(self) -> int:
        """0 for a face that is nearest to upright, 2 for upside down, and 1 or 3 for sideways."""
        return round(self.angle / QUARTER) % 4

    @property
    def box(self) -> Box:
        """The upright box around the face's tilted oval."""
        across, down = self.size / math.sqrt(_ASPECT), self.size * math.sqrt(_ASPECT)
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        width, height = math.hypot(across * cos, down * sin), math.hypot(across * sin, down * cos)
        return (self.x - width / 2, self.y - height / 2, width, height)

    def is_same(self, other: "Sighting") -> bool:
        """Whether both are one face. Two faces cheek to cheek are 0.8 sizes apart, and may differ in size."""
        small, large = sorted((self.size, other.size))
        return large < 2.2 * small and math.hypot(self.x - other.x, self.y - other.y) < 0.22 * (small + large)


def distinct(sightings: Iterable[Sighting]) -> list[Sighting]:
    """The best sighting of each face, best first."""
    kept: list[Sighting] = []
    for sighting in sorted(sightings, key=lambda each: -each.score):
        if not any(sighting.is_same(other) for other in kept):
            kept.append(sighting)
    return kept


def tilt(across: Array, down: Array) -> float:
    """A face's angle from a vector along its eyes and one from eyes to mouth.

    Both count by their length, since the first shrinks to nothing in a profile.
    """
    return float(np.arctan2(across[1] - down[0], across[0] + down[1]))
