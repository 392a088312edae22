"""An ONNX graph as a torch module. OpenCV, which runs it on the CPU, has no GPU code in its wheels."""

from collections.abc import Callable
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor
from torch.nn import functional


def _even(pads: list[int]) -> list[int]:
    if pads[:2] != pads[2:]:
        raise NotImplementedError("padding that differs between two sides")
    return pads[:2]


def _convolve(x: Tensor, weight: Tensor, bias: Tensor | None = None, **of: Any) -> Tensor:
    return functional.conv2d(x, weight, bias, of["strides"], _even(of["pads"]), of["dilations"], of["group"])


def _pooling(pool: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, **of: pool(
        x, of["kernel_shape"], of["strides"], _even(of["pads"]), ceil_mode=bool(of["ceil_mode"])
    )


def _resize(x: Tensor, _: None, scales: Tensor, *, mode: bytes, **of: Any) -> Tensor:
    name = {b"linear": "bilinear", b"nearest": "nearest"}[mode]
    return functional.interpolate(x, scale_factor=scales[2:].tolist(), mode=name)


def _slice(x: Tensor, *bounds: Tensor) -> Tensor:
    for start, end, axis, *step in zip(*(each.tolist() for each in bounds), strict=True):
        x = x[(slice(None),) * (axis % x.ndim) + (slice(start, end, *step),)]
    return x


# As torch's exporter writes them. A `Runner` compares the results with OpenCV's.
_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": torch.add,
    "AveragePool": _pooling(functional.avg_pool2d),
    "Cast": lambda x, to: x.float(),
    "Clip": torch.clamp,
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Conv": _convolve,
    "DepthToSpace": lambda x, blocksize, mode: functional.pixel_shuffle(x, blocksize),
    "Div": torch.div,
    "Flatten": lambda x, axis: x.flatten(axis),
    "Gemm": lambda x, weight, bias=None, **of: functional.linear(x, weight, bias),
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdim=True),
    "Identity": lambda x: x,
    "LeakyRelu": lambda x, alpha: functional.leaky_relu(x, alpha),
    "MaxPool": _pooling(functional.max_pool2d),
    "Mul": torch.mul,
    "Relu": torch.relu,
    "Resize": _resize,
    "Sigmoid": torch.sigmoid,
    "Slice": _slice,
    "Sub": torch.sub,
    "Tanh": torch.tanh,
}


class Graph(torch.nn.Module):
    """Gives a tuple of outputs. An operator that it lacks raises NotImplementedError when it is run."""

    def __init__(self, content: bytes) -> None:
        super().__init__()
        graph = onnx.load_from_string(content).graph
        constants = {tensor.name: tensor for tensor in graph.initializer}
        constants |= {
            node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"
        }
        self._constants = list(constants)
        for number, tensor in enumerate(constants.values()):
            self.register_buffer(str(number), torch.tensor(numpy_helper.to_array(tensor)))
        self._inputs, self._outputs = ([each.name for each in ends] for ends in (graph.input, graph.output))
        self._steps = [
            (
                node.op_type,
                list(node.input),
                {each.name: helper.get_attribute_value(each) for each in node.attribute},
                node.output[0],
            )
            for node in graph.node
            if node.op_type != "Constant"
        ]

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        values = dict(zip([*self._constants, *self._inputs], [*self.buffers(), *inputs], strict=True))
        for operator, arguments, attributes, result in self._steps:
            if operator not in _OPERATORS:
                raise NotImplementedError(f"Guise has no GPU code for ONNX's {operator}")
            values[result] = _OPERATORS[operator](*map(values.get, arguments), **attributes)
        return tuple(values[name] for name in self._outputs)
