"""The built-in recogniser. It loads torch only where there may be a GPU to use."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from guise.core.devices import choose_device
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import ModelError
from guise.core.model_files import shipped
from guise.core.model_store import fingerprint, read_model
from guise.core.recognition.crops import inner_crop, without_context
from guise.core.recognition.network_lite import FEATURES_FILE, LiteNetwork
from guise.core.recognition.verification import unit, without

if TYPE_CHECKING:
    from guise.core.gpu.runner import Runner

KIND, CALIBRATION_KIND = "recogniser", "recogniser's calibration"
CALIBRATION_FILE = "recogniser-calibration.safetensors"
_GPU_BATCH = 256  # faces


def _on_gpu(weights: Mapping[str, Array], device: str) -> "Runner":
    from guise.core.gpu.runner import Runner
    from guise.core.recognition.network import FaceNetwork

    return Runner(FaceNetwork.with_weights(weights), device, batch=_GPU_BATCH, half=True)


class Recogniser:
    """A `Matcher` over `FaceNetwork`.

    The network learnt from few faces that are old or not white, and finds strangers alike if both are. So its
    calibration holds the directions that such a group's templates share, which no comparison counts.
    """

    name = "Built-in"

    def __init__(self, path: Path, device: str = "auto") -> None:
        stored, calibration = read_model(path, KIND), read_model(shipped(CALIBRATION_FILE), CALIBRATION_KIND)
        self.id, device = fingerprint(stored.arrays), choose_device(device)
        try:
            self._runner = (
                LiteNetwork(stored.arrays, self.id, shipped(FEATURES_FILE))
                if device == "cpu"
                else _on_gpu(stored.arrays, device)
            )
            self._shared = calibration.arrays["shared"]
            self.accuracy: float = calibration.facts["accuracy"]
            self.threshold: float = calibration.facts["threshold"]
            self.catch_threshold: float = calibration.facts["catch_threshold"]
            self.fair_threshold: float = calibration.facts["fair_threshold"]
        except (RuntimeError, KeyError) as error:
            raise ModelError(f"{path}: these weights do not fit Guise's recogniser") from error

    @property
    def device(self) -> str:
        return self._runner.device

    @property
    def notice(self) -> str | None:
        return self._runner.notice

    def embed(self, faces: Sequence[tuple[Pixels, Array]]) -> Array:
        return self.comparable(self.extract(faces))

    def comparable(self, templates: Array) -> Array:
        return without(templates, self._shared)

    def extract(self, faces: Sequence[tuple[Pixels, Array]]) -> Array:
        if not faces:
            return self._shared[:0]
        return unit(self._runner(np.stack([without_context(inner_crop(*face)) for face in faces]))[0])
