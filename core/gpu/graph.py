"""An ONNX graph as a torch module, for a GPU."""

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


def _max_pool(x: Tensor, **of: Any) -> Tensor:
    return functional.max_pool2d(x, of["kernel_shape"], of["strides"], _even(of["pads"]))


# As torch's exporter writes them. `guise doctor` compares the results with OpenCV's.
_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": torch.add,
    "Cast": lambda x, to: x.float(),
    "Conv": _convolve,
    "Div": torch.div,
    "Flatten": lambda x, axis: x.flatten(axis),
    "Gemm": lambda x, weight, bias=None, **of: functional.linear(x, weight, bias),
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdim=True),
    "Identity": lambda x: x,
    "MaxPool": _max_pool,
    "Mul": torch.mul,
    "Relu": torch.relu,
    "Resize": lambda x, _, scales, **of: functional.interpolate(x, None, scales[2:].tolist(), "bilinear"),
    "Sub": torch.sub,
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
