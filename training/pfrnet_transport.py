"""The hardened variant's encoder of z_ind. Templates are centred and scaled.

Women's templates vary along other directions than men's. PFRNet's losses do not see that, since they match
each value's moments and not how values vary together, and no linear map can hide it without dropping those
directions, and identity with them. So each gender gets its own map, from its own principal axes to one shared
distribution, and a gate that reads the face's gender chooses between the two.

An affine map is a matrix (inputs + 1, outputs) whose last row is the bias.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.linalg import block_diag
from scipy.special import expit
from torch import nn

from guise.core.domain.arrays import Array
from guise.core.recognition.verification import equal_error, pair_scores
from guise.core.suppression.attackers import fit_logistic
from guise.core.suppression.labelled import Labelled
from guise.training import pfrnet_start as start
from guise.training.pfrnet_bend import fit_bend

_EER_RATIO = 1.45  # allowed on the validation people; leaves a margin under the 1.6 that others should see
_SIZES = (24, 32, 48, 64, 96, 128, 256)  # axes to keep: fewer are estimated better, and so leak less
_CANDIDATES = 4  # each gender picks its axes among this many times as many shared ones
_GATE_STRENGTH = 0.5  # the gate's C, times the template's size
_SHARPNESS = 2.0  # times the gate's log-odds, gives those by which a photo is shared between the two maps
_SWITCH = 1.0  # standard deviations by which each unit of log-odds lets one map move towards the other
_REPEATS = 0.7  # a photo counts as its person's number of photos to minus this power
_NEGLIGIBLE = 0.01  # a photo with a smaller share in a gender is left out of it
_SHRINK = 0.02  # of the mean variance, added to a covariance before it is whitened
_FLOOR = 4 * start.FLOOR  # far out, since one gender's map spreads the other gender widely


@dataclass(frozen=True)
class _Gender:
    """Photos, weights that sum to one, an affine map to a mean of zero, and the covariance after it."""

    rows: Array
    weights: Array
    centring: Array
    covariance: Array


@dataclass(frozen=True)
class _Branch:
    """One gender's map: affine to `straight` values and to the ReLUs of a `bend`, then `out` of both."""

    straight: Array
    bend: Array
    out: Array


def _apply(rows: Array, affine: Array) -> Array:
    return rows @ affine[:-1] + affine[-1]


def _weights(train: Labelled) -> Array:
    """Half for each gender. One person's photos are far from independent, so each counts for less."""
    _, ids, photos = np.unique(train.people, return_inverse=True, return_counts=True)
    weights = photos[ids] ** -_REPEATS
    return weights / np.where(train.female, weights[train.female].sum(), weights[~train.female].sum()) / 2


def _covariance(rows: Array, weights: Array) -> Array:
    centred: Array = rows - weights @ rows
    return (centred.T * weights) @ centred


def _whitening(covariance: Array) -> Array:
    values, vectors = np.linalg.eigh(covariance)
    return vectors * (values + _SHRINK * values.mean()) ** -0.5 @ vectors.T


def _without_reading(rows: Array, gate: Array, weights: Array) -> Array:
    """The affine map that takes off the mean, and whatever goes with the gate's reading."""
    known = np.column_stack([_apply(rows, gate), np.ones(len(rows))])
    slope, mean = np.linalg.lstsq((known.T * weights) @ known, (known.T * weights) @ rows, rcond=None)[0]
    return np.vstack([np.eye(len(slope)) - np.outer(gate[:-1], slope), -mean - gate[-1] * slope])


def _genders(train: Labelled) -> tuple[Array, list[_Gender]]:
    """The gate's log-odds (d + 1,), and women and men as it sees them, along shared principal axes."""
    rows, weights = train.templates, _weights(train)
    reader = fit_logistic(train, _GATE_STRENGTH / rows.shape[1])
    gate = np.append(reader.coef_[0], reader.intercept_[0])
    axes = start.principal_axes(rows @ _without_reading(rows, gate, weights)[:-1], weights)
    genders = []
    for sign in (1, -1):
        share = expit(sign * _SHARPNESS * _apply(rows, gate))
        kept = share > _NEGLIGIBLE
        own, share = rows[kept], (share * weights)[kept] / (share @ (weights * kept))
        centring = _without_reading(own, gate, share) @ axes
        genders.append(_Gender(own, share, centring, _covariance(own @ centring[:-1], share)))
    return gate, genders


def _own_axes(genders: list[_Gender], size: int) -> tuple[list[Array], Array]:
    """Each gender's affine map to `size` white values, and the matrix that gives both one spread back.

    The maps are turned to agree as far as they can, for people whose photos fall on both sides of the gate.
    """
    covariances = [gender.covariance[: _CANDIDATES * size, : _CANDIDATES * size] for gender in genders]
    axes = [np.linalg.eigh(covariance)[1][:, -size:] for covariance in covariances]
    women, men = (own @ _whitening(own.T @ each @ own) for own, each in zip(axes, covariances, strict=True))
    left, _, right = np.linalg.svd(women.T @ sum(covariances) @ men)
    maps = women @ left, men @ right.T
    spread = sum(np.linalg.inv(each.T @ each) for each in maps)
    colour = np.linalg.cholesky(spread / np.trace(spread) * size)
    return [g.centring[:, : len(each)] @ each for g, each in zip(genders, maps, strict=True)], colour


def _branches(genders: list[_Gender], size: int, random: np.random.Generator) -> list[_Branch]:
    """Women's and men's maps: each is whitened, bent halfway towards the other, and whitened again."""
    maps, colour = _own_axes(genders, size)
    clouds = [_apply(gender.rows, each) for gender, each in zip(genders, maps, strict=True)]
    bend = fit_bend(clouds, [gender.weights for gender in genders], random)
    colour, branches = colour @ start.rotation(size, random), []
    for gender, straight, cloud, step in zip(genders, maps, clouds, (-0.5, 0.5), strict=True):
        units, move = bend.units(cloud), step * bend.slope
        out = np.vstack([np.eye(size) - (cloud.T * gender.weights) @ units @ move, move])
        bent = np.hstack([cloud, units]) @ out
        # Only the bend's stretch is taken back: few photos leave axes empty, which must not be magnified.
        stretch = _covariance(bent, gender.weights) - _covariance(cloud, gender.weights)
        out = np.vstack([out, -gender.weights @ bent]) @ _whitening(np.eye(size) + stretch)
        corners = straight @ bend.directions
        corners[-1] += bend.offsets
        branches.append(_Branch(straight, corners, out @ colour))
    return branches


def _layers(
    gate: Array, women: _Branch, men: _Branch, outputs: int, random: np.random.Generator
) -> nn.Sequential:
    """Both maps, then the choice: (relu(s + d) - relu(s - d)) / 2 is d for a large s, and 0 for a low one.

    The narrow layer matters: summed straight into z_ind, the gate's rounding errors would show its state.
    """
    size, units = men.straight.shape[1], men.bend.shape[1]
    first = np.column_stack([women.straight, women.bend, men.straight, men.bend, gate])
    both = block_diag(women.out[:-1], men.out[:-1], np.full(size, _SWITCH))
    hers, his, switch = np.hsplit(np.vstack([both, [*women.out[-1], *men.out[-1], *np.zeros(size)]]), 3)
    second = np.hstack([his, switch + hers - his, switch - hers + his])
    combine = np.vstack([np.eye(size), np.eye(size) / 2, -np.eye(size) / 2])
    layers = start.network([first[:-1], second[:-1], combine, start.rotation(outputs, random)[:size]])
    layers.requires_grad_(False)
    for index, affine in ((0, first), (2, second)):
        start.linear(layers, index).bias.copy_(torch.tensor(affine[-1]))
    layers[1] = start.Floored(np.repeat([_FLOOR, 0, _FLOOR, 0, _FLOOR], [size, units, size, units, 1]))
    layers[3] = start.Floored(np.repeat([_FLOOR, 0, 0], size))
    layers[5] = start.Floored(np.full(size, 2 * start.FLOOR))
    return layers


def transport(train: Labelled, validation: Labelled, plain_eer: float, outputs: int) -> nn.Sequential:
    """The encoder that keeps least within the limit on the validation eer; else the one with the lowest."""
    gate, genders = _genders(train)
    random, tried = np.random.default_rng(0), []
    for size in sorted({min(size, outputs) for size in (*_SIZES, outputs)}):
        women, men = _branches(genders, size, random)
        layers = _layers(gate, women, men, outputs, random)
        z_ind = layers(torch.tensor(validation.templates)).numpy()
        eer, _ = equal_error(*pair_scores(z_ind, validation.people))
        if eer <= _EER_RATIO * plain_eer:
            return layers
        tried.append((eer, layers))
    return min(tried, key=lambda each: each[0])[1]
