"""Changes of skin tone, held to colours that skin can have."""

import numpy as np

from core.analysis.sample import FLARE
from core.arrays import Array
from core.geometry.zones import tinted
from core.mmda.encoding import TO_RGB, Appearance

_DARKEST, _LIGHTEST = np.log(42 + FLARE), np.log(188 + FLARE)  # grey levels that leave room for shading
_WHITE = float(np.log(255 + FLARE))
_OFF_LINE = np.array([0, 0.015, 0.05], np.float32)  # log units that a tone may stray from the skin line
_PALEST = np.array([0.25, 0.29])  # redness and yellowness of light skin in white light
_PALEST_DARK = np.array([0.3, 0.32])
_RICHEST_LIGHT = np.array([0.33, 0.38])
_EVENING = np.array([0.3, 0.6, 0.6], np.float32)


def tone_change(wanted: Array, tone: Array, skin_line: Array, colour: float) -> Array:
    """The nearest change to `wanted` (3,) that keeps `tone` on the line of real skin, and a grey photo
    grey."""
    room = max(_LIGHTEST - tone[0] if wanted[0] > 0 else tone[0] - _DARKEST, 0.02)
    lightness = room * np.tanh(wanted[0] / room)
    change = lightness * skin_line
    # Skin that is rich under this light would turn orange or red.
    change[1:] -= np.clip(lightness, 0, 0.5) * np.maximum(tone[1:] + change[1:] - _RICHEST_LIGHT, 0)
    # Lightening drains colour. Skin that is already pale under this light would turn grey or blue.
    change[1:] = np.maximum(change[1:], np.minimum(_PALEST - tone[1:], 0.3 * max(lightness, 0)))
    # Darkened, the same skin would turn ashen.
    change[1:] += np.clip(-lightness / 0.5, 0, 1) * np.clip(_PALEST_DARK - tone[1:] - change[1:], 0, 0.14)
    change += np.clip(wanted - wanted[0] * skin_line, -_OFF_LINE, _OFF_LINE)
    change[1:] *= colour
    return change.astype(np.float32)


def retone(shading: Array, change: Array) -> Array:
    """A `change` of tone for each pixel, given its `shading` (..., 3): its log colour less the skin's mean.

    Dark skin shows the colour of the room in its shine. Light skin does not, so lightening also evens it.
    """
    return tinted(np.clip(shading, -0.5, 1), -np.clip(change[0] / 0.6, 0, 1) * _EVENING, change)


def unclipped(difference: Array, photo: Appearance, skin: Array) -> Array:
    """Give the `skin` whose red is burnt out the redness of the rest, in place, or its new shadows would be
    green."""
    burnt = photo.texture @ TO_RGB[0] > _WHITE - 0.02 - photo.tone @ TO_RGB[0]
    if 0.05 < (skin * burnt).sum() / (skin.sum() + 1) < 0.97:
        redness = difference[..., 1]
        redness[burnt] = np.maximum(redness[burnt], np.average(redness, weights=skin * ~burnt))
    return difference


def spare_highlights(change: Array, colour: Array) -> None:
    """Ease off, in place, a `change` (..., 3) where it would take a log `colour` to white and lose its
    shading."""
    room = np.maximum(_WHITE - colour[..., 0] - 0.7 * np.maximum(colour[..., 1], 0), 0.02)
    lift = np.maximum(change[..., 0], 0)
    change[..., 0] += room * np.tanh(lift / room) - lift
