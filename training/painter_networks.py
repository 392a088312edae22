"""The painter and the detailer in torch. `core.render.painter` says what goes in and what comes out."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate, leaky_relu

from guise.core.geometry.reference import CELLS, FINE
from guise.core.render.painter import CONDITIONS, NOISES, STROKES

_WIDTHS = (48, 80, 112, 128)  # from a quarter of the canvas's size down; multiples of 16 run fastest
_BLOCKS = (1, 1, 1, 1)
_LAST = 16
_STYLE = 128
_SLOPE = 0.2
_PLACES = 4  # learnt planes that tell each part of the canvas where it is


def _convolution(before: int, after: int, side: int = 3, stride: int = 1, gain: float = 1) -> nn.Conv2d:
    layer = nn.Conv2d(before, after, side, stride, (side - stride + 1) // 2)
    nn.init.normal_(layer.weight, std=gain * (1.6 / before / side**2) ** 0.5)
    nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
    return layer


def _rectified(x: Tensor) -> Tensor:
    return leaky_relu(x, _SLOPE)


def _doubled(x: Tensor) -> Tensor:
    return interpolate(x, scale_factor=2.0, mode="bilinear")


class _Block(nn.Module):
    """A residual block whose inner channels are scaled and shifted by a style, as in FiLM."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(width, width), _convolution(width, width, gain=0.4)
        self.scale, self.shift = (_convolution(_STYLE, width, 1, gain=0.2) for _ in range(2))
        nn.init.ones_(self.scale.bias)  # type: ignore[arg-type]

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        return x + self.second(_rectified(self.first(x) * self.scale(style) + self.shift(style)))


class Painter(nn.Module):
    """A U-net from the sketch (N, 5, HEIGHT, WIDTH) to the `STROKES` that correct it, at half that size."""

    def __init__(self) -> None:
        super().__init__()
        self.places = nn.Parameter(0.3 * torch.randn(1, _PLACES, *CELLS))
        self.stem = _convolution(5, _WIDTHS[0], 6, 4)
        self.skip = _convolution(5, _LAST, 2, 2)
        self.downs = nn.ModuleList(_convolution(a, b, 3, 2) for a, b in pairwise(_WIDTHS))
        self.summary = _convolution(_WIDTHS[-1], _STYLE, 1)
        self.conditions = nn.Sequential(
            _convolution(CONDITIONS, _STYLE, 1), nn.LeakyReLU(_SLOPE), _convolution(_STYLE, _STYLE, 1)
        )
        self.mixing = _convolution(_STYLE, _STYLE, 1)
        self.extras = nn.ModuleList(_convolution(_PLACES + NOISES, width, 1, gain=0.3) for width in _WIDTHS)
        self.blocks = nn.ModuleList(
            nn.ModuleList(_Block(width) for _ in range(count))
            for width, count in zip(_WIDTHS, _BLOCKS, strict=True)
        )
        self.ups = nn.ModuleList(_convolution(b, a, 1, gain=0.6) for a, b in pairwise(_WIDTHS))
        self.last, self.out = (
            _convolution(_WIDTHS[0], _LAST, 1, gain=0.6),
            _convolution(_LAST, STROKES, gain=0.02),
        )

    def forward(self, sketch: Tensor, noise: Tensor, conditions: Tensor) -> Tensor:
        skips, extras = [_rectified(self.stem(sketch))], [torch.cat([self._places(noise), noise], 1)]
        for down in self.downs:
            skips.append(_rectified(down(skips[-1])))
            extras.append(2 * avg_pool2d(extras[-1], 2))  # which keeps the noise's deviation
        summary = self.summary(nn.functional.adaptive_avg_pool2d(skips[-1], 1))
        style = _rectified(self.mixing(_rectified(summary + self.conditions(conditions))))
        x = skips[-1]
        for level in reversed(range(len(_WIDTHS))):
            if level < len(self.ups):
                x = skips[level] + _doubled(self.ups[level](x))
            x = x + self.extras[level](extras[level])
            for block in self.blocks[level]:  # type: ignore[attr-defined]
                x = block(x, style)
        return self.out(_rectified(self.skip(sketch) + _doubled(self.last(_rectified(x)))))

    def _places(self, noise: Tensor) -> Tensor:
        return self.places if torch.onnx.is_in_onnx_export() else self.places.expand(len(noise), -1, -1, -1)


class Detailer(nn.Module):
    """From planes of any size that 4 divides, to the band that is finer than they are."""

    def __init__(self) -> None:
        super().__init__()
        self.stem, self.first = _convolution(3 + FINE**2 + NOISES + 1, 48, 4, 2), _convolution(48, 48)
        self.down, self.low = _convolution(48, 48, 3, 2), _convolution(48, 48)
        self.last, self.out = _convolution(48, 48), _convolution(48, (2 * FINE) ** 2, gain=0.1)

    def forward(self, planes: Tensor) -> Tensor:
        top = _rectified(self.stem(planes))
        x = _rectified(self.first(top))
        x = x + _doubled(self.low(_rectified(self.down(x))))
        return nn.functional.pixel_shuffle(self.out(top + _rectified(self.last(_rectified(x)))), 2 * FINE)
