"""The part of the residual that tells people apart: new people are drawn from it.

The rest of the residual is light, lens and expression, which looks like blotches on anyone else's photo.
"""

import hashlib
from dataclasses import dataclass

import numpy as np

from core.arrays import Array

_DIMENSIONS = 160
_OUTLIER = 2.0  # deviations
_UNREPEATED_SHARE = 0.5  # of a photo's deviation, taken for the person's where nobody has two photos


@dataclass(frozen=True, eq=False)
class People:
    """A person is k numbers of unit deviation. `variety` (k, residual) turns them into a residual, and
    `reader` (parameters + 1, k) estimates them from a photo's parameters and a constant 1."""

    variety: Array
    reader: Array

    def draw(self, seed: int, draw: int = 0) -> Array:
        """The residual s of a person who does not exist. It depends on nothing but the arguments."""
        # A hash, since numpy does not promise the same numbers in later releases, and pseudonyms must last.
        count = len(self.variety)
        stream = hashlib.shake_256(f"identity {seed} {draw}".encode()).digest(8 * count)
        radius, turn = (np.frombuffer(stream, "<u4").reshape(2, count) + 0.5) / 2**32
        return self._residual(np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * turn))

    def opposite(self, parameters: Array) -> Array:
        """The residual of a person who differs from the mean in the opposite way to this face."""
        return -self._residual(np.append(parameters, 1) @ self.reader)

    def _residual(self, person: Array) -> Array:
        # Everyone lies equally far from the mean: near it, hair and outline would decide a match.
        person = np.clip(person, -_OUTLIER, _OUTLIER)
        return person * np.sqrt(len(person)) / max(np.linalg.norm(person), 1e-6) @ self.variety


def from_repeats(parameters: Array, residual: slice, names: Array) -> People:
    """Fisher's directions, from the `parameters` (N, n) of several photos of each of the people in
    `names`."""
    from scipy.linalg import eigh

    known = np.column_stack([parameters[:, : residual.start], np.ones(len(parameters))])
    expected = np.linalg.lstsq(known, parameters[:, residual], rcond=None)[0]
    rows = parameters[:, residual] - known @ expected
    _, person, counts = np.unique(names, return_inverse=True, return_counts=True)
    means = np.array([rows[person == number].mean(axis=0) for number in range(len(counts))])
    scatter = rows - means[person]
    within = scatter.T @ scatter / (len(rows) - len(counts))
    between = np.cov(means[counts > 2].T) - within * np.mean(1 / counts[counts > 2])
    ratios, directions = (part[..., ::-1][..., :_DIMENSIONS] for part in eigh(between, within))
    ratios = np.maximum(ratios, 0)
    reader = np.vstack([-expected[:-1], np.eye(len(within)), -expected[-1:]]) @ directions
    return People((within @ directions * np.sqrt(ratios)).T, reader / np.sqrt(ratios + 1))


def from_singles(parameters: Array, residual: slice) -> People:
    """Principal directions, from the `parameters` (N, n) of one photo of each person."""
    rows = parameters[:, residual] - parameters[:, residual].mean(axis=0)
    _, spread, directions = np.linalg.svd(rows / np.sqrt(len(rows)), full_matrices=False)
    kept = np.flatnonzero(spread > 1e-3 * spread[0])[:_DIMENSIONS]
    reader = np.zeros((parameters.shape[1] + 1, len(kept)))
    reader[residual] = directions[kept].T / spread[kept]
    return People(_UNREPEATED_SHARE * spread[kept, None] * directions[kept], reader)
