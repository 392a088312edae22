"""The detector's two networks in torch."""

import torch
from torch import nn

from guise.training.resnet import Weights, convolution, freeze_start, resnet

_PRIOR = -4.0  # the logit of a face in any one cell, before training


def proposer_network() -> nn.Sequential:
    """From `proposer.planes_of` (N, 4, rows, columns) to an outline (N, 6) for each cell of 8 pixels."""
    widths, strides = (4, 16, 32, 40, 96, 96, 96), (2, 2, 1, 2, 1, 1)
    layers = [convolution(widths[n], widths[n + 1], 3, stride) for n, stride in enumerate(strides)]
    head = nn.Conv2d(widths[-1], 6, 1)
    assert head.bias is not None
    head.bias.data[0] = _PRIOR
    return nn.Sequential(*layers, head)


class JudgeNetwork(nn.Module):
    """From `judge.levelled` crops (N, 3, 56, 56) to an outline and the logit of a profile (N, 7).

    It is ResNet-18 up to the middle of its third stage, which knows fur, cloth and things from ImageNet.
    """

    def __init__(self, start: Weights | None = None) -> None:
        super().__init__()
        self.body = resnet({64: 2, 128: 2, 256: 1}, start)
        freeze_start(self.body)
        self.head = nn.Sequential(
            convolution(256, 64, 1),
            nn.Flatten(),
            nn.Dropout(0.15),
            nn.Linear(1024, 128),
            nn.ReLU(),
            nn.Linear(128, 7),
        )

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        return self.head(self.body(crops))
