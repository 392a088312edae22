"""ResNet-18's parts, named as in timm so that its ImageNet weights load."""

from collections import OrderedDict

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn

Weights = dict[str, torch.Tensor]

_MEAN, _SPREAD = 0.449, 0.226  # of ImageNet's pixels


def imagenet_weights() -> Weights:
    return load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))


def standardised(pictures: torch.Tensor) -> torch.Tensor:
    return (pictures - _MEAN) / _SPREAD


def _normed(before: int, after: int, side: int, stride: int = 1) -> tuple[nn.Module, nn.Module]:
    return nn.Conv2d(before, after, side, stride, side // 2, bias=False), nn.BatchNorm2d(after)


def convolution(before: int, after: int, side: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(*_normed(before, after, side, stride), nn.ReLU())


def _shortcut(before: int, after: int, stride: int) -> nn.Sequential:
    return nn.Sequential(*_normed(before, after, 1, stride) if before != after else ())


class Block(nn.Module):
    def __init__(self, before: int, after: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1, self.bn1 = _normed(before, after, 3, stride)
        self.conv2, self.bn2 = _normed(after, after, 3)
        self.downsample = _shortcut(before, after, stride)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


def freeze_start(network: nn.Module) -> None:
    """ImageNet's edges and textures serve faces as they are, and would take a third of the time to train."""
    for name in ("conv1", "bn1", "layer1"):
        network.get_submodule(name).requires_grad_(False)


def resnet(stages: dict[int, int], start: Weights | None, stride: int = 2) -> nn.Sequential:
    """The convolutions, with `stages` giving each stage's width and its number of blocks."""
    stem = (*_normed(3, 64, 7, stride), nn.ReLU(), nn.MaxPool2d(3, 2, 1))
    layers, before = OrderedDict(zip(("conv1", "bn1", "relu", "pool"), stem, strict=True)), 64
    for number, (width, count) in enumerate(stages.items(), 1):
        rest = (Block(width, width) for _ in range(count - 1))
        layers[f"layer{number}"], before = nn.Sequential(Block(before, width, min(number, 2)), *rest), width
    network = nn.Sequential(layers)
    if start:
        network.load_state_dict({name: start[name] for name in network.state_dict()})
    return network
