"""Running a network in batches on a device, and carrying on when a GPU lets us down."""

import copy
import threading
from collections.abc import Callable, Sequence

import numpy as np
import torch

from guise.core.devices import TOLERANCE, give_notice
from guise.core.domain.arrays import Array

_CPU = torch.device("cpu")


def _run(network: torch.nn.Module, batch: Array, device: torch.device) -> tuple[Array, ...]:
    with torch.inference_mode():
        outputs = network(torch.tensor(np.ascontiguousarray(batch), dtype=torch.float32, device=device))
        return tuple(each.cpu().numpy() for each in (outputs if isinstance(outputs, tuple) else [outputs]))


def _is_out_of_memory(error: RuntimeError) -> bool:
    # MPS, cuDNN and cuBLAS report it as a plain RuntimeError.
    return any(words in str(error) for words in ("out of memory", "ALLOC_FAILED", "ALLOCATION_FAILED"))


def move_to_cpu_in_words(error: RuntimeError) -> str:
    first_line = str(error).partition("\n")[0]
    cause = "ran out of memory" if _is_out_of_memory(error) else f"failed ({first_line})"
    return f"The GPU {cause}, so work moved to the CPU."


class Runner:
    """A network on a device; safe to call from several threads.

    GPU kernels are chosen by shape, and some have given wrong answers without an error, so one row of each
    new shape of batch is compared with the CPU's. `notice` says what was done about a GPU that failed.
    `on_cpu` is another way to run the same network there.
    """

    def __init__(
        self,
        network: torch.nn.Module,
        device: str,
        *,
        batch: int,
        on_cpu: Callable[[Array], tuple[Array, ...]] | None = None,
    ) -> None:
        self.notice: str | None = None
        # Stays on the CPU: weights cannot be fetched back from a GPU that has failed.
        self._network = network.eval().requires_grad_(False)
        self._gpu_network: torch.nn.Module | None = None
        self._device = torch.device(device)
        self._on_cpu = on_cpu or (lambda rows: _run(network, rows, _CPU))
        self._batch = self._full_batch = batch
        self._compared: set[tuple[int, ...]] = set()
        self._lock = threading.Lock()

    @property
    def device(self) -> str:
        """The device in words."""
        device = self._device
        if device.type == "cuda":
            return f"{torch.cuda.get_device_name(device)} (CUDA)"
        return "Apple GPU (MPS)" if device.type == "mps" else "CPU"

    def __call__(self, rows: Array) -> tuple[Array, ...]:
        """The network's float32 outputs, for one or more `rows`."""
        parts, done = [], 0
        with self._lock:
            while done < len(rows):
                batch = rows[done : done + self._batch]
                outputs = self._on_cpu(batch) if self._device == _CPU else self._try_gpu(batch)
                if outputs is not None:
                    parts.append(outputs)
                    done += len(batch)
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    def _on_gpu(self, batch: Array) -> tuple[Array, ...]:
        if self._gpu_network is None:
            self._gpu_network = copy.deepcopy(self._network).to(self._device)
        return _run(self._gpu_network, batch, self._device)

    def _try_gpu(self, batch: Array) -> tuple[Array, ...] | None:
        """The outputs, or None after a step back: to a smaller batch or the CPU."""
        try:
            outputs = self._on_gpu(batch)
            if self._is_right(batch, outputs):
                return outputs
            raise RuntimeError("its results differ from the CPU's")
        except RuntimeError as error:
            if _is_out_of_memory(error) and len(batch) > 1:
                self._batch = len(batch) // 2
                self.notice = f"The GPU ran short of memory, so batches were cut to {self._batch}."
            else:
                self._device, self._gpu_network, self._batch = _CPU, None, self._full_batch
                self.notice = move_to_cpu_in_words(error)
            give_notice(self.notice)
        return None

    def _is_right(self, batch: Array, outputs: Sequence[Array]) -> bool:
        if not all(np.isfinite(each).all() for each in outputs):
            return False
        if batch.shape in self._compared:
            return True
        self._compared.add(batch.shape)
        return all(
            np.linalg.norm(found[-1:] - expected) <= TOLERANCE * np.linalg.norm(expected)
            for found, expected in zip(outputs, self._on_cpu(batch[-1:]), strict=True)
        )
