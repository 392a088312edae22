"""The face parser in torch: ResNet-18's first three stages say what is where, and a thin path draws edges."""

import torch
from torch import nn

from guise.core.detection.parser import Part
from guise.training.resnet import Weights, convolution, resnet, standardised

_STAGES = {64: 2, 128: 2, 256: 2}
_STRIDE = 3  # of the first layer, where ResNet has 2: less than half the work
_FINE = 16  # channels at half the crop's side


def _rising(before: int, after: int, factor: int) -> nn.Sequential:
    return nn.Sequential(convolution(before, after, 1), nn.Upsample(scale_factor=factor, mode="bilinear"))


class ParserNetwork(nn.Module):
    """It takes RGB crops (N, 3, side, side) from 0 to 1, cut by `core.detection.parser.CROP`.

    The side is a multiple of 24.
    """

    def __init__(self, start: Weights | None = None) -> None:
        super().__init__()
        self.body = resnet(_STAGES, start, _STRIDE)
        self.top = nn.Sequential(convolution(256, 96, 1), convolution(96, 96))
        self.skips = nn.ModuleList(
            [convolution(128, 64, 1), convolution(64, 32, 1), convolution(3, _FINE, stride=2)]
        )
        self.up = nn.ModuleList([_rising(96, 64, 2), _rising(64, 32, 2), _rising(32, _FINE, _STRIDE)])
        self.merge = nn.ModuleList(convolution(width, width) for width in (64, 32, _FINE))
        # Each cell gives four pixels: edges at full size, for the price of half.
        self.head = nn.Conv2d(_FINE, 4 * len(Part), 1)

    def logits(self, crops: torch.Tensor) -> torch.Tensor:
        """(N, part, side, side)."""
        return nn.functional.pixel_shuffle(self(crops.contiguous(memory_format=torch.channels_last)), 2)

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        x = standardised(crops)
        skipped = [x]
        for name, layer in self.body.named_children():
            x = layer(x)
            if name.startswith("layer"):
                skipped.append(x)
        x = self.top(skipped.pop())
        for up, skip, merge in zip(self.up, self.skips, self.merge, strict=True):
            x = merge(up(x) + skip(skipped.pop()))
        return self.head(x)
