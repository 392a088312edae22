"""Trying each of Guise's networks on a device: whether it gives the CPU's results, and how fast."""

import statistics
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from guise import models as shipped_models
from guise.core.devices import TOLERANCE, choose_device
from guise.core.domain.arrays import Array
from guise.core.model_set import Models
from guise.core.model_store import kind_of_model, read_model
from guise.core.networks import ROUNDING
from guise.core.recognition.verification import unit
from guise.core.suppression.suppressor import Suppressor
from guise.core.suppression.variants import DEFAULT_VARIANT

_REPEATS = 5

_Outputs = tuple[Array, ...]


@dataclass(frozen=True)
class Trial:
    """One call's median `seconds`. `difference` is over the length of the CPU's result in full precision,
    and `notice` says what was done about a GPU that failed."""

    network: str
    seconds: float
    difference: float
    notice: str | None
    tolerance: float

    @property
    def passed(self) -> bool:
        return self.notice is None and self.difference <= self.tolerance


def _trial(
    name: str, run: Callable[[], _Outputs], runner: Any, expected: _Outputs, tolerance: float
) -> Trial:
    pairs = zip(run(), expected, strict=True)
    difference = np.max([np.linalg.norm(ours - right) / np.linalg.norm(right) for ours, right in pairs])
    times = timeit.repeat(run, number=1, repeat=_REPEATS)
    return Trial(name, statistics.median(times), float(difference), runner.notice, tolerance)


def _graph_trial(file: str, kind: str, models: Models) -> Trial:
    network = models.network(file, kind)
    noise = np.random.default_rng(0).random(network.facts["input"], "f")
    tolerance = ROUNDING if choose_device(models.choice.device) == "cpu" else TOLERANCE
    return _trial(kind, lambda: network(noise), network, network.in_full_precision(noise), tolerance)


def _suppressor_trial(models: Models) -> Trial:
    ours, cpu = (Suppressor(DEFAULT_VARIANT, device) for device in (models.choice.device, "cpu"))
    templates = unit(np.random.default_rng(0).standard_normal((1, cpu.size), "f"))
    return _trial("PFRNet", lambda: ours.split(templates), ours.runner, cpu.split(templates), TOLERANCE)


def try_networks(models: Models) -> Iterator[Trial]:
    """On the device that these models were chosen for."""
    for path in sorted(shipped_models.FOLDER.glob("*.safetensors")):
        if (kind := kind_of_model(path)) and "graph" in read_model(path, kind).arrays:
            yield _graph_trial(path.name, kind, models)
    yield _suppressor_trial(models)
