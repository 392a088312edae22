"""mediapipe's full-range face detector (BlazeFace), run on square regions that the caller chooses."""

import functools
import math
import threading
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from core.arrays import Array, Pixels
from core.faces.mesh import Region
from core.faces.sighting import Sighting, tilt
from core.geometry.sampling import sample_affine
from core.mediapipe_parts import skip_mediapipe_extras

SIDE = 192  # pixels; the network's input
# A graph of our own, because mediapipe's FaceDetection class ignores any threshold below 0.6 for this model.
_NODES = """
node {
  calculator: "FaceDetectionFullRange"
  input_stream: "IMAGE:image"
  output_stream: "DETECTIONS:detections"
  node_options {
    [type.googleapis.com/mediapipe.FaceDetectionOptions] { min_score_thresh: 0.1 delegate { xnnpack {} } }
  }
}
"""
_RISE = 0.03  # of the network's box, which runs from brow to chin: how much higher the face's centre lies
_LOCK = threading.Lock()  # a graph takes one picture at a time


def start_graph(nodes: str) -> Any:
    """A running mediapipe graph, whose `nodes` lead from a stream `image` to a stream `detections`."""
    skip_mediapipe_extras()
    from google.protobuf import text_format
    from mediapipe.framework import calculator_pb2
    from mediapipe.python.solution_base import SolutionBase
    from mediapipe.python.solutions import face_detection, face_mesh  # noqa: F401 (they register node options)

    graph = f'input_stream: "image" output_stream: "detections" {nodes}'
    return SolutionBase(graph_config=text_format.Parse(graph, calculator_pb2.CalculatorGraphConfig()))


@functools.cache
def _network() -> Any:
    return start_graph(_NODES)


def look(pixels: Pixels, regions: Sequence[Region], *, grid: int = 1) -> list[list[Sighting]]:
    """The faces that are roughly upright in each region, in pixels of the picture.

    One run of the network takes `grid` x `grid` regions side by side, each at that much less resolution.
    """
    cell = SIDE // grid
    seen: list[list[Sighting]] = [[] for _ in regions]
    for start in range(0, len(regions), grid * grid):
        matrices = [to_picture(region, cell) for region in regions[start : start + grid * grid]]
        sheet = np.zeros((SIDE, SIDE, 3), np.uint8)
        for index, matrix in enumerate(matrices):
            top, left = (cell * place for place in divmod(index, grid))
            crop = sample_affine(pixels, matrix, (cell, cell), cv2.BORDER_CONSTANT)
            sheet[top : top + cell, left : left + cell] = crop
        with _LOCK:
            detections = _network().process(sheet).detections
        for detection in detections or ():
            box = detection.location_data.relative_bounding_box
            centre = np.array([box.xmin + box.width / 2, box.ymin + box.height / 2]) * SIDE
            column, row = np.clip(centre // cell, 0, grid - 1).astype(int)
            if (index := row * grid + column) < len(matrices) and box.width > 0:
                points = np.array(
                    [(point.x, point.y) for point in detection.location_data.relative_keypoints]
                )
                at = centre - (column * cell, row * cell) - 0.5
                sighting = _sighting(matrices[index], at, box.width * SIDE, points, detection.score[0])
                seen[start + index].append(sighting)
    return seen


def to_picture(region: Region, cell: int) -> Array:
    """The map (2, 3) from a crop of the region, `cell` pixels a side, to the picture."""
    step = region.side / cell
    cos, sin = step * math.cos(region.angle), step * math.sin(region.angle)
    linear = np.array([[cos, -sin], [sin, cos]])
    return np.column_stack([linear, (region.x, region.y) - linear @ np.full(2, (cell - 1) / 2)])


def _sighting(matrix: Array, centre: Array, side: float, points: Array, score: float) -> Sighting:
    eye, other_eye, _, mouth, _, _ = points @ matrix[:, :2].T
    angle = tilt(other_eye - eye, mouth - (eye + other_eye) / 2)
    size = side * math.hypot(*matrix[:, 0])
    x, y = matrix @ (*centre, 1) + _RISE * size * np.array([math.sin(angle), -math.cos(angle)])
    return Sighting(float(x), float(y), size, angle, score)
