"""Trying each of Guise's networks on a device: whether it gives the CPU's results, and how fast."""

import functools
import statistics
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import onnx

from guise import models as shipped_models
from guise.core.devices import TOLERANCE
from guise.core.domain.arrays import Array
from guise.core.model_set import Models
from guise.core.model_store import kind_of_model, read_model
from guise.core.recognition.crops import INNER_POINTS, INNER_SIZE
from guise.core.suppression.suppressor import Suppressor
from guise.core.suppression.variants import DEFAULT_VARIANT

_REPEATS = 5

_Run = Callable[[Models], tuple[tuple[Array, ...], str | None]]
"""A network's outputs for fixed inputs, and its notice."""


@dataclass(frozen=True)
class Trial:
    """One call's median `seconds`. `difference` is over the length of the CPU's result, and `notice` says
    what was done about a GPU that failed."""

    network: str
    seconds: float
    difference: float
    notice: str | None

    @property
    def passed(self) -> bool:
        return self.notice is None and self.difference <= TOLERANCE


def _graph_run(file: str, kind: str, graph: Array) -> _Run:
    random, declared = np.random.default_rng(0), onnx.load_from_string(graph.tobytes()).graph.input
    inputs = [random.random([n.dim_value for n in each.type.tensor_type.shape.dim], "f") for each in declared]
    return lambda models: ((network := models.network(file, kind))(*inputs), network.notice)


def _runs(cpu: Models) -> Iterator[tuple[str, _Run]]:
    for path in sorted(shipped_models.FOLDER.glob("*.safetensors")):
        if (kind := kind_of_model(path)) and "graph" in (arrays := read_model(path, kind).arrays):
            yield kind, _graph_run(path.name, kind, arrays["graph"])
    face = np.random.default_rng(0).integers(0, 256, (*INNER_SIZE[::-1], 3), np.uint8), INNER_POINTS
    yield "recogniser", lambda models: ((models.built_in.embed([face]),), models.built_in.notice)
    templates, suppressors = cpu.built_in.embed([face]), dict[Models, Suppressor]()

    def suppress(models: Models) -> tuple[tuple[Array, ...], str | None]:
        if models not in suppressors:
            suppressors[models] = Suppressor(DEFAULT_VARIANT, models.choice.device)
        return suppressors[models].split(templates), suppressors[models].runner.notice

    yield "PFRNet", suppress


def try_networks(models: Models) -> Iterator[Trial]:
    """On the device that these models were chosen for."""
    cpu = models.but(device="cpu")
    for name, run in _runs(cpu):
        pairs = zip(run(models)[0], run(cpu)[0], strict=True)
        difference = np.max([np.linalg.norm(ours - right) / np.linalg.norm(right) for ours, right in pairs])
        times = timeit.repeat(functools.partial(run, models), number=1, repeat=_REPEATS)
        yield Trial(name, statistics.median(times), float(difference), run(models)[1])
