"""A face that was found in a picture."""

from dataclasses import dataclass, field

import numpy as np

from core.arrays import Array

Box = tuple[float, float, float, float]
"""x, y, width and height, in pixels of the upright picture."""

# Mesh points whose means are the eyes, the nose tip and the mouth corners, left of the picture first.
_KEYPOINTS = ((33, 133), (362, 263), (1, 4), (61, 61), (291, 291))


def keypoints_of(landmarks: Array) -> Array:
    """The five points (5, 2) by which recognisers align a face."""
    return landmarks[np.array(_KEYPOINTS), :2].mean(axis=1)


@dataclass(frozen=True, eq=False)
class Face:
    """Where a face is, and whether it can be altered.

    `landmarks` is the mesh (478, 3) in pixels, with depth on the same scale, and `keypoints` (5, 2) is as in
    `keypoints_of`; either may be unknown. `problem` says in a few words why the face must be covered instead
    of altered, and is always set when there are no landmarks. A `doubtful` face is treated like any other,
    and listed for review.
    """

    box: Box
    confidence: float
    landmarks: Array | None = field(default=None, repr=False)
    keypoints: Array | None = field(default=None, repr=False)
    problem: str | None = None
    doubtful: bool = False
