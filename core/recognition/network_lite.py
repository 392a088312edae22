"""`FaceNetwork` for the CPU, run by LiteRT, which the detector has loaded already.

Importing torch would cost each process two seconds and 200 MB, and OpenCV, which runs the other networks,
takes a third longer over this one.
"""

import functools
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from guise.core.domain.arrays import Array
from guise.core.process import quiet_start
from guise.core.recognition.crops import INNER_SIZE

_BLOCKS = [f"layer{stage}.{block}" for stage in (1, 2, 3) for block in (0, 1)]
_RELU, _LINEAR = schema.ActivationFunctionType.RELU, schema.ActivationFunctionType.NONE
_VALID = schema.Padding.VALID  # LiteRT's SAME puts a strided layer's padding on one side only
_MANY = 16  # crops; for fewer, more threads would mostly spin, on cores that the window needs
_SCHEMA_VERSION = 3
_ROOM = 2**16  # bytes for all of a model but its weights


class _Graph:
    """A LiteRT model in the making. Tensors go by number; with a wrong shape, a step takes a slow path."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._tensors = [schema.TensorT(shape=shape)]
        self._buffers = [schema.BufferT()]
        self._steps: list[Any] = []
        self._kinds: list[int] = []

    def _constant(self, values: Array, kind: int) -> int:
        self._tensors.append(schema.TensorT(shape=values.shape, type=kind, buffer=len(self._buffers)))
        self._buffers.append(schema.BufferT(data=np.ascontiguousarray(values).reshape(-1).view(np.uint8)))
        return len(self._tensors) - 1

    def _step(self, kind: int, inputs: list[int], options: Any, shape: Sequence[int]) -> int:
        output = len(self._tensors)
        self._tensors.append(schema.TensorT(shape=shape))
        options_kind = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
        self._steps.append(schema.OperatorT(len(self._kinds), inputs, [output], options_kind, options))
        self._kinds.append(kind)
        return output

    def _padded(self, x: int, by: int) -> int:
        if not by:
            return x
        margins = np.array([[0, 0], [by, by], [by, by], [0, 0]], "<i4")
        inputs = [x, self._constant(margins, schema.TensorType.INT32)]
        shape = (margins.sum(axis=1) + self._tensors[x].shape).tolist()
        return self._step(schema.BuiltinOperator.PAD, inputs, schema.PadOptionsT(), shape)

    def convolve(self, x: int, weight: Array, bias: Array, stride: int, activation: int) -> int:
        """`weight` is in torch's order: outputs, inputs, rows, columns."""
        _, height, width, _ = self._tensors[x].shape
        inputs = [self._padded(x, weight.shape[-1] // 2)] + [
            self._constant(each.astype("<f4"), schema.TensorType.FLOAT32)
            for each in (weight.transpose(0, 2, 3, 1), bias)
        ]
        options = schema.Conv2DOptionsT(_VALID, stride, stride, activation)
        shape = (1, height // stride, width // stride, len(weight))
        return self._step(schema.BuiltinOperator.CONV_2D, inputs, options, shape)

    def max_pool(self, x: int) -> int:
        """Over 3 x 3, at every second place. Padding with zeros is right only after a ReLU."""
        _, height, width, channels = self._tensors[x].shape
        options, shape = schema.Pool2DOptionsT(_VALID, 2, 2, 3, 3), (1, height // 2, width // 2, channels)
        return self._step(schema.BuiltinOperator.MAX_POOL_2D, [self._padded(x, 1)], options, shape)

    def add(self, x: int, y: int) -> int:
        """The sum, through a ReLU."""
        return self._step(
            schema.BuiltinOperator.ADD, [x, y], schema.AddOptionsT(_RELU), self._tensors[x].shape
        )

    def content(self, output: int) -> bytes:
        model = schema.ModelT(
            version=_SCHEMA_VERSION,
            operatorCodes=[schema.OperatorCodeT(kind, builtinCode=kind) for kind in self._kinds],
            subgraphs=[schema.SubGraphT(self._tensors, [0], [output], self._steps)],
            buffers=self._buffers,
        )
        builder = flatbuffers.Builder(_ROOM + sum(len(each.data) for each in self._buffers[1:]))
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def _features(weights: Mapping[str, Array]) -> bytes:
    """`FaceNetwork.features`, as a model for one crop."""
    graph = _Graph((1, *INNER_SIZE[::-1], 3))

    def layer(x: int, name: str, stride: int, activation: int) -> int:
        return graph.convolve(x, weights[f"{name}.weight"], weights[f"{name}.bias"], stride, activation)

    x = graph.max_pool(layer(0, "conv1", 2, _RELU))
    for block in _BLOCKS:
        halves = f"{block}.downsample.0.weight" in weights
        inner = layer(layer(x, f"{block}.conv1", 2 if halves else 1, _RELU), f"{block}.conv2", 1, _LINEAR)
        x = graph.add(inner, layer(x, f"{block}.downsample.0", 2, _LINEAR) if halves else x)
    return graph.content(x)


def _interpreter(model: bytes, threads: int) -> Interpreter:
    interpreter = Interpreter(model_content=model, num_threads=threads)
    with quiet_start():
        interpreter.allocate_tensors()
    return interpreter


class LiteNetwork:
    """Does for `FaceNetwork` what a `Runner` would; safe to call from several threads."""

    device = "CPU"
    notice: str | None = None

    def __init__(self, weights: Mapping[str, Array]) -> None:
        """Raises KeyError or RuntimeError for the weights of another network."""
        self._interpreter = functools.cache(functools.partial(_interpreter, _features(weights)))
        (output,) = self._interpreter(1).get_output_details()
        self._output = output["index"]
        self._head, self._bias = (weights[f"head.{part}"].astype(np.float32) for part in ("weight", "bias"))
        if self._head.shape[1:] != (output["shape"].prod(),):
            raise RuntimeError("the head does not fit the features")
        self._lock = threading.Lock()

    def _template(self, crop: Array, threads: int) -> Array:
        with self._lock:
            interpreter = self._interpreter(threads)
            interpreter.set_tensor(0, crop[None])
            interpreter.invoke()
            features = interpreter.get_tensor(self._output)
        return self._head @ features.ravel() + self._bias

    def __call__(self, crops: Array) -> tuple[Array]:
        """Templates (N, 512), not yet of unit length, for float32 crops (N, height, width, 3)."""
        threads = cv2.getNumThreads() if len(crops) >= _MANY else 1  # OpenCV knows a worker's share of cores
        return (np.stack([self._template(crop, threads) for crop in crops]),)
