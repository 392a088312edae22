"""The hardened variant's encoder of z_ind, solved in closed form. Templates are centred and scaled.

Women's templates vary along other directions than men's. PFRNet's losses do not see that, since they match
each value's moments and not how values vary together, and no linear map can hide it without dropping those
directions, and identity with them. So each gender gets its own map to one shared mean and covariance, and a
gate that reads the face's gender chooses between the two.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import expit
from torch import nn

from core.arrays import Array
from core.templates.attackers import fit_logistic
from core.templates.labelled import Labelled
from core.templates.verification import equal_error, pair_scores
from training import pfrnet_start as start

_EER_RATIO = 1.5  # allowed on the validation people; leaves a margin under the 1.6 that others should see
_SIZES = (40, 64, 128, 256)  # principal axes to keep: fewer are estimated better, and so leak less
_MOST_DROPPED = 8  # directions, of those whose spread tells the most
_GATE = 2.0  # log-odds on either side of zero over which the gate opens
_GATE_STRENGTH = 3.0  # the gate's C, times the template's size
_SHRINK = 0.02  # of the mean variance, added to each gender's covariance


@dataclass(frozen=True)
class _Gender:
    """A map (d + 1, axes) to a mean of zero, whose last row is the bias, and the covariance after it."""

    centring: Array
    covariance: Array


def _weights(train: Labelled) -> Array:
    """Half for each gender. A person counts as the root of their photos, which are far from independent."""
    _, ids, photos = np.unique(train.people, return_inverse=True, return_counts=True)
    weights = photos[ids] ** -0.5
    return weights / np.where(train.female, weights[train.female].sum(), weights[~train.female].sum()) / 2


def _power(matrix: Array, exponent: float) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values**exponent @ vectors.T


def _without_reading(rows: Array, gate: Array, weights: Array) -> Array:
    """The map (d + 1, d) that takes off the mean, and whatever goes with the gate's reading."""
    known = np.column_stack([rows @ gate[:-1] + gate[-1], np.ones(len(rows))])
    slope, mean = np.linalg.lstsq((known.T * weights) @ known, (known.T * weights) @ rows, rcond=None)[0]
    return np.vstack([np.eye(len(slope)) - np.outer(gate[:-1], slope), -mean - gate[-1] * slope])


def _genders(train: Labelled) -> tuple[Array, list[_Gender]]:
    """The gate (d + 1,), and women and men as it sees them, along principal axes of falling variance."""
    rows, weights = train.templates, _weights(train)
    reader = fit_logistic(train, _GATE_STRENGTH / rows.shape[1])
    gate = np.append(reader.coef_[0], reader.intercept_[0]) / _GATE
    axes = start.principal_axes(rows @ _without_reading(rows, gate, weights)[:-1], weights)
    female = expit(4 * (rows @ gate[:-1] + gate[-1]))  # as steep as a ramp from -1/2 to 1/2
    genders = []
    for share in (weights * female, weights * (1 - female)):
        centring = _without_reading(rows, gate, share) @ axes
        genders.append(_Gender(centring, np.cov((rows @ centring[:-1]).T, aweights=share)))
    return gate, genders


def _maps(genders: list[_Gender], size: int, dropped: int, random: np.random.Generator) -> list[Array]:
    """Each gender's map (d + 1, size) to the covariance midway between theirs."""
    women, men = (gender.covariance[:size, :size] for gender in genders)
    shrink = _SHRINK * np.trace(women + men) / 2 / size * np.eye(size)
    shared = (women + men) / 2 + shrink
    white = _power(shared, -0.5)
    # Along these directions women's variance is 1 + excess times the shared one, and men's 1 - excess.
    excess, directions = np.linalg.eigh(white @ (women - men) / 2 @ white)
    kept = np.argsort(np.argsort(-np.abs(excess))) >= dropped
    colour = directions.T @ _power(shared / np.trace(shared) * size, 0.5) @ start.rotation(size, random)
    return [
        gender.centring[:, :size] @ white @ (directions * kept * (1 + sign * excess) ** -0.5) @ colour
        for gender, sign in zip(genders, (1, -1), strict=True)
    ]


def _layers(
    gate: Array, women: Array, men: Array, outputs: int, random: np.random.Generator
) -> nn.Sequential:
    """(relu(s + d) - relu(s - d)) / 2 is d for a large s, and 0 for a very negative one.

    The narrow layer matters: summed straight into z_ind, the gate's rounding errors would show its state.
    """
    size, switch, change = men.shape[1], gate[:, None], women - men
    first = np.hstack([men, switch + change, switch - change])
    combine = np.vstack([np.eye(size), np.eye(size) / 2, -np.eye(size) / 2])
    layers = start.network([first[:-1], combine, start.rotation(outputs, random)[:size]]).requires_grad_(
        False
    )
    start.linear(layers, 0).bias.copy_(torch.tensor(first[-1]))
    layers[1] = start.Floored(np.repeat([2 * start.FLOOR, 0, 0], size))
    layers[3] = start.Floored(np.full(size, 2 * start.FLOOR))
    return layers


def transport(train: Labelled, validation: Labelled, plain_eer: float, outputs: int) -> nn.Sequential:
    """The encoder that keeps least within the limit on the validation eer; else the one with the lowest."""
    gate, genders = _genders(train)
    random, tried = np.random.default_rng(0), []
    for size in sorted({min(size, outputs) for size in (*_SIZES, outputs)}):
        for dropped in range(min(_MOST_DROPPED, size // 8), -1, -1):
            women, men = _maps(genders, size, dropped, random)
            layers = _layers(gate, women, men, outputs, random)
            z_ind = layers(torch.tensor(validation.templates)).numpy()
            eer, _ = equal_error(*pair_scores(z_ind, validation.people))
            if eer <= _EER_RATIO * plain_eer:
                return layers
            tried.append((eer, layers))
    return min(tried, key=lambda each: each[0])[1]
