"""Training the attribute reader."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from guise.core.detection.attributes import CHILD_BANDS, CROP
from guise.training.distortions import chance, degrade, jitter, recolour, shadow, uniform, warp
from guise.training.reader_network import HEADS, ReaderNetwork
from guise.training.resnet import freeze_start
from guise.training.timed import for_training, mixed_precision, side_at, timed_steps

_SMALL_SIDE = 96  # pixels; see `side_at`
_RATE = 1.5e-3
_BALANCE = 0.5  # a class is drawn by its size to this power; at 0 the few old faces are learnt by heart
_MINORS = 0.16  # of the faces drawn; by their number they would be 0.05
_DEGRADED = 0.2  # for each kind of damage; faces are altered from 26 pixels
_NEIGHBOURS = 0.12  # of an age label goes to each next band, since annotators often differ by one


@dataclass(frozen=True)
class Faces:
    """`pictures` (N, 3, side, side) uint8, `to_picture` (N, 3, 3) for `warp`, `labels` (N, head) or -1."""

    pictures: Tensor
    to_picture: Tensor
    labels: Tensor


def _targets(labels: Tensor) -> list[Tensor]:
    """For each head, (N, classes) of probabilities; a row of zeros where there is no label."""
    targets = {
        head: F.one_hot(column + 1, len(names) + 1)[:, 1:].float()
        for (head, names), column in zip(HEADS.items(), labels.T, strict=True)
    }
    order = torch.arange(len(HEADS["band"]))
    apart = (order - order[:, None]).abs()
    targets["band"] = F.normalize(targets["band"] @ ((apart == 0) + _NEIGHBOURS * (apart == 1)), 1, 1)
    return list(targets.values())


def _draw_weights(labels: Tensor) -> Tensor:
    """Evens out the combinations of gender, race and age."""
    _, group, sizes = labels[:, :3].unique(dim=0, return_inverse=True, return_counts=True)
    weights, band = sizes[group].float() ** (_BALANCE - 1), labels[:, list(HEADS).index("band")]
    minor = (band >= 0) & (band < len(CHILD_BANDS))
    return torch.where(minor, _MINORS / minor.sum(), (1 - _MINORS) * weights / weights[~minor].sum())


def _views(faces: Faces, chosen: Tensor, side: int) -> Tensor:
    count = len(chosen)
    to_picture = faces.to_picture[chosen] @ jitter(count, turn=0.15, zoom=0.12, shift=0.08)
    return warp(faces.pictures[chosen] / 255, to_picture, side)


def _mixer(count: int, share: float) -> tuple[Callable[[Tensor], Tensor], Callable[[Tensor], Tensor]]:
    """Functions that mix each picture, and each row of targets, with the one before: faded or in a band."""
    amount, banded = uniform(count, 0, 0.5) * chance(count, share), chance(count, 0.5)
    top = uniform(count, 0, 1) * (1 - amount)

    def pictures(values: Tensor) -> Tensor:
        y = torch.linspace(0, 1, values.shape[-1])[:, None]
        band = ((y >= top) & (y < top + amount)).float()
        return torch.lerp(values, values.roll(1, 0), torch.lerp(amount, band, banded))

    return pictures, lambda rows: torch.lerp(rows, rows.roll(1, 0), amount.view(-1, 1))


def _cross_entropy(logits: list[Tensor], targets: list[Tensor]) -> Tensor:
    """Of every head, and of the bands once more as child or adult, which is the mistake that costs most."""
    band, ends = list(HEADS).index("band"), (slice(len(CHILD_BANDS)), slice(len(CHILD_BANDS), None))
    logits = [*logits, torch.stack([logits[band][:, end].logsumexp(1) for end in ends], 1)]
    targets = [*targets, torch.stack([targets[band][:, end].sum(1) for end in ends], 1)]
    return torch.stack([F.cross_entropy(a.float(), b) for a, b in zip(logits, targets, strict=True)]).sum()


def fit_reader(reader: ReaderNetwork, faces: Faces, seconds: float, batch: int = 32) -> int:
    """Gives the number of steps taken."""
    for_training(reader)
    freeze_start(reader.body.get_submodule("0"))
    optimiser = torch.optim.AdamW(reader.parameters(), _RATE, weight_decay=0.05, fused=True)
    targets, weights, steps = _targets(faces.labels), _draw_weights(faces.labels), 0
    for gone in timed_steps(seconds, optimiser):
        chosen = torch.multinomial(weights, batch, replacement=True)
        mix_pictures, mix_rows = _mixer(batch, 0.3)
        crops = _views(faces, chosen, side_at(gone, _SMALL_SIDE, CROP.side))
        crops = mix_pictures(degrade(recolour(shadow(crops, 0.1), 0.7), _DEGRADED))
        with mixed_precision():
            logits = reader.all_heads(crops.contiguous(memory_format=torch.channels_last))
        optimiser.zero_grad()
        _cross_entropy(logits, [mix_rows(target[chosen]) for target in targets]).backward()
        optimiser.step()
        steps += 1
    reader.eval()
    return steps
