"""The built-in recogniser."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from core.arrays import Array, Pixels
from core.errors import ModelError
from core.templates.crops import inner_crop, without_context
from core.templates.devices import Runner, choose_device
from core.templates.network import TEMPLATE_SIZE, FaceNetwork
from core.templates.store import fingerprint, read_model
from core.templates.verification import unit

KIND = "recogniser"
_CPU_BATCH, _GPU_BATCH = 16, 256  # faces; on the CPU, larger batches fall out of the cache


class Recogniser:
    """A `Matcher` over `FaceNetwork`, whose thresholds and accuracy are read from its file."""

    name = "Built-in"

    def __init__(self, path: Path, device: str = "auto") -> None:
        stored = read_model(path, KIND)
        self.id = fingerprint(stored.arrays)
        with torch.device("meta"):  # skips drawing random weights
            network = FaceNetwork()
        try:
            weights = {name: torch.from_numpy(array).float() for name, array in stored.arrays.items()}
            network.load_state_dict(weights, assign=True)
            self.accuracy: float = stored.facts["accuracy"]
            self.threshold: float = stored.facts["threshold"]
            self.catch_threshold: float = stored.facts["catch_threshold"]
        except (RuntimeError, KeyError) as error:
            raise ModelError(f"{path}: these weights do not fit Guise's recogniser") from error
        network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        batch = _CPU_BATCH if choose_device(device).type == "cpu" else _GPU_BATCH
        self._runner = Runner(network, device, batch=batch, half=True)

    @property
    def device(self) -> str:
        return self._runner.device

    @property
    def notice(self) -> str | None:
        return self._runner.notice

    def embed(self, faces: Sequence[tuple[Pixels, Array]]) -> Array:
        if not faces:
            return np.empty((0, TEMPLATE_SIZE), np.float32)
        return unit(self._runner(np.stack([without_context(inner_crop(*face)) for face in faces])))
