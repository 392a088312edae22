"""A picture at several scales, swept by the built-in detector."""

import itertools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from guise.core.detection.blazeface import scan
from guise.core.detection.networks import SIDES
from guise.core.detection.sighting import Sighting
from guise.core.domain.arrays import Array, Pixels

# The first brings a 32-pixel face to the network at 15, about the least that it finds reliably. The second
# is a second opinion on those smallest faces. From the third on they halve.
_SCALES = (0.46, 0.33, 0.2)
_SMALLEST = 96  # pixels; a picture is not made shorter than this at first, since less would cost no less
_COARSEST = 72  # pixels; in a level this long, a face that fills the frame has room around it
_SQUEEZE = 0.92  # how far a level may be narrowed or flattened to fit its tiles
_OVERLAP = 32  # pixels between tiles; a face too wide for this is big enough for the next level


@dataclass(frozen=True, eq=False)
class Level:
    """The picture, shrunk. `to_picture` (3, 3) maps its pixels back."""

    image: Pixels
    to_picture: Array

    def turned(self, turns: int) -> "Level":
        """As seen by someone to whom faces at `turns` quarter turns are upright."""
        image, matrix = self.image, self.to_picture
        for _ in range(turns):
            matrix = matrix @ [[0, -1, image.shape[1] - 1], [1, 0, 0], [0, 0, 1]]
            image = cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE)  # a numpy view is far slower to read
        return Level(image, matrix)

    def mirrored(self) -> "Level":
        """Left for right."""
        flip = [[-1, 0, self.image.shape[1] - 1], [0, 1, 0], [0, 0, 1]]
        return Level(cv2.flip(self.image, 1), self.to_picture @ flip)


def pyramid(pixels: Pixels) -> list[Level]:
    """Two levels or more, finest first."""
    size = np.array(pixels.shape[1::-1])
    scales = np.multiply(_SCALES, max(1, _SMALLEST / (size.max() * _SCALES[0]))).tolist()
    # Exact halving is several times quicker than any other ratio, so each level starts from a halved copy.
    source, factor, levels = pixels, 1, list[Level]()
    while not levels or max(levels[-1].image.shape[:2]) > _COARSEST:
        scale = scales[len(levels)]
        scales.append(scales[-1] / 2)
        while scale * factor <= 0.5 and min(source.shape[:2]) >= 4:
            source = source[: source.shape[0] // 2 * 2, : source.shape[1] // 2 * 2]
            source, factor = (
                cv2.resize(source, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
                factor * 2,
            )
        whole = np.multiply(source.shape[1::-1], factor)
        shrunk = np.array([_snug(max(1, round(length * scale))) for length in whole])
        across, down = whole / shrunk
        matrix = np.array([[across, 0, across / 2 - 0.5], [0, down, down / 2 - 0.5], [0, 0, 1]])
        levels.append(Level(cv2.resize(source, shrunk.tolist()), matrix))
    return levels


def sweep(levels: list[Level], number: int, turns: int) -> list[Sighting]:
    """Whatever in one level is faintly like a face at about `turns` quarter turns."""
    level = levels[number].turned(turns)
    if number % 2:  # a mirror image is more of a second opinion
        level = level.mirrored()
    height, width = level.image.shape[:2]
    room = _SMALLEST if number == len(levels) - 1 else 0
    found = []
    for (top, tall, above, below), (left, wide, before, after) in itertools.product(
        _spans(height, room), _spans(width, room)
    ):
        part = level.image[max(top, 0) : top + tall, max(left, 0) : left + wide]
        if (part[0] == part[0, 0]).all() and (part == part[0]).all():  # as most of an alpha channel is
            continue
        tile = np.zeros((tall, wide, 3), np.uint8)
        tile[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
        matrix = (level.to_picture @ [[1, 0, left], [0, 1, top], [0, 0, 1]])[:2]
        found += scan(tile, matrix, within=(before, above, after, below))
    return found


def _tiling(length: int, least: int = 0) -> tuple[int, int]:
    """The size and number of the cheapest tiles along one side."""
    options = [(side, max(1, math.ceil((length - _OVERLAP) / (side - _OVERLAP)))) for side in SIDES]
    return min((each for each in options if each[0] >= least), key=lambda each: (math.prod(each), each[1]))


def _snug(length: int) -> int:
    """A length, or a slightly shorter one that saves on tiles."""
    shorter = length // _OVERLAP * _OVERLAP
    saves = shorter >= _SQUEEZE * length and math.prod(_tiling(shorter)) < math.prod(_tiling(length))
    return shorter if saves else length


def _spans(length: int, least: int) -> list[tuple[int, int, float, float]]:
    """The tiles along one side: each one's start and size, and the stretch of it that counts."""
    side, count = _tiling(length, least)
    edge = _OVERLAP / 2 - 4  # a peak may lie a cell apart in two tiles
    first = (length - side - (count - 1) * (side - _OVERLAP)) // 2
    return [
        (first + n * (side - _OVERLAP), side, edge if n else 0, side - edge if n < count - 1 else side)
        for n in range(count)
    ]
