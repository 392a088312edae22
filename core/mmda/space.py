"""Multimodal discriminant analysis: Sim and Zhang, "Controllable Face Privacy" (2015), section III-B.

In the paper's symbols, P whitens, V = [V1 ... VK V0] is orthogonal, y = V'P'x and x = PrVy.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import UsageError

UNLABELLED = -1
_RARE = 3  # faces; in a large set, a combination with so few gets half its say, or one face would rule it


@dataclass(frozen=True, eq=False)
class Space:
    """An invertible map between face vectors and parameters.

    The parameters are each mode's (one fewer than its classes), in order, and then the residual, s.
    `components` (n, D) are orthonormal, `spread` (n,) is the deviation along each, `rotation` (n, n) is V,
    and `constants[mode]` (classes, classes - 1) holds the parameters of each class.
    """

    mean: Array
    components: Array
    spread: Array
    rotation: Array
    constants: Mapping[str, Array]

    @cached_property
    def slices(self) -> dict[str, slice]:
        """Where each mode lies in the parameters."""
        ends = np.cumsum([constants.shape[1] for constants in self.constants.values()])
        return {
            mode: slice(int(end) - constants.shape[1], int(end))
            for (mode, constants), end in zip(self.constants.items(), ends, strict=True)
        }

    @property
    def residual(self) -> slice:
        """Where s lies in the parameters."""
        return slice(max(part.stop for part in self.slices.values()), len(self.spread))

    def decompose(self, vectors: Array) -> Array:
        """Vectors (..., D) to parameters (..., n)."""
        return ((vectors - self.mean) @ self.components.T / self.spread) @ self.rotation

    def displace(self, change: Array) -> Array:
        """How vectors (..., D) move when their parameters move by `change` (..., n)."""
        return (change @ self.rotation.T * self.spread).astype(self.components.dtype) @ self.components

    def displace_modes(self, change: Array) -> Array:
        """The same for the modes' part of `change` alone, at a fortieth of the cost."""
        return change[..., : self.residual.start].astype(self.components.dtype) @ self._mode_patterns

    @cached_property
    def _mode_patterns(self) -> Array:
        return self.displace(np.eye(self.residual.start, len(self.spread)))

    def synthesise(self, parameters: Array) -> Array:
        """Parameters (..., n) to vectors (..., D)."""
        return self.mean + self.displace(parameters)

    def with_shares(self, parameters: Array, mode: str, shares: Array) -> Array:
        """A copy of `parameters` with a mode set to a mix of its classes."""
        parameters = parameters.copy()
        parameters[self.slices[mode]] = shares @ self.constants[mode]
        return parameters

    def shares(self, mode: str, parameters: Array) -> Array:
        """The mix of classes, summing to 1, that equals a mode's parameters. Past a class, some are
        negative."""
        corners = np.column_stack([self.constants[mode], np.ones(len(self.constants[mode]))])
        return np.linalg.solve(corners.T, np.append(parameters[self.slices[mode]], 1))

    def likely_shares(self, mode: str, parameters: Array) -> Array:
        """`shares`, without the negative ones."""
        shares = np.maximum(self.shares(mode, parameters), 0)
        return shares / shares.sum()


def _balance(labels: Array) -> Array:
    """Weights that give every combination of classes about an equal say, as in a full-factorial set."""
    _, cell, counts = np.unique(labels, axis=0, return_inverse=True, return_counts=True)
    weights = 1 / (counts[cell.ravel()] + min(_RARE, np.median(counts) - 1))
    return weights / weights.sum()


def _principal(rows: Array, limit: int) -> tuple[Array, Array]:
    """The leading right singular vectors and values, through the small Gram matrix."""
    variances, mixes = np.linalg.eigh((rows @ rows.T).astype(np.float64))
    rank = int((variances > variances[-1] * np.finfo(rows.dtype).eps * 100).sum())
    order = np.argsort(-variances)[: min(limit, rank)]
    spread = np.sqrt(variances[order])
    return (mixes[:, order] / spread).T.astype(rows.dtype) @ rows, spread


def fit(vectors: Array, labels: Mapping[str, Array], *, components: int) -> Space:
    """Fit to `vectors` (N, D), keeping at most `components` dimensions.

    `labels[mode]` (N,) numbers each vector's class from 0. A vector that is `UNLABELLED` in any mode
    only helps to choose the principal components.
    """
    table = np.column_stack(list(labels.values()))
    labelled = (table != UNLABELLED).all(axis=1)
    weights = np.zeros(len(vectors))
    weights[labelled] = _balance(table[labelled])
    mean = (weights @ vectors).astype(vectors.dtype)
    say = np.where(labelled, weights * labelled.mean(), 1 / len(vectors))
    basis, spread = _principal((vectors - mean) * np.sqrt(say).astype(vectors.dtype)[:, None], components)
    white = (vectors - mean) @ basis.T / spread

    means, bases = {}, []
    for mode, classes in labels.items():
        members = [weights * (classes == number) for number in range(classes.max() + 1)]
        if len(members) < 2 or min(member.sum() for member in members) == 0:
            raise UsageError(f"{mode} needs two classes or more, each with a fully labelled face")
        means[mode] = np.array([member @ white / member.sum() for member in members])
        # Whitened, the between- and within-class scatters sum to I, so the class means span Fisher's
        # subspace.
        bases.append(np.linalg.svd(means[mode] - means[mode].mean(axis=0))[2][: len(members) - 1].T)

    stacked = np.hstack(bases)
    if stacked.shape[1] >= len(spread) or np.linalg.matrix_rank(stacked, tol=1e-3) < stacked.shape[1]:
        raise UsageError("the faces are too few, or the classes too entangled, to tell the attributes apart")
    # The subspaces are exactly orthogonal only for independent samples, one to a cell. The nearest orthogonal
    # frame favours no mode, and leaves them as they are in that case.
    left, _, right = np.linalg.svd(stacked)
    count = stacked.shape[1]
    rotation = np.hstack([left[:, :count] @ right, left[:, count:]])
    frames = np.split(rotation[:, :count], np.cumsum([base.shape[1] for base in bases])[:-1], axis=1)
    constants = {mode: means[mode] @ frame for mode, frame in zip(labels, frames, strict=True)}
    return Space(mean, basis, spread, rotation, constants)
