"""Training a network against critics for a given time."""

import copy
import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

Losses = Callable[[], tuple[Tensor, Tensor, dict[str, Tensor]]]
"""Draws a batch, and gives the maker's loss, the critics' loss and some figures to watch."""

_MEMORY = 0.998  # of the running mean of the weights, which is what is kept
_WARM_UP, _LAST_RATE = 0.03, 0.15  # shares of the time and of the rate
_REPORTS = 16


def _replayed(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """The `step` as a CUDA graph: launching its many small kernels one by one takes longer than they run."""
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        for _ in range(3):
            step()
    stream.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        figures = step()

    def replay() -> Tensor:
        graph.replay()
        return figures

    return replay


def contest(
    maker: nn.Module,
    critics: nn.Module,
    losses: Losses,
    rates: tuple[float, float],
    seconds: float,
    checkpoint: Path,
) -> nn.Module:
    """The running mean of the `maker`. It goes on from the `checkpoint`, if there is one, and writes it."""
    mean, device = copy.deepcopy(maker).requires_grad_(False), next(maker.parameters()).device
    everything, cuda = (
        nn.ModuleDict({"maker": maker, "critics": critics, "mean": mean}),
        device.type == "cuda",
    )
    if checkpoint.exists():
        everything.load_state_dict(torch.load(checkpoint, device))
    sides = [[each for each in side.parameters() if each.requires_grad] for side in (maker, critics)]
    paces = [torch.zeros((), device=device) for _ in sides]
    optimisers = [
        torch.optim.Adam(side, pace, (0.3, 0.99), capturable=cuda, fused=True)
        for side, pace in zip(sides, paces, strict=True)
    ]
    names: list[str] = []

    def step() -> Tensor:
        with torch.autocast(device.type, torch.bfloat16, cache_enabled=False):
            *both, figures = losses()
        slopes = [torch.autograd.grad(both[n], sides[n], retain_graph=n == 0) for n in range(2)]
        for side, slope, optimiser in zip(sides, slopes, optimisers, strict=True):
            for parameter, each in zip(side, slope, strict=True):
                parameter.grad = torch.nan_to_num(each, 0, 0, 0, out=torch.empty_like(parameter))
            nn.utils.clip_grad_norm_(side, 10.0)
            optimiser.step()
        with torch.no_grad():
            torch._foreach_lerp_(tuple(mean.parameters()), tuple(sides[0]), 1 - _MEMORY)
        names[:] = figures
        return torch.stack([figure.detach().float() for figure in figures.values()])

    run, start, steps, reports = _replayed(step) if cuda else step, time.monotonic(), 0, 0
    while reports < _REPORTS:
        done = min((time.monotonic() - start) / seconds, 1)
        pace = min(done / _WARM_UP, 1) * (_LAST_RATE + (1 - _LAST_RATE) * math.cos(done * math.pi / 2))
        for held, rate in zip(paces, rates, strict=True):
            held.fill_(rate * pace)
        figures, steps = run().tolist(), steps + 1
        if done * _REPORTS >= reports + 1:
            if not all(map(math.isfinite, figures)):
                raise ArithmeticError(f"training diverged by step {steps}")
            print(
                steps, *(f"{name} {each:.3f}" for name, each in zip(names, figures, strict=True)), flush=True
            )
            torch.save(everything.state_dict(), checkpoint)
            reports += 1
    return mean
