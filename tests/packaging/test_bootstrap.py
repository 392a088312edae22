import os
import re
import runpy
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]
bootstrap = SimpleNamespace(**runpy.run_path(str(ROOT / "packaging" / "bootstrap.py")))


@pytest.mark.parametrize(
    ("platform", "nvidia", "own_source", "ending"),
    [
        ("linux", True, False, "torch===2.13.0"),
        ("linux", False, False, "/cpu"),
        ("linux", False, True, None),
        ("win32", True, False, "/cu130"),
        ("win32", False, False, None),
        ("darwin", False, False, None),
    ],
)
def test_the_build_of_torch_suits_the_machine(platform, nvidia, own_source, ending):
    request = bootstrap.torch_request("2.13.0", platform=platform, nvidia=nvidia, own_source=own_source)
    assert request[-1].endswith(ending) if ending else request == []


def test_without_the_right_to_install_the_exact_command_is_given(monkeypatch, capsys):
    monkeypatch.setattr("os.geteuid", lambda: 1000, raising=False)
    monkeypatch.setattr("shutil.which", lambda name: None)
    assert not bootstrap.apt_install(["libegl1", "libxcb-cursor0"])
    assert "sudo apt-get install libegl1 libxcb-cursor0\n" in capsys.readouterr().err


def test_the_tests_run_on_the_pinned_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = dict(re.fullmatch(r"(.+)==(.+)", pin).groups() for pin in project["dependencies"])
    assert {name: version(name).partition("+")[0] for name in pins} == pins


@pytest.mark.skipif(os.name == "nt", reason="the test's child signals its parent as only POSIX can")
def test_on_windows_ctrl_c_waits_for_the_child():
    child = (
        "import os, signal, time; os.kill(os.getppid(), signal.SIGINT); time.sleep(0.6); raise SystemExit(7)"
    )
    parent = (
        "import bootstrap, signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); "
        f"bootstrap.WINDOWS = True; bootstrap.become(sys.executable, '-c', {child!r})"
    )
    assert subprocess.run([sys.executable, "-Bc", parent], cwd=ROOT / "packaging").returncode == 7
