"""A trained gender classifier, small enough to be stored with a suppressor."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from guise.core.domain.arrays import Array


def forward(layers: Iterable[tuple[Array, Array]], values: Array) -> Array:
    """Rows through a perceptron: each layer's matrix and bias, with a ReLU between each two."""
    for index, (matrix, bias) in enumerate(layers):
        values = (np.maximum(values, 0) if index else values) @ matrix + bias
    return values


@dataclass(frozen=True)
class Reader:
    """Each layer is a matrix whose last row is the bias."""

    layers: tuple[Array, ...]

    def __call__(self, templates: Array) -> Array:
        """The log-odds (N,) that each template is a woman's, were women and men equally common."""
        return forward([(layer[:-1], layer[-1]) for layer in self.layers], templates)[:, 0]

    def arrays(self, name: str) -> dict[str, Array]:
        return {f"{name}.{index}": layer.astype(np.float32) for index, layer in enumerate(self.layers)}

    @classmethod
    def among(cls, arrays: Mapping[str, Array], name: str) -> "Reader":
        count = sum(key.startswith(f"{name}.") for key in arrays)
        return cls(tuple(arrays[f"{name}.{index}"] for index in range(max(count, 1))))
