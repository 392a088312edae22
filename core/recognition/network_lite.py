"""`FaceNetwork` for the CPU. Importing torch would cost each process two seconds and 200 MB."""

import functools
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from guise.core.domain.arrays import Array
from guise.core.model_store import read_model
from guise.core.networks import Lite

KIND = "recogniser's features"
FEATURES_FILE = "recogniser-features.safetensors"
_MANY = 16  # crops; for fewer, more threads would mostly spin, on cores that the window needs


class LiteNetwork:
    """Does for `FaceNetwork` what a `Runner` would; safe to call from several threads."""

    device = "CPU"
    notice: str | None = None

    def __init__(self, weights: Mapping[str, Array], weights_id: str, features: Path) -> None:
        """Raises RuntimeError if the `features` were exported from other weights."""
        stored = read_model(features, KIND)
        if stored.facts["recogniser"] != weights_id:
            raise RuntimeError("the features are another network's")
        self._features = stored.arrays["lite"]
        self._few = Lite(self._features)
        self._head, self._bias = (weights[f"head.{part}"].astype(np.float32) for part in ("weight", "bias"))

    @functools.cached_property
    def _many(self) -> Lite:
        return Lite(self._features, cv2.getNumThreads())  # OpenCV knows a worker's share of cores

    def __call__(self, crops: Array) -> tuple[Array]:
        """Templates (N, 512), not yet of unit length, for float32 crops (N, height, width, 3)."""
        features = self._many if len(crops) >= _MANY else self._few
        return (np.stack([self._head @ features(crop)[0].ravel() + self._bias for crop in crops]),)
