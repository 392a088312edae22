"""Without a GPU, torch on the CPU stands in for one: all but the kernels is the code that a GPU runs."""

import functools
import json

import numpy as np
import pytest

import guise
from guise import assets
from guise.cli.main import main
from guise.core import devices
from guise.core.checkup import try_networks
from guise.core.export.workers import Workers
from guise.core.gpu import graph, runner
from guise.core.model_set import Models
from guise.loading import models_of
from guise.scoring import Request, score


@pytest.fixture
def pretend_gpu(monkeypatch):
    """Gives the networks that ran on it."""
    ran = set()

    def on_gpu(self, batch):
        ran.add(self)
        return runner._run(self._network, batch, runner._CPU)

    monkeypatch.setattr(devices, "_torch_may_have_gpu", lambda: True)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: True)
    monkeypatch.setattr(runner.Runner, "_on_gpu", on_gpu)
    monkeypatch.setattr("guise.loading._shared", functools.cache(Models))
    return ran


def test_every_shipped_network_follows_the_device_and_gives_the_cpus_results(pretend_gpu):
    trials = list(try_networks(Models()))
    assert {"attribute reader", "face parser", "recogniser", "PFRNet"} <= {t.network for t in trials}
    assert [trial for trial in trials if trial.notice or not trial.difference < 0.001] == []
    assert len(pretend_gpu) == len(trials)


def test_the_parser_and_the_reader_of_a_set_of_models_follow_its_device(pretend_gpu, portrait):
    mesh = np.random.default_rng(0).uniform(150, 300, (478, 3))
    for device, on_gpu in (("cpu", 0), ("auto", 2)):
        models = Models(device=device)
        models.parser.parse(portrait, mesh)
        models.reader.read(portrait, mesh)
        assert len(pretend_gpu) == on_gpu


def test_templates_are_extracted_with_the_detector_on_the_chosen_device(pretend_gpu, tmp_path):
    command = ["templates", str(assets.FOLDER / "sample.jpg"), "-o", str(tmp_path / "t.npz")]
    assert main([*command, "--device", "mps"]) == 0
    detector = models_of({"device": "mps"}).detector
    assert {detector.proposer._runner, detector.judge._runner} <= pretend_gpu


def test_the_doctor_names_what_a_gpu_gets_wrong_or_lacks(pretend_gpu, monkeypatch, capsys):
    monkeypatch.setitem(graph._OPERATORS, "Gemm", lambda x, weight, bias, **_: 1.2 * x @ weight.T + bias)
    monkeypatch.delitem(graph._OPERATORS, "Resize")
    monkeypatch.setattr("guise.core.checkup._REPEATS", 1)
    assert main(["doctor"]) == 1
    failed = {line[:22].strip(): line for line in capsys.readouterr().out.splitlines() if "FAILED" in line}
    assert "differ from the CPU's" in failed["attribute reader"] and "Resize" in failed["face parser"]
    assert not {"PFRNet", "face proposer"} & set(failed)


@pytest.mark.parametrize(
    ("command", "operator"), [("alter -o out.png", "Resize"), ("score", "Conv"), ("templates -o t.npz", None)]
)
def test_a_command_says_once_that_any_network_left_the_gpu(
    pretend_gpu, monkeypatch, tmp_path, capsys, command, operator
):
    """The parser resizes, the detector convolves, and PFRNet has no graph."""

    def fail(*_, **__):
        raise RuntimeError("no kernel")

    monkeypatch.chdir(tmp_path)
    if operator:
        monkeypatch.setitem(graph._OPERATORS, operator, fail)
    else:
        monkeypatch.setattr(runner.Runner, "_on_gpu", fail)
    assert main([*command.split(), str(assets.FOLDER / "sample.jpg"), "--device", "mps"]) == 0
    out, err = capsys.readouterr()
    assert (err, "moved" in out) == ("guise: The GPU failed (no kernel), so work moved to the CPU.\n", False)


def test_the_report_keeps_the_notice_unless_the_cpu_was_asked_for(pretend_gpu, monkeypatch, tmp_path):
    monkeypatch.delitem(graph._OPERATORS, "Resize")
    for device, count in (("mps", 1), ("cpu", 0)):
        place, saved = tmp_path / device / "out.png", tmp_path / f"{device}.json"
        report = guise.alter_files(assets.FOLDER / "sample.jpg", place, device=device, report=saved)
        assert sum("moved to the CPU" in note for note in report.notes) == count
        assert json.loads(saved.read_bytes())["notes"] == report.notes


def test_a_workers_notice_reaches_the_log_once_and_the_windows_panel(caplog):
    with Workers([1] * 4, asked=2) as workers:
        assert list(workers.map(devices.give_notice, ["It moved."] * 4, crashed=repr)) == [None] * 4
    assert caplog.messages == score(Request()).problems == ["It moved."]


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_a_real_gpu_gives_the_cpus_results(device):
    if device not in devices.available_devices():
        pytest.skip(f"this computer has no {device.upper()} device")
    assert [trial for trial in try_networks(Models(device=device)) if not trial.passed] == []
