"""Starting weights for PFRNet, for templates that are centred and have unit variance on average.

The paper starts at random and trains for hours on a GPU. These starts already pass identity through, so
that a CPU needs a minute.
"""

import numpy as np
import torch
from scipy.linalg import null_space
from scipy.special import expit
from torch import Tensor, nn

from core.arrays import Array
from core.templates.attackers import fit_logistic
from core.templates.labelled import Labelled
from core.templates.pfrnet import perceptron

_FLOOR = -4.0  # standard deviations; a unit with this floor starts out passing nearly every value
_KEPT = 96  # dimensions in the hardened variant; chosen on the validation people
_GATE = 1.0  # log-odds on either side of zero over which the gate opens
_SHRINK = 0.02  # of the mean variance, added to each gender's covariance


class Floored(nn.Module):
    """max(x, floor): a ReLU with its corner moved, which `with_plain_relus` moves back."""

    floor: Tensor

    def __init__(self, floor: Array) -> None:
        super().__init__()
        self.register_buffer("floor", torch.tensor(floor, dtype=torch.float32))

    def forward(self, values: Tensor) -> Tensor:
        return torch.maximum(values, self.floor)


@torch.no_grad()
def with_plain_relus(layers: nn.Sequential, mean: Array, scale: float) -> nn.Sequential:
    """The same function of unscaled templates, in the paper's layers. `layers` is changed."""
    layers[0].weight.div_(scale)
    layers[0].bias.sub_(layers[0].weight @ torch.tensor(mean, dtype=torch.float32))
    for index, layer in enumerate(list(layers)):
        if isinstance(layer, Floored):
            layers[index - 1].bias.sub_(layer.floor)
            layers[index + 1].bias.add_(layers[index + 1].weight @ layer.floor)
            layers[index] = nn.ReLU()
    return layers


@torch.no_grad()
def _network(matrices: list[Array]) -> nn.Sequential:
    layers = perceptron([len(matrices[0]), *(matrix.shape[1] for matrix in matrices)])
    for index, matrix in enumerate(matrices):
        layers[2 * index].weight.copy_(torch.tensor(matrix.T.copy()))
        layers[2 * index].bias.zero_()
        if index:
            layers[2 * index - 1] = Floored(np.full(len(matrix), _FLOOR))
    return layers


def linear_start(matrix: Array) -> nn.Sequential:
    """Four layers that multiply by `matrix`."""
    return _network([*[np.eye(len(matrix))] * 3, matrix])


def rotation(size: int, random: np.random.Generator) -> Array:
    return np.linalg.qr(random.normal(size=(size, size)))[0]


def principal_axes(rows: Array, weights: Array) -> Array:
    """Columns, by falling variance."""
    return np.linalg.eigh(np.cov(rows.T, aweights=weights))[1][:, ::-1]


def _power(matrix: Array, exponent: float) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values**exponent @ vectors.T


@torch.no_grad()
def transport_start(train: Labelled, outputs: int, random: np.random.Generator) -> nn.Sequential:
    """Four layers that read a face's gender, and move it from that gender's distribution to a shared one.

    Women's templates vary along other directions than men's, which no linear map can hide without dropping
    those directions, and identity with them. So each gender gets its own map, to the same mean and
    covariance, and a gate chooses between the two.
    """
    rows, size = train.templates, train.templates.shape[1]
    gate = fit_logistic(train, 3 / size)
    direction, offset = gate.coef_[0] / _GATE, gate.intercept_[0] / _GATE
    across = null_space(direction[None])
    axes = across @ principal_axes(rows @ across, train.weights)[:, : min(_KEPT, outputs)]
    kept, reading = axes.shape[1], rows @ direction + offset
    # Within each gender, whatever goes with the gate's reading is removed along with the mean.
    maps, covariances = [], []
    for share in (expit(4 * reading), expit(-4 * reading)):
        known = np.column_stack([reading, np.ones(len(rows))])
        slope, mean = np.linalg.lstsq(
            (known.T * share) @ known, (known.T * share) @ (rows @ axes), rcond=None
        )[0]
        maps.append(np.vstack([axes - np.outer(direction, slope), -mean - offset * slope]))
        covariance = np.cov((rows @ maps[-1][:-1]).T, aweights=share)
        covariances.append(covariance + _SHRINK * np.trace(covariance) / kept * np.eye(kept))
    shared = np.mean(covariances, axis=0)
    colour = _power(shared / np.trace(shared) * kept, 0.5) @ rotation(kept, random)
    women, men = (matrix @ _power(own, -0.5) @ colour for matrix, own in zip(maps, covariances, strict=True))
    # (relu(s + d) - relu(s - d)) / 2 is d for a large s and 0 for a very negative one.
    switch, change = np.append(direction, offset)[:, None], women - men
    first = np.hstack([men, switch + change, switch - change])
    combine = np.vstack([np.eye(kept), np.eye(kept) / 2, -np.eye(kept) / 2])
    layers = _network([first[:-1], combine, np.eye(kept), rotation(outputs, random)[:kept]])
    layers[0].bias.copy_(torch.tensor(first[-1]))
    layers[1] = Floored(np.repeat([2 * _FLOOR, 0, 0], kept))
    return layers
