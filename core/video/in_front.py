"""Keeping the cover of someone behind off a face in front.

Whatever comes before a face must cross its rim. So while the rim looks as it did with nobody near, the face
shows nobody else.
"""

from collections import deque
from collections.abc import Iterable

import cv2
import numpy as np

from guise.core.analysis.sample import FLARE
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Face, share_inside
from guise.core.geometry.sampling import sample_affine
from guise.core.geometry.topology import OVAL
from guise.core.tracking.motion import grow

_RINGS = np.array([0.96, 0.88, 0.8, 0.72])  # of the way from the middle to the outline; blinks lie within
_NEAR = 0.3  # of another face's box: as far as its cover and its hair go
_PATCH = 40  # pixels a side, at which colours are read
_SAME = 0.12  # log units; an eye, a nostril or hair differs from skin by more
_WAITING = 250  # frames that are kept to compare with a later one
_FEATHER = 0.03  # of the face's size


def _rings(landmarks: Array) -> Array:
    outline = landmarks[OVAL, :2]
    outline = np.stack([outline, (outline + np.roll(outline, -1, axis=0)) / 2], axis=1).reshape(-1, 2)
    return outline.mean(axis=0) + _RINGS[:, None, None] * (outline - outline.mean(axis=0))


def _rim(pixels: Pixels, landmarks: Array) -> Array:
    points = _rings(landmarks)
    corner, step = points.min(axis=(0, 1)), np.ptp(points, axis=(0, 1)).max() / (_PATCH - 1)
    patch = sample_affine(pixels, np.column_stack([np.eye(2) * step, corner]), (_PATCH, _PATCH))
    x, y = np.moveaxis((points - corner) / step, -1, 0).astype(np.float32)
    return np.log(cv2.remap(patch, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) + FLARE)


class Overlaps:
    """Takes one track's faces in order, and keeps in `frames` those in which another may be before it."""

    def __init__(self, frames: list[int]) -> None:
        self._frames = frames
        self._alone: Array | None = None
        self._doubted: deque[Array] = deque(maxlen=_WAITING)

    def see(self, frame: int, pixels: Pixels, face: Face, others: Iterable[Face]) -> None:
        if face.problem or face.landmarks is None:
            self._alone = None
            self._doubted.clear()
            return
        near = [each.box for each in others if share_inside(face.box, grow(each.box, _NEAR))]
        rim = _rim(pixels, face.landmarks)
        if any(share_inside(box, face.box) == 1 for box in near):  # it need not have crossed the rim
            rim[:] = np.nan
        if not near:
            self._alone = rim
            while self._doubted and self._is_as_alone(self._doubted.pop()):
                self._frames.pop()
            self._doubted.clear()
        elif self._doubted or not self._is_as_alone(rim):
            self._frames.append(frame)
            self._doubted.append(rim)

    def _is_as_alone(self, rim: Array) -> bool:
        """The mesh slips a little, so each point may look like any of its neighbours. A face that crosses the
        rim changes more than one."""
        if self._alone is None:
            return False
        low, high = (each(self._alone, np.ones((3, 3))) for each in (cv2.erode, cv2.dilate))
        return np.count_nonzero(~((low - _SAME <= rim) & (rim <= high + _SAME)).all(axis=2)) <= 1


def uncover(painted: Pixels, bare: Pixels, landmarks: Array) -> None:
    """Put a face back as it is in the `bare` picture, within its rim."""
    outline = _rings(landmarks)[0].round().astype(np.int32)
    left, top = np.maximum(outline.min(axis=0) - 1, 0)
    right, bottom = outline.max(axis=0) + 2
    area = np.s_[top:bottom, left:right]
    inside = cv2.fillPoly(np.zeros(painted[area].shape[:2], np.uint8), [outline - (left, top)], (1,))
    share = np.minimum(cv2.distanceTransform(inside, cv2.DIST_L2, 3) / (_FEATHER * max(inside.shape)), 1)
    painted[area] = cv2.blendLinear(bare[area], painted[area], share, 1 - share)
