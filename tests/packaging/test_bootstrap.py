import os
import re
import runpy
import subprocess
import sys
import tomllib
from importlib.metadata import files, version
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
    pins = {name: pin for name, pin in pins.items() if name not in bootstrap.UNUSED}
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


def answer(monkeypatch, answers):
    """Commands print what `answers` has for one of their words; others are not there."""
    names = bootstrap.ask.__globals__
    monkeypatch.setitem(names, "ask", lambda *words: next(filter(None, map(answers.get, words)), None))
    monkeypatch.setitem(names, "call", lambda *words: pytest.fail(f"ran {words}"))


@pytest.mark.parametrize(
    ("system", "machine", "answers", "named"),
    [
        ("Linux", "x86_64", {"getconf": "glibc 2.34"}, None),
        ("Linux", "x86_64", {"getconf": "glibc 2.31"}, "Linux with glibc 2.31"),
        ("Linux", "x86_64", {}, "Linux with another C library"),
        ("Linux", "aarch64", {"getconf": "glibc 2.39"}, "Linux on aarch64"),
        ("Darwin", "x86_64", {"sysctl": "1", "sw_vers": "14.0"}, None),  # under Rosetta
        ("Darwin", "x86_64", {"sw_vers": "15.2"}, "a Mac with an Intel processor"),
        ("Darwin", "arm64", {"sysctl": "1", "sw_vers": "13.6.9"}, "macOS 13.6.9"),
        ("Windows", "AMD64", {}, None),
        ("Windows", "x86", {}, "Windows on x86"),
    ],
)
def test_an_unsupported_system_is_named_before_anything_is_installed(
    monkeypatch, tmp_path, system, machine, answers, named
):
    answer(monkeypatch, answers)
    monkeypatch.setitem(bootstrap.set_up.__globals__, "VENV", tmp_path)
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr("platform.machine", lambda: machine)
    assert bootstrap.unsupported(system, machine) == named
    if named:
        with pytest.raises(SystemExit, match=f"^guise: this is {named}, and Guise needs .*$"):
            bootstrap.set_up()


@pytest.mark.parametrize(
    ("cards", "usable"),
    [
        ("581.42, 8.6", True),
        ("550.54.15, 8.6", False),
        ("581.42, 6.1", False),
        ("590.1, 6.1\n590.1, 12.0", True),
        (None, False),
    ],
)
def test_only_a_card_and_driver_that_run_cuda_13_get_it(monkeypatch, capsys, cards, usable):
    answer(monkeypatch, {"-L": "GPU 0: a card", "--format=csv,noheader": cards})
    assert bootstrap.has_cuda() == usable != ("will use the CPU" in capsys.readouterr().err)


def test_set_up_installs_all_that_is_asked_for_but_jax():
    names = {re.match(r"[\w-]+", each)[0] for each in bootstrap.requirements(sys.executable)}
    assert {"torch", "pytest", "protobuf", "absl-py"} < names
    assert not {"jax", "jaxlib", "mediapipe", "pyvirtualcam", "pyinstaller"} & names


def test_the_bundles_terms_name_qt_and_every_library_in_pyav():
    text = runpy.run_path(str(ROOT / "packaging" / "notices.py"))["notices"](["av", "PySide6"])
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in text and "Version 3, 29 June 2007" in text
    held = {
        re.match(r"lib([^-.]+)", file.name)[1]
        for file in files("av")
        if file.parts[0] == "av.libs" and file.name.startswith("lib")
    }
    assert {name for name in held if name.lower() not in text.partition("GNU GENERAL")[0].lower()} == set()
