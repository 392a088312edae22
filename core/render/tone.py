"""Changes of skin tone, held to colours that skin can have."""

import cv2
import numpy as np

from guise.core.analysis.sample import FLARE
from guise.core.domain.arrays import Array
from guise.core.geometry.zones import tinted
from guise.core.mmda.encoding import TO_RGB

_DARKEST, _LIGHTEST = np.log(42 + FLARE), np.log(188 + FLARE)  # grey levels that leave room for shading
_WHITE = float(np.log(255 + FLARE))
_OFF_LINE = np.array([0, 0.015, 0.05], np.float32)  # log units that a tone may stray from the skin line
_PALEST = np.array([0.25, 0.29])  # redness and yellowness of light skin in white light
_PALEST_DARK = np.array([0.3, 0.32])
_RICHEST_LIGHT = np.array([0.33, 0.38])
_GREYEST, _LEAST_PLAY = 0.45, 0.025  # of the way to grey; log units
_REDDEST = 0.17  # log units; the generated faces wear lipstick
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


def toned_levels(change: Array) -> Array:
    """A table (256, 1, 3) that makes a `change` of tone, and eases off where it would burn out highlights."""
    logs, step = np.log(np.arange(256) + FLARE)[:, None], TO_RGB @ change
    room, lift = np.maximum(_WHITE - logs, 0.02), np.maximum(step, 0)
    levels = np.exp(logs + step - lift + room * np.tanh(lift / room)) - FLARE
    return np.clip(levels + 0.5, 0, 255).astype(np.uint8)[:, None]


def held_to_hue(colours: Array, skin: Array) -> Array:
    """Log `colours` (..., 2), relative to the `skin`'s (2,), without the greens and blues that no face has.

    A face runs from its skin's colour halfway to grey, and a little towards red.
    """
    depth = max(float(np.linalg.norm(skin)), 1e-3)
    hue = np.array([skin, (skin[1], -skin[0])], np.float32) / depth
    along, redder = cv2.split(cv2.transform(colours, hue))
    floors = _GREYEST * depth + _LEAST_PLAY, _LEAST_PLAY
    held = [
        np.maximum(plane, floor * np.tanh(plane / floor) * (plane < 0))
        for plane, floor in zip((along, redder), floors, strict=True)
    ]
    held[1] = np.minimum(held[1], _REDDEST * np.tanh(np.abs(held[1]) / _REDDEST))
    return cv2.transform(cv2.merge(held), hue.T)
