"""The part of the residual that tells people apart: new people are drawn from it.

The rest of the residual is light, lens and expression, which looks like blotches on anyone else's photo.
"""

import hashlib
from dataclasses import dataclass

import numpy as np

from core.arrays import Array

DIMENSIONS = 160
_OUTLIER, _LEAST_SIZE = 1.8, 0.8  # deviations
# The first few dimensions are most of what the eye sees, and little of what a recogniser does. So chance
# decides them, which makes two draws look different, and leaning away leaves them nearly alone, which keeps
# it natural.
_VISIBLE = 7
_CHANCE, _LEANING = (1.5, 1.0), (0.25, 1.0)  # weights of the first dimension, and from there on
_UNREPEATED_SHARE = 0.5  # of a photo's deviation, taken for the person's where nobody has two photos


@dataclass(frozen=True, eq=False)
class People:
    """A person is k numbers of unit deviation, the most visible first. `variety` (k, residual) turns them
    into a residual, and `reader` (parameters + 1, k) estimates them from a photo's parameters and a constant
    1."""

    variety: Array
    reader: Array

    def draw(self, seed: int, draw: int = 0) -> Array:
        """The residual s of a person who does not exist. It depends on nothing but the arguments."""
        # A hash, since numpy does not promise the same numbers in later releases, and pseudonyms must last.
        count = len(self.variety)
        stream = hashlib.shake_256(f"identity {seed} {draw}".encode()).digest(8 * count)
        radius, turn = (np.frombuffer(stream, "<u4").reshape(2, count) + 0.5) / 2**32
        return self._residual(np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * turn), _CHANCE)

    def read(self, parameters: Array) -> Array:
        """Parameters (..., n) to the person (..., k)."""
        return parameters @ self.reader[:-1] + self.reader[-1]

    def opposite(self, parameters: Array) -> Array:
        """The residual of a person who differs from the mean in the opposite way to this face."""
        return -self.towards(self.read(parameters))

    def towards(self, person: Array) -> Array:
        """The residual that leans a face towards a person (k,)."""
        return self._residual(person, _LEANING)

    def _residual(self, person: Array, weights: tuple[float, float]) -> Array:
        # Everyone lies about equally far from the mean: near it, hair and outline would decide a match.
        person = np.clip(person, -_OUTLIER, _OUTLIER)
        person /= max(np.sqrt(np.mean(person**2)), _LEAST_SIZE)
        return person * np.interp(np.arange(len(person)), (0, _VISIBLE), weights) @ self.variety


def from_singles(parameters: Array, residual: slice) -> People:
    """Principal directions, from the `parameters` (N, n) of one photo of each person."""
    rows = parameters[:, residual] - parameters[:, residual].mean(axis=0)
    _, spread, directions = np.linalg.svd(rows / np.sqrt(len(rows)), full_matrices=False)
    kept = np.flatnonzero(spread > 1e-3 * spread[0])[:DIMENSIONS]
    reader = np.zeros((parameters.shape[1] + 1, len(kept)))
    reader[residual] = directions[kept].T / spread[kept]
    return People(_UNREPEATED_SHARE * spread[kept, None] * directions[kept], reader)
