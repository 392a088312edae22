"""Running a network in batches on the best device, and carrying on when a GPU lets us down."""

import copy
import threading

import numpy as np
import torch

from guise.core.domain.arrays import Array
from guise.core.domain.errors import UsageError
from guise.core.recognition.matcher import DEVICES

_CPU = torch.device("cpu")
_TOLERANCE = 0.03  # of a CPU result's length; moves a similarity by less than that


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
    return any(words in str(error) for words in ("out of memory", "ALLOC_FAILED", "ALLOCATION_FAILED"))


def move_to_cpu_in_words(error: RuntimeError) -> str:
    first_line = str(error).partition("\n")[0]
    cause = "ran out of memory" if _is_out_of_memory(error) else f"failed ({first_line})"
    return f"The GPU {cause}, so the work moved to the CPU."


class Runner:
    """A network on a device; safe to call from several threads.

    `half` allows half precision on a GPU. GPU kernels are chosen by shape, and some have given wrong answers
    without an error, so one row of each new size of batch is compared with the CPU's. `notice` says what was
    done about a GPU that failed.
    """

    def __init__(self, network: torch.nn.Module, device: str, *, batch: int, half: bool = False) -> None:
        self.notice: str | None = None
        # Stays on the CPU: weights cannot be fetched back from a GPU that has failed.
        self._network = network.eval().requires_grad_(False)
        self._gpu_network: torch.nn.Module | None = None
        self._device = choose_device(device)
        self._batch = self._full_batch = batch
        self._half = half
        self._compared: set[int] = set()
        self._lock = threading.Lock()

    @property
    def device(self) -> str:
        """The device in words."""
        device = self._device
        if device.type == "cuda":
            return f"{torch.cuda.get_device_name(device)} (CUDA)"
        return "Apple GPU (MPS)" if device.type == "mps" else "CPU"

    def __call__(self, inputs: Array) -> Array:
        """The network's float32 outputs for one or more rows."""
        parts, done = [], 0
        with self._lock:
            while done < len(inputs):
                batch = inputs[done : done + self._batch]
                outputs = self._on_cpu(batch) if self._device == _CPU else self._try_gpu(batch)
                if outputs is not None:
                    parts.append(outputs)
                    done += len(batch)
        return np.concatenate(parts)

    def _on_cpu(self, batch: Array) -> Array:
        with torch.inference_mode():
            return self._network(torch.tensor(batch, dtype=torch.float32)).numpy()

    def _on_gpu(self, batch: Array) -> Array:
        if self._gpu_network is None:
            self._gpu_network = copy.deepcopy(self._network).to(self._device)
        with torch.inference_mode(), torch.autocast(self._device.type, torch.float16, enabled=self._half):
            outputs = self._gpu_network(torch.tensor(batch, dtype=torch.float32, device=self._device))
            return outputs.float().cpu().numpy()

    def _try_gpu(self, batch: Array) -> Array | None:
        """The outputs, or None after a step back: to a smaller batch, full precision or the CPU."""
        try:
            outputs = self._on_gpu(batch)
            if self._is_right(batch, outputs):
                return outputs
            if not self._half:
                raise RuntimeError("its results differ from the CPU's")
            self._half = False
            self._compared.clear()
        except RuntimeError as error:
            if _is_out_of_memory(error) and len(batch) > 1:
                self._batch = len(batch) // 2
                self.notice = f"The GPU ran short of memory, so batches were cut to {self._batch}."
            else:
                self._device, self._gpu_network, self._batch = _CPU, None, self._full_batch
                self.notice = move_to_cpu_in_words(error)
        return None

    def _is_right(self, batch: Array, outputs: Array) -> bool:
        if not np.isfinite(outputs).all():
            return False
        if len(batch) in self._compared:
            return True
        self._compared.add(len(batch))
        expected = self._on_cpu(batch[-1:])
        return bool(np.linalg.norm(outputs[-1:] - expected) <= _TOLERANCE * np.linalg.norm(expected))
