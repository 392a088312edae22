"""The part of the residual that tells people apart: new people are drawn from it."""

import hashlib
from dataclasses import dataclass

import numpy as np

from guise.core.domain.arrays import Array

DIMENSIONS = 200
_OUTLIER = 2.0  # deviations; one feature beyond it makes a caricature


@dataclass(frozen=True, eq=False)
class People:
    """A person is k numbers of unit deviation, the most visible first. `variety` (k, residual) turns them
    into a residual, and `reader` (parameters + 1, k) estimates them from a photo's parameters and a constant
    1."""

    variety: Array
    reader: Array

    def draw(self, seed: int, draw: int = 0) -> Array:
        """A person (k,) who does not exist, and who depends on nothing but the arguments."""
        # A hash, since numpy does not promise the same numbers in later releases, and pseudonyms must last.
        count = len(self.variety)
        stream = hashlib.shake_256(f"identity {seed} {draw}".encode()).digest(8 * count)
        radius, turn = (np.frombuffer(stream, "<u4").reshape(2, count) + 0.5) / 2**32
        person = np.clip(np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * turn), -_OUTLIER, _OUTLIER)
        # Everyone lies equally far from the mean: near it, hair and outline would decide a match.
        return person / np.sqrt(np.mean(person**2))

    def read(self, parameters: Array) -> Array:
        """Parameters (..., n) to the person (..., k)."""
        return parameters @ self.reader[:-1] + self.reader[-1]


def from_singles(parameters: Array, residual: slice, sizes: Array) -> People:
    """Principal directions, from the `parameters` (N, n) of one photo of each person. `sizes` (residual,
    residual) is the Gram matrix of the residual's patterns, by which the directions are put in order."""
    rows = parameters[:, residual] - parameters[:, residual].mean(axis=0)
    # Everyone has an equal say, or a few deeply lined faces would leave their lines on every new one.
    lengths = np.sqrt(np.einsum("ij,ij->i", rows @ sizes, rows))
    rows = rows * np.minimum(np.median(lengths) / np.maximum(lengths, 1e-9), 1)[:, None]
    _, spread, directions = np.linalg.svd(rows / np.sqrt(len(rows)), full_matrices=False)
    kept = spread > 1e-3 * spread[0]
    variety = spread[kept, None] * directions[kept]
    turn = np.linalg.eigh(variety @ sizes @ variety.T)[1][:, ::-1][:, :DIMENSIONS]
    reader = np.zeros((parameters.shape[1] + 1, turn.shape[1]))
    reader[residual] = directions[kept].T / spread[kept] @ turn
    return People(turn.T @ variety, reader)
