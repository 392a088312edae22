"""Second opinions on a faint sighting, from two more of mediapipe's networks.

Their mistakes are not the main detector's. The pose detector finds a head by the body under it, so it vouches
for a bowed or shaded face, and not for a fist or a badge.
"""

import functools
import threading
from typing import Any

import cv2
import numpy as np

from core.arrays import Pixels
from core.faces.blazeface import start_graph, to_picture
from core.faces.mesh import Region
from core.faces.sighting import QUARTER, Sighting
from core.geometry.sampling import sample_affine

# As in mediapipe's pose_detection_cpu.pbtxt, whose threshold of 0.5 cannot be set from outside.
_BODY = """
node {
  calculator: "ImageToTensorCalculator" input_stream: "IMAGE:image" output_stream: "TENSORS:input"
  options { [mediapipe.ImageToTensorCalculatorOptions.ext] {
    output_tensor_width: 224 output_tensor_height: 224 output_tensor_float_range { min: -1 max: 1 }
  } }
}
node {
  calculator: "InferenceCalculator" input_stream: "TENSORS:input" output_stream: "TENSORS:output"
  options { [mediapipe.InferenceCalculatorOptions.ext] {
    model_path: "mediapipe/modules/pose_detection/pose_detection.tflite" delegate { xnnpack {} }
  } }
}
node {
  calculator: "SsdAnchorsCalculator" output_side_packet: "anchors"
  options { [mediapipe.SsdAnchorsCalculatorOptions.ext] {
    num_layers: 5 strides: [8, 16, 32, 32, 32] min_scale: 0.1484375 max_scale: 0.75 aspect_ratios: 1
    input_size_width: 224 input_size_height: 224 anchor_offset_x: 0.5 anchor_offset_y: 0.5
    fixed_anchor_size: true
  } }
}
node {
  calculator: "TensorsToDetectionsCalculator"
  input_stream: "TENSORS:output" input_side_packet: "ANCHORS:anchors" output_stream: "DETECTIONS:detections"
  options { [mediapipe.TensorsToDetectionsCalculatorOptions.ext] {
    num_classes: 1 num_boxes: 2254 num_coords: 12 box_coord_offset: 0 keypoint_coord_offset: 4
    num_keypoints: 4 num_values_per_keypoint: 2 sigmoid_score: true score_clipping_thresh: 100
    reverse_output_order: true x_scale: 224 y_scale: 224 h_scale: 224 w_scale: 224 min_score_thresh: 0.15
  } }
}
"""
_CLOSE_UP = """
node {
  calculator: "FaceDetectionShortRange" input_stream: "IMAGE:image" output_stream: "DETECTIONS:detections"
  node_options {
    [type.googleapis.com/mediapipe.FaceDetectionOptions] { min_score_thresh: 0.1 delegate { xnnpack {} } }
  }
}
"""
_BODY_SIDE, _CLOSE_UP_SIDE = 224, 128  # pixels; the networks' inputs
_BODY_MARGIN, _BODY_DROP, _CLOSE_UP_MARGIN = 8.0, 1.2, 2.4  # in sizes of the face
# Set on the tuning half of benchmarks/detection.py.
_BODY_WEIGHT, _CLOSE_UP_WEIGHT = 0.5, 0.25
_USUAL = 0.17  # what the two add to a sighting that is as likely false as true
_LOCK = threading.Lock()  # a graph takes one picture at a time


@functools.cache
def _network(nodes: str) -> Any:
    return start_graph(nodes)


def testimony(pixels: Pixels, sighting: Sighting) -> float:
    """What to add to the sighting's score: negative where neither network sees a person."""
    angle, drop = sighting.quarter_turns * QUARTER, _BODY_DROP * sighting.size
    x, y = sighting.x - drop * np.sin(angle), sighting.y + drop * np.cos(angle)
    body = _score(_BODY, _BODY_SIDE, pixels, Region(x, y, _BODY_MARGIN * sighting.size, angle), sighting)
    close_up = _score(_CLOSE_UP, _CLOSE_UP_SIDE, pixels, sighting.region(_CLOSE_UP_MARGIN), sighting)
    return _BODY_WEIGHT * body + _CLOSE_UP_WEIGHT * close_up - _USUAL


def _score(nodes: str, side: int, pixels: Pixels, region: Region, sighting: Sighting) -> float:
    """A network's best score for a head where the sighting is."""
    matrix = to_picture(region, side)
    crop = sample_affine(pixels, matrix, (side, side), cv2.BORDER_CONSTANT)
    with _LOCK:
        detections = _network(nodes).process(crop).detections
    scores = [0.0]
    for detection in detections or ():
        box = detection.location_data.relative_bounding_box
        x, y = matrix @ ((box.xmin + box.width / 2) * side, (box.ymin + box.height / 2) * side, 1)
        if sighting.is_same(Sighting(x, y, box.width * region.side, 0.0, 0.0)):
            scores.append(detection.score[0])
    return max(scores)
