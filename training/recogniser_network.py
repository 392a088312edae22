"""The built-in recogniser in torch: the first three stages of ResNet-18, and a linear head over all cells.

The last stage is left out: at this size it would see 3 x 3 cells and hold three quarters of the weights.
"""

import torch
from torch import nn

from guise.core.recognition.crops import INNER_SIZE
from guise.training.resnet import Weights, resnet

TEMPLATE_SIZE = 512
_FEATURES = 256 * (INNER_SIZE[0] // 16) * (INNER_SIZE[1] // 16)


class FaceNetwork(nn.Module):
    """Crops (N, 3, height, width) to templates (N, 512), not yet of unit length."""

    def __init__(self, start: Weights | None = None) -> None:
        super().__init__()
        self.body = resnet({64: 2, 128: 2, 256: 2}, start)
        self.head = nn.Linear(_FEATURES, TEMPLATE_SIZE)

    def features(self, crops: torch.Tensor) -> torch.Tensor:
        return self.body(crops).flatten(1)

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(crops))
