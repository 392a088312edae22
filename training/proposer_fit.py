"""Training the proposer on composed scenes."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from guise.core.detection.proposer import STRIDE, USUAL_SIZE, planes_of
from guise.core.domain.arrays import Array
from guise.training.detector_networks import proposer_network
from guise.training.detector_scenes import Composer
from guise.training.timed import for_training, mixed_precision

_SIDE, _BATCH = 160, 8
_SIZES = (10.5, 30.0)  # pixels; over an octave, so that a face between two levels shows in both
_TOO_LARGE = 46  # pixels; from here on, what is seen is an eye or an ear
_OWN, _NEAR = 0.62 * STRIDE, 0.55  # a face's own cells, in pixels; and in its sizes, those left unjudged
_RATE = 6e-3
_AXIS = np.arange(_SIDE // STRIDE) * STRIDE
_CELLS = _AXIS + 1j * _AXIS[:, None]


def targets_of(faces: Array, tilted: Array) -> Array:
    """(9, rows, columns): an outline for each cell, then the weights of its score, its place and its tilt."""
    targets = np.zeros((9, *_CELLS.shape), np.float32)
    targets[6] = 1
    if (seen := abs(faces[:, 1]) < _TOO_LARGE).any():
        (centres, axes), tilted = faces[seen].T, tilted[seen]
        nearest = abs(centres[:, None, None] - _CELLS).argmin(axis=0)
        offset, axis = centres[nearest] - _CELLS, axes[nearest]
        size = abs(axis)
        own = np.maximum(abs(offset.real), abs(offset.imag)) <= _OWN
        near = own | (abs(offset) < _NEAR * size)
        wanted = own & (size >= _SIZES[0]) & (size <= _SIZES[1])
        placed = near & (size >= 0.7 * _SIZES[0])
        targets[:3] = wanted, offset.real / STRIDE, offset.imag / STRIDE
        targets[3:6] = np.log(size / USUAL_SIZE), axis.real / size, axis.imag / size
        targets[6:] = wanted | ~near, placed, placed & tilted[nearest]
    return targets


def fit_proposer(composer: Composer, steps: int) -> nn.Module:
    network = proposer_network()
    for_training(network)
    optimiser = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps, pct_start=0.08)
    for _ in range(steps):
        scenes = [composer.crowd(_SIDE, _SIZES) for _ in range(_BATCH)]
        planes = torch.from_numpy(np.stack([planes_of(image) for image, *_ in scenes]))
        wanted = torch.from_numpy(np.stack([targets_of(*labels) for _, *labels in scenes]))
        with mixed_precision():
            found = network(planes.contiguous(memory_format=torch.channels_last)).float()
        optimiser.zero_grad()
        _loss(found, wanted).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def _loss(found: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """Focal loss (Lin et al. 2017) on the score, since nearly all cells are plainly empty."""
    face, (scored, placed, tilted) = wanted[:, 0], wanted[:, 6:].unbind(1)
    wrong = functional.binary_cross_entropy_with_logits(found[:, 0], face, reduction="none")
    score = (wrong * (found[:, 0].sigmoid() - face).abs() * scored).sum() / (face.sum() + 1)
    error = functional.smooth_l1_loss(found[:, 1:], wanted[:, 1:6], reduction="none", beta=0.15)
    place = (error[:, 0] + error[:, 1] + 2 * error[:, 2]) * placed
    return score + (0.4 * place + 0.3 * error[:, 3:].sum(1) * tilted).sum() / (placed.sum() + 1)
