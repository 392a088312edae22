"""Evening out the shapes of two clouds of points whose means and covariances already agree.

A critic f(z) = sum of a * relu(u . z + b)^2 / 2 is fitted to tell the clouds apart with as little slope as it
can. Its gradient is then the shortest move that would make them alike, to first order, and is itself one
layer of ReLUs. Few units and a penalty on `a` keep it to the differences that new people will share.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from guise.core.domain.arrays import Array

_UNITS = 64
_STEPS = 60
_RATES = (0.15, 0.03, 0.02)  # Adam's, for u, b and a
_CORNERS = (-1.5, 0.5)  # standard deviations; the range over which b starts
_PENALTY = 0.025  # on the squares of a
_SPARSITY = 0.3  # of the penalty, on the sizes of a


@dataclass(frozen=True)
class Bend:
    """The critic: unit `directions` u (d, units), `offsets` b and `amounts` a."""

    directions: Array
    offsets: Array
    amounts: Array

    def units(self, rows: Array) -> Array:
        return np.maximum(rows @ self.directions + self.offsets, 0)

    @property
    def slope(self) -> Array:
        """The map (units, d) from `units` to the critic's gradient, which points towards the first cloud."""
        return (self.directions * self.amounts).T


def _loss(rows: Tensor, signed: Tensor, directions: Tensor, offsets: Tensor, amounts: Tensor) -> Tensor:
    directions = directions / directions.norm(dim=0)
    units, weights = (rows @ directions + offsets).relu(), signed.abs() / 2
    gap = signed @ units.square() @ amounts / 2
    # The gradient's affine part is free, since whitening the clouds again takes it back.
    weighted = units * weights[:, None]
    mean, linear = weighted.sum(0), rows.T @ weighted
    curved = units.T @ weighted - linear.T @ linear - mean.outer(mean)
    effort = amounts @ (curved * (directions.T @ directions)) @ amounts / 2
    return effort - gap + _PENALTY * (amounts.square() + _SPARSITY * amounts.abs()).sum()


def fit_bend(clouds: Sequence[Array], weights: Sequence[Array], random: np.random.Generator) -> Bend:
    """For two clouds (N, d), each white under its `weights`, which sum to one."""
    rows = torch.tensor(np.vstack(clouds), dtype=torch.float32)
    signed = torch.tensor(np.concatenate([weights[0], -weights[1]]), dtype=torch.float32)
    starts = random.normal(size=(rows.shape[1], _UNITS)), np.linspace(*_CORNERS, _UNITS), np.zeros(_UNITS)
    critic = [torch.tensor(start, dtype=torch.float32, requires_grad=True) for start in starts]
    groups = [{"params": [part], "lr": rate} for part, rate in zip(critic, _RATES, strict=True)]
    optimiser = torch.optim.Adam(groups, betas=(0.8, 0.95))
    for _ in range(_STEPS):
        optimiser.zero_grad()
        _loss(rows, signed, *critic).backward()
        optimiser.step()
    directions, offsets, amounts = (part.detach().numpy() for part in critic)
    return Bend(directions / np.linalg.norm(directions, axis=0), offsets, amounts)
