"""Joining what the built-in detector and YuNet saw into one list."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from guise.core.detection import yunet
from guise.core.detection.evidence import company
from guise.core.detection.sighting import Sighting, distinct
from guise.core.domain.arrays import Pixels

# Set on the scenes of benchmarks/detection.py, to miss no more than deface does.
_PLAIN = 0.85  # YuNet's score that needs no support
_CLEAR = 0.75  # the built-in's score that tells which way up a face is
_ALONE = 0.6  # the built-in's score that counts where YuNet saw nothing
_BUILT_IN_WEIGHT, _COMPANY_WEIGHT = 0.5, 0.3
_EVIDENCE, _SCORES = (0, 0.88, 1.6, 2.6), (0, 0.5, 0.75, _PLAIN)


def with_yunet(pixels: Pixels, seen: list[Sighting], weights: Path) -> list[Sighting]:
    """The built-in's faces and YuNet's, which are sought the way that the picture lies. Best first."""
    clear = [each for each in seen if each.score >= _CLEAR]
    turns = max(range(4), key=Counter(each.quarter_turns for each in clear).__getitem__)
    # YuNet also sees a face that is upside down, but takes it for upright.
    turned = [each for each in clear if each.quarter_turns != turns]
    extra = [each for each in yunet.survey(pixels, weights, turns) if not any(map(each.is_same, turned))]
    plain = [each for each in extra if each.score >= _PLAIN]

    def weighed(place: Sighting) -> Sighting:
        if place.score >= _PLAIN:
            return place
        evidence = (
            place.score
            + yunet.second_opinion(pixels, weights, place, turns)
            + _BUILT_IN_WEIGHT * max((each.score for each in filter(place.is_same, seen)), default=0)
            + _COMPANY_WEIGHT * company(place, turns, plain)
        )
        return replace(place, score=float(np.interp(evidence, _EVIDENCE, _SCORES)))

    return distinct([*(each for each in seen if each.score >= _ALONE), *map(weighed, extra)])
