"""PFRNet (Bortolato et al., FG 2020): an autoencoder whose code has a gender-free part and a gendered one."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn


def perceptron(sizes: Sequence[int]) -> nn.Sequential:
    """Fully connected layers with a ReLU between each two."""
    parts = [part for before, after in pairwise(sizes) for part in (nn.Linear(before, after), nn.ReLU())]
    return nn.Sequential(*parts[:-1])


class Encoder(nn.Module):
    """Templates to z_ind followed by z_dep. The decoder serves training only, and is not kept.

    Without a `gender` path it is the paper's single-path ablation, where `identity` makes both parts.
    """

    def __init__(self, identity: nn.Sequential, gender: nn.Sequential | None) -> None:
        super().__init__()
        self.identity, self.gender = identity, gender

    def forward(self, templates: torch.Tensor) -> torch.Tensor:
        code = self.identity(templates)
        return code if self.gender is None else torch.cat([code, self.gender(templates)], dim=1)
