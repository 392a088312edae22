"""Fine-tuning ResNet-18 into a face recogniser with the CosFace margin loss (Wang et al. 2018)."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn.functional import cross_entropy, dropout, normalize, one_hot

from guise.core.domain.arrays import Array
from guise.core.recognition.crops import inner_crop, without_context
from guise.core.recognition.verification import equal_error, pair_scores
from guise.training.augment import augmented_crop
from guise.training.face_sets import FaceSet
from guise.training.recogniser_network import TEMPLATE_SIZE, FaceNetwork
from guise.training.resnet import imagenet_weights

_BATCH = 64
_SCALE, _MARGIN = 24.0, 0.3  # CosFace's s and m, lowered for a few thousand people
_RATE = 0.04  # Adam's peak step, as a share of the spread of each layer's weights
_HEAD_RATE = 0.01  # lower: the head alone could learn the training photos by heart
_CENTRE_RATE = 0.05
_DROPOUT = 0.25
_SHRINK = 0.3  # of the mean within-person variance, added before whitening
_REPORT_EVERY = 200  # steps


def stacked(crops: Sequence[Array]) -> torch.Tensor:
    return torch.from_numpy(np.stack(crops)).permute(0, 3, 1, 2)


@torch.no_grad()
def features_of(network: FaceNetwork, crops: Iterable[Array]) -> torch.Tensor:
    network.eval()
    stream, parts = iter(crops), []
    while batch := list(islice(stream, _BATCH)):
        parts.append(network.features(stacked(batch)))
    return torch.cat(parts)


def plain_crops(faces: FaceSet) -> Iterator[Array]:
    return (without_context(inner_crop(*face)) for face in faces.faces())


def class_means(rows: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    counts = torch.bincount(labels)
    return torch.zeros(len(counts), rows.shape[1]).index_add_(0, labels, rows) / counts.clamp(min=1)[:, None]


def within_whitening(rows: torch.Tensor, labels: torch.Tensor, shrink: float) -> torch.Tensor:
    """The matrix that evens out how one person's photos vary (WCCN, Hatch et al. 2006)."""
    spread = rows - class_means(rows, labels)[labels]
    values, vectors = torch.linalg.eigh(spread.T @ spread / len(rows))
    return vectors * (values + shrink * values.mean()).rsqrt() @ vectors.T


@torch.no_grad()
def _start(crops: Iterable[Array], labels: torch.Tensor) -> tuple[FaceNetwork, torch.Tensor]:
    """The pretrained network with a whitened PCA for a head, and each person's centre.

    A short training cannot afford to find these by gradient descent.
    """
    network = FaceNetwork(imagenet_weights())
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    for module in network.modules():  # the statistics of faces, in place of ImageNet's
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 0.3
    stream = list(crops)
    for part in network.body[-2:].children():
        network.eval()
        part.train()
        for start in range(12):
            network.features(stacked(stream[start :: len(stream) // _BATCH]))
    features = features_of(network, stream)
    mean = features.mean(0)
    features -= mean
    axes = torch.svd_lowrank(features, q=TEMPLATE_SIZE + 64)[2][:, :TEMPLATE_SIZE]
    matrix = axes @ within_whitening(features @ axes, labels, _SHRINK)
    network.head.weight.copy_(matrix.T)
    network.head.bias.copy_(-mean @ matrix)
    return network, normalize(class_means(normalize(features @ matrix), labels))


def fine_tune(train: FaceSet, validation: FaceSet, *, steps: int, seed: int, checkpoint: Path) -> FaceNetwork:
    """Train the second and third stages and the head; the first stage keeps its ImageNet filters."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    faces = list(train.faces())
    labels = torch.from_numpy(np.unique(train.people, return_inverse=True)[1])
    network, centres = _start((without_context(inner_crop(*face)) for face in faces), labels)
    held_out = list(plain_crops(validation))
    centres.requires_grad_()
    network.requires_grad_(False)
    norm = nn.BatchNorm1d(TEMPLATE_SIZE, affine=False)
    trained = network.body[-2:].requires_grad_()
    head = network.head.weight.requires_grad_()
    shares: list[tuple[torch.Tensor, float]]
    shares = [(w, _RATE if w.ndim > 1 else _RATE / 4) for w in trained.parameters()]
    shares += [(head, _HEAD_RATE), (centres, _CENTRE_RATE)]
    rates = [share * w.detach().square().mean().sqrt().item() for w, share in shares]
    optimiser = torch.optim.Adam([{"params": [w]} for w, _ in shares], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rates, total_steps=steps, pct_start=0.08, anneal_strategy="linear", cycle_momentum=False
    )
    # A person's only photo teaches nothing about how a face varies, so it is drawn less often.
    chance = np.where(torch.bincount(labels)[labels] > 1, 1.0, 0.4)
    losses = []
    for step in range(1, steps + 1):
        trained.train()
        rows = random.choice(len(faces), _BATCH, replace=False, p=chance / chance.sum())
        crops = stacked([augmented_crop(faces[row][0], faces[row][1], random) for row in rows])
        templates = norm(network.head(dropout(network.features(crops), _DROPOUT)))
        cosines = normalize(templates) @ normalize(centres).T
        loss = cross_entropy(_SCALE * (cosines - _MARGIN * one_hot(labels[rows], len(centres))), labels[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % _REPORT_EVERY == 0 or step in (1, steps):
            with torch.no_grad():
                seen = network.head(features_of(network, held_out)).numpy()
            error, _ = equal_error(*pair_scores(seen - seen.mean(0), validation.people))
            print(f"step {step}: loss {np.mean(losses):.2f}, validation eer {error:.2%}", flush=True)
            losses.clear()
            save_file({name: w.contiguous() for name, w in network.state_dict().items()}, checkpoint)
    return network.eval()
