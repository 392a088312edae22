"""The full-range face detector in mediapipe's wheel (BlazeFace), run by LiteRT.

mediapipe's own graphs take one input size and hide faint scores. The network is convolutional
throughout, so here it runs at the size that a job needs, for a cost in proportion to the area.
"""

import functools
import importlib.util
import threading
from pathlib import Path

import cv2

from guise.core.domain.arrays import Array, Pixels
from guise.core.process import quiet_start

_TRAINED_SIDE = 192  # pixels; the full-range network's input as published
_STRIDE = 4  # pixels between its outputs
_LOCK = threading.Lock()  # an interpreter takes one picture at a time


def full_range(image: Pixels) -> tuple[Array, Array]:
    """Logits (rows, columns) and outlines (rows, columns, 16), for an image whose sides are multiples of 32.

    An outline is x, y, width, height and six points (eyes, nose, mouth, ears). Places are in pixels from
    the output's own centre: see `cell_centre`.
    """
    height, width = image.shape[:2]
    with _LOCK:
        logits, outlines = _full_range(height, width)(image)
    return logits.reshape(height // _STRIDE, -1), outlines.reshape(height // _STRIDE, -1, 16)


def cell_centre(row: int, column: int) -> tuple[float, float]:
    """Where this output of `full_range` lies in its image."""
    return (column + 0.5) * _STRIDE, (row + 0.5) * _STRIDE


class _Network:
    """A model, set up for images of one size. That takes 20 ms and some MB, so use few sizes."""

    @quiet_start()
    def __init__(self, model: bytes, height: int, width: int) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._interpreter = Interpreter(model_content=model, num_threads=1)
        self._interpreter.resize_tensor_input(0, (1, height, width, 3))
        with quiet_start():
            self._interpreter.allocate_tensors()
        self._outputs = [each["index"] for each in self._interpreter.get_output_details()]

    def __call__(self, image: Pixels) -> tuple[Array, Array]:
        """Logits and outlines."""
        levels = cv2.addWeighted(image, 2 / 255, image, 0, -1, dtype=cv2.CV_32F)  # from -1 to 1
        self._interpreter.set_tensor(0, levels[None])
        self._interpreter.invoke()
        outlines, logits = (self._interpreter.get_tensor(index)[0] for index in self._outputs)
        return logits, outlines


def _weights() -> bytes:
    package = importlib.util.find_spec("mediapipe")
    assert package and package.origin
    return (
        Path(package.origin).parent / "modules/face_detection/face_detection_full_range_sparse.tflite"
    ).read_bytes()


@functools.cache
def _full_range(height: int, width: int) -> _Network:
    model, upsamplings, reshapes = _resizable()
    for size, published in upsamplings:
        size[:] = published * (height, width) // _TRAINED_SIDE
    for shape in reshapes:
        shape[1] = height * width // _STRIDE**2
    return _Network(bytes(model), height, width)


@functools.cache
def _resizable() -> tuple[bytearray, list[tuple[Array, Array]], list[Array]]:
    """The model, and views into it of the only constants that depend on its input's size."""
    from ai_edge_litert.schema_py_generated import BuiltinOperator, Model

    content = bytearray(_weights())
    model = Model.GetRootAs(content)
    graph = model.Subgraphs(0)

    def arguments(kind: int) -> list[Array]:
        return [
            model.Buffers(graph.Tensors(step.Inputs(1)).Buffer()).DataAsNumpy().view("<i4")
            for step in map(graph.Operators, range(graph.OperatorsLength()))
            if model.OperatorCodes(step.OpcodeIndex()).DeprecatedBuiltinCode() == kind
        ]

    sizes = arguments(BuiltinOperator.RESIZE_BILINEAR)
    return content, [(size, size.copy()) for size in sizes], arguments(BuiltinOperator.RESHAPE)
