"""Telling a print or a fold on someone's clothes from the face of someone in front of them."""

import math
from collections.abc import Iterable

import numpy as np

from guise.core.detection.faint import colours_at
from guise.core.detection.search import CLEAR, on_body
from guise.core.detection.sighting import Sighting
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Face
from guise.core.tracking.motion import centre_of

CLOTHING = "Something like a face was taken for a part of someone's clothes, and left as it is: see {}."
_LARGER = 1.3  # than that face; a child in someone's arms is smaller
# Redness is the logarithm of red over blue. The wearer's own tells what the light does to skin.
_LEAST_REDNESS = 0.15  # under which, as in grey film or blue light, skin cannot be told
_PALEST, _DEEPEST = 1 / 3, 0.8  # another person's skin has this share of it, or up to this much more
_LEAST_SKIN = 0.5  # of its middle; hands in front of a print give less


def is_worn(pixels: Pixels, face: Face, others: Iterable[Face]) -> bool:
    """Whether it is no clear face, lies on the body of one, is larger than that, and is mostly not skin."""
    if face.confidence >= CLEAR:
        return False
    place = _place_of(face)
    for wearer in (each for each in others if each.confidence >= CLEAR and each.landmarks is not None):
        head = _place_of(wearer)
        if on_body(place, head) and place.size > _LARGER * head.size:
            return _lacks_skin(pixels, place, head)
    return False


def _lacks_skin(pixels: Pixels, place: Sighting, head: Sighting) -> bool:
    own, usual = _redness(pixels, place), _redness(pixels, head)
    if not (own.size and usual.size) or (skin := np.median(usual)) < _LEAST_REDNESS:
        return False
    return bool(np.mean((own > _PALEST * skin) & (own < skin + _DEEPEST)) < _LEAST_SKIN)


def _place_of(face: Face) -> Sighting:
    x, y = centre_of(face.box)
    return Sighting(x, y, math.sqrt(face.area), 0, face.confidence)


def _redness(pixels: Pixels, place: Sighting) -> Array:
    logs = np.log(colours_at(pixels, place) + 10.0)  # noise in the shadows is no colour
    return logs[..., 0] - logs[..., 2]
