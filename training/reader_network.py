"""The attribute reader in torch.

It takes RGB crops (N, 3, side, side) from 0 to 1, cut by `core.detection.attributes.CROP`: upright, centred
halfway between the eyes and the mouth, and 2.72 eye distances or 2.45 eye-to-mouth distances wide,
whichever is more.
"""

import torch
from torch import nn

from guise.core.detection.attributes import AGE_BANDS, CLASSES
from guise.training.resnet import Weights, convolution, resnet, standardised

FAIRFACE_RACES = (
    "Black",
    "East Asian",
    "Indian",
    "White",
    "Latino_Hispanic",
    "Middle Eastern",
    "Southeast Asian",
)
HEADS = {**CLASSES, "band": AGE_BANDS, "fairface race": FAIRFACE_RACES}
"""The last serves training only: it lets the faces outside Guise's four races teach something too."""


class ReaderNetwork(nn.Module):
    """Crops to logits: a tensor for each of `HEADS`, but the last."""

    def __init__(self, body: nn.Module, features: int) -> None:
        super().__init__()
        self.body, self.dropout = body, nn.Dropout(0.1)
        self.heads = nn.ModuleList(nn.Linear(features, len(names)) for names in HEADS.values())

    def all_heads(self, crops: torch.Tensor) -> list[torch.Tensor]:
        features = self._features(crops)
        return [head(features) for head in self.heads]

    def forward(self, crops: torch.Tensor) -> list[torch.Tensor]:
        return self.all_heads(crops)[:-1]

    def _features(self, crops: torch.Tensor) -> torch.Tensor:
        cells = self.body(standardised(crops))
        return self.dropout(nn.functional.adaptive_avg_pool2d(cells, 1).flatten(1))


def reader(start: Weights | None = None) -> ReaderNetwork:
    """ResNet-18 with one light layer in place of its last stage, which would take nearly half of its time."""
    body = resnet({64: 2, 128: 2, 256: 2}, start)
    return ReaderNetwork(nn.Sequential(body, convolution(256, 512, 1)), 512)
