"""An ONNX graph as a torch module, for a GPU."""

from collections.abc import Callable
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor
from torch.nn import functional


def _tensor(stored: onnx.TensorProto) -> Tensor:
    return torch.tensor(numpy_helper.to_array(stored))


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
    "Relu": torch.relu,
    "Resize": lambda x, scales, **of: functional.interpolate(x, None, scales, "bilinear"),
    "Sub": torch.sub,
}


class Graph(torch.nn.Module):
    """Gives a tuple of outputs. An operator that it lacks raises NotImplementedError when it is run."""

    def __init__(self, content: bytes) -> None:
        """What depends on no input is done here, as a GPU spends more on starting a step than on its sums."""
        super().__init__()
        graph = onnx.load_from_string(content).graph
        constants = {each.name: _tensor(each) for each in graph.initializer}
        self._steps = []
        for node in graph.node:
            operator, arguments, result = node.op_type, list(node.input), node.output[0]
            attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            if operator == "Resize":
                attributes["scales"] = constants[arguments[2]][2:].tolist()
                del arguments[1:]
            if operator == "Constant":
                constants[result] = _tensor(attributes["value"])
            elif operator in _OPERATORS and constants.keys() >= set(arguments):
                constants[result] = _OPERATORS[operator](*map(constants.get, arguments), **attributes)
            else:
                self._steps.append((operator, arguments, attributes, result))
        self._constants = sorted(constants.keys() & {name for step in self._steps for name in step[1]})
        for number, name in enumerate(self._constants):
            self.register_buffer(str(number), constants[name])
        self._input, self._outputs = graph.input[0].name, [each.name for each in graph.output]

    def forward(self, batch: Tensor) -> tuple[Tensor, ...]:
        constants = (each for _, each in self.named_buffers(remove_duplicate=False))
        values = dict(zip([*self._constants, self._input], [*constants, batch], strict=True))
        for operator, arguments, attributes, result in self._steps:
            if operator not in _OPERATORS:
                raise NotImplementedError(f"Guise has no GPU code for ONNX's {operator}")
            values[result] = _OPERATORS[operator](*map(values.get, arguments), **attributes)
        return tuple(values[name] for name in self._outputs)
