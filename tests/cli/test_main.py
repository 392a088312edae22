import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from guise.cli.main import COMMANDS, main
from guise.core.version import VERSION

PROGRAM = [sys.executable, str(Path(__file__).parents[2] / "main.py")]
MAKES_A_SOCKET = [sys.executable, "-c", "import socket; socket.socket(socket.AF_INET).close()"]
# Loaded by every Python that starts, workers included.
WATCHER = """
import sys
def watch(event, arguments):
    if event.startswith("socket.") and event != "socket.gethostname":
        with open("network.log", "a") as log:
            print(event, "AF_INET", file=log)
sys.addaudithook(watch)
"""


def test_the_version_loads_no_large_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "--version"],
        env=os.environ | {"GUISE_DEBUG": "1"},
        capture_output=True,
        text=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout == f"guise {VERSION}\n"
    assert loaded & {"argparse", "numpy", "PIL", "PySide6", "torch"} == {"argparse"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"usage: guise {command}" in capsys.readouterr().out


def test_a_mistyped_command_is_a_wrong_call(guise):
    assert guise("altr a.png") == (2, "", "guise: altr: no such file or command (see 'guise --help')\n")


def test_an_unexpected_error_is_one_line(guise, monkeypatch):
    monkeypatch.delenv("GUISE_DEBUG", raising=False)
    monkeypatch.setattr("guise.cli.detect.run", lambda args: 1 / 0)
    status, _, err = guise("detect a.png")
    assert (status, err.count("\n")) == (1, 1)
    assert "ZeroDivisionError" in err


def watched(command):
    """Run a command; give its result and the network sockets that it made.

    strace also sees those of native libraries. Without it, only Python's own are seen.
    """
    environment = {name: value for name, value in os.environ.items() if name != "GUISE_DEBUG"}
    Path("network.log").write_text("")
    if shutil.which("strace"):
        command = ["strace", "-f", "--seccomp-bpf", "-e", "trace=socket", "-o", "network.log", *command]
    else:
        Path("sitecustomize.py").write_text(WATCHER)
        environment["PYTHONPATH"] = str(Path.cwd())
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    return done, [line for line in Path("network.log").read_text().splitlines() if "AF_INET" in line]


def test_altering_and_exporting_opens_no_connection_and_shows_no_library_logs(guise):
    assert watched(MAKES_A_SOCKET)[1]
    guise("key new key")
    options = "a.png b.jpg -o out --jobs 2 --identity pseudonym --reversible --key-file key --report r.json"
    done, sockets = watched([*PROGRAM, "alter", *options.split()])
    assert (done.returncode, done.stderr, sockets) == (0, "", [])
    assert Path("out/b.jpg").is_file()
