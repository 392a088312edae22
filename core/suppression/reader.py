"""A trained gender classifier, small enough to be stored with a suppressor."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from guise.core.domain.arrays import Array


@dataclass(frozen=True)
class Reader:
    """Layers with a ReLU between them. Each is a matrix whose last row is the bias."""

    layers: tuple[Array, ...]

    def __call__(self, templates: Array) -> Array:
        """The log-odds (N,) that each template is a woman's, were women and men equally common."""
        values = templates
        for index, layer in enumerate(self.layers):
            values = (np.maximum(values, 0) if index else values) @ layer[:-1] + layer[-1]
        return values[:, 0]

    def arrays(self, name: str) -> dict[str, Array]:
        return {f"{name}.{index}": layer.astype(np.float32) for index, layer in enumerate(self.layers)}

    @classmethod
    def among(cls, arrays: Mapping[str, Array], name: str) -> "Reader":
        count = sum(key.startswith(f"{name}.") for key in arrays)
        return cls(tuple(arrays[f"{name}.{index}"] for index in range(max(count, 1))))
