"""Looking out for newcomers and cuts between full searches, at a small cost for each frame."""

import enum
import math
from collections.abc import Iterable

import cv2
import numpy as np

from core.arrays import Array, Pixels
from core.faces.blazeface import look
from core.faces.face import Box
from core.faces.mesh import Region
from core.faces.sighting import Sighting
from core.faces.tracking_motion import grow, likeness, outline, panned

_TILE = 416  # pixels; in a tile this size the detector finds faces from about 24 pixels up
_STRIDE = 0.85  # of a tile
_LEVEL_STEP = 2.6  # one level's tile over the last's
_PERIOD = 4  # frames in which there is one routine look at the whole, and one at the most urgent tiles
_ROUND = 10  # periods within which every tile gets its turn, even if the whole picture keeps changing
_CHANGED = 14  # grey levels; above a camera's noise once the picture is shrunk to its outline
_LEAST_CHANGE = 3  # pixels of the outline
_REACH = 9  # pixels of the outline: change this near recent change is only motion going on
_CALMING = 0.92  # the share of remembered motion that is left after a frame
_LEAST_STARTLE = 8  # pixels of the outline
_MOST_STARTLED = 3  # looks in one frame because something just appeared
_HAIR = 0.15  # of a known face's box: change this near is its own
_SEEN = 0.45  # least score; fainter faces wait for the full search, which looks twice
_CERTAIN_CUT = 0.5  # unlikeness of two frames (1 - correlation)
_LIKELY_CUT, _SUDDEN = 0.1, 3.0  # or this much, if it is also this many times the last step's
_EXPLAINED = 0.3  # share of the unlikeness that a shift may leave, for the step to be a pan


class Cut(enum.IntEnum):
    """How sure it is that a new shot begins."""

    NONE = 0
    LIKELY = 1
    CERTAIN = 2


class Scout:
    """A face can only appear where the picture changes, so the detector is sent there, and nowhere else.

    Where something appears all at once it goes in the same frame. Other change waits its turn.
    """

    def __init__(self, *, eager: bool) -> None:
        """An `eager` scout, for frames that cannot be gone back to, looks at the whole of every frame."""
        self.pan: Array | None = None
        """How far, in pixels, a swing of the camera has just moved the whole picture."""
        self._eager = eager
        self._frames = 0
        self._outline: Array | None = None
        self._unlikeness = 1.0
        self._stir: Array = np.zeros(0)
        self._startled: Array = np.zeros(0)
        self._tiles: list[Region] = []
        self._seen: list[Array] = []
        self._waited: Array = np.zeros(0)

    def notice(self, pixels: Pixels) -> Cut:
        """Take the next frame. The first counts as a cut."""
        before, now = self._outline, outline(pixels)
        self._outline = now
        self._frames += 1
        if before is None:
            self._tiles = _tiles(*pixels.shape[1::-1])
            self._seen, self._waited = [now] * len(self._tiles), np.zeros(len(self._tiles))
            self._stir, self._startled = np.zeros(now.shape, np.float32), np.zeros(now.shape, bool)
            return Cut.CERTAIN
        step = cv2.absdiff(before, now)
        self._startled = step > _CHANGED + self._stir
        self._stir = np.maximum(self._stir * _CALMING, cv2.dilate(step, np.ones((_REACH, _REACH), np.uint8)))
        last, self._unlikeness = self._unlikeness, 1 - likeness(cv2.pyrDown(before), cv2.pyrDown(now))
        self.pan = None
        if self._unlikeness > _LIKELY_CUT:
            by, alike = panned(before, now)
            if 1 - alike < _EXPLAINED * self._unlikeness:
                self.pan = by * pixels.shape[1] / now.shape[1]
        if self._unlikeness > _CERTAIN_CUT and self.pan is None:
            return Cut.CERTAIN
        return Cut.LIKELY if self._unlikeness > max(_LIKELY_CUT, _SUDDEN * last) else Cut.NONE

    def patrol(self, pixels: Pixels, known: Iterable[Box]) -> list[Sighting]:
        """Upright faces in the frame last noticed, from a look at the whole or at a few tiles."""
        now = self._outline
        assert now is not None
        scale = now.shape[1] / pixels.shape[1]
        free = np.ones(now.shape, bool)
        for box in known:
            free[_cells(grow(box, _HAIR), scale)] = False
        change, startled = np.zeros((2, len(self._tiles)))
        for index, (tile, seen) in enumerate(zip(self._tiles, self._seen, strict=True)):
            cells = _cells((tile.x - tile.side / 2, tile.y - tile.side / 2, tile.side, tile.side), scale)
            change[index] = np.count_nonzero((cv2.absdiff(now[cells], seen[cells]) > _CHANGED) & free[cells])
            startled[index] = np.count_nonzero(self._startled[cells] & free[cells])
        due = change >= _LEAST_CHANGE
        self._waited = (self._waited + 1) * due
        chosen = [tile for tile in np.argsort(-startled)[:_MOST_STARTLED] if startled[tile] >= _LEAST_STARTLE]
        if self._eager or self._frames % _PERIOD == 0:
            chosen.append(0)
        if self._frames % _PERIOD == _PERIOD // 2:
            urgency = self._waited[1:] * np.log1p(change[1:])
            chosen.extend(1 + np.argsort(-urgency)[: math.ceil(len(urgency) / _ROUND)])
        chosen = [tile for tile in dict.fromkeys(chosen) if due[tile]]
        for tile in chosen:
            self._seen[tile], self._waited[tile] = now, 0
        views = look(pixels, [self._tiles[tile] for tile in chosen])
        return [sighting for view in views for sighting in view if sighting.score >= _SEEN]


def _cells(box: Box, scale: float) -> tuple[slice, slice]:
    x, y, width, height = box
    left, top, right, bottom = (max(0, round(edge * scale)) for edge in (x, y, x + width, y + height))
    return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))


def _tiles(width: int, height: int) -> list[Region]:
    """The whole picture first, then overlapping tiles of each smaller size."""

    def centres(length: int, side: float) -> list[float]:
        count = math.ceil((length - side) / (side * _STRIDE)) + 1
        return np.linspace(side / 2, length - side / 2, count).tolist() if length > side else [length / 2]

    longer = max(width, height)
    tiles, side = [Region(width / 2, height / 2, longer)], float(_TILE)
    while side * 1.3 < longer:  # else the whole picture is near enough to that size
        tiles += [Region(x, y, side) for y in centres(height, side) for x in centres(width, side)]
        side *= _LEVEL_STEP
    return tiles
