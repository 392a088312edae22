"""Whether a video frame shows a face so like an earlier one that its texture need not be taken again.

The comparison is on the canvas, where a head's motion and most of its speech have been taken out.
"""

import functools
from dataclasses import replace

import cv2
import numpy as np

from core.analysis.sample import Sample, log_colour
from core.arrays import Array, Pixels
from core.geometry.reference import GLIMPSE_STEP
from core.geometry.zones import shrink
from core.mmda.model import Basis

# Log units. Anything that counts as lying in front of a face differs from it by 0.36 or more.
_MOST_ANYWHERE, _MOST_OVERALL = 0.16, 0.022
_FRESH_SHARE = 0.4  # of a new texture that looks the same as the last
_MOST_EXPRESSION = 0.4  # in any term; a blink is about 2, and a smile more


@functools.lru_cache(maxsize=2)
def _weights(basis: Basis) -> Array:
    """The eyes and mouth count for less: what moves inside them comes from each frame anyway."""
    zones = basis.zones
    return shrink(zones.face * (1 - 0.7 * np.maximum(zones.eyes, zones.lips)), GLIMPSE_STEP)[..., None]


def glimpse_of(pixels: Pixels, landmarks: Array, basis: Basis) -> Array:
    """A coarse texture in log colour, for `looks_the_same`."""
    return log_colour(basis.reference.glimpse(pixels, landmarks)) * _weights(basis)


def looks_the_same(before: Sample, now: Sample, glimpses: tuple[Array, Array]) -> bool:
    """Whether light, expression and whatever hides the face are as they were."""
    change = cv2.absdiff(*glimpses)
    return bool(
        change.max() < _MOST_ANYWHERE
        and max(cv2.mean(change)) < _MOST_OVERALL
        and np.abs(now.expression - before.expression).max() < _MOST_EXPRESSION
    )


def calmed(now: Sample, before: Sample) -> Sample:
    """A sample, averaged with one that looks the same. Else the noise in each new texture would pulse."""
    new, old = now.appearance, before.appearance

    def mixed(fresh: Array, stale: Array) -> Array:
        return stale + _FRESH_SHARE * (fresh - stale)

    appearance = replace(new, texture=mixed(new.texture, old.texture), tone=mixed(new.tone, old.tone))
    return replace(now, appearance=appearance, expression=mixed(now.expression, before.expression))
