"""SFace (Zhong et al. 2021), the optional and stronger recogniser, run by OpenCV."""

import threading
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.recognition.crops import standard_crop
from guise.core.recognition.matcher import SFACE_ID
from guise.core.recognition.verification import unit

_TEMPLATE_SIZE = 128


class SFace:
    """A `Matcher`. `benchmarks.recognisers` and `benchmarks.strangers` give its figures, quantised."""

    name = "SFace"
    id = SFACE_ID
    accuracy = 0.994
    threshold = 0.363
    catch_threshold = 0.235
    fair_threshold = 0.53
    device = "CPU"

    def __init__(self, path: Path) -> None:
        # From memory, because OpenCV cannot open every Unicode path on Windows.
        weights = np.fromfile(path, np.uint8)
        self._network = cv2.FaceRecognizerSF.create("onnx", weights, np.empty(0, np.uint8))
        self._lock = threading.Lock()

    def embed(self, faces: Sequence[tuple[Pixels, Array]]) -> Array:
        templates = np.empty((len(faces), _TEMPLATE_SIZE), np.float32)
        with self._lock:
            for row, face in enumerate(faces):
                templates[row] = self._network.feature(cv2.cvtColor(standard_crop(*face), cv2.COLOR_RGB2BGR))
        return unit(templates)

    extract = embed

    def comparable(self, templates: Array) -> Array:
        return templates
