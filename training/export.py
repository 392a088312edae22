"""Writing a torch module as a file that `core.networks.Network` runs."""

import copy
import io
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from guise.core.model_store import Stored, write_model
from guise.core.networks import ROUNDING, Network
from guise.training.lite_graph import in_bytes, sides_of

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


def stored_graph(model: onnx.ModelProto, facts: Mapping[str, Any]) -> Stored:
    contents = {"graph": model.SerializeToString(), "lite": in_bytes(model.graph)}
    arrays = {name: np.frombuffer(content, np.uint8) for name, content in contents.items()}
    ranks = [len(sides_of(each)) for each in model.graph.output]
    return Stored(arrays, {**facts, "input": sides_of(model.graph.input[0]), "ranks": ranks})


def save_network(
    module: torch.nn.Module,
    example: torch.Tensor,
    path: Path,
    kind: str,
    facts: Mapping[str, Any] | None = None,
) -> None:
    """Write `module`, then check that the file gives torch's outputs for an `example` of its input.

    Other sizes of input work as long as `forward` only convolves and pools.
    """
    module, example = copy.deepcopy(module).cpu().float().eval(), example.detach().cpu().float()
    with torch.no_grad():
        result = module(example)
    expected = [each.numpy() for each in ([result] if isinstance(result, torch.Tensor) else result)]
    names = [f"output{number}" for number in range(len(expected))]

    file: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(module, (example,), file, output_names=names, opset_version=_OPSET, dynamo=False)
    model = onnx.load_from_string(file.getvalue())
    _halve_weights(model.graph)
    write_model(path, kind, stored_graph(model, facts or {}))

    network = Network(path, kind)
    for run, tolerance in ((network.in_full_precision, _TOLERANCE), (network, ROUNDING)):
        for name, ours, theirs in zip(names, run(example.numpy()), expected, strict=True):
            if not np.linalg.norm(ours - theirs) <= tolerance * np.linalg.norm(theirs):
                path.unlink()
                raise ValueError(f"the file and torch disagree on {name} of this {kind}")
