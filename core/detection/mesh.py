"""mediapipe's 478-point face mesh, run on a region that the caller chooses."""

import functools
import itertools
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from guise.core.detection.mediapipe_parts import skip_mediapipe_extras
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.sampling import sample_affine
from guise.core.process import quiet_start

_SIDE = 192  # pixels; the network's input
_MARGIN = 1.5  # region side over face side, as in mediapipe's own graph
_GRAPH = """
input_stream: "image"
input_stream: "whole"
output_stream: "landmarks"
node {
  calculator: "ConstantSidePacketCalculator"
  output_side_packet: "PACKET:attention"
  options { [mediapipe.ConstantSidePacketCalculatorOptions.ext] { packet { bool_value: true } } }
}
node {
  calculator: "FaceLandmarkCpu"
  input_stream: "IMAGE:image"
  input_stream: "ROI:whole"
  input_side_packet: "WITH_ATTENTION:attention"
  output_stream: "LANDMARKS:landmarks"
}
"""
# A landmark in protobuf's encoding: its tag and length, then x, y and z, each after a tag.
_RECORD = np.dtype([("head", "u1", 2), ("fields", [("tag", "u1"), ("value", "<f4")], 3)])
_LOCK = threading.Lock()  # a graph takes one picture at a time


@dataclass(frozen=True)
class Region:
    """A square around a face: centre and side in pixels, and the slope of the eye line in radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    @classmethod
    def around(cls, landmarks: Array) -> "Region":
        """The region in which the network expects a face with these landmarks."""
        dx, dy = landmarks[263, :2] - landmarks[33, :2]
        angle = math.atan2(dy, dx)
        axes = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
        upright = axes @ landmarks[:, :2].T
        low, high = upright.min(axis=1), upright.max(axis=1)
        x, y = (low + high) / 2 @ axes
        return cls(float(x), float(y), float((high - low).max() * _MARGIN), angle)


@functools.cache
@quiet_start()
def _network() -> Callable[[Pixels], Any]:
    """The graph itself: mediapipe's `SolutionBase` would define a new class for every picture."""
    skip_mediapipe_extras()
    import mediapipe.python as framework
    from mediapipe.framework.formats import landmark_pb2, rect_pb2  # noqa: F401 (it registers the output)
    from mediapipe.python import packet_creator, packet_getter

    framework.resource_util.set_resource_dir(str(Path(framework.__file__).parents[2]))
    graph, found, times = framework.CalculatorGraph(graph_config=_GRAPH), list[Any](), itertools.count()
    graph.observe_output_stream("landmarks", lambda _, packet: found.append(packet))
    graph.start_run()
    whole = packet_creator.create_proto(
        rect_pb2.NormalizedRect(x_center=0.5, y_center=0.5, width=1, height=1)
    )

    def run(crop: Pixels) -> Any:
        found.clear()
        time, image = (
            next(times),
            packet_creator.create_image_frame(crop, image_format=framework.ImageFormat.SRGB),
        )
        graph.add_packet_to_input_stream("image", image.at(time))
        graph.add_packet_to_input_stream("whole", whole.at(time))
        graph.wait_until_idle()
        return packet_getter.get_proto(found[0]) if found else None

    run(np.zeros((_SIDE, _SIDE, 3), np.uint8))  # the graph starts, and says so, with its first picture
    return run


def _points(found: Any) -> Array:
    """A list of landmarks as an array (n, 3). Reading its wire format is twenty times as fast as a loop."""
    records = np.frombuffer(found.SerializeToString(), _RECORD, len(found.landmark))
    return records["fields"]["value"].astype(float)


def fit_mesh(pixels: Pixels, region: Region, *, passes: int = 2) -> Array | None:
    """Landmarks (478, 3) in pixels, or None where the network sees no face.

    Each pass after the first looks again at the region around the last result, which steadies a rough start.
    """
    landmarks = None
    for _ in range(passes):
        step = region.side / _SIDE
        cos, sin = step * math.cos(region.angle), step * math.sin(region.angle)
        linear = np.array([[cos, -sin], [sin, cos]])
        offset = np.array([region.x, region.y]) - linear @ np.full(2, (_SIDE - 1) / 2)
        crop = sample_affine(pixels, np.column_stack([linear, offset]), (_SIDE, _SIDE), cv2.BORDER_CONSTANT)
        with _LOCK:
            found = _network()(crop)
        if found is None:
            return None
        points = _points(found) * _SIDE
        landmarks = np.column_stack([(points[:, :2] - 0.5) @ linear.T + offset, points[:, 2] * step])
        region = Region.around(landmarks)
    return landmarks
