"""Weighing a place that looks faintly like a face, by looking again in other ways.

A hard face shows a little in most looks. A fist or a badge shows in one, by chance.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from guise.core.detection.blazeface import crop, scan, scan_close_up
from guise.core.detection.faint import exposure_for
from guise.core.detection.mesh import Region
from guise.core.detection.networks import CLOSE_UP_SIDE
from guise.core.detection.sighting import QUARTER, Sighting, grouped, merged, nested
from guise.core.domain.arrays import Pixels


@dataclass(frozen=True)
class _Look:
    """`margin` is in sizes of the face and `tilt` in radians. Without `needs` so far, it is not taken."""

    weight: float
    needs: float
    margin: float
    tilt: float = 0.0
    mirrored: bool = False
    close_up: bool = False


# Round numbers near a logistic regression's, on the scenes of benchmarks/detection.py.
_LOOKS = (
    _Look(1.0, 0.08, 3.0),
    _Look(0.7, 0.33, 4.2, mirrored=True),
    _Look(0.5, 0.5, 3.0, tilt=0.6),
    _Look(0.5, 0.6, 3.0, tilt=-0.6, mirrored=True),
    _Look(0.5, 0.75, 2.4, close_up=True),
    _Look(0.5, 0.9, 3.4, mirrored=True, close_up=True),
)
_LEVEL_WEIGHT = 0.6  # of each of the survey's three best levels
_COMPANY_WEIGHT = 0.6
_EVIDENCE, _SCORES = (0, 1.8, 2.6, 5.5), (0, 0.5, 0.75, 0.99)  # 0.5 makes a face, and 0.75 one beyond doubt
_SIDE = 96  # pixels; in a smaller image the network sees faces everywhere
_PLAIN = 0.83  # a score in the survey that needs no second look
_PART = 0.45  # under this, what lies in a clear face or around one is its ear or its bust
_MOTTLED = 0.15  # a score that walls and cloth often reach with their contrast raised
_STRETCHED = 0.3  # of evidence, which raised contrast gives a blurred background too
_SPECK = 22, 0.3  # pixels, and the score that anything smaller needs
_FAINT = 0.6, 1.15  # under this score the network has seen only part of the face, which is this much larger


@dataclass(frozen=True, eq=False)
class Place:
    """The survey's sightings of one thing, and the sum of its scores in the three levels that saw it best."""

    sightings: list[Sighting]
    outline: Sighting
    support: float


def places_in(levels: Sequence[Sequence[Sighting]]) -> list[Place]:
    """What a survey saw, each thing once."""
    level_of = {each: number for number, level in enumerate(levels) for each in level}
    places = []
    for group in grouped(level_of):
        best = {level_of[each]: each.score for each in reversed(group)}
        outline = merged(group)
        if outline.size >= _SPECK[0] or outline.score >= _SPECK[1]:
            places.append(Place(group, outline, sum(sorted(best.values())[-3:])))
    return places


def weigh(pixels: Pixels, place: Place, turns: int, clear: Sequence[Sighting]) -> Sighting:
    """The place, scored by all the looks at it. `clear` are the clear faces, which lie at `turns`."""
    outline, seen = place.outline, list(place.sightings)
    if outline.score >= _PLAIN:
        return outline
    if outline.score < _PART and any(nested(outline.box, face.box) for face in clear):
        return replace(outline, score=0.0)
    exposure = exposure_for(pixels, outline)
    if exposure is not None and outline.score < _MOTTLED:
        return replace(outline, score=0.0)
    evidence = _LEVEL_WEIGHT * place.support
    for look in _LOOKS:
        if evidence < look.needs:
            break
        region = Region(outline.x, outline.y, look.margin * outline.size, turns * QUARTER + look.tilt)
        side, network = (CLOSE_UP_SIDE, scan_close_up) if look.close_up else (_SIDE, scan)
        view = crop(pixels, region, side, mirrored=look.mirrored, exposure=exposure)
        found = filter(outline.is_same, network(*view))
        if best := max(found, key=lambda each: each.score, default=None):
            evidence += look.weight * best.score
            seen += [] if look.close_up else [best]
    evidence += _COMPANY_WEIGHT * company(outline, turns, clear) - (0 if exposure is None else _STRETCHED)
    # The place stays put: the looks would draw two faces that touch into one between them.
    agreed = merged(seen)
    size = agreed.size * (_FAINT[1] if outline.score < _FAINT[0] else 1)
    return replace(
        outline, size=size, angle=agreed.angle, score=float(np.interp(evidence, _EVIDENCE, _SCORES))
    )


def company(outline: Sighting, turns: int, clear: Sequence[Sighting]) -> float:
    """From 0 to 1: people in one scene have faces of like size at like heights. A half if nobody is there."""

    def likeness(other: Sighting) -> float:
        rise = other.x - outline.x if turns % 2 else other.y - outline.y
        return math.exp(-((math.log(outline.size / other.size) / 0.6) ** 2) - (rise / other.size / 2) ** 2)

    return max((likeness(other) for other in clear if other is not outline), default=0.5)
