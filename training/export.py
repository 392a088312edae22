"""Writing a torch module as a file that `core.networks.Network` runs."""

import copy
import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from guise.core.model_store import Stored, write_model
from guise.core.networks import Network

_OPSET = 13  # all of whose common operators OpenCV 4.11 reads
_HALVED_FROM = 1024  # values; smaller tensors save no room, and may be scales that need their precision
_TOLERANCE = 0.02  # of an output's length; rounding the weights costs about a tenth of that


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Store large tensors in half precision. They are widened again as the graph is read."""
    for tensor in graph.initializer:
        values = numpy_helper.to_array(tensor)
        if values.dtype == np.float32 and values.size >= _HALVED_FROM:
            name, stored = tensor.name, f"{tensor.name}.half"
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), stored))
            graph.node.insert(0, onnx.helper.make_node("Cast", [stored], [name], to=onnx.TensorProto.FLOAT))


def save_network(
    module: torch.nn.Module,
    example_inputs: Sequence[torch.Tensor],
    path: Path,
    kind: str,
    facts: Mapping[str, Any] | None = None,
) -> None:
    """Write `module`, then check that OpenCV gives torch's outputs for the examples.

    Other sizes of input work as long as `forward` never reads a size: upsample by `scale_factor`, for one.
    """
    module = copy.deepcopy(module).cpu().float().eval()
    examples = tuple(example.detach().cpu().float() for example in example_inputs)
    with torch.no_grad():
        result = module(*examples)
    expected = [result] if isinstance(result, torch.Tensor) else list(result)
    inputs = [f"input{number}" for number in range(len(examples))]
    outputs = [f"output{number}" for number in range(len(expected))]

    file: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            module,
            examples,
            file,
            input_names=inputs,
            output_names=outputs,
            opset_version=_OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    _halve_weights(model.graph)
    graph = np.frombuffer(model.SerializeToString(), np.uint8)
    write_model(path, kind, Stored({"graph": graph}, {**(facts or {}), "inputs": inputs, "outputs": outputs}))

    found = Network(path, kind)(*(example.numpy() for example in examples))
    for name, ours, theirs in zip(outputs, found, (tensor.numpy() for tensor in expected), strict=True):
        if ours.shape != theirs.shape or not np.linalg.norm(ours - theirs) <= _TOLERANCE * np.linalg.norm(
            theirs
        ):
            path.unlink()
            raise ValueError(f"OpenCV and torch disagree on {name} of this {kind}")
