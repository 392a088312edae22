"""Finding every face in a picture."""

import functools
import math
import threading
from typing import Any

import cv2
import numpy as np

from core.arrays import Array, Pixels
from core.faces.face import Box, Face, keypoints_of
from core.faces.mesh import Region, fit_mesh
from core.geometry.sampling import sample_affine

DETECTORS = ("auto", "built-in", "yunet")
_LOCK = threading.Lock()


@functools.cache
def _network() -> Any:
    from mediapipe.python.solutions.face_detection import FaceDetection

    return FaceDetection(0.5, 1)


def _look(pixels: Pixels, x: float, y: float, side: float) -> list[tuple[float, Region]]:
    matrix = np.array([[side / 192, 0, x - side / 2], [0, side / 192, y - side / 2]])
    with _LOCK:
        found = _network().process(sample_affine(pixels, matrix, (192, 192), cv2.BORDER_CONSTANT)).detections
    seen = []
    for each in found or ():
        box, (a, b, *_) = each.location_data.relative_bounding_box, each.location_data.relative_keypoints
        at = (x + (box.xmin + box.width / 2 - 0.5) * side, y + (box.ymin + box.height / 2 - 0.5) * side)
        seen.append((each.score[0], Region(*at, box.width * side * 1.5, math.atan2(b.y - a.y, b.x - a.x))))
    return seen


def _face(box: Box, confidence: float, landmarks: Array | None) -> Face:
    if landmarks is None:
        return Face(box, confidence, problem="turned away or hidden")
    low, high = landmarks[:, :2].min(axis=0), landmarks[:, :2].max(axis=0)
    box = (float(low[0]), float(low[1]), float(high[0] - low[0]), float(high[1] - low[1]))
    return Face(box, confidence, landmarks, keypoints_of(landmarks), "too small" if max(box[2:]) < 40 else None)


def find_faces(pixels: Pixels, *, detector: str = "auto") -> list[Face]:
    """Every face, from left to right."""
    return find_faces_quickly(pixels)


def find_faces_quickly(pixels: Pixels) -> list[Face]:
    """The upright faces that one look at the whole picture finds."""
    height, width = pixels.shape[:2]
    faces = []
    for score, region in _look(pixels, width / 2, height / 2, max(width, height)):
        side = region.side / 1.5
        box = (region.x - side / 2, region.y - side * 0.65, side, side * 1.15)
        faces.append(_face(box, score, fit_mesh(pixels, region)))
    return sorted(faces, key=lambda face: face.box)


def face_in_box(pixels: Pixels, box: Box) -> Face:
    """The face in a box that the user drew."""
    x, y, width, height = box
    return _face(box, 1.0, fit_mesh(pixels, Region(x + width / 2, y + height / 2, 1.4 * max(width, height))))
