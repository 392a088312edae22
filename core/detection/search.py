"""Finding faces at any size and tilt with a network that sees only those near upright.

The finest levels are most of a survey's cost, so they are swept only the ways that the picture may lie.
"""

import functools
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from guise.core.detection.blazeface import look
from guise.core.detection.evidence import places_in, weigh
from guise.core.detection.faint import evened, exposure_for, is_all_flat
from guise.core.detection.mesh import Region
from guise.core.detection.sighting import QUARTER, Sighting, distinct
from guise.core.detection.survey import pyramid, sweep
from guise.core.domain.arrays import Pixels

_FINE = 2  # levels that are not swept every way
_SMALL = 90  # pixels; the other levels may miss a turned face under this size
# Scores, set on the scenes of benchmarks/detection.py.
_TRACE = 0.15  # least in one level, for a place to be kept from `evened`; a hard profile gets no more
_FAINT = 0.25  # least, when weighed, for a place to be tried the other ways up
_HINT = 0.45  # least in a turned look: three more tries at each place would add false faces
_CLEAR = 0.68  # least, as the mean of two looks, for a face that lies differently from the rest
_CONTESTED = 0.76  # least for a turned face where the upright looks saw a face too
_SURE = 0.85  # a face seen the wrong way up seldom reaches this in one look


def glance(pixels: Pixels) -> list[Sighting]:
    """One run of the network: upright faces larger than about a twelfth of the picture's longer side."""
    height, width = pixels.shape[:2]
    return look(pixels, [Region(width / 2, height / 2, max(width, height))])[0]


def search(pixels: Pixels) -> list[Sighting]:
    """Places that may hold a face, best first."""
    levels = pyramid(pixels)
    swept = functools.cache(functools.partial(sweep, levels))
    fine = min(_FINE, len(levels) - 1)

    def hints(numbers: Iterable[int], turns: Iterable[int]) -> list[Sighting]:
        return [each for number in numbers for turn in turns for each in swept(number, turn)]

    def lying(turns: int) -> dict[Sighting, Sighting]:
        places = places_in([swept(number, turns) for number in range(len(levels))])
        clear = [place.outline for place in places if place.outline.score >= _CLEAR]
        return {place.outline: weigh(pixels, place, turns, clear) for place in places}

    if is_all_flat(levels[fine]):
        levels[:] = map(evened, levels)
    else:  # every other level stays as it is, and tells the rest what to leave alone
        seen = distinct(each for each in hints(range(1, len(levels), 2), [0]) if each.score >= _TRACE)
        levels[::2] = (evened(level, seen) for level in levels[::2])

    weighed = lying(0)
    turned = hints(range(fine, len(levels)), (1, 2, 3)) + _turned_looks(pixels, weighed)
    others = _confirmed(pixels, turned, weighed)
    votes = _votes(weighed, others)
    likely = [turns for turns in (1, 2, 3) if votes[turns] or not votes]
    others += _confirmed(pixels, hints([fine - 1], likely), [*weighed, *others])
    if main := max(range(4), key=_votes(weighed, others).__getitem__):
        others += _confirmed(pixels, list(weighed), others)
        weighed = lying(main)
        others = [each for each in others if each.quarter_turns != main]
        others += _confirmed(pixels, _turned_looks(pixels, weighed), [*weighed, *others])
    return distinct(_either_way(weighed, others))


def _turned_looks(pixels: Pixels, weighed: dict[Sighting, Sighting]) -> list[Sighting]:
    """A face on its side or head usually shows faintly as an upright one: try the other three ways."""
    return [
        found
        for place, result in weighed.items()
        if place.score < _SURE and place.size < _SMALL and result.score >= _FAINT
        for view in look(
            pixels,
            [place.region(2.4, turns * QUARTER) for turns in (1, 2, 3)],
            grid=3,
            exposure=exposure_for(pixels, place),
        )
        for found in filter(place.is_same, view)
    ]


def _confirmed(pixels: Pixels, hints: list[Sighting], known: Iterable[Sighting]) -> list[Sighting]:
    """The hints of turned faces that hold up. Hands, tried every way up, would pass a lower bar."""
    sure = [each for each in known if each.score >= _SURE]
    confirmed = []
    for hint in distinct(each for each in hints if each.score >= _HINT):
        if not any(hint.is_same(each) and each.score > hint.score for each in sure):
            (view,) = look(pixels, [hint.region(3)], grid=2, exposure=exposure_for(pixels, hint))
            second = next(filter(hint.is_same, view), None)
            if second and hint.score + second.score >= 2 * _CLEAR:
                confirmed.append(replace(second, score=(hint.score + second.score) / 2))
    return confirmed


def _votes(upright: Iterable[Sighting], others: list[Sighting]) -> Counter[int]:
    return Counter(each.quarter_turns for each in distinct([*upright, *others]) if each.score >= _CLEAR)


def _either_way(weighed: dict[Sighting, Sighting], others: list[Sighting]) -> list[Sighting]:
    """One look against one look: the wrong way up must not win by having been looked at more often."""
    results = dict(weighed)
    for other in distinct(others):
        rivals = list(filter(other.is_same, weighed))
        if all(other.score > max(rival.score, min(weighed[rival].score, _CONTESTED)) for rival in rivals):
            score = max([other.score, *(results.pop(rival, other).score for rival in rivals)])
            results[other] = replace(other, score=score)
    return list(results.values())
