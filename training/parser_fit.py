"""Training the face parser on CelebAMask-HQ, and later also on its own labels for FairFace.

CelebAMask-HQ is mostly sharp, evenly lit and light-skinned. FairFace is not, but has no masks.
"""

from collections import deque
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from guise.core.detection.parser import CROP, IN_FRONT, Part
from guise.training.distortions import warp
from guise.training.parser_network import ParserNetwork
from guise.training.parser_scenes import UNKNOWN, Heads, Hint, Scenes, label_of
from guise.training.resnet import freeze_start
from guise.training.timed import for_training, mixed_precision, side_at, timed_steps

_LEAK_WEIGHT = 1.0  # an extra loss for calling face "in front", which would leave the real face showing
_EDGE_WEIGHT = 2.0  # extra, within two pixels of another label
_FRAME_WEIGHT = 1.0  # extra, since frames are thin and rare
_OCCLUDER_CREDIT = 0.6  # for that answer where CelebAMask-HQ says background, which is now and then a hand
_SELF_LABELLING = 0.7  # the share of the time at which FairFace is labelled
_HANDED = 0.7  # how often a photo with a real hand is drawn, beside 3 for all others
_SURE = 0.75  # a less likely label of the network's own is not used
_MESH_PRIOR = 2.0  # added to the logits of face and lens, inside the mesh's lower face
_RARE_AREA = 0.005  # of a picture; less hat or spectacles than this is a stray label
_RATE, _BODY_RATE = 5e-3, 1e-3  # the body starts from ImageNet, and needs less change
_SMALL_SIDE = 144  # pixels; see `side_at`
_ECHOES = 2  # times that a scene is learnt from, since it takes as long to draw as to learn
_REMEMBERED = 256  # scenes


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    shares = logits.contiguous().float().softmax(1)
    parts = torch.arange(len(Part), dtype=torch.uint8).view(1, -1, 1, 1)
    credit = ((labels >> parts) & 1).float()
    backdrop = labels == label_of(Part.OTHER, Part.OCCLUDER)
    credit[:, Part.OCCLUDER, None] -= (1 - _OCCLUDER_CREDIT) * backdrop
    right = (shares * credit).sum(1, keepdim=True)
    values = labels.float()
    edges = F.avg_pool2d(values, 5, 1, 2, count_include_pad=False) != values
    weights = 1 + _EDGE_WEIGHT * edges + _FRAME_WEIGHT * (labels == label_of(Part.FRAME))
    showing = (labels == label_of(Part.FACE)) | (labels == label_of(Part.LENS))
    hidden = (shares * ((label_of(*IN_FRONT) >> parts) & 1).float()).sum(1, keepdim=True)
    leak = showing * (1 + 1e-5 - hidden).log()
    return -(weights * (right + 1e-7).log() + _LEAK_WEIGHT * leak).mean()


@torch.no_grad()
def _self_labelled(network: ParserNetwork, heads: Heads) -> Heads:
    """`heads`, whose labels are `Hint`s, labelled on hands and wherever the network is sure."""
    network.eval()
    labels = []
    for chosen in torch.arange(len(heads.pictures)).split(16):
        to_picture, hints = heads.to_picture[chosen], heads.labels[chosen]
        crops = warp(heads.pictures[chosen] / 255, to_picture, CROP.side)
        with mixed_precision():
            logits = (network.logits(crops) + network.logits(crops.flip(3)).flip(3)).float() / 2
        to_crop = torch.linalg.inv(to_picture)
        logits = warp(logits, to_crop, heads.pictures.shape[-1])
        for part in (Part.FACE, Part.LENS):
            logits[:, part] += _MESH_PRIOR * (hints[:, 0] == Hint.FACE)
        share, parts = logits.softmax(1).max(1, keepdim=True)
        label = torch.where((share > _SURE) & (hints != Hint.NEAR_HAND), 2**parts, UNKNOWN)
        label = label.masked_fill(hints == Hint.HAND, label_of(Part.OCCLUDER))
        # The edge repeats beyond the picture.
        label = F.pad(label[..., 1:-1, 1:-1], (1, 1, 1, 1), value=UNKNOWN)
        labels.append(
            label.masked_fill(label == label_of(Part.OTHER), label_of(Part.OTHER, Part.OCCLUDER)).byte()
        )
    network.train()
    return replace(heads, labels=torch.cat(labels))


def _as_rows(kernel: Tensor) -> Tensor:
    """A view of a channels-last kernel as a matrix."""
    return kernel.permute(0, 2, 3, 1).reshape(len(kernel), -1)


def fit_parser(
    network: ParserNetwork,
    scenes: Scenes,
    labelled: Heads,
    unlabelled: Heads,
    seconds: float,
    batch: int = 8,
) -> int:
    """Gives the number of steps taken."""
    for_training(network)
    freeze_start(network.body)
    decoder = [weights for name, weights in network.named_parameters() if not name.startswith("body.")]
    # Muon suits hidden layers: not the one that reads pixels, nor the head, which comes last.
    kernels = [weights for weights in decoder if weights.dim() == 4 and min(weights.shape[:2]) > 3][:-1]
    rows = [_as_rows(kernel.detach()) for kernel in kernels]
    rest = [weights for weights in decoder if not any(weights is kernel for kernel in kernels)]
    groups: list[dict[str, Any]] = [{"params": rest}, {"params": network.body.parameters(), "lr": _BODY_RATE}]
    optimisers = (
        torch.optim.Muon(rows, _RATE, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(groups, _RATE, weight_decay=0.01, fused=True),
    )
    recent = deque[tuple[Tensor, Tensor]](maxlen=_REMEMBERED)
    pool, steps = labelled, 0
    weights = _draw_weights(labelled)
    for gone in timed_steps(seconds, *optimisers):
        if pool is labelled and gone > _SELF_LABELLING:
            extra = _self_labelled(network, unlabelled)
            pool = Heads(*map(torch.cat, zip(vars(labelled).values(), vars(extra).values(), strict=True)))
            handed = (unlabelled.labels == Hint.HAND).flatten(1).any(1).float()
            weights = torch.cat(
                [2 * _draw_weights(labelled), _draw_weights(extra) + _HANDED * F.normalize(handed, 1, 0)]
            )
        side = side_at(gone, _SMALL_SIDE, CROP.side)
        if recent and recent[0][0].shape[-1] != side:
            recent.clear()
        if steps % _ECHOES == 0 or len(recent) < _REMEMBERED:
            chosen = torch.multinomial(weights, batch, replacement=True)
            recent.extend(zip(*scenes.draw(pool, chosen, side), strict=True))
        picked = [recent[place] for place in torch.randperm(len(recent))[:batch].tolist()]
        crops, labels = (torch.stack(column) for column in zip(*picked, strict=True))
        if steps % 2:
            crops, labels = crops.flip(3), labels.flip(3)
        with mixed_precision():
            logits = network.logits(crops)
        loss = _loss(logits, labels)
        network.zero_grad()
        loss.backward()
        for row, kernel in zip(rows, kernels, strict=True):
            assert kernel.grad is not None
            row.grad = _as_rows(kernel.grad)
        for optimiser in optimisers:
            optimiser.step()
        steps += 1
    network.eval()
    return steps


def _draw_weights(heads: Heads) -> Tensor:
    """They sum to 1. The few heads with a hat or real spectacles count double."""
    hat, frame, lens = (heads.labels == label_of(part) for part in (Part.HAT, Part.FRAME, Part.LENS))
    return F.normalize(1.0 + ((hat | frame | lens).float().mean((1, 2, 3)) > _RARE_AREA), 1, 0)
