"""Faces on the seam of a 360-degree video: each frame is searched and painted with its edges run on."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from guise.core.domain.arrays import Pixels
from guise.core.domain.face import Box, Face, share_inside
from guise.core.media.video.frame import Frame, VideoFormat
from guise.core.tracking.motion import grow
from guise.core.tracking.offline import TrackedFrame
from guise.core.tracking.tracker import Tracked

_MARGIN = 8  # the width over what is repeated at each side; 45 degrees, a head at arm's length and more
_SAME = 0.5  # share of one box inside another, a full turn away, at which both are one face
_PAINTED = 1.0  # how far past its box a face is painted, in sizes of the box


class Seam:
    """For a video whose edges do not join, every method leaves things as they are."""

    def __init__(self, video: VideoFormat | None = None) -> None:
        self._width = video.size[0] if video and video.projection.wraps else 0
        self.margin = self._width // _MARGIN
        self._kept: set[int] = set()

    def unroll(self, frame: Frame) -> Frame:
        if not self.margin:
            return frame
        wide = cv2.copyMakeBorder(frame.pixels, 0, 0, self.margin, self.margin, cv2.BORDER_WRAP)
        return replace(frame, pixels=wide)

    def twins(self, face: Face) -> list[Face]:
        """Its places a full turn away."""
        x, y, width, height = face.box
        return [
            replace(face, box=(x + turn, y, width, height)) for turn in (-self._width, self._width) if turn
        ]

    def once(self, tracked: TrackedFrame) -> TrackedFrame:
        """A face that shows at both ends counts at one: where it is whole, and then where it was before."""
        if not self.margin:
            return tracked
        wide, kept = self._width + 2 * self.margin, list[Tracked]()

        def merit(box: Box, track: int) -> tuple[float, bool]:
            room = min(box[0], wide - box[0] - box[2])
            return min(room / box[2], _PAINTED / 2), track in self._kept

        for each in sorted(tracked.faces, key=lambda each: merit(each.face.box, each.track), reverse=True):
            twins = self.twins(each.face)
            if not any(share_inside(twin.box, other.face.box) > _SAME for twin in twins for other in kept):
                kept.append(each)
        self._kept = {each.track for each in kept}
        return replace(tracked, faces=[each for each in tracked.faces if each in kept])

    def roll_up(self, original: Pixels, painted: Pixels, boxes: Sequence[Box]) -> Pixels:
        """The frame at its own width, with what was painted of the faces in `boxes` in the margins."""
        if not (margin := self.margin):
            return painted
        near = np.zeros(painted.shape[:2], bool)
        for box in boxes:
            x, y, width, height = grow(box, _PAINTED)
            near[max(int(y), 0) : max(int(y + height), 0), max(int(x), 0) : max(int(x + width), 0)] = True
        pixels = painted[:, margin:-margin].copy()
        for outer, inner in (
            (np.s_[:, :margin], np.s_[:, -margin:]),
            (np.s_[:, -margin:], np.s_[:, :margin]),
        ):
            changed = near[outer] & (painted[outer] != original[outer]).any(axis=2)
            pixels[inner][changed] = painted[outer][changed]
        return pixels
