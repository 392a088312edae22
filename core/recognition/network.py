"""The built-in recogniser's network: the first three stages of ResNet-18 and a spatial head.

Layers carry timm's names, so that its weights load. The last stage is left out: at this input size it would
see 3 x 3 cells and hold three quarters of the weights. `network_lite` is the same network for the CPU.
"""

from collections.abc import Mapping
from typing import Self

import torch
from torch import nn
from torch.nn.functional import max_pool2d, relu

from guise.core.domain.arrays import Array
from guise.core.recognition.crops import INNER_SIZE

TEMPLATE_SIZE = 512
FEATURES = 256 * (INNER_SIZE[0] // 16) * (INNER_SIZE[1] // 16)


def _convolution(
    before: int, after: int, side: int, stride: int, folded: bool
) -> tuple[nn.Conv2d, nn.Module]:
    norm = nn.Identity() if folded else nn.BatchNorm2d(after)
    return nn.Conv2d(before, after, side, stride, side // 2, bias=folded), norm


class _Block(nn.Module):
    def __init__(self, before: int, after: int, folded: bool) -> None:
        super().__init__()
        stride = after // before
        self.conv1, self.bn1 = _convolution(before, after, 3, stride, folded)
        self.conv2, self.bn2 = _convolution(after, after, 3, 1, folded)
        self.downsample = nn.Sequential(*_convolution(before, after, 1, stride, folded) if stride > 1 else ())

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        inner = relu(self.bn1(self.conv1(x)), inplace=True)
        return relu(self.bn2(self.conv2(inner)) + self.downsample(x), inplace=True)


class FaceNetwork(nn.Module):
    """Crops (N, height, width, 3) to templates (N, 512), not yet of unit length.

    `folded` is the form for inference, with batch normalisation merged into the convolutions.
    """

    def __init__(self, *, folded: bool = True) -> None:
        super().__init__()
        self.conv1, self.bn1 = _convolution(3, 64, 7, 2, folded)
        self.layer1 = nn.Sequential(_Block(64, 64, folded), _Block(64, 64, folded))
        self.layer2 = nn.Sequential(_Block(64, 128, folded), _Block(128, 128, folded))
        self.layer3 = nn.Sequential(_Block(128, 256, folded), _Block(256, 256, folded))
        self.head = nn.Linear(FEATURES, TEMPLATE_SIZE)

    @classmethod
    def with_weights(cls, weights: Mapping[str, Array]) -> Self:
        """The folded network. Raises RuntimeError for the weights of another."""
        with torch.device("meta"):  # skips drawing random weights
            network = cls()
        tensors = {name: torch.from_numpy(array).float() for name, array in weights.items()}
        network.load_state_dict(tensors, assign=True)
        return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def features(self, crops: torch.Tensor) -> torch.Tensor:
        x = max_pool2d(relu(self.bn1(self.conv1(crops.permute(0, 3, 1, 2))), inplace=True), 3, 2, 1)
        return self.layer3(self.layer2(self.layer1(x))).permute(0, 2, 3, 1).flatten(1)

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(crops))
