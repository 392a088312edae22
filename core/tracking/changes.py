"""How each frame differs from the last: cuts, swings of the camera, and things that appear all at once."""

import enum
from dataclasses import dataclass

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.tracking.motion import likeness, outline, panned

CHANGED = 14  # grey levels; above a camera's noise once the picture is shrunk to its outline
_REACH = 9  # pixels of the outline: change this near recent change is only motion going on
_CALMING = 0.92  # the share of remembered motion that is left after a frame
_CERTAIN_CUT = 0.5  # unlikeness of two frames (1 - correlation)
_LIKELY_CUT, _SUDDEN = 0.1, 3.0  # or this much, if it is also this many times the last step's
_EXPLAINED = 0.3  # share of the unlikeness that a shift may leave, for the step to be a pan


class Cut(enum.IntEnum):
    """How sure it is that a new shot begins."""

    NONE = 0
    LIKELY = 1
    CERTAIN = 2


@dataclass(frozen=True, eq=False)
class Change:
    """`pan` is how far, in pixels, a swing of the camera has just moved the whole picture. `startled` marks
    where in the frame's `outline` something appeared suddenly."""

    cut: Cut
    pan: Array | None
    outline: Array
    startled: Array


class ChangeDetector:
    """Takes every frame in order. It knows nothing of faces, so it can run ahead of their tracking."""

    def __init__(self) -> None:
        self._outline: Array | None = None
        self._unlikeness = 1.0
        self._stir: Array = np.zeros(0)

    def notice(self, pixels: Pixels) -> Change:
        """Take the next frame. The first counts as a cut."""
        before, now = self._outline, outline(pixels)
        self._outline = now
        if before is None:
            self._stir = np.zeros(now.shape, np.float32)
            return Change(Cut.CERTAIN, None, now, np.zeros(now.shape, bool))
        step = cv2.absdiff(before, now)
        startled = step > CHANGED + self._stir
        self._stir = np.maximum(self._stir * _CALMING, cv2.dilate(step, np.ones((_REACH, _REACH), np.uint8)))
        last, self._unlikeness = self._unlikeness, 1 - likeness(cv2.pyrDown(before), cv2.pyrDown(now))
        pan = None
        if self._unlikeness > _LIKELY_CUT:
            by, alike = panned(before, now)
            if 1 - alike < _EXPLAINED * self._unlikeness:
                pan = by * pixels.shape[1] / now.shape[1]
        if self._unlikeness > _CERTAIN_CUT and pan is None:
            cut = Cut.CERTAIN
        else:
            cut = Cut.LIKELY if self._unlikeness > max(_LIKELY_CUT, _SUDDEN * last) else Cut.NONE
        return Change(cut, pan, now, startled)
