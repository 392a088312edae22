"""Writing a convolutional network as a model for LiteRT, which runs Guise's networks on the CPU."""

from collections.abc import Callable, Sequence
from typing import Any

import flatbuffers
import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema
from onnx import helper, numpy_helper

from guise.core.domain.arrays import Array

_VALID = schema.Padding.VALID  # LiteRT's SAME puts a strided layer's padding on one side only
_SCHEMA_VERSION = 3
_ROOM = 2**16  # bytes for all of a model but its weights
_LARGEST_BYTE = 126  # rounding may add one
_BYTES_FROM = 16  # channels in; a thinner layer is the first, which 8 bits would make no faster
_TYPES = {
    "float16": schema.TensorType.FLOAT16,
    "float32": schema.TensorType.FLOAT32,
    "int32": schema.TensorType.INT32,
    "int8": schema.TensorType.INT8,
}


class LiteGraph:
    """A model for one picture of `shape` (1, height, width, channels), which is tensor 0.

    Tensors go by number; with a wrong shape, a step takes a slow path. The wide convolutions round their
    weights and inputs to 8 bits (dynamic range quantisation).
    """

    def __init__(self, shape: Sequence[int]) -> None:
        self._tensors = [schema.TensorT(shape=shape)]
        self._buffers = [schema.BufferT()]
        self._steps: list[Any] = []
        self._kinds: list[int] = []

    def shape(self, x: int) -> Sequence[int]:
        return self._tensors[x].shape

    def _constant(self, values: Array, scales: Array | None = None) -> int:
        tensor = schema.TensorT(shape=values.shape, type=_TYPES[values.dtype.name], buffer=len(self._buffers))
        if scales is not None:
            zeros = np.zeros(len(scales), np.int64)
            tensor.quantization = schema.QuantizationParametersT(scale=scales, zeroPoint=zeros)
        self._tensors.append(tensor)
        self._buffers.append(schema.BufferT(data=np.ascontiguousarray(values).reshape(-1).view(np.uint8)))
        return len(self._tensors) - 1

    def _widened(self, halves: Array) -> int:
        inputs = [self._constant(halves)]
        return self._step(
            schema.BuiltinOperator.DEQUANTIZE, inputs, schema.DequantizeOptionsT(), halves.shape
        )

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
        margins = np.array([[0, 0], [by, by], [by, by], [0, 0]], np.int32)
        shape = (margins.sum(axis=1) + self.shape(x)).tolist()
        return self._step(
            schema.BuiltinOperator.PAD, [x, self._constant(margins)], schema.PadOptionsT(), shape
        )

    def _slid(self, x: int, sides: int | Sequence[int], stride: int, channels: int) -> tuple[int, ...]:
        return 1, *(np.subtract(self.shape(x)[1:3], sides) // stride + 1).tolist(), channels

    def _kernel(self, weight: Array) -> int:
        if weight.shape[1] < _BYTES_FROM:
            store = self._widened if weight.dtype == np.float16 else self._constant
            return store(weight.transpose(0, 2, 3, 1))
        rows = weight.astype(np.float32).reshape(len(weight), -1)
        scales = np.abs(rows).max(axis=1, initial=1e-12) / np.float32(_LARGEST_BYTE)
        # Each weight makes up for the rounding of the last. Neighbouring inputs are alike, so errors cancel.
        levels = np.diff(np.rint(np.cumsum(rows / scales[:, None], axis=1)), prepend=np.float32(0))
        return self._constant(levels.astype(np.int8).reshape(weight.shape).transpose(0, 2, 3, 1), scales)

    def convolve(self, x: int, weight: Array, bias: Array, stride: int, padding: int) -> int:
        """`weight` is in torch's order: outputs, inputs, rows, columns."""
        same = stride == 1 and 2 * padding + 1 == weight.shape[-1]
        x = self._padded(x, 0 if same else padding)
        shape = self._slid(x, 1 if same else weight.shape[2:], stride, len(weight))
        options = schema.Conv2DOptionsT(schema.Padding.SAME if same else _VALID, stride, stride)
        inputs = [x, self._kernel(weight), self._constant(bias.astype(np.float32))]
        return self._step(schema.BuiltinOperator.CONV_2D, inputs, options, shape)

    def max_pool(self, x: int, side: int, stride: int, padding: int) -> int:
        """Padding, which is with zeros, is right only after a ReLU."""
        x, options = self._padded(x, padding), schema.Pool2DOptionsT(_VALID, stride, stride, side, side)
        shape = self._slid(x, side, stride, self.shape(x)[3])
        return self._step(schema.BuiltinOperator.MAX_POOL_2D, [x], options, shape)

    def mean(self, x: int) -> int:
        """Over all places."""
        inputs, shape = [x, self._constant(np.array([1, 2], np.int32))], (1, 1, 1, self.shape(x)[3])
        return self._step(schema.BuiltinOperator.MEAN, inputs, schema.ReducerOptionsT(True), shape)

    def enlarge(self, x: int, factor: int) -> int:
        """Bilinear, between the pixels' centres."""
        _, height, width, channels = self.shape(x)
        size = factor * height, factor * width
        inputs, options = (
            [x, self._constant(np.array(size, np.int32))],
            schema.ResizeBilinearOptionsT(False, True),
        )
        return self._step(schema.BuiltinOperator.RESIZE_BILINEAR, inputs, options, (1, *size, channels))

    def combine(self, how: str, x: int, y: int | Array) -> int:
        """`how` is Add, Sub or Div. An array has a value for each channel."""
        y = y if isinstance(y, int) else self._constant(y.astype(np.float32).ravel())
        kind, options = getattr(schema.BuiltinOperator, how.upper()), getattr(schema, f"{how}OptionsT")()
        return self._step(kind, [x, y], options, self.shape(x))

    def rectified(self, x: int) -> int:
        """Make a ReLU part of the convolution or sum that gives `x`, which must have no other use."""
        (step,) = (each for each in self._steps if each.outputs == [x])
        step.builtinOptions.fusedActivationFunction = schema.ActivationFunctionType.RELU
        return x

    def content(self, outputs: Sequence[int]) -> bytes:
        model = schema.ModelT(
            version=_SCHEMA_VERSION,
            operatorCodes=[schema.OperatorCodeT(kind, builtinCode=kind) for kind in self._kinds],
            subgraphs=[schema.SubGraphT(self._tensors, [0], list(outputs), self._steps)],
            buffers=self._buffers,
        )
        builder = flatbuffers.Builder(_ROOM + sum(len(each.data) for each in self._buffers[1:]))
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def _dense(graph: LiteGraph, x: int, weight: Array, bias: Array, **of: Any) -> int:
    _, height, width, channels = graph.shape(x)
    return graph.convolve(x, weight.reshape(-1, channels, height, width), bias, 1, 0)


# As torch's exporter writes them. A row of values stays a picture of one pixel.
_OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": lambda graph, x, y: graph.combine("Add", x, y),
    "Cast": lambda _, x, to: x,
    "Constant": lambda _, value: numpy_helper.to_array(value),
    "Conv": lambda graph, *arguments, **of: graph.convolve(*arguments, of["strides"][0], of["pads"][0]),
    "Div": lambda graph, x, y: graph.combine("Div", x, y),
    "Flatten": lambda _, x, axis: x,
    "Gemm": _dense,
    "GlobalAveragePool": LiteGraph.mean,
    "Identity": lambda _, x: x,
    "MaxPool": lambda graph, x, **of: graph.max_pool(
        x, of["kernel_shape"][0], of["strides"][0], of["pads"][0]
    ),
    "Relu": LiteGraph.rectified,
    "Resize": lambda graph, x, _, scales, **of: graph.enlarge(x, int(scales[2])),
    "Sub": lambda graph, x, y: graph.combine("Sub", x, y),
}


def sides_of(end: onnx.ValueInfoProto) -> list[int]:
    return [side.dim_value for side in end.type.tensor_type.shape.dim]


def in_bytes(source: onnx.GraphProto) -> bytes:
    """An ONNX graph of one picture, with its wide convolutions in 8 bits."""
    (picture,) = source.input
    _, channels, height, width = sides_of(picture)
    graph = LiteGraph((1, height, width, channels))
    values: dict[str, Any] = {each.name: numpy_helper.to_array(each) for each in source.initializer}
    values[picture.name] = 0
    for node in source.node:
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        values[node.output[0]] = _OPERATORS[node.op_type](graph, *map(values.get, node.input), **attributes)
    return graph.content([values[each.name] for each in source.output])
