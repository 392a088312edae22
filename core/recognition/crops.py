"""The aligned crops that recognisers look at."""

import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.sampling import sample_affine

# Pixels; where ArcFace and SFace put the eyes, nose tip and mouth corners in their 112 x 112 crop.
_STANDARD_POINTS = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
STANDARD_SIZE = (112, 112)
INNER_SIZE = (80, 96)  # width and height in pixels: brow to chin, at the standard scale
INNER_POINTS = _STANDARD_POINTS - (16.4, 22)
_OVAL_POWER = 2.6  # a little squarer than an ellipse, so that the brows' ends stay in
_OVAL_EDGE = 0.12  # of the radius
_FLAT = 2.0  # grey levels; keeps the noise of a featureless patch from being magnified


def _oval() -> Array:
    x, y = (np.abs(np.linspace(-1, 1, side)) ** _OVAL_POWER for side in INNER_SIZE)
    radius = (x + y[:, None]) ** (1 / _OVAL_POWER)
    return np.clip((1.04 - radius) / _OVAL_EDGE, 0, 1).astype(np.float32)


_OVAL = _oval()
_WEIGHTS = (_OVAL / _OVAL.sum()).ravel()


def _similarity(source: Array, target: Array) -> Array:
    """The rotation, scale and shift (2, 3) that best maps `source` points to `target`."""
    a, b = source @ (1, 1j), target @ (1, 1j)
    turn = np.vdot(a - a.mean(), b - b.mean()) / np.vdot(a - a.mean(), a - a.mean())
    shift = b.mean() - turn * a.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def standard_crop(pixels: Pixels, keypoints: Array) -> Pixels:
    return sample_affine(pixels, _similarity(_STANDARD_POINTS, keypoints), STANDARD_SIZE)


def inner_crop(pixels: Pixels, keypoints: Array) -> Pixels:
    return sample_affine(pixels, _similarity(INNER_POINTS, keypoints), INNER_SIZE)


def without_context(crop: Array) -> Array:
    """An inner crop with its corners faded out and each colour channel standardised, as float32.

    A face is compared with its altered self in the same photo, so hair, background, light and skin tone
    must not count as likeness.
    """
    values = crop.reshape(-1, 3).astype(np.float32)
    values -= _WEIGHTS @ values
    values /= np.sqrt(_WEIGHTS @ values**2 + _FLAT**2)
    return values.reshape(crop.shape) * _OVAL[..., None]
