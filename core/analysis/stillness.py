"""Whether a video frame shows a face so like an earlier one that it need not be parsed or painted again.

The comparison is on the canvas, where a head's motion and most of its speech have been taken out.
"""

import functools
from dataclasses import replace

import cv2
import numpy as np

from guise.core.analysis.sample import Sample, log_colour
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.alignment import Alignment
from guise.core.geometry.zones import ramp, shrink
from guise.core.mmda.model import Basis

_GLIMPSE_STEP = 8  # canvas pixels
# Log units. Anything that counts as lying in front of a face differs from it by 0.36 or more.
_MOST_ANYWHERE, _MOST_OVERALL = 0.2, 0.018
_MOST_EXPRESSION = 0.6  # in any term; a blink is about 2, and a smile more
_FRESH_SHARES = (0.7, 0.35)  # that a new sample has in the masks and the light: if it looks new, and if not
_MOST_UNPAINTED = 0.025  # of a face, that has come out from under its hair since it was painted
_MOST_PAINTED_EXPRESSION, _MOST_TURN = 1.0, 0.2  # in any term; radians


@functools.lru_cache(maxsize=2)
def _weights(basis: Basis) -> Array:
    """The eyes and mouth count for less: what moves inside them comes from each frame anyway."""
    zones, face = basis.zones, ramp(basis.reference.inside, 2, 10)
    return shrink(face * (1 - 0.7 * np.maximum(zones.eyes, zones.lips)), _GLIMPSE_STEP)[..., None]


def glimpse_of(pixels: Pixels, alignment: Alignment, basis: Basis) -> Array:
    """A coarse texture in log colour, for `looks_the_same`."""
    return log_colour(shrink(alignment.glimpse(pixels), _GLIMPSE_STEP // 2)) * _weights(basis)


def looks_the_same(glimpses: tuple[Array, Array], expressions: tuple[Array, Array]) -> bool:
    """Whether light, expression and whatever hides the face are as they were."""
    change = cv2.absdiff(*glimpses)
    return bool(
        change.max() < _MOST_ANYWHERE
        and max(cv2.mean(change)) < _MOST_OVERALL
        and np.abs(np.subtract(*expressions)).max() < _MOST_EXPRESSION
    )


def poses_the_same(expressions: tuple[Array, Array], yaws: tuple[float, float]) -> bool:
    """Whether one painting will do for two expressions and turns of the head."""
    moved = np.abs(np.subtract(*expressions)).max()
    return bool(moved < _MOST_PAINTED_EXPRESSION and abs(yaws[0] - yaws[1]) < _MOST_TURN)


def paints_the_same(key: Sample, now: Sample) -> bool:
    """Whether the painting of `key` will do, under this frame's light."""
    return bool(
        np.maximum(now.masks.region - key.masks.region, 0).sum() < _MOST_UNPAINTED * now.masks.region.sum()
        and poses_the_same((key.expression, now.expression), (key.pose.yaw, now.pose.yaw))
        and np.abs(now.masks.eyes - key.masks.eyes).max() < 0.5
    )


def calmed(now: Sample, before: Sample, *, same: bool) -> Sample:
    """A sample, averaged with the one before. Else the noise in each new one would pulse.

    A change of the whole light is followed at once, or the face would lag behind the neck.
    """
    share = _FRESH_SHARES[same]
    shading = before.light - before.tone
    light = now.tone + shading + share * (now.light - now.tone - shading)
    return replace(now, masks=before.masks.towards(now.masks, share), light=light.astype(np.float32))
