"""What a class looks like beyond its mean face. A mean loses whatever does not line up between faces."""

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.geometry.zones import ramp

ACCENTS = ("lines", "beard", "make-up")
# Shares of a class, which pass 1 beyond its mean face. A face that only keeps its gender gets no accent.
_PRONOUNCED = (1.1, 1.5)
_BEARD, _MAKE_UP = 0.7, 1.0
_LINES, _OLDER_LINES = {"middle": 0.24, "old": 0.45}, 0.6
_MOST_LINES = 0.8  # more is a caricature


def amounts_for(shares: dict[str, dict[str, float]]) -> Array:
    """How much of each of `ACCENTS` suits a face with these `shares` of each attribute's classes."""
    lines = sum(amount * max(shares["age"][name], 0) for name, amount in _LINES.items())
    past = np.array([shares["gender"]["male"], shares["gender"]["female"], shares["age"]["old"]])
    male, female, old = ramp(past, *_PRONOUNCED)
    return np.array(
        [min(lines + _OLDER_LINES * old, _MOST_LINES), _BEARD * male, _MAKE_UP * female], np.float32
    )
