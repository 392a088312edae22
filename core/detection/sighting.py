"""A detector's rough idea of where a face is, before the mesh is fitted."""

import bisect
import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from guise.core.detection.mesh import Region
from guise.core.domain.arrays import Array
from guise.core.domain.face import Box, share_inside

QUARTER = math.pi / 2  # radians
ASPECT = 1.3  # a face's height over its width, hairline to chin: the median of WIDER FACE's boxes
_APART = 0.22  # of two sightings' sizes together: the least distance between two faces
_UNLIKE = 2.2  # the ratio of sizes from which two sightings are not one face


@dataclass(frozen=True, eq=False)
class Sighting:
    """A face's centre and size (the side of a square of its area) in pixels, and its tilt in radians.

    `keypoints` (5, 2) are as in `Face`, from detectors that give them. Whether it is a `profile` is known
    once the judge has seen it, and so is the `view` that BlazeFace has of it and its surroundings.
    """

    x: float
    y: float
    size: float
    angle: float
    score: float
    keypoints: Array | None = field(default=None, repr=False)
    profile: bool | None = None
    view: Sequence["Sighting"] = field(default=(), repr=False)

    def region(self, margin: float) -> Region:
        """The square of `margin` sizes around the face, at its tilt."""
        return Region(self.x, self.y, self.size * margin, self.angle)

    @property
    def quarter_turns(self) -> int:
        """0 for a face that is nearest to upright, 2 for upside down, and 1 or 3 for sideways."""
        return round(self.angle / QUARTER) % 4

    @functools.cached_property
    def box(self) -> Box:
        """The upright box around the face's tilted oval."""
        across, down = self.size / math.sqrt(ASPECT), self.size * math.sqrt(ASPECT)
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        width, height = math.hypot(across * cos, down * sin), math.hypot(across * sin, down * cos)
        return (self.x - width / 2, self.y - height / 2, width, height)

    def is_same(self, other: "Sighting") -> bool:
        """Whether both are one face. Two faces cheek to cheek are 0.8 sizes apart, and may differ in size."""
        small, large = sorted((self.size, other.size))
        distance = math.hypot(self.x - other.x, self.y - other.y)
        return large < _UNLIKE * small and distance < _APART * (small + large)


def grouped(sightings: Iterable[Sighting]) -> list[list[Sighting]]:
    """The sightings of each face, best first, and the faces in the order of their best."""
    ranked = sorted(sightings, key=lambda each: -each.score)
    across = sorted(ranked, key=lambda each: each.x)
    places = [each.x for each in across]
    rank = {each: number for number, each in enumerate(ranked)}  # of those that are in no group yet
    groups = []
    for best in ranked:
        if rank.pop(best, None) is not None:
            reach = _APART * (1 + _UNLIKE) * best.size
            near = across[bisect.bisect(places, best.x - reach) : bisect.bisect(places, best.x + reach)]
            same = [
                each for each in near if abs(each.y - best.y) < reach and each in rank and best.is_same(each)
            ]
            groups.append([best, *sorted(same, key=rank.__getitem__)])
            for each in same:
                rank.pop(each, None)
    return groups


def distinct(sightings: Iterable[Sighting]) -> list[Sighting]:
    """The best sighting of each face, best first."""
    return [group[0] for group in grouped(sightings)]


def merged(sightings: Sequence[Sighting]) -> Sighting:
    """The best of one face's sightings, at the place and size on which they agree."""
    weights = [each.score**2 for each in sightings]
    places = [(each.x, each.y, math.log(each.size)) for each in sightings]
    x, y, size = (np.dot(weights, places) / sum(weights)).tolist()
    return replace(max(sightings, key=lambda each: each.score), x=x, y=y, size=math.exp(size))


def tilt(across: Array | Sequence[float], down: Array | Sequence[float]) -> float:
    """A face's angle from a vector along its eyes and one from eyes to mouth.

    Both count by their length, since the first shrinks to nothing in a profile.
    """
    return math.atan2(across[1] - down[0], across[0] + down[1])


def union(one: Box, other: Box) -> Box:
    """The smallest box around both."""
    x, y = min(one[0], other[0]), min(one[1], other[1])
    right, bottom = max(one[0] + one[2], other[0] + other[2]), max(one[1] + one[3], other[1] + other[3])
    return (x, y, right - x, bottom - y)


def nested(one: Box, other: Box) -> bool:
    """Whether either box lies mostly in the other, as an ear does in a face, or a face in a bust."""
    return max(share_inside(one, other), share_inside(other, one)) > 0.7
