"""The loop that trains either of the detector's networks, on examples that are composed as it goes."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from guise.core.domain.arrays import Array
from guise.training.timed import for_training, mixed_precision, timed_steps

_SAVE_EVERY = 1000  # steps
_DECAY, _LONGEST_GRADIENT = 0.05, 2.0


def fit(
    network: nn.Module,
    draw: Callable[[], Iterable[tuple[Array, Array]]],
    loss_of: Callable[[Tensor, Tensor], Tensor],
    rate: float,
    seconds: float,
    checkpoint: Path,
) -> None:
    """`draw` gives a batch: each example's input and its targets."""
    for_training(network)
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=_DECAY, fused=True)
    losses: list[float] = []

    def save() -> None:
        save_file({name: each.contiguous() for name, each in network.state_dict().items()}, checkpoint)
        print(f"{checkpoint.stem}: step {len(losses)}, loss {np.mean(losses[-_SAVE_EVERY:]):.4f}", flush=True)

    for _ in timed_steps(seconds, optimiser):
        pictures, wanted = (torch.from_numpy(np.array(each, "f")) for each in zip(*draw(), strict=True))
        with mixed_precision():
            found = network(pictures.contiguous(memory_format=torch.channels_last))
        loss = loss_of(found.float(), wanted)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), _LONGEST_GRADIENT)
        optimiser.step()
        losses.append(loss.item())
        if len(losses) % _SAVE_EVERY == 0:
            save()
    save()
