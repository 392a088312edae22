"""The built-in recogniser."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.model_files import shipped
from guise.core.model_store import read_model
from guise.core.networks import Network
from guise.core.recognition.crops import inner_crop, without_context
from guise.core.recognition.verification import unit, without

KIND, CALIBRATION_KIND = "recogniser", "recogniser's calibration"
CALIBRATION_FILE = "recogniser-calibration.safetensors"


class Recogniser:
    """A `Matcher`. It compares faces in 8 bits, but what it extracts is exact, since users store that.

    The network learnt from few faces that are old or not white, and finds strangers alike if both are. So its
    calibration holds the directions that such a group's templates share, which no comparison counts.
    """

    name = "Built-in"

    def __init__(self, path: Path, device: str = "auto") -> None:
        self._network = Network(path, KIND, device)
        calibration = read_model(shipped(CALIBRATION_FILE), CALIBRATION_KIND)
        self.id: str = self._network.facts["id"]
        self._shared = calibration.arrays["shared"]
        self.accuracy: float = calibration.facts["accuracy"]
        self.threshold: float = calibration.facts["threshold"]
        self.catch_threshold: float = calibration.facts["catch_threshold"]
        self.fair_threshold: float = calibration.facts["fair_threshold"]

    @property
    def device(self) -> str:
        return self._network.device

    def embed(self, faces: Sequence[tuple[Pixels, Array]]) -> Array:
        return self.comparable(self._templates(faces, exact=False))

    def comparable(self, templates: Array) -> Array:
        return without(templates, self._shared)

    def extract(self, faces: Sequence[tuple[Pixels, Array]]) -> Array:
        return self._templates(faces, exact=True)

    def _templates(self, faces: Sequence[tuple[Pixels, Array]], *, exact: bool) -> Array:
        if not faces:
            return self._shared[:0]
        crops = np.stack([without_context(inner_crop(*face)) for face in faces])
        return unit(self._network(crops.transpose(0, 3, 1, 2), exact=exact)[0])
