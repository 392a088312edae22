"""The refiner, which ships, and the critic that it is trained against."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from guise.core.render.refiner import BLOCK, SIZE

PLANES, NUMBERS, CLASS_SHARES = 6, 13, 9
_WIDTHS, _STYLE = (32, 48, 96, 128), 64  # on a half of the view, a quarter and so on
_QUIET = 0.3  # of the usual size, for the weights that end a branch: no normalisation tames a sum
_SLOPE, _DROPPED = 0.2, 0.1


def _convolution(before: int, after: int, side: int = 3, stride: int = 1, gain: float = 1.0) -> nn.Conv2d:
    layer = nn.Conv2d(before, after, side, stride, (side - 1) // 2)
    nn.init.normal_(layer.weight, std=gain / (before * side * side) ** 0.5)
    nn.init.zeros_(layer.get_parameter("bias"))
    return layer


class _Level(nn.Module):
    """One size of the way up: a residual block whose channels a style scales and shifts (FiLM, Perez et al.
    2018). Faces lie about alike in the view, so each place has a `constant`."""

    def __init__(self, number: int) -> None:
        super().__init__()
        width, step = _WIDTHS[number], 2 << number
        self.constant = nn.Parameter(torch.zeros(1, width, SIZE[1] // step, SIZE[0] // step))
        self.first, self.second = _convolution(width, width), _convolution(width, width, gain=_QUIET)
        self.scale, self.shift = (_convolution(_STYLE, width, 1, gain=_QUIET) for _ in range(2))
        nn.init.ones_(self.scale.get_parameter("bias"))
        self.narrow = _convolution(width, _WIDTHS[number - 1], 1, gain=0.6)

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        x = x + self.second((self.first(x + self.constant) * self.scale(style) + self.shift(style)).relu_())
        return functional.interpolate(self.narrow(x), scale_factor=2.0, mode="bilinear")


class RefinerNetwork(nn.Module):
    """A U-Net from `inputs_of` a view to log gains: blocks of lightness, and a redness and a yellowness."""

    def __init__(self) -> None:
        super().__init__()
        self.style = nn.Sequential(_convolution(NUMBERS, _STYLE, 1, gain=1.4), nn.ReLU())
        downs = (_convolution(*widths, stride=2, gain=1.4) for widths in pairwise(_WIDTHS))
        self.downs = nn.ModuleList([_convolution(PLANES, _WIDTHS[0], 4, 2, gain=1.4), *downs])
        self.levels = nn.ModuleList(map(_Level, range(len(_WIDTHS) - 1, 0, -1)))
        self.mix = _convolution(_WIDTHS[0], _WIDTHS[0], gain=1.2)
        self.last = _convolution(_WIDTHS[0], BLOCK**2 + 2, gain=0.05)

    def forward(self, planes: Tensor, numbers: Tensor) -> Tensor:
        style, seen = self.style(numbers), [planes]
        for down in self.downs:
            seen.append(down(seen[-1]).relu_())
        x = seen.pop()
        for level in self.levels:
            x = level(x, style) + seen.pop()
        return self.last(self.mix(x).relu_())


class _Verdict(nn.Module):
    """Scores patches as real or made, and as suiting their classes (projection, Miyato and Koyama 2018)."""

    def __init__(self, width: int, shape: Sequence[int]) -> None:
        super().__init__()
        self.constant = nn.Parameter(torch.zeros(1, width, *shape))
        self.scores = _convolution(width, 1 + CLASS_SHARES, 1, gain=_QUIET)

    def forward(self, x: Tensor, classes: Tensor) -> Tensor:
        facts = functional.pad(classes - 1 / 3, (1, 0), value=1)[..., None, None]
        return (self.scores(functional.leaky_relu_(x + self.constant, _SLOPE)) * facts).sum(1, keepdim=True)


class PixelCritic(nn.Module):
    """Sees the view itself, and so the skin's texture and the edges of lids and lips."""

    def __init__(self, widths: Sequence[int] = (4, 32, 48, 96, 128)) -> None:
        super().__init__()
        sides = (4, 3, 3, 3)
        self.downs = nn.ModuleList(
            spectral_norm(_convolution(*each, side, 2))
            for each, side in zip(pairwise(widths), sides, strict=True)
        )
        self.verdicts = nn.ModuleList(
            _Verdict(widths[number], (SIZE[1] >> number, SIZE[0] >> number)) for number in (2, 3, 4)
        )

    def forward(self, x: Tensor, classes: Tensor) -> list[Tensor]:
        stages = [self.downs[1](functional.leaky_relu_(self.downs[0](x), _SLOPE))]
        for down in self.downs[2:]:
            stages.append(down(functional.leaky_relu(stages[-1], _SLOPE)))
        return [verdict(each, classes) for verdict, each in zip(self.verdicts, stages, strict=True)]


class FeatureCritic(nn.Module):
    """Sees a trained network's features, like the `examples`, and so knows faces from the start (projected
    GANs, Sauer et al. 2021)."""

    def __init__(self, examples: Sequence[Tensor], width: int = 96, cells: int = 16) -> None:
        super().__init__()
        self.stages, self.verdicts = nn.ModuleList(), nn.ModuleList()
        self.spreads = [each.std((0, 2, 3), keepdim=True) + 0.3 * each.std() for each in examples]
        self.means = [each.mean((0, 2, 3), keepdim=True) for each in examples]
        for _, channels, side, _ in (each.shape for each in examples):
            self.stages.append(spectral_norm(_convolution(channels, width, 3, max(side // cells, 1))))
            self.verdicts.append(_Verdict(width, (min(side, cells),) * 2))

    def forward(self, features: Sequence[Tensor], classes: Tensor) -> list[Tensor]:
        return [
            verdict(stage(functional.dropout2d((each - mean) / spread, _DROPPED)), classes)
            for each, mean, spread, stage, verdict in zip(
                features, self.means, self.spreads, self.stages, self.verdicts, strict=True
            )
        ]
