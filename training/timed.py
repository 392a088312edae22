"""Training for a set time rather than a set number of steps."""

import math
import time
from collections.abc import Iterator

import torch

_WARM_UP = 0.05  # of the time
_SMALL_UNTIL = 0.6  # of the time


def timed_steps(seconds: float, *optimisers: torch.optim.Optimizer) -> Iterator[float]:
    """The share of the time gone, once for each step. Learning rates warm up, then fall along a cosine."""
    groups = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
    end, gone, start = time.monotonic() + seconds, 0.0, None
    while gone < 1:
        for group, peak in groups:
            group["lr"] = peak * min(gone / _WARM_UP, 1) * (1 + math.cos(math.pi * gone)) / 2
        yield gone
        now = time.monotonic()
        start = start or now  # the first step loads kernels, and must not use up the warm-up
        gone = (now - start) / (end - start) if now < end else 1


def side_at(gone: float, small: int, full: int) -> int:
    """Progressive resizing: small pictures teach most of it, in half the time."""
    return small if gone < _SMALL_UNTIL else full


def mixed_precision() -> torch.autocast:
    """Only where the processor has it: elsewhere it is many times slower."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.ops.mkldnn._is_mkldnn_bf16_supported())


def for_training(network: torch.nn.Module) -> None:
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
