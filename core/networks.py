"""Guise's own networks at run time. A file holds one twice: in 8 bits for LiteRT, which takes two fifths
of the time that full precision would on the CPU, and as an ONNX graph, which torch runs on a GPU."""

import functools
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from guise.core.devices import choose_device
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import ModelError
from guise.core.model_store import read_model
from guise.core.process import quiet_start

if TYPE_CHECKING:
    from guise.core.gpu.runner import Runner

ROUNDING = 0.08
"""Of an output's length: the most that 8 bits may cost on noise."""

_GPU_BATCH = 256  # rows
_IDLE_COPIES = 8  # each holds the weights and its buffers; enough for a few threads at a few sizes


def as_batch(pixels: Pixels) -> Array:
    """A picture as a batch of one: (1, 3, height, width), from 0 to 1."""
    return pixels.transpose(2, 0, 1)[None] / np.float32(255)


class Lite:
    """A LiteRT model of one picture. Safe to call from several threads at once.

    An interpreter keeps its buffers inside, laid out for one size. So each call borrows one of its size.
    """

    def __init__(self, content: Array) -> None:
        """Raises ValueError if `content` is no model."""
        self._content, self._lock = content.tobytes(), threading.Lock()
        self._idle: list[tuple[tuple[int, ...], Interpreter]] = []
        outputs = Interpreter(model_content=self._content).get_output_details()
        self._outputs = [each["index"] for each in outputs]

    def __call__(self, picture: Array) -> list[Array]:
        """Each output (rows, columns, channels), for a float32 `picture` of that form."""
        interpreter = self._borrow(picture.shape)
        interpreter.set_tensor(0, picture[None])
        interpreter.invoke()
        outputs = [interpreter.get_tensor(index)[0] for index in self._outputs]
        with self._lock:
            self._idle.append((picture.shape, interpreter))
            del self._idle[:-_IDLE_COPIES]
        return outputs

    def _borrow(self, shape: tuple[int, ...]) -> Interpreter:
        with self._lock:
            for place, (its_shape, _) in enumerate(self._idle):
                if its_shape == shape:
                    return self._idle.pop(place)[1]
        interpreter = Interpreter(model_content=self._content, num_threads=1)
        interpreter.resize_tensor_input(0, (1, *shape))
        with quiet_start():
            interpreter.allocate_tensors()
        return interpreter


class Network:
    """A file written by `training.export.save_network`. Safe to call from several threads at once."""

    def __init__(self, path: Path, kind: str, device: str = "cpu") -> None:
        stored = read_model(path, kind)
        self.facts: dict[str, Any] = stored.facts
        try:
            self._graph, self._lite = stored.arrays["graph"], Lite(stored.arrays["lite"])
        except (KeyError, ValueError) as error:
            raise ModelError(f"{path}: this {kind} file holds no network that Guise can run") from error
        self._runner: Runner | None = None
        self._exact_lock = threading.Lock()
        if (device := choose_device(device)) != "cpu":
            from guise.core.gpu import graph, runner

            network = graph.Graph(self._graph.tobytes())
            self._runner = runner.Runner(network, device, batch=_GPU_BATCH, on_cpu=self.in_full_precision)

    @property
    def device(self) -> str:
        """Where it runs, in words."""
        return self._runner.device if self._runner else "CPU"

    @property
    def notice(self) -> str | None:
        """What was done about a GPU that failed."""
        return self._runner.notice if self._runner else None

    def __call__(self, batch: Array, *, exact: bool = False) -> tuple[Array, ...]:
        """The float32 outputs for pictures (N, channels, rows, columns), as the torch module gives them.
        Only a GPU's are `exact` unasked."""
        if self._runner:
            return self._runner(batch)
        if exact:
            return self.in_full_precision(batch)
        rows = [self._lite(each.transpose(1, 2, 0).astype(np.float32, "C", copy=False)) for each in batch]
        outputs = (np.stack(each).transpose(0, 3, 1, 2) for each in zip(*rows, strict=True))
        return tuple(
            each if rank == 4 else each[..., 0, 0]
            for each, rank in zip(outputs, self.facts["ranks"], strict=True)
        )

    def in_full_precision(self, batch: Array) -> tuple[Array, ...]:
        """The same by OpenCV, on the CPU: what other outputs are checked against."""
        with self._exact_lock:
            self._exact.setInput(np.ascontiguousarray(batch, np.float32))
            return tuple(self._exact.forward([f"output{n}" for n in range(len(self.facts["ranks"]))]))

    @functools.cached_property
    def _exact(self) -> cv2.dnn.Net:
        return cv2.dnn.readNetFromONNX(self._graph)
