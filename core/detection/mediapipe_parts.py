"""Running one of mediapipe's graphs, and importing no more of mediapipe than that needs."""

import functools
import importlib.util
import itertools
import re
import sys
import threading
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from guise.core.domain.arrays import Pixels
from guise.core.process import quiet_start

_FILE_READER = re.compile(r'^node \{\n(?: .*\n)*? .*"ResourceProviderCalculator"\n(?: .*\n)*\}', re.MULTILINE)
_LOCK = threading.Lock()


def _finish(package: ModuleType, name: str) -> Any:
    """Run mediapipe's __init__ after all, for a program that uses mediapipe itself."""
    if name.startswith("__") and name not in ("__all__", "__version__"):  # tools ask every module for these
        raise AttributeError(name)
    if vars(package).pop("__getattr__", None) and package.__spec__ and package.__spec__.loader:
        package.__spec__.loader.exec_module(package)
    return getattr(package, name)


def skip_mediapipe_extras() -> None:
    """Call before `import mediapipe.x`. The package's own __init__ takes over a second, for every solution,
    matplotlib's pyplot and an audio library."""
    with _LOCK:
        if "mediapipe" not in sys.modules and (spec := importlib.util.find_spec("mediapipe")):
            package = sys.modules["mediapipe"] = importlib.util.module_from_spec(spec)
            vars(package)["__getattr__"] = functools.partial(_finish, package)


class Graph:
    """A graph from the stream "image" to the stream "found". Safe across threads.

    Its one `model`, a path within mediapipe's modules, is handed to it as bytes: on Windows, mediapipe cannot
    open a path that has a letter outside ASCII. A graph that asks for "whole" is given the image's rectangle.
    """

    @quiet_start()
    def __init__(self, text: str, model: str) -> None:
        skip_mediapipe_extras()
        import mediapipe.python as framework
        from mediapipe.framework.formats import landmark_pb2, rect_pb2  # noqa: F401 (it registers an output)
        from mediapipe.python import packet_creator

        expanded = framework.ValidatedGraphConfig()
        expanded.initialize(graph_config=text)
        config = re.sub(r'"MODEL_RESOURCE:\w+"', '"MODEL_BLOB:weights"', expanded.text_config)
        config = _FILE_READER.sub("", config)
        weights = (Path(framework.__file__).parents[1] / "modules" / model).read_bytes()

        self._graph, self._lock = framework.CalculatorGraph(graph_config=config), threading.Lock()
        found = self._found = list[Any]()
        self._graph.observe_output_stream("found", lambda _, packet: found.append(packet))
        self._graph.start_run({"weights": packet_creator.create_string(weights)})
        whole = rect_pb2.NormalizedRect(x_center=0.5, y_center=0.5, width=1, height=1)
        self._whole = {"whole": packet_creator.create_proto(whole)} if '"whole"' in text else {}
        self._framed = functools.partial(
            packet_creator.create_image_frame, image_format=framework.ImageFormat.SRGB
        )
        self._times = itertools.count()
        self(np.zeros((8, 8, 3), np.uint8))  # it starts, and says so, with its first picture

    def __call__(self, pixels: Pixels) -> Any:
        """The packet that comes out, or None."""
        with self._lock:
            time = next(self._times)
            for stream, packet in {"image": self._framed(pixels), **self._whole}.items():
                self._graph.add_packet_to_input_stream(stream, packet.at(time))
            self._graph.wait_until_idle()
            return self._found.pop() if self._found else None
