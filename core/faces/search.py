"""Where to point the built-in detector, which sees 192 pixels at a time and only faces near upright.

A survey in tiles collects anything faintly like a face. Second looks at those places, several to one run of
the network, then cost far less than a finer survey, or one in every direction, would.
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
_SMALL = 26  # pixels; below this, faint sightings are specks and knuckles
# Scores, set on the tuning half of benchmarks/detection.py.
_FAINT = 0.15  # least that earns a second look
_HINT = 0.45  # least in a turned look: three more tries at each place would add false faces
_CLEAR = 0.62  # least, as the mean of two looks, for a face that lies differently from the rest
_SURE = 0.8  # a face seen the wrong way up does not reach this in one look
_SUPPORT = 0.6  # weight of each look but the best, as they are not independent


def glance(pixels: Pixels) -> list[Sighting]:
    """One run of the network: upright faces larger than about a twelfth of the picture's longer side."""
    height, width = pixels.shape[:2]
    return look(pixels, [Region(width / 2, height / 2, max(width, height))])[0]


def search(pixels: Pixels) -> list[Sighting]:
    """Places that may hold a face, at any size and tilt, best first."""
    height, width = pixels.shape[:2]
    longer = max(width, height)
    levels = _levels(longer)
    around = [Region(width / 2, height / 2, longer * _SURROUND, turns * QUARTER) for turns in range(4)]
    whole, *turned = look(pixels, around, grid=2)
    seen = whole + _survey(pixels, levels, 0)
    places = _places(seen)

    hints = [each for view in turned for each in view] + _turned_looks(pixels, places)
    if longer > 2 * SIDE:  # else the four views of the whole were fine enough
        hints += [each for turns in (1, 2, 3) for each in _survey(pixels, levels[1:] or levels, turns)]
    clear = _clear(pixels, hints, places)

    # The finest tiles are most of the cost, so they are turned only where the picture may lie that way.
    votes = Counter(each.quarter_turns for each in distinct(places + clear) if each.score >= _CLEAR)
    main = max(range(4), key=votes.__getitem__)
    for turns in (1, 2, 3):
        if turns != main and (votes[turns] or not votes):
            clear += _clear(pixels, _survey(pixels, levels[:1], turns), places)
    if main:
        clear += _clear(pixels, places, [])
        seen = _survey(pixels, levels, main)
        places = _places(seen)
    # One look against one look: the wrong way up must not win by having been looked at more often.
    winners = distinct(places + clear)
    places = [each for each in winners if each in places]
    return distinct(_pooled(pixels, places, seen, main) + [each for each in winners if each in clear])


def _levels(longer: int) -> list[float]:
    sides = [float(min(_TILE, longer))]
    while sides[-1] < longer:
        sides.append(min(sides[-1] * _LEVEL_STEP, longer))
    return sides


def _survey(pixels: Pixels, sides: Iterable[float], turns: int) -> list[Sighting]:
    height, width = pixels.shape[:2]
    tiles = [
        Region(x, y, side, turns * QUARTER)
        for side in sides
        for y in _centres(height, side)
        for x in _centres(width, side)
    ]
    return [each for tile in look(pixels, tiles) for each in tile]


def _centres(length: int, side: float) -> list[float]:
    count = math.ceil((length - side * _OVERLAP) / (side * (1 - _OVERLAP)) - 1e-6)
    return np.linspace(side / 2, length - side / 2, count).tolist() if count > 1 else [length / 2]


def _places(seen: list[Sighting]) -> list[Sighting]:
    return distinct(each for each in seen if each.score >= (_FAINT if each.size >= _SMALL else _HINT))


def _turned_looks(pixels: Pixels, places: list[Sighting]) -> list[Sighting]:
    """A face on its side or head usually shows faintly as an upright one: try the other three ways."""
    tries = [(each, turns) for each in places if each.score < _SURE for turns in (1, 2, 3)]
    views = look(pixels, [each.region(2.4, turns * QUARTER) for each, turns in tries], grid=4)
    return [
        found for (each, _), view in zip(tries, views, strict=True) for found in filter(each.is_same, view)
    ]


def _second_looks(pixels: Pixels, places: list[Sighting], angles: Iterable[float]) -> list[Sighting]:
    regions = [
        Region(each.x, each.y, 3 * each.size, angle) for each, angle in zip(places, angles, strict=True)
    ]
    return [
        max(filter(first.is_same, view), key=lambda each: each.score, default=replace(first, score=0.0))
        for first, view in zip(places, look(pixels, regions, grid=2), strict=True)
    ]


def _clear(pixels: Pixels, hints: list[Sighting], known: list[Sighting]) -> list[Sighting]:
    """The hints of turned faces that hold up. Hands, tried every way up, would pass a lower bar."""
    sure = [each for each in known if each.score >= _SURE + 0.1]
    new = distinct(each for each in hints if each.score >= _HINT and not any(map(each.is_same, sure)))
    return [
        max(first, second, key=lambda each: each.score)
        for first, second in zip(new, _second_looks(pixels, new, (each.angle for each in new)), strict=True)
        if first.score + second.score >= 2 * _CLEAR
    ]


def _pooled(pixels: Pixels, places: list[Sighting], seen: list[Sighting], turns: int) -> list[Sighting]:
    """Each place, scored by all the looks at it. A hard face shows in few, so a blank costs nothing."""
    unsure = [each for each in places if each.score < _CLEAR]
    seen = seen + _second_looks(pixels, unsure, [turns * QUARTER] * len(unsure))
    pooled = []
    for place in places:
        looks = sorted(filter(place.is_same, seen), key=lambda each: -each.score)
        doubt = (1 - place.score) * math.prod(1 - _SUPPORT * each.score for each in looks[1:3])
        # A tile's edge may have cut an unsure look short, so the largest fair outline is the safest.
        fair = [each for each in looks if each.score > place.score / 2] if place in unsure else [place]
        pooled.append(replace(max(fair, key=lambda each: each.size), score=1 - doubt))
    return pooled
