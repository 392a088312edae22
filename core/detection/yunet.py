"""YuNet (Wu et al. 2023), the optional detector, run by OpenCV. It finds smaller and harder faces."""

import functools
import math
import threading
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from guise.core.detection.sighting import QUARTER, Sighting, distinct, tilt
from guise.core.domain.arrays import Array, Pixels

_TILE = 1600  # pixels; bounds the memory that one run takes
_OVERLAP = 200  # pixels; a face too wide for this is big enough for the next level
_LEVEL_STEP = 1.55  # small, so that each face gets two looks; the network sees 10 to 300 pixels
_COARSEST = 400  # pixels; a face that fills a picture this long is still in that range
# Scores, set on the scenes of benchmarks/detection.py.
_FLOOR = 0.12  # lowest that counts
_SUPPORT = 0.6  # weight of the second-best look
_MOST = 0.98
_HARD_SIZES = (30, 110)  # pixels; a faint sighting that is smaller is a speck, and a larger one a shirt
_PLAIN = 0.65  # least outside those sizes
_MIRRORED = [0, 1, 3, 2, 4, 6, 5]  # eyes and mouth corners change sides
_LOCK = threading.Lock()


@functools.cache
def _network(path: Path) -> cv2.FaceDetectorYN:
    # From memory, because OpenCV cannot open every Unicode path on Windows.
    weights, nothing = np.fromfile(path, np.uint8), np.empty(0, np.uint8)
    return cv2.FaceDetectorYN.create("onnx", weights, nothing, (_COARSEST, _COARSEST), _FLOOR)


def survey(pixels: Pixels, path: Path, turns: int = 0) -> list[Sighting]:
    """Faces of any size that lie within about 45 degrees of `turns` quarter turns, best first."""
    levels: list[list[Sighting]] = []
    level = pixels
    while True:
        height, width = level.shape[:2]
        scale = np.array([pixels.shape[1] / width, pixels.shape[0] / height])
        if len(levels) % 2:  # a mirror image makes the second look more of a second opinion
            mirrored = _tiled(cv2.flip(level, 1), path, -turns)
            found = [((points * (-1, 1) + (width, 0))[_MIRRORED], score) for points, score in mirrored]
        else:
            found = _tiled(level, path, turns)
        levels.append([_sighting(points * scale, score) for points, score in found])
        if max(width, height) <= _COARSEST:
            break
        size = (math.ceil(width / _LEVEL_STEP), math.ceil(height / _LEVEL_STEP))
        level = cv2.resize(level, size, interpolation=cv2.INTER_AREA)
    pooled = []
    for place in distinct(each for seen in levels for each in seen):
        scores = sorted(
            max((each.score for each in filter(place.is_same, seen)), default=0) for seen in levels
        )
        evidence = min(_MOST, place.score + _SUPPORT * sum(scores[-2:-1]))
        if _HARD_SIZES[0] <= place.size <= _HARD_SIZES[1] or place.score >= _PLAIN:
            # The root puts it on the built-in detector's scale: equal scores are about equally often false.
            pooled.append(replace(place, score=math.sqrt(evidence)))
    return distinct(pooled)


def _tiled(pixels: Pixels, path: Path, turns: int) -> list[tuple[Array, float]]:
    height, width = pixels.shape[:2]
    return [
        (np.add(points, (left, top)), score)
        for top in range(0, max(1, height - _OVERLAP), _TILE - _OVERLAP)
        for left in range(0, max(1, width - _OVERLAP), _TILE - _OVERLAP)
        for points, score in _look(pixels[top : top + _TILE, left : left + _TILE], path, turns)
    ]


def _look(tile: Pixels, path: Path, turns: int) -> list[tuple[Array, float]]:
    """For each face, two corners of its box and its five keypoints (7, 2) in the tile, and its score."""
    turned = cv2.cvtColor(np.rot90(tile, turns), cv2.COLOR_RGB2BGR)
    # OpenCV returns nonsense for an input that its coarsest layer reduces to one cell.
    padded = cv2.copyMakeBorder(turned, 0, max(0, 64 - len(turned)), 0, max(0, 64 - turned.shape[1]), 0)
    with _LOCK:
        network = _network(path)
        network.setInputSize(padded.shape[1::-1])
        _, rows = network.detect(padded)
    cos, sin = math.cos(turns * QUARTER), math.sin(turns * QUARTER)
    found = []
    for row in () if rows is None else rows:
        points = row[:14].reshape(7, 2).astype(float)
        points[1] += points[0]
        centred = (points - np.array(turned.shape[1::-1]) / 2) @ np.array([[cos, sin], [-sin, cos]])
        found.append((centred + np.array(tile.shape[1::-1]) / 2, float(row[14])))
    return found


def _sighting(points: Array, score: float) -> Sighting:
    corner, opposite, eye, other_eye, _, mouth, other_mouth = points
    x, y = (corner + opposite) / 2
    size = math.sqrt(abs(np.prod(opposite - corner)))
    angle = tilt(other_eye - eye, (mouth + other_mouth - eye - other_eye) / 2)
    return Sighting(float(x), float(y), size, angle, score, points[2:])
