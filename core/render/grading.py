"""Giving a new face the colour that the photo's skin has at each lightness.

That brings warm shadows, and the pink of a face that a flash has burnt out. The photo's spread of lightness
is not copied: on a drawn face it looks harsh.
"""

import cv2
import numpy as np

from guise.core.domain.arrays import Array
from guise.core.geometry.zones import Zones

_RANKS = (0.01, 0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98)  # of lightness, the darkest first
_MOST = 0.15  # log units; more is a coloured lamp, or background that passed for face
_ALIKE = 0.3  # deviations of lightness within which pixels have a say in a rank's colour
_FEW = 8  # pixels; a colour that fewer show counts for less
_STEP = 3  # canvas pixels between those that are compared


def _colours_at(levels: Array, pixels: Array, reach: float) -> tuple[Array, Array]:
    """The mean colour of the `pixels` (n, 3) near each of these `levels` of lightness, and their number."""
    near = np.exp(-(((pixels[:, 0] - levels[:, None]) / reach) ** 2) / 2)
    counts = near.sum(axis=1, keepdims=True)
    return near @ pixels[:, 1:] / (counts + 1e-6), counts


def grading_of(face: Array, photo: Array, visible: Array, zones: Zones) -> Array:
    """What to add to a `face` for the colours of a `photo`. All are on the canvas, in log opponent colour."""
    compared = (visible * np.maximum(zones.bare, zones.brows))[::_STEP, ::_STEP] > 0.9
    if not compared.any():
        return np.zeros_like(face)
    new, old = (each[::_STEP, ::_STEP][compared] for each in (face, photo))
    levels, reach = np.quantile(new[:, 0], _RANKS), _ALIKE * old[:, 0].std() + 1e-3
    (had, _), (wanted, counts) = (_colours_at(levels, each, reach) for each in (new, old))
    curves = _MOST * np.tanh((wanted - had) * counts / (counts + _FEW) / _MOST)
    lightness = cv2.extractChannel(face, 0)
    return cv2.merge([0 * lightness, *(np.interp(lightness, levels, each).astype("f") for each in curves.T)])
