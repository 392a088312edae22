"""Starting weights for PFRNet, for templates that are centred and have unit variance on average.

The paper starts at random and trains for hours on a GPU. These starts already pass identity through, so
that a CPU needs a minute.
"""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from guise.core.domain.arrays import Array
from guise.core.suppression.pfrnet import perceptron

FLOOR = -4.0  # standard deviations; a unit with this floor starts out passing nearly every value


class Floored(nn.Module):
    """max(x, floor): a ReLU with its corner moved, which `with_plain_relus` moves back."""

    floor: Tensor

    def __init__(self, floor: Array) -> None:
        super().__init__()
        self.register_buffer("floor", torch.tensor(floor, dtype=torch.float32))

    def forward(self, values: Tensor) -> Tensor:
        return torch.maximum(values, self.floor)


def linear(layers: nn.Sequential, index: int) -> nn.Linear:
    return cast(nn.Linear, layers[index])


@torch.no_grad()
def with_plain_relus(layers: nn.Sequential, mean: Array, scale: float) -> nn.Sequential:
    """The same function of unscaled templates, in the paper's layers. `layers` is changed."""
    linear(layers, 0).weight.div_(scale)
    linear(layers, 0).bias.sub_(linear(layers, 0).weight @ torch.tensor(mean, dtype=torch.float32))
    for index, layer in enumerate(list(layers)):
        if isinstance(layer, Floored):
            linear(layers, index - 1).bias.sub_(layer.floor)
            linear(layers, index + 1).bias.add_(linear(layers, index + 1).weight @ layer.floor)
            layers[index] = nn.ReLU()
    return layers


@torch.no_grad()
def network(matrices: list[Array]) -> nn.Sequential:
    """Layers that multiply by each matrix in turn, wherever no value is under the floor."""
    layers = perceptron([len(matrices[0]), *(matrix.shape[1] for matrix in matrices)])
    for index, matrix in enumerate(matrices):
        linear(layers, 2 * index).weight.copy_(torch.tensor(matrix.T.copy()))
        linear(layers, 2 * index).bias.zero_()
        if index:
            layers[2 * index - 1] = Floored(np.full(len(matrix), FLOOR))
    return layers


def linear_start(matrix: Array) -> nn.Sequential:
    """Four layers that multiply by `matrix`."""
    return network([*[np.eye(len(matrix))] * 3, matrix])


def rotation(size: int, random: np.random.Generator) -> Array:
    return np.linalg.qr(random.normal(size=(size, size)))[0]


def principal_axes(rows: Array, weights: Array) -> Array:
    """Columns, by falling variance."""
    return np.linalg.eigh(np.cov(rows.T, aweights=weights))[1][:, ::-1]
