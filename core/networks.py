"""Guise's own networks at run time: an ONNX graph in a model file, run by OpenCV, or on a GPU by torch."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from guise.core.devices import choose_device
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import ModelError
from guise.core.model_store import read_model

if TYPE_CHECKING:
    from guise.core.gpu.runner import Runner

_GPU_BATCH = 256  # rows
_IDLE_COPIES = 8  # each holds the weights and its buffers; enough for a few threads at a few sizes

_Shapes = tuple[tuple[int, ...], ...]


def as_batch(pixels: Pixels) -> Array:
    """A picture as a batch of one: (1, 3, height, width), from 0 to 1."""
    return np.ascontiguousarray(pixels.transpose(2, 0, 1))[None] / np.float32(255)


class Network:
    """A file written by `training.export.save_network`. Safe to call from several threads at once.

    OpenCV's networks keep their buffers inside, and lay them out afresh when the size of an input changes.
    So each call borrows a copy that last ran at its size.
    """

    def __init__(self, path: Path, kind: str, device: str = "cpu") -> None:
        stored = read_model(path, kind)
        self.facts: dict[str, Any] = stored.facts
        try:
            self._graph = stored.arrays["graph"]
            self._inputs: list[str] = stored.facts["inputs"]
            self._outputs: list[str] = stored.facts["outputs"]
            self._idle: list[tuple[_Shapes | None, cv2.dnn.Net]] = [(None, self._load())]
        except (KeyError, cv2.error) as error:
            raise ModelError(f"{path}: this {kind} file holds no network that Guise can run") from error
        self._lock = threading.Lock()
        self._runner: Runner | None = None
        if (device := choose_device(device)) != "cpu":
            from guise.core.gpu import graph, runner

            network = graph.Graph(self._graph.tobytes())
            self._runner = runner.Runner(network, device, batch=_GPU_BATCH, on_cpu=self._on_cpu)

    @property
    def notice(self) -> str | None:
        """What was done about a GPU that failed."""
        return self._runner.notice if self._runner else None

    def __call__(self, *inputs: Array) -> tuple[Array, ...]:
        """The float32 outputs. Inputs and outputs are in the order of the torch module's `forward`."""
        return (self._runner or self._on_cpu)(*inputs)

    def _on_cpu(self, *inputs: Array) -> tuple[Array, ...]:
        shapes = tuple(values.shape for values in inputs)
        net = self._borrow(shapes)
        for name, values in zip(self._inputs, inputs, strict=True):
            net.setInput(np.ascontiguousarray(values, np.float32), name)
        outputs = tuple(net.forward(self._outputs))
        with self._lock:
            self._idle.append((shapes, net))
            del self._idle[:-_IDLE_COPIES]
        return outputs

    def _load(self) -> cv2.dnn.Net:
        return cv2.dnn.readNetFromONNX(self._graph)

    def _borrow(self, shapes: _Shapes) -> cv2.dnn.Net:
        with self._lock:
            for place, (last_shapes, _) in enumerate(self._idle):
                if last_shapes in (shapes, None):
                    return self._idle.pop(place)[1]
        return self._load()
