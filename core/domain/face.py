"""A face that was found in a picture."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import InputError

Box = tuple[float, float, float, float]
"""x, y, width and height, in pixels of the upright picture."""

# Mesh points whose means are the eyes, the nose tip and the mouth corners, left of the picture first.
_KEYPOINTS = ((33, 133), (362, 263), (1, 4), (61, 61), (291, 291))
_WITHIN = 0.9  # of a face's box, in one that is covered; the cover's margin takes the rest
_SAME = 0.7  # of each of two boxes, in the other
_DOMINANT = 2.0  # times the area of a face that is taken for a bystander's


def box_of(values: Iterable[float]) -> Box:
    """A box from a stored file."""
    x, y, width, height = map(float, values)
    if not (math.isfinite(x + y + width + height) and min(width, height) > 0):
        raise ValueError("a box has no size")
    return x, y, width, height


def lies_outside(box: Box, width: float, height: float) -> InputError:
    """What to raise for a box that was marked on another copy of a picture."""
    listed = ", ".join(f"{edge:g}" for edge in box)
    return InputError(f"the box [{listed}] lies outside its {width} x {height} pixels")


def share_inside(one: Box, other: Box) -> float:
    """How much of the first box lies in the second, from 0 to 1."""
    width, height = (
        max(0.0, min(one[a] + one[a + 2], other[a] + other[a + 2]) - max(one[a], other[a])) for a in (0, 1)
    )
    return width * height / max(one[2] * one[3], 1e-9)


def keypoints_of(landmarks: Array) -> Array:
    """The five points (5, 2) by which recognisers align a face."""
    return landmarks[np.array(_KEYPOINTS), :2].mean(axis=1)


@dataclass(frozen=True, eq=False)
class Face:
    """Where a face is, and whether it can be altered.

    `landmarks` is the mesh (478, 3) in pixels, with depth on the same scale, and `keypoints` (5, 2) is as in
    `keypoints_of`; either may be unknown. `problem` says in a few words why the face must be covered instead
    of altered, and is always set when there are no landmarks. A `doubtful` face is treated like any other,
    and listed for review. One that `wraps` lies across a panorama's seam: what its box has beyond the right
    edge is at the left. `tilt`, in radians, is known if the box fits this one face, whose cover is then an
    oval. Otherwise all of the box is covered. `child` is a reviewer's word, whatever the face looks like.
    """

    box: Box
    confidence: float
    landmarks: Array | None = field(default=None, repr=False)
    keypoints: Array | None = field(default=None, repr=False)
    problem: str | None = None
    doubtful: bool = False
    wraps: bool = False
    tilt: float | None = None
    child: bool = False

    @property
    def area(self) -> float:
        return self.box[2] * self.box[3]

    def dwarfs(self, other: "Face") -> bool:
        return self.area >= _DOMINANT * other.area

    def stands_out(self, faces: Iterable["Face"]) -> bool:
        """Whether a picture of these faces plainly shows this one: the rest are doubtful, or far smaller."""
        return all(each is self or each.doubtful or self.dwarfs(each) for each in faces)

    def takes_in(self, other: "Face") -> bool:
        """Whether covering this face, or altering it if it can be, deals with the other too."""
        inside = share_inside(other.box, self.box)
        if self.problem and self.tilt is None:
            return inside >= _WITHIN and not other.wraps
        return min(inside, share_inside(self.box, other.box)) >= _SAME and not other.wraps
