"""The few numbers that stand for pose and expression, so that they can be kept out of the face model."""

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.geometry.pose import Pose
from guise.core.geometry.topology import BROWS, CONTROLS, EYES, LIPS, MOUTH

# In canvas pixels, from the training faces.
_NARROWEST_OPEN_EYE = 5.5
_HIGHEST_RESTING_BROW = 29.0
_BROW_PLAY = 0.9
_MOUTH_PLAY = 0.14  # of its width; a mouth that is stretched further grins or pouts
_THICKEST_BROW = 5.5  # the mean face's; stretched further, a brow is a smudge

_PLACE = {point: place for place, point in enumerate(CONTROLS.tolist())}


def _facing(opening: list[int]) -> Array:
    """Pairs (n, 2) of control points across an opening: the lower one, then the upper."""
    pairs = zip(opening[1 : len(opening) // 2], opening[::-1], strict=False)
    return np.array([(_PLACE[low], _PLACE[high]) for low, high in pairs if low in _PLACE])


_LIDS = np.vstack([_facing(eye) for eye in EYES])
_LIPS = _facing(MOUTH)
_BROWS = [[_PLACE[point] for point in brow if point in _PLACE] for brow in BROWS]  # lower edge, then upper
_MOUTH_LINE = [_PLACE[point] for point in MOUTH + LIPS if point in _PLACE]


def measure(frontal: Array, pose: Pose) -> Array:
    """Terms (8,) for the mouth, smile, blink, raised brows, pitch and yaw of a mesh with its pose removed."""
    y = frontal[:, 1]
    gap = max(y[14] - y[13], 0)
    smile = (y[13] - (y[61] + y[291]) / 2) / 4  # by the corners' lift alone: the width is the person's
    lids = (y[145] - y[159] + y[374] - y[386]) / 2
    brows = (y[33] + y[133] + y[263] + y[362]) / 4 - (y[105] + y[334]) / 2
    blink, raised = max(_NARROWEST_OPEN_EYE - lids, 0), max(brows - _HIGHEST_RESTING_BROW, 0)
    return np.array(
        [
            gap / 8,
            np.tanh(gap / 4),
            smile,
            max(smile, 0),
            blink / 2,
            raised / 2,
            pose.pitch * 5,
            abs(pose.yaw) * 5,
        ]
    )


def respect(shape: Array, change: Array) -> Array:
    """Limit a `change` (controls, 3) to `shape` so that blinks, parted lips, a smile and a frown stay."""
    change = change.copy()
    mouth, middle = _MOUTH_LINE, [_PLACE[13], _PLACE[14]]
    corners = [_PLACE[61], _PLACE[291]]
    droop = change[corners, 1].mean() - change[middle, 1].mean()
    across = (shape[mouth, 0] - shape[middle, 0].mean()) / (np.ptp(shape[corners, 0]) / 2 + 1e-6)
    change[mouth, 1] -= droop * across**2
    widening = change[corners, 0] @ (-1, 1) / 2
    widest = _MOUTH_PLAY * np.ptp(shape[corners, 0]) / 2
    change[mouth, 0] -= (widening - widest * np.tanh(widening / widest)) * across
    for brow in _BROWS:  # a brow that tilts or arches reads as anger or worry
        rise = change[brow, 1]
        edges = np.repeat(rise.reshape(2, -1).mean(axis=1), len(brow) // 2)
        thickness = (shape[brow, 1] + edges).reshape(2, -1).mean(axis=1) @ (1, -1)
        excess = max(thickness - _THICKEST_BROW, 0) * change[brow].any()
        change[brow, 1] = (
            np.repeat((-excess / 2, excess / 2), len(brow) // 2)
            + edges
            + _BROW_PLAY * np.tanh((rise - edges) / _BROW_PLAY)
        )
    for pairs, freedom in ((_LIDS, 0.22), (_LIPS, 0.0)):
        lower, upper = pairs.T
        allowed = freedom * np.abs(shape[lower, 1:2] - shape[upper, 1:2])
        opening = change[lower] - change[upper]
        excess = opening - np.clip(opening, -allowed, allowed)
        change[lower] -= excess / 2
        change[upper] += excess / 2
    return change
