import numpy as np
import pytest
import torch

from core.errors import UsageError
from core.templates import devices
from core.templates.devices import Runner, available_devices, choose_device
from core.templates.gender import load_pair

ROWS = np.arange(20, dtype=np.float32).reshape(10, 2)


def on_small_gpu(room, message):
    """A runner that believes it is on a GPU, which fails on more than `room` rows."""

    class Cramped(Runner):
        def _run(self, inputs):
            if self._device.type != "cpu" and len(inputs) > room:
                raise RuntimeError(message)
            return 2 * inputs

    runner = Cramped(torch.nn.Identity(), "cpu", batch=8)
    runner._device = torch.device("mps")
    return runner


def test_a_lack_of_memory_cuts_the_batch():
    runner = on_small_gpu(3, "CUDA out of memory. Tried to allocate 2 GiB")
    assert np.array_equal(runner(ROWS), 2 * ROWS)
    assert "cut to 2" in runner.notice
    assert "MPS" in runner.device


def test_no_memory_at_all_moves_to_the_cpu():
    runner = on_small_gpu(0, "MPS backend out of memory")
    assert np.array_equal(runner(ROWS), 2 * ROWS)
    assert "moved to the CPU" in runner.notice
    assert runner.device == "CPU"


def test_other_errors_are_not_taken_for_a_lack_of_memory():
    with pytest.raises(RuntimeError, match="shapes"):
        on_small_gpu(0, "shapes cannot be multiplied")(ROWS)


def test_auto_takes_the_gpu_and_an_absent_one_is_refused(monkeypatch):
    monkeypatch.setattr(devices, "available_devices", lambda: ["mps", "cpu"])
    assert choose_device("auto").type == "mps"
    with pytest.raises(UsageError, match="no CUDA device"):
        choose_device("cuda")


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_the_gpu_agrees_with_the_cpu(device, views):
    if device not in available_devices():
        pytest.skip(f"this computer has no {device.upper()} device")
    results = []
    for name in ("cpu", device):
        recogniser, suppressor = load_pair("hardened", name)
        templates = recogniser.embed(views)
        results.append((templates, suppressor.split(templates)[0]))
    for expected, found in zip(*results, strict=True):
        assert (expected * found).sum(axis=1).min() > 0.999
