"""The networks that steer the accents, and probes on them. They judge no published figure.

What fools one network seldom convinces another, so a transformer and a convolutional network must agree.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn.functional import cross_entropy, interpolate, layer_norm

from core.arrays import Array

_PATCHES, _PATCH = 8, 16  # along each side, and pixels in each
_TAPS = (6, 8, 10)  # of its 12 layers; the last two are about ImageNet's classes
_STRENGTH = 4e-4  # the probes' C: so low that they follow what the classes' faces have in common
_DOUBT = 2.5  # divides the log odds, so that a face goes on improving after it is first read rightly
_BATCH = 16
_MEAN, _DEVIATION = torch.tensor([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]])[..., None, None]  # ImageNet's


@functools.cache
def _transformer() -> tuple[Any, Tensor]:
    """The transformer, and its position embeddings for the smaller picture."""
    from transformers import ViTModel

    network: Any = ViTModel.from_pretrained("google/vit-base-patch16-224", add_pooling_layer=False)
    # Gradients that pass through the attention weights suit this network alone (Wei et al., AAAI 2022).
    for layer in network.layers:
        for projection in (layer.attention.q_proj, layer.attention.k_proj):
            projection.register_forward_hook(lambda _module, _inputs, output: output.detach())
    first, rest = network.eval().requires_grad_(False).embeddings.position_embeddings.tensor_split([1], dim=1)
    rest = interpolate(rest.mT.unflatten(2, (14, 14)), (_PATCHES, _PATCHES), mode="bicubic")
    return network, torch.cat([first, rest.flatten(2).mT], dim=1)


def _tokens(pictures: Tensor) -> Tensor:
    """The class token and the mean patch token at each tap."""
    network, positions = _transformer()
    pictures = interpolate(pictures, (_PATCHES * _PATCH,) * 2, mode="bilinear", antialias=True)
    patches = network.embeddings.patch_embeddings.projection(pictures / 127.5 - 1).flatten(2).mT
    tokens = torch.cat([network.embeddings.cls_token.expand(len(patches), -1, -1), patches], 1) + positions
    taps = []
    for depth, layer in enumerate(network.layers[: _TAPS[-1]], 1):
        tokens = layer(tokens)
        if depth in _TAPS:
            even = layer_norm(tokens, tokens.shape[-1:])
            taps += [even[:, 0], even[:, 1:].mean(dim=1)]
    return torch.cat(taps, dim=1)


@functools.cache
def _resnet() -> Any:
    from transformers import ResNetModel

    network: Any = ResNetModel.from_pretrained("microsoft/resnet-50")
    return network.eval().requires_grad_(False).to(memory_format=torch.channels_last)


def _channels(pictures: Tensor) -> Tensor:
    """The root of each channel's mean, in the last three stages."""
    even = ((pictures - _MEAN) / _DEVIATION).contiguous(memory_format=torch.channels_last)
    stages = _resnet()(even, output_hidden_states=True).hidden_states[2:]
    return (torch.cat([stage.mean(dim=(2, 3)) for stage in stages], dim=1) + 0.01).sqrt()


@dataclass(frozen=True)
class Backbone:
    """`features` takes RGB pictures (N, 3, side, side), from 0 to 255. `weight` is its say in the loss."""

    name: str
    features: Callable[[Tensor], Tensor]
    weight: float

    @torch.no_grad()
    def features_of(self, pictures: Array) -> Array:
        """The features of an array (N, side, side, 3)."""
        batches = torch.from_numpy(pictures).permute(0, 3, 1, 2).split(_BATCH)
        return torch.cat([self.features(batch.float()) for batch in batches]).numpy()


BACKBONES = (Backbone("vit", _tokens, 1.0), Backbone("resnet", _channels, 0.4))


@dataclass(frozen=True)
class Critic:
    """Knows the standardised features of real faces. `probes` (features + 1, classes) read each attribute."""

    mean: Tensor
    deviation: Tensor
    probes: list[Tensor]

    @classmethod
    def fit(cls, rows: Array, labels: Array) -> "Critic":
        """From features (N, d) and the numbers of their classes (N, attributes), -1 for none."""
        mean, deviation, probes = rows.mean(axis=0), rows.std(axis=0) + 1e-3, []
        for classes in labels.T:
            probe = LogisticRegression(C=_STRENGTH, class_weight="balanced", max_iter=300)
            probe.fit((rows[classes >= 0] - mean) / deviation, classes[classes >= 0])
            weights = np.vstack([probe.coef_.T, probe.intercept_])
            probes.append(weights * [-0.5, 0.5] if weights.shape[1] == 1 else weights)
        return cls(torch.tensor(mean), torch.tensor(deviation), [torch.tensor(p).float() for p in probes])

    def loss(self, rows: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
        """How far features (N, d) are from reading as the classes `wanted` (N, attributes)."""
        rows = (rows - self.mean) / self.deviation
        losses = [
            cross_entropy((rows @ probe[:-1] + probe[-1]) / _DOUBT, classes, reduction="none")
            for probe, classes in zip(self.probes, wanted.T, strict=True)
        ]
        return (torch.stack(losses, dim=1) * weights).sum()
