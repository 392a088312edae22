"""How much contrast a face has, and raising it for a closer look. Brightening would bring it back."""

import numpy as np

from guise.core.detection.sighting import Sighting
from guise.core.domain.arrays import Array, Pixels

# In 8-bit levels. BlazeFace begins to miss a face whose tones span less than these.
_LOW, _LOW_IF_PALE = 32, 48
_PALE = 200
_LEAST_SPREAD = 0.25  # what rounding alone gives
_SPAN, _ROOM = 110, 88  # of a face's tones once raised, and from their mean to black and to white

_SPECKS = 0.02  # share of a face's darkest points, and of its lightest
_INNER, _SAMPLES = 0.4, 16  # how far from its centre a face's tones are taken, and at how many points across
_THIRDS = np.full(
    3, 1 / 3, np.float32
)  # all channels count alike, since a face in blue light has little luma


def contrast_of(colours: Array) -> float:
    """How many levels lie between the darkest and lightest of some colours (..., 3), but for a few specks."""
    greys = np.sort(colours.reshape(-1, 3) @ _THIRDS)
    specks = int(_SPECKS * len(greys))
    return float(greys[-1 - specks] - greys[specks]) if len(greys) else 0.0


def colours_at(pixels: Pixels, face: Sighting) -> Pixels:
    """Some pixels from within a face."""
    reach = _INNER * face.size
    step = max(1, int(2 * reach / _SAMPLES))
    rows, columns = (
        slice(max(0, int(at - reach)), max(0, int(at + reach) + 1), step) for at in (face.y, face.x)
    )
    return pixels[rows, columns]


def exposure_for(pixels: Pixels, face: Sighting) -> Array | None:
    """A map (3, 4) of colours that gives a face enough contrast, or None if it has that."""
    colours = colours_at(pixels, face)
    if not 0 < (contrast := contrast_of(colours)) < _LOW_IF_PALE:
        return None
    if contrast >= _LOW and colours.mean() < _PALE:
        return None
    gain = np.array([_SPAN / (contrast + 4 * _LEAST_SPREAD)])
    return np.column_stack([np.eye(3) * gain, _offset(colours.mean(axis=(0, 1)), gain)])


def _offset(mean: Array, gain: Array) -> Array:
    """What to add after a `gain`, so that a `mean` colour stays, or gets room from black and white."""
    grey = (mean @ _THIRDS)[..., None]
    lifted = np.minimum(gain, np.maximum(_ROOM / (grey + 0.1), 1))
    lowered = np.minimum(gain, np.maximum(_ROOM / (255.1 - grey), 1)) - 1
    return np.asarray(mean * (lifted + lowered - gain) - 255 * lowered)
