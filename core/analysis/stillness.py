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
from guise.core.geometry.zones import Zones, blur, ramp, shrink
from guise.core.mmda.model import Basis

_GLIMPSE_STEP = 8  # canvas pixels
# Log units. Anything that counts as lying in front of a face differs from it by 0.36 or more.
_MOST_ANYWHERE, _MOST_OVERALL = 0.2, 0.018
_MOST_EXPRESSION = 0.6  # in any term; a blink is about 2, and a smile more
_FRESH_SHARES = (0.7, 0.35)  # that a new sample has in the masks and the light: if it looks new, and if not
_WAVERING = 5  # canvas pixels by which the parser's outline of a face wavers
_MOST_BARED = 0.9  # of a spot of that size; a wavering outline bares less
_STANDS_OUT = 0.5  # log units from which a bared pixel counts twice; dark hair on skin is more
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


def widened(key: Sample, now: Sample, zones: Zones) -> Sample:
    """A key frame's sample, fit to paint all of the face that shows `now`: itself, if it showed as much.

    Its painting would hold whatever lay on the rest, such as hair. That becomes a thing in front, under which
    the face is painted too, so what has been painted already stays as it is.
    """
    old, new = key.masks, now.masks
    bared = np.maximum(new.hole(zones) - old.hole(zones), 0)
    before, after = (log_colour(each.pixels)[..., 0] - each.tone[0] for each in (key, now))
    if blur(bared * (1 + np.abs(after - before) / _STANDS_OUT), _WAVERING).max() < _MOST_BARED:
        return key
    region = np.maximum(old.region, new.region)
    things = 1 - (1 - old.things) * np.divide(old.region, region, np.ones_like(region), where=region > 0)
    return replace(key, masks=replace(old, region=region, things=things, eyes=np.minimum(old.eyes, new.eyes)))


def calmed(now: Sample, before: Sample, *, same: bool) -> Sample:
    """A sample, averaged with the one before. Else the noise in each new one would pulse.

    A change of the whole light is followed at once, or the face would lag behind the neck.
    """
    share = _FRESH_SHARES[same]
    shading = before.light - before.tone
    light = now.tone + shading + share * (now.light - now.tone - shading)
    return replace(now, masks=before.masks.towards(now.masks, share), light=light.astype(np.float32))
