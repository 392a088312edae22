"""Where to point the built-in detector, which sees 192 pixels at a time and only faces near upright.

A survey in tiles collects anything faintly like a face; second looks at those places then cost far less
than a finer survey would.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from core.arrays import Pixels
from core.faces.blazeface import SIDE, look
from core.faces.mesh import Region
from core.faces.sighting import QUARTER, Sighting, distinct

_TILE = 416  # pixels; a 32-pixel face reaches the network at 15, about the least that it finds reliably
_OVERLAP = 0.135  # of a tile, at least: a face too wide for this is big enough for the next level
_LEVEL_STEP = 2.6  # one level's tile over the last's
_SURROUND = 1.4  # of the picture's longer side: the network needs room around a face that fills the frame
# Scores, set on the even-numbered pictures of benchmarks/detection.py.
_FAINT = 0.13  # least that earns a second look
_TURNED = 0.45  # least in a look that is turned: three more tries at each place would add false faces
_CLEAR = 0.58  # least, over two looks, for a face that lies differently from the rest
_SURE = 0.8  # a face seen the wrong way up does not reach this
_SMALL = 26  # pixels; below this most faint sightings are specks and knuckles


def glance(pixels: Pixels) -> list[Sighting]:
    """One run of the network: upright faces larger than about a twelfth of the picture's longer side."""
    height, width = pixels.shape[:2]
    return look(pixels, [Region(width / 2, height / 2, max(width, height))])[0]


def search(pixels: Pixels) -> list[Sighting]:
    """Places that may hold a face, at any size and tilt, each scored by the mean of two looks."""
    height, width = pixels.shape[:2]
    levels = _levels(width, height)
    around = [Region(width / 2, height / 2, max(width, height) * _SURROUND, n * QUARTER) for n in range(4)]
    whole, *turned = (
        [each for each in view if each.score >= _TURNED] for view in look(pixels, around, grid=2)
    )
    upright = _second_looks(pixels, whole + _survey(pixels, levels, 0, _FAINT))
    hints = [each for view in turned for each in view]
    hints += _turned_looks(pixels, [each for each in upright if each.score < _SURE])
    if max(width, height) > 2 * SIDE:  # else the four views of the whole were fine enough
        for turns in (1, 2, 3):
            hints += _survey(pixels, levels[1:] or levels, turns, _TURNED)
    found = distinct(upright + _clear(pixels, hints, upright))
    # The finest tiles are most of the cost, so they are turned only where the picture may lie that way.
    votes = Counter(each.quarter_turns for each in found if each.score >= _CLEAR)
    for turns in (1, 2, 3):
        if votes[turns] > votes[0]:
            found += _second_looks(pixels, _survey(pixels, levels, turns, _FAINT))
        elif not votes or votes[turns]:
            found += _clear(pixels, _survey(pixels, levels[:1], turns, _TURNED), found)
    return distinct(found)


def _levels(width: int, height: int) -> list[float]:
    longer = max(width, height)
    sides = [float(min(_TILE, longer))]
    while sides[-1] < longer:
        sides.append(min(sides[-1] * _LEVEL_STEP, longer))
    return sides


def _survey(pixels: Pixels, sides: Iterable[float], turns: int, floor: float) -> list[Sighting]:
    height, width = pixels.shape[:2]
    tiles = [
        Region(x, y, side, turns * QUARTER)
        for side in sides
        for y in _centres(height, side)
        for x in _centres(width, side)
    ]
    return [each for tile in look(pixels, tiles) for each in tile if each.score >= floor]


def _centres(length: int, side: float) -> list[float]:
    count = math.ceil((length - side * _OVERLAP) / (side * (1 - _OVERLAP)) - 1e-6)
    return np.linspace(side / 2, length - side / 2, count).tolist() if count > 1 else [length / 2]


def _clear(pixels: Pixels, hints: list[Sighting], known: list[Sighting]) -> list[Sighting]:
    """The hints of turned faces that hold up. Hands, tried every way up, would pass a lower bar."""
    new = [hint for hint in hints if not any(each.score >= _SURE and each.is_same(hint) for each in known)]
    return [each for each in _second_looks(pixels, new) if each.score >= _CLEAR]


def _turned_looks(pixels: Pixels, seen: list[Sighting]) -> list[Sighting]:
    """A face on its side or head usually shows faintly as an upright one: try the other three ways."""
    tries = [(each, each.region(2.4, turns * QUARTER)) for each in seen for turns in (1, 2, 3)]
    views = look(pixels, [region for _, region in tries], grid=4)
    return [
        found
        for (each, _), view in zip(tries, views, strict=True)
        for found in view
        if found.score >= _TURNED and found.is_same(each)
    ]


def _second_looks(pixels: Pixels, seen: list[Sighting]) -> list[Sighting]:
    seen = distinct(each for each in seen if each.size >= _SMALL or each.score >= _TURNED)
    unsure = [each for each in seen if each.score < _SURE]
    # The tilt of a faint sighting is itself rough, so it counts only to the nearest eighth of a turn.
    regions = [each.region(3, -math.remainder(each.angle, QUARTER / 2)) for each in unsure]
    checked = [each for each in seen if each.score >= _SURE]
    for first, view in zip(unsure, look(pixels, regions, grid=2), strict=True):
        second = max(
            filter(first.is_same, view), key=lambda each: each.score, default=replace(first, score=0)
        )
        # A tile's edge may have cut the first look short, so a fair second one has the better outline.
        better = second if second.score > first.score / 2 else first
        checked.append(replace(better, score=(first.score + second.score) / 2))
    return distinct(checked)
