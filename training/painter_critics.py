"""What tells the painter and the detailer how far they are from photographs. No face recogniser is here."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu
from torch.nn.utils.parametrizations import spectral_norm

from guise.core.render.painter import CONDITIONS

_SLOPE = 0.2


def _convolution(before: int, after: int, side: int = 3, stride: int = 1) -> nn.Module:
    return spectral_norm(nn.Conv2d(before, after, side, stride, (side - stride + 1) // 2))


class _Verdict(nn.Module):
    """A score for each patch, which also asks whether it fits the conditions (Miyato and Koyama, 2018)."""

    def __init__(self, width: int, conditions: int) -> None:
        super().__init__()
        self.hidden, self.plain = _convolution(width, width), _convolution(width, 1, 1)
        self.embedding = spectral_norm(nn.Linear(conditions, width, bias=False))

    def forward(self, x: Tensor, conditions: Tensor) -> Tensor:
        x = leaky_relu(self.hidden(x), _SLOPE)
        return self.plain(x) + 0.2 * (x * self.embedding(conditions)[..., None, None]).sum(1, keepdim=True)


class PatchCritic(nn.Module):
    """Scores at each scale from the second of `widths` on. Each scale is half the one before."""

    def __init__(
        self, planes: int, widths: tuple[int, ...], stride: int = 2, conditions: int = CONDITIONS
    ) -> None:
        super().__init__()
        self.downs = nn.ModuleList([_convolution(planes, widths[0], 4, stride)])
        self.downs.extend(_convolution(a, b, 4, 2) for a, b in pairwise(widths))
        self.blocks = nn.ModuleList(_convolution(width, width, 1) for width in widths)
        self.verdicts = nn.ModuleList(_Verdict(width, conditions) for width in widths[1:])

    def forward(self, x: Tensor, conditions: Tensor) -> list[Tensor]:
        scales = []
        for down, block in zip(self.downs, self.blocks, strict=True):
            x = 1.4 * leaky_relu(down(x), _SLOPE)
            scales.append(x := x + leaky_relu(block(x), _SLOPE))
        return [verdict(x, conditions) for verdict, x in zip(self.verdicts, scales[1:], strict=True)]


class FeatureCritic(nn.Module):
    """Scores from a frozen network's features, which learns far sooner than one from pixels (Sauer et al.,
    2021)."""

    def __init__(self, features: int, width: int = 96) -> None:
        super().__init__()
        self.first, self.down = _convolution(features, width, 1), _convolution(width, width, 4, 2)
        self.verdict = _Verdict(width, CONDITIONS)

    def forward(self, features: Tensor, conditions: Tensor) -> Tensor:
        x = features * (features.float().square().mean((1, 2, 3), keepdim=True) + 1e-6).rsqrt().to(features)
        return self.verdict(leaky_relu(self.down(leaky_relu(self.first(2 * x), _SLOPE)), _SLOPE), conditions)


def hinge(real: list[Tensor], made: list[Tensor]) -> tuple[Tensor, Tensor]:
    """The critics' loss and the maker's, from each critic's scores."""
    misses = [
        (1 - a.float()).relu().mean() + (1 + b.float()).relu().mean() for a, b in zip(real, made, strict=True)
    ]
    return torch.stack(misses).mean(), -torch.stack([each.float().mean() for each in made]).mean()
