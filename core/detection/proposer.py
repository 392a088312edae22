"""The detector's first stage: a small network sweeps a picture at every size for what may be a face.

It sees faces any way up, in any light and however tightly packed, and a good many other things besides.
"""

import itertools
import math
from collections.abc import Iterator

import cv2
import numpy as np

from guise.core.detection.sighting import Sighting, distinct, grouped, merged
from guise.core.domain.arrays import Array, Pixels
from guise.core.networks import Network

KIND = "face proposer"
PROPOSER_FILE = "face-proposer.safetensors"
STRIDE = 8  # pixels between the network's outputs
USUAL_SIZE = 18  # pixels; it sees faces from 11 to 30, so each level is half of the last
LEAST = 0.11  # score

_THUMBNAIL = 256  # pixels; a picture no longer than this is also swept at its own size
_COARSEST = 20  # pixels; a face that overflows a level this narrow is still in the network's range
GUTTER = 16  # pixels of black between levels
_TILE, _OVERLAP = 512, 48  # pixels; a tile bounds the memory, and the network sees 55 across
_SHAPES = 32  # pixels; a tile's sides are multiples of this, since each new shape has to be set up
_WINDOW = (7, 7)  # pixels over which contrast is evened: less than a face, which may be dark against a window
_GRAIN = 0.6  # levels; detail fainter than this is only rounding


def planes_of(image: Pixels) -> Array:
    """The network's input (4, rows, columns): the colours, and fine detail at one contrast everywhere."""
    planes = np.empty((4, *image.shape[:2]), np.float32)
    planes[:3] = cv2.split(image)
    grey = (planes[0] + planes[1] + planes[2]) * np.float32(1 / 3)
    detail = grey - cv2.blur(grey, _WINDOW)
    np.divide(detail, cv2.blur(np.abs(detail), _WINDOW) + np.float32(_GRAIN), out=planes[3])
    planes[:3] *= np.float32(1 / 64)
    planes[:3] -= 2
    return planes


def propose(network: Network, pixels: Pixels, least: float = LEAST) -> list[Sighting]:
    """Each place once, best first."""
    sheet, levels = _contact_sheet(pixels)
    found = []
    for x, y, logit, right, down, size, cos, sin in _sweep(network, sheet, math.log(least / (1 - least))):
        x, y, reach = x + STRIDE * right, y + STRIDE * down, GUTTER / 2
        for left, top, width, height, factor in levels:
            if -reach <= x - left < width + reach and -reach <= y - top < height + reach:
                at = (x - left + 0.5) * factor - 0.5, (y - top + 0.5) * factor - 0.5
                score = 1 / (1 + math.exp(-logit))
                found.append(Sighting(*at, USUAL_SIZE * math.exp(size) * factor, math.atan2(sin, cos), score))
    return distinct(map(merged, grouped(found)))


def _contact_sheet(pixels: Pixels) -> tuple[Pixels, list[tuple[int, int, int, int, int]]]:
    """Every level in one image, and for each its left, top, width, height and how much it was shrunk."""
    images = {1: pixels} if max(pixels.shape[:2]) <= _THUMBNAIL else {}
    factor = 1
    while min(pixels.shape[:2]) > _COARSEST:
        even = pixels[: pixels.shape[0] // 2 * 2, : pixels.shape[1] // 2 * 2]
        pixels, factor = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 2 * factor
        images[factor] = pixels
    levels: list[tuple[int, int, int, int, int]] = []
    left = top = 0
    for factor, image in images.items():  # the first, the second beside it, and the rest in a row under that
        height, width = image.shape[:2]
        levels.append((left, top, width, height, factor))
        left, top = (left, height + GUTTER) if len(levels) == 2 else (left + width + GUTTER, top)
    size = np.max(
        [(top + height, left + width) for left, top, width, height, _ in levels] or [(1, 1)], axis=0
    )
    sheet = np.zeros((*size, 3), np.uint8)
    for (left, top, width, height, _), image in zip(levels, images.values(), strict=True):
        sheet[top : top + height, left : left + width] = image
    return sheet, levels


def _sweep(network: Network, sheet: Pixels, floor: float) -> Iterator[list[float]]:
    """For each cell with a logit over `floor`: its x and y, and the network's six outputs."""
    for (top, tall, rows), (left, wide, columns) in itertools.product(*map(_tiles, sheet.shape[:2])):
        part = sheet[top : top + tall, left : left + wide]
        if (part[0] == part[0, 0]).all() and (part == part[0]).all():  # as most of an alpha channel is
            continue
        tile = cv2.copyMakeBorder(part, 0, tall - len(part), 0, wide - part.shape[1], cv2.BORDER_CONSTANT)
        cells = network(planes_of(tile)[None])[0][0, :, rows, columns]
        row, column = np.nonzero(cells[0] > floor)
        x, y = left + (column + columns.start) * STRIDE, top + (row + rows.start) * STRIDE
        yield from np.column_stack([x, y, cells[:, row, column].T]).tolist()


def _tiles(length: int) -> list[tuple[int, int, slice]]:
    """Along one side: each tile's start and size, and the cells for which it answers."""
    count = max(1, math.ceil((length - _OVERLAP) / (_TILE - _OVERLAP)))
    side = math.ceil(((length - _OVERLAP) / count + _OVERLAP) / _SHAPES) * _SHAPES
    edge = _OVERLAP // 2 // STRIDE
    return [
        (n * (side - _OVERLAP), side, slice(edge if n else 0, -edge if n < count - 1 else None))
        for n in range(count)
    ]
