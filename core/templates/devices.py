"""Running a network in batches on the best device, and carrying on when its memory runs out."""

import threading

import numpy as np
import torch

from core.arrays import Array
from core.errors import UsageError
from core.templates.matcher import DEVICES


def available_devices() -> list[str]:
    """The devices that this computer and this build of torch offer, fastest first."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    return [name for name, found in present.items() if found]


def choose_device(name: str) -> torch.device:
    if name not in DEVICES:
        raise UsageError(f"unknown device '{name}'; choose from {', '.join(DEVICES)}")
    present = available_devices()
    if name != "auto" and name not in present:
        raise UsageError(f"no {name.upper()} device: this computer and its torch offer {', '.join(present)}")
    return torch.device(present[0] if name == "auto" else name)


def _is_out_of_memory(error: RuntimeError) -> bool:
    # MPS, cuDNN and cuBLAS report it as a plain RuntimeError.
    return any(words in str(error) for words in ("out of memory", "ALLOC_FAILED"))


class Runner:
    """A network on a device; safe to call from several threads.

    `half` allows half precision on a GPU. `notice` says what was done about a lack of memory.
    """

    def __init__(self, network: torch.nn.Module, device: str, *, batch: int, half: bool = False) -> None:
        self.notice: str | None = None
        self._network = network.eval().requires_grad_(False)
        self._device = choose_device(device)
        self._batch = self._full_batch = batch
        self._half = half
        self._lock = threading.Lock()

    @property
    def device(self) -> str:
        """The device in words."""
        if self._device.type == "cuda":
            return f"{torch.cuda.get_device_name(self._device)} (CUDA)"
        return "Apple GPU (MPS)" if self._device.type == "mps" else "CPU"

    def __call__(self, inputs: Array) -> Array:
        """The network's float32 outputs for one or more rows."""
        parts, done = [], 0
        with self._lock:
            while done < len(inputs):
                try:
                    parts.append(self._run(inputs[done : done + self._batch]))
                    done += len(parts[-1])
                except RuntimeError as error:
                    if self._device.type == "cpu" or not _is_out_of_memory(error):
                        raise
                    self._retreat(min(self._batch, len(inputs) - done))
        return np.concatenate(parts)

    def _run(self, inputs: Array) -> Array:
        self._network.to(self._device)  # here, so that weights that do not fit are also caught
        half = self._half and self._device.type != "cpu"
        with torch.inference_mode(), torch.autocast(self._device.type, torch.float16, enabled=half):
            outputs = self._network(torch.tensor(inputs, dtype=torch.float32, device=self._device))
        result = outputs.float().cpu().numpy()
        if half and not np.isfinite(result).all():
            self._half = False
            return self._run(inputs)
        return result

    def _retreat(self, failed_batch: int) -> None:
        if failed_batch > 1:
            self._batch = failed_batch // 2
            self.notice = f"The GPU ran short of memory, so batches were cut to {self._batch}."
        else:
            self._device, self._batch = torch.device("cpu"), self._full_batch
            self.notice = "The GPU ran out of memory, so the work moved to the CPU."
