"""Changes of skin tone, held to colours that skin can have."""

import numpy as np

from core.analysis.sample import FLARE
from core.arrays import Array

_DARKEST, _LIGHTEST = np.log(42 + FLARE), np.log(222 + FLARE)  # grey levels that leave room for shading
_OFF_LINE = np.array([0, 0.015, 0.05], np.float32)  # log units that a tone may stray from the skin line


def tone_change(wanted: Array, tone: Array, skin_line: Array, colour: float) -> Array:
    """The nearest change to `wanted` (3,) that keeps `tone` on the line of real skin, and a grey photo grey."""
    room = max(_LIGHTEST - tone[0] if wanted[0] > 0 else tone[0] - _DARKEST, 0.02)
    along = room * np.tanh(wanted[0] / room) * skin_line
    change = along + np.clip(wanted - wanted[0] * skin_line, -_OFF_LINE, _OFF_LINE)
    # Lightening drains colour. Skin that was pale under this light would otherwise turn grey or blue.
    change[1:] = np.maximum(change[1:], -0.4 * np.abs(tone[1:])) * colour
    return change.astype(np.float32)
