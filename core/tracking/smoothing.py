"""Steadying the mesh without making it trail the face."""

import numpy as np

from guise.core.domain.arrays import Array

_JITTER = 0.012  # of the face's size: about how far the network's points wander on a face that is still
_LEAST_JITTER = 1.4  # pixels; a small face gives it less to hold on to
_LEAST_GAIN = 0.15  # the share of a new measurement that is always taken, so that no error lasts


def steadied(expected: Array, measured: Array) -> Array:
    """Landmarks (n, 3) between last frame's, already carried along by the picture's flow, and the new ones.

    The head's motion is thus never averaged, and so never late. What is left is either jitter, which is
    damped, or a change of expression, which is larger and passes at once.
    """
    size = float(np.ptp(measured[:, :2], axis=0).max())
    change = measured - expected
    surprise = (change[:, :2] ** 2).sum(axis=1) / max(_JITTER * size, _LEAST_JITTER) ** 2
    gain = _LEAST_GAIN + (1 - _LEAST_GAIN) * surprise / (1 + surprise)
    return expected + gain[:, None] * change
