"""Tone mapping from HDR (PQ or HLG, ITU-R BT.2100) to ordinary BT.709, and back.

FFmpeg's own either clips everything above reference white or dims it to 60%, and takes seconds to start.
"""

import functools

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.media.colour.codes import PQ

WHITE_LEVEL = 228  # what reference white is mapped to
_WHITE = 203.0  # cd/m2; reference white (ITU-R BT.2408)
_KNEE = 0.5  # of reference white; light below it, skin included, is kept as it is
_PEAK = 10_000 / _WHITE  # the most that PQ holds
# The levels above white that are spread evenly over the stops. An export keeps the highlights, so the search
# must see a face in them: this leaves it three levels a stop.
_EVEN_LEVELS = 18
_LEVELS = 1 << 16
_BAND = 16  # rows at a time, which stay in the processor's cache
_TO_BT709 = np.array(  # from BT.2020 primaries, in linear light (ITU-R BT.2407)
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


@functools.cache
def light_table(curve: int) -> Array:
    """Displayed light, in units of reference white, for each 16-bit signal value."""
    signal = np.linspace(0, 1, _LEVELS)
    if curve == PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    else:  # on the nominal display of 1000 cd/m2, whose system gamma is 1.2
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    return (nits / _WHITE).astype(np.float32)


@functools.cache
def _signal_table() -> Array:
    """The 8-bit value for light up to the peak, indexed by its square root for the shadows' sake."""
    light = np.linspace(0, 1, _LEVELS) ** 2 * _PEAK
    over, glare = np.maximum(light.clip(max=1) - _KNEE, 0) / (1 - _KNEE), light.clip(min=1)
    rolled = np.minimum(light, _KNEE) + (1 - _KNEE) * over / (1 + over)
    levels = WHITE_LEVEL * (rolled / rolled[-1]) ** (1 / 2.4)  # BT.1886's gamma
    levels += (255 - WHITE_LEVEL - _EVEN_LEVELS) * (1 - glare**-3)  # goes on at the same slope
    return np.round(levels + _EVEN_LEVELS * np.log(glare) / np.log(_PEAK)).astype(np.uint8)


def tone_map(signal: Array, curve: int) -> Pixels:
    """`signal` (height, width, 3) is 16-bit RGB with BT.2020 primaries, on one of `HDR_CURVES`."""
    pixels, matrix = np.empty(signal.shape, np.uint8), _TO_BT709 / np.float32(_PEAK)
    for top in range(0, len(signal), _BAND):
        light = cv2.transform(light_table(curve).take(signal[top : top + _BAND], mode="clip"), matrix)
        root = cv2.sqrt(np.maximum(light, 0, out=light)) * (_LEVELS - 1)
        _signal_table().take(root.astype(np.intp), mode="clip", out=pixels[top : top + _BAND])
    return pixels


@functools.cache
def _inverse_tables(curve: int) -> tuple[Array, Array]:
    """The light of each 8-bit value, in shares of the peak; and the signal for each such light's root."""
    shares, levels = np.linspace(0, 1, _LEVELS) ** 2, _signal_table()
    light = shares[np.searchsorted(levels, np.arange(256)) + np.bincount(levels) // 2]
    signal = np.interp(shares * _PEAK, light_table(curve), np.linspace(0, 1, _LEVELS))
    return light.astype(np.float32), signal.astype(np.float32)


def expand(pixels: Pixels, curve: int) -> Array:
    """The signal, from 0 to 1, that `tone_map` would turn into these pixels."""
    light, signal = _inverse_tables(curve)
    wide = cv2.transform(light.take(pixels), np.linalg.inv(_TO_BT709))
    return signal.take((cv2.sqrt(wide) * (_LEVELS - 1) + 0.5).astype(np.intp), mode="clip")
