"""Random changes to batches (N, 3, side, side) from 0 to 1, each picture its own.

The ranges are set by eye, to span what cameras and compression do to a face.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional as F


def uniform(count: int, low: float, high: float, channels: int = 1) -> Tensor:
    return torch.empty(count, channels, 1, 1).uniform_(low, high)


def chance(count: int, share: float) -> Tensor:
    """1 for about `share` of the pictures, and 0 for the rest."""
    return (uniform(count, 0, 1) < share).float()


def some_of(count: int, share: float) -> Tensor:
    """The indices of about `share` of the pictures, for changes that are too slow to make to all."""
    return chance(count, share).flatten().nonzero()[:, 0]


def coordinates(side: int) -> tuple[Tensor, Tensor]:
    """x and y of pixels' centres, where the picture's edges are -1 and 1."""
    line = (torch.arange(side) * 2 + 1) / side - 1
    return line.view(1, 1, 1, side), line.view(1, 1, side, 1)


def clouds(count: int, cells: int, side: int, channels: int = 1) -> Tensor:
    """Smooth noise with about `cells` bumps across."""
    return F.interpolate(torch.randn(count, channels, cells, cells), side, mode="bilinear")


def grey(pictures: Tensor) -> Tensor:
    return 0.299 * pictures[:, :1] + 0.587 * pictures[:, 1:2] + 0.114 * pictures[:, 2:3]


def jitter(count: int, turn: float, zoom: float, shift: float) -> Tensor:
    """Matrices (N, 3, 3) in `coordinates`; half of them mirror. `turn` is in radians, `zoom` a logarithm."""
    angle, scale = uniform(count, -turn, turn), uniform(count, -zoom, zoom).exp()
    across = scale * uniform(count, 0.95, 1.05) * (1 - 2 * chance(count, 0.5))
    x, y, zero = uniform(count, -shift, shift), uniform(count, -shift, shift), torch.zeros_like(angle)
    cos, sin = angle.cos(), angle.sin()
    return torch.cat(
        [across * cos, -scale * sin, x, across * sin, scale * cos, y, zero, zero, zero + 1], 1
    ).view(-1, 3, 3)


def warp(pictures: Tensor, to_source: Tensor, side: int, mode: str = "bilinear") -> Tensor:
    """Crops by matrices (N, 3, 3) in `coordinates`. Beyond a picture, its edge repeats."""
    x, y = (line[0] for line in coordinates(side))
    grid = torch.stack(
        [a * x + (b * y + c) for a, b, c in to_source[:, :2, :, None, None].permute(1, 2, 0, 3, 4)], -1
    )
    return F.grid_sample(pictures, grid, mode, "border", align_corners=False)


def blur(pictures: Tensor, sigma: Tensor) -> Tensor:
    """Gaussian, with `sigma` (N, 1, 1, 1) in pixels."""
    places = torch.arange(pictures.shape[-1])
    kernel = (-(((places - places[:, None]) / sigma.clamp(min=0.01)) ** 2) / 2).softmax(-1)
    return kernel @ pictures @ kernel.mT


def shadow(pictures: Tensor, share: float) -> Tensor:
    """Cast shadows, from hard-edged to soft, on `share` of the pictures."""
    count, side = len(pictures), pictures.shape[-1]
    x, y = coordinates(side)
    field = (
        uniform(count, -2, 2) * x + uniform(count, -2, 2) * y + uniform(count, 0, 1) * clouds(count, 6, side)
    )
    shade = (field * uniform(count, 0.5, 4).exp()).sigmoid() * chance(count, share)
    return pictures * (1 - shade * uniform(count, 0.2, 0.75) * uniform(count, 0.93, 1.07, 3))


def recolour(pictures: Tensor, strength: float) -> Tensor:
    """Exposure, colour casts, saturation and contrast; some pictures turn grey."""
    count = len(pictures)
    amount = strength * uniform(count, 0, 1)
    gain = amount * (uniform(count, -0.6, 0.35) + uniform(count, -0.22, 0.22, 3))
    pictures = (pictures * gain.exp()).clamp(1e-4, 1) ** (amount * uniform(count, -0.45, 0.45)).exp()
    saturation = (1 + amount * uniform(count, -0.7, 0.5)) * (1 - chance(count, 0.1 * strength))
    haze = amount * uniform(count, -0.08, 0.2)
    return (torch.lerp(grey(pictures), pictures, saturation) * (1 - haze) + haze / 2).clamp(0, 1)


def _compress(pictures: Tensor, step: Tensor) -> Tensor:
    """JPEG's loss: the cosine transform of 8 x 8 blocks, rounded more coarsely at high frequencies."""
    side, order = pictures.shape[-1], torch.arange(8.0)
    basis = F.normalize(torch.cos((2 * order + 1) * order[:, None] * math.pi / 16), dim=1)
    basis = torch.kron(torch.eye(side // 8), basis)
    frequency = order.repeat(side // 8)
    steps = step * (1 + (frequency + frequency[:, None]) / 2)
    light = grey(pictures)
    rounded = ((basis @ light @ basis.T) / steps).round() * steps
    return basis.T @ rounded @ basis + F.interpolate(F.avg_pool2d(pictures - light, 2), side, mode="bilinear")


def _blurred(pictures: Tensor) -> Tensor:
    return blur(pictures, uniform(len(pictures), 0.3, 1.4) ** 2 * pictures.shape[-1] / 128)


def _sharpened(pictures: Tensor) -> Tensor:
    return torch.lerp(pictures, _blurred(pictures), uniform(len(pictures), -1, 0))


def _enlarged(pictures: Tensor) -> Tensor:
    count, side = len(pictures), pictures.shape[-1]
    few = 8 * int(torch.randint(side // 32, side // 10, ()))
    small = F.interpolate(pictures, few, mode="area")
    small = _compress(small + torch.randn_like(small) * uniform(count, 0, 0.02), uniform(count, 0.002, 0.04))
    return F.interpolate(small, side, mode="bilinear")


def _noisy(pictures: Tensor) -> Tensor:
    return pictures + torch.randn_like(pictures) * uniform(len(pictures), 0, 0.04)


def _compressed(pictures: Tensor) -> Tensor:
    return _compress(pictures, uniform(len(pictures), 0.01, 0.08))


def degrade(pictures: Tensor, share: float) -> Tensor:
    """Sharpening, blur, few pixels, noise and compression, each on about `share` of the pictures."""
    pictures = pictures.clone()
    for change in (_sharpened, _blurred, _enlarged, _noisy, _compressed):
        if len(chosen := some_of(len(pictures), share)):
            pictures[chosen] = change(pictures[chosen])
    return pictures.clamp(0, 1)
