"""Carrying the photo's light over to a new face, without the old face's features."""

import cv2
import numpy as np

from core.arrays import Array
from core.geometry.reference import HEIGHT, WIDTH
from core.geometry.zones import blur, ramp, shrink

_STEP = 4  # canvas pixels to a cell
_BROAD = 3.5  # cells; anything finer that both sides share is a feature, not light


def _spread(values: Array, weights: Array, sigma: float, prior: Array) -> Array:
    """A weighted blur that falls back on `prior` where there is nothing to blur."""
    trust = 0.02
    return (blur(values * weights[..., None], sigma) + trust * prior) / (blur(weights, sigma) + trust)[
        ..., None
    ]


def light_on(difference: Array, weights: Array, inside: Array, *, broad: float = _BROAD) -> Array:
    """The part of `difference`, the photo less a model face, that is light. `weights` marks bare skin.

    Three things count: broad shading, shadows that fall on one side only, and whatever meets the outline,
    where the new face must join the photo without a seam.
    """
    coarse = shrink(weights, _STEP)
    values = shrink(difference * weights[..., None], _STEP) / (coarse[..., None] + 1e-4)
    mean = np.tensordot(coarse, values, 2) / (coarse.sum() + 1e-4)
    wide = _spread(values, coarse, broad, _spread(values, coarse, 2.5 * _BROAD, mean))
    fine = _spread(values, coarse, 0.9, wide) - wide
    one_sided = (fine - fine[:, ::-1]) / 2
    # Where one side has nothing of its own, its twin's shadow must not be mirrored onto it as a highlight.
    one_sided = np.clip(one_sided, np.minimum(fine, 0), np.maximum(fine, 0)) * np.array(
        [1.3, 0.5, 0.5], np.float32
    )
    rim = 1 - ramp(shrink(inside, _STEP), 3, 16)[..., None]
    light = wide + rim * fine + (1 - rim) * one_sided
    return cv2.resize(light.astype(np.float32), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
