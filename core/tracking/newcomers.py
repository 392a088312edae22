"""Looking out for newcomers between full searches, at a small cost for each frame."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from guise.core.detection.blazeface import look, scan
from guise.core.detection.mesh import Region
from guise.core.detection.sighting import Sighting, distinct
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Box, share_inside
from guise.core.geometry.sampling import sample_affine
from guise.core.tracking.changes import CHANGED, Change
from guise.core.tracking.motion import grow
from guise.core.tracking.track import SURE

_TILE = 416  # pixels; in a tile this size the detector finds faces from about 24 pixels up
_WHOLE = 192  # pixels at the network to a tile
# Its inputs, cheapest first. Each takes 40 ms to set up, and in a smaller one it sees faces everywhere.
_SIZES = ((96, 96), (128, 128), (_WHOLE, 128), (128, _WHOLE), (_WHOLE, _WHOLE))
_MARGIN = 20  # pixels at the network around a change: part of a face may be as grey as what it hides
_STRIDE = 0.85  # of a tile
_LEVEL_STEP = 2.6  # one level's tile over the last's
_PERIOD = 4  # frames in which there is one routine look at the whole, and one at the most urgent tiles
_ROUND = 10  # periods within which every tile gets its turn, even if the whole picture keeps changing
_LEAST_CHANGE = 3  # pixels of the outline
_LEAST_STARTLE = 8  # pixels of the outline
_MOST_STARTLED = 3  # looks in one frame because something just appeared
_HAIR = 0.15  # of a known face's box: change this near is its own
_MOSTLY = 0.7  # of a box
_SEEN = 0.45  # least score; fainter faces wait for the full search, which looks twice


class TileSearch:
    """A face can only appear where the picture changes, so the detector is sent there, and nowhere else.

    Where something appears all at once it goes in the same frame. Other change waits its turn.
    """

    def __init__(self, *, eager: bool) -> None:
        """An `eager` one, for frames that cannot be gone back to, looks at the whole of every frame,
        and at all of a tile."""
        self._eager = eager
        self._frames = 0
        self._tiles: list[Region] = []
        self._seen: list[Array] = []
        self._waited: Array = np.zeros(0)

    def search(self, pixels: Pixels, news: Change, known: Iterable[Box]) -> list[Sighting]:
        """Upright faces in the next frame, from a look at the whole or at a few tiles."""
        now = news.outline
        self._frames += 1
        if not self._tiles:
            self._tiles = _tiles(*pixels.shape[1::-1])
            self._seen, self._waited = [now] * len(self._tiles), np.zeros(len(self._tiles))
        scale = now.shape[1] / pixels.shape[1]
        free = np.ones(now.shape, bool)
        heads = [grow(box, _HAIR) for box in known]
        for box in heads:
            free[_cells(box, scale)] = False
        change, startled = np.zeros((2, len(self._tiles)))
        changed = []
        for index, (tile, seen) in enumerate(zip(self._tiles, self._seen, strict=True)):
            cells = _cells((tile.x - tile.side / 2, tile.y - tile.side / 2, tile.side, tile.side), scale)
            changed.append(((cv2.absdiff(now[cells], seen[cells]) > CHANGED) & free[cells], cells))
            change[index] = np.count_nonzero(changed[-1][0])
            startled[index] = np.count_nonzero(news.startled[cells] & free[cells])
        due = change >= _LEAST_CHANGE
        self._waited = (self._waited + 1) * due
        chosen = [tile for tile in np.argsort(-startled)[:_MOST_STARTLED] if startled[tile] >= _LEAST_STARTLE]
        if self._eager or self._frames % _PERIOD == 0:
            chosen.append(0)
        if self._frames % _PERIOD == _PERIOD // 2:
            urgency = self._waited[1:] * np.log1p(change[1:])
            chosen.extend(1 + np.argsort(-urgency)[: math.ceil(len(urgency) / _ROUND)])
        chosen = [tile for tile in dict.fromkeys(chosen) if due[tile]]
        sightings = []
        for tile in chosen:
            self._seen[tile], self._waited[tile] = now, 0
            region, (mask, (rows, columns)) = self._tiles[tile], changed[tile]
            if self._eager:  # a face that fades in, or is smeared, shows little change of its own
                box = (region.x - region.side / 2, region.y - region.side / 2, region.side, region.side)
                sightings += _look_at(pixels, box, region.side / _WHOLE)
            else:
                x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
                box = ((columns.start + x) / scale, (rows.start + y) / scale, width / scale, height / scale)
                sightings += _look_at_change(pixels, box, region, heads)
        return [sighting for sighting in sightings if sighting.score >= _SEEN]


def _look_at_change(pixels: Pixels, box: Box, tile: Region, heads: list[Box]) -> list[Sighting]:
    """The faces in the changed part of a tile. A part of a thing can pass for a face where the whole does
    not, so what is faint, and not one of the known `heads`, gets a look at all of the tile."""
    seen = _look_at(pixels, box, tile.side / _WHOLE)
    faint = (each for each in seen if _SEEN <= each.score < SURE)
    if any(all(share_inside(each.box, head) < _MOSTLY for head in heads) for each in faint):
        return look(pixels, [tile])[0]
    return [each for each in seen if each.score >= SURE]


def _look_at(pixels: Pixels, box: Box, step: float) -> list[Sighting]:
    """The faces in and around a box, seen at `step` pixels to one of the network's. The work goes with the
    area."""
    low = np.maximum(np.divide(box[:2], step) - _MARGIN, 0)
    high = np.minimum(np.add(box[:2], box[2:]) / step + _MARGIN, np.divide(pixels.shape[1::-1], step))
    size = next((size for size in _SIZES if (size >= high - low).all()), _SIZES[-1])
    to_picture = np.column_stack([np.eye(2) * step, (low + high - size + 1) / 2 * step])
    return distinct(scan(sample_affine(pixels, to_picture, size, cv2.BORDER_CONSTANT), to_picture))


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
