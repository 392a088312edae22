"""Trying each of Guise's networks on a device: whether it gives the CPU's results, and how fast."""

import functools
import statistics
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from guise import models as shipped_models
from guise.core.devices import TOLERANCE, choose_device
from guise.core.domain.arrays import Array
from guise.core.model_set import Models
from guise.core.model_store import kind_of_model, read_model
from guise.core.networks import ROUNDING
from guise.core.recognition.crops import INNER_POINTS, INNER_SIZE
from guise.core.suppression.suppressor import Suppressor
from guise.core.suppression.variants import DEFAULT_VARIANT

_REPEATS = 5

_Run = Callable[[Models], tuple[tuple[Array, ...], str | None]]
"""A network's outputs for fixed inputs, and its notice."""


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


def _trial(name: str, run: _Run, models: Models, expected: tuple[Array, ...], tolerance: float) -> Trial:
    pairs = zip(run(models)[0], expected, strict=True)
    difference = np.max([np.linalg.norm(ours - right) / np.linalg.norm(right) for ours, right in pairs])
    times = timeit.repeat(functools.partial(run, models), number=1, repeat=_REPEATS)
    return Trial(name, statistics.median(times), float(difference), run(models)[1], tolerance)


def _graph_trial(file: str, kind: str, models: Models) -> Trial:
    network = models.network(file, kind)
    noise = np.random.default_rng(0).random(network.facts["input"], "f")
    tolerance = ROUNDING if choose_device(models.choice.device) == "cpu" else TOLERANCE
    return _trial(
        kind, lambda _: (network(noise), network.notice), models, network.in_full_precision(noise), tolerance
    )


def _runs(cpu: Models) -> Iterator[tuple[str, _Run]]:
    face = np.random.default_rng(0).integers(0, 256, (*INNER_SIZE[::-1], 3), np.uint8), INNER_POINTS
    yield "recogniser", lambda models: ((models.built_in.embed([face]),), models.built_in.notice)
    templates, suppressors = cpu.built_in.extract([face]), dict[Models, Suppressor]()

    def suppress(models: Models) -> tuple[tuple[Array, ...], str | None]:
        if models not in suppressors:
            suppressors[models] = Suppressor(DEFAULT_VARIANT, models.choice.device)
        return suppressors[models].split(templates), suppressors[models].runner.notice

    yield "PFRNet", suppress


def try_networks(models: Models) -> Iterator[Trial]:
    """On the device that these models were chosen for."""
    for path in sorted(shipped_models.FOLDER.glob("*.safetensors")):
        if (kind := kind_of_model(path)) and "graph" in read_model(path, kind).arrays:
            yield _graph_trial(path.name, kind, models)
    cpu = models.but(device="cpu")
    for name, run in _runs(cpu):
        yield _trial(name, run, models, run(cpu)[0], TOLERANCE)
