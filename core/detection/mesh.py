"""mediapipe's 478-point face mesh, run on a region that the caller chooses."""

import functools
import math
import threading
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from guise.core.detection.mediapipe_parts import Graph
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.sampling import sample_affine

_SIDE = 192  # pixels; the network's input
_MARGIN = 1.5  # region side over face side, as in mediapipe's own graph
_WELL_AIMED = (
    0.035,
    0.06,
    0.1,
)  # by which a region may be off: shares of its side in place and size; radians
_GRAPH = """
input_stream: "image"
input_stream: "whole"
output_stream: "found"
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
  output_stream: "LANDMARKS:found"
}
"""
# A landmark in protobuf's encoding: its tag and length, then x, y and z, each after a tag.
_RECORD = np.dtype([("head", "u1", 2), ("fields", [("tag", "u1"), ("value", "<f4")], 3)])
_STARTING = threading.Lock()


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
def _graph() -> Graph:
    return Graph(_GRAPH, "face_landmark/face_landmark_with_attention.tflite")


def _points(packet: Any) -> Array:
    """A list of landmarks as an array (n, 3). Reading its wire format is twenty times as fast as a loop."""
    from mediapipe.python.packet_getter import get_proto

    found = get_proto(packet)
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
        with _STARTING:
            graph = _graph()
        if (found := graph(crop)) is None:
            return None
        points = _points(found) * _SIDE
        landmarks = np.column_stack([(points[:, :2] - 0.5) @ linear.T + offset, points[:, 2] * step])
        region = Region.around(landmarks)
    return landmarks


def find_mesh(pixels: Pixels, region: Region) -> Array | None:
    """The same with a second pass only if it would move the points by more than about 0.5% of the face."""
    if (landmarks := fit_mesh(pixels, region, passes=1)) is None:
        return None
    found = Region.around(landmarks)
    misses = (
        math.hypot(found.x - region.x, found.y - region.y) / region.side,
        found.side / region.side - 1,
        math.remainder(found.angle - region.angle, math.tau),
    )
    return landmarks if (np.abs(misses) < _WELL_AIMED).all() else fit_mesh(pixels, found, passes=1)
