import numpy as np
import pytest
import torch

from guise.core import devices
from guise.core.devices import choose_device
from guise.core.domain.errors import UsageError
from guise.core.gpu.runner import Runner

ROWS = np.arange(20, dtype=np.float32).reshape(10, 2)


def on_pretend_gpu(answer):
    """A runner that doubles its rows, and believes that `answer(rows)` is its GPU."""

    class Pretending(Runner):
        def _on_gpu(self, batch):
            return (answer(batch),)

    doubling = torch.nn.Linear(2, 2, bias=False)
    doubling.weight.data = 2 * torch.eye(2)
    return Pretending(doubling, "mps", batch=8)


def on_small_gpu(room, message):
    def answer(rows):
        if len(rows) > room:
            raise RuntimeError(message)
        return 2 * rows

    return on_pretend_gpu(answer)


def test_a_lack_of_memory_cuts_the_batch():
    runner = on_small_gpu(3, "CUDA out of memory. Tried to allocate 2 GiB")
    assert np.array_equal(runner(ROWS)[0], 2 * ROWS)
    assert "cut to 2" in runner.notice
    assert "MPS" in runner.device


def test_no_memory_at_all_moves_to_the_cpu():
    runner = on_small_gpu(0, "MPS backend out of memory")
    assert np.array_equal(runner(ROWS)[0], 2 * ROWS)
    assert "moved to the CPU" in runner.notice
    assert runner.device == "CPU"


def test_a_gpu_that_torch_cannot_use_is_named_and_left():
    runner = on_small_gpu(0, "CUDA error: no kernel image is available\nFor debugging consider...")
    assert np.array_equal(runner(ROWS)[0], 2 * ROWS)
    assert runner.notice.startswith("The GPU failed (CUDA error: no kernel image is available), so")


@pytest.mark.parametrize("fault", [np.inf, 1.1])
def test_a_gpu_that_gives_wrong_numbers_is_left(fault):
    runner = on_pretend_gpu(lambda rows: 2 * rows * fault)
    assert np.array_equal(runner(ROWS + 1)[0], 2 * (ROWS + 1))
    assert runner.device == "CPU"


def test_a_gpu_that_is_silently_wrong_for_some_batches_is_left():
    runner = on_pretend_gpu(lambda rows: 2 * rows[::-1])
    assert np.array_equal(runner(ROWS[:1])[0], 2 * ROWS[:1])
    assert runner.notice is None
    assert np.array_equal(runner(ROWS)[0], 2 * ROWS)
    assert "differ from the CPU's" in runner.notice


def test_the_gpu_code_itself_leaves_the_cpus_weights_alone():
    network = torch.nn.Linear(2, 3)
    runner = Runner(network, "cpu", batch=8)
    assert np.array_equal(runner._on_gpu(ROWS), runner(ROWS))
    assert runner._gpu_network is not network


def test_auto_takes_the_gpu_and_an_absent_one_is_refused(monkeypatch):
    monkeypatch.setattr(devices, "available_devices", lambda: ["mps", "cpu"])
    assert choose_device("auto") == "mps"
    with pytest.raises(UsageError, match="no CUDA device"):
        choose_device("cuda")
