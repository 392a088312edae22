"""Windows' shells hand wildcards on as they were typed."""

import errno
import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def windows(guise, monkeypatch, tmp_path):
    def open_file(path, *how, real=Path.open, **options):
        if set(path.name) & set("*?"):
            raise OSError(errno.EINVAL, "Invalid argument")
        return real(path, *how, **options)

    monkeypatch.setattr("guise.cli.main._SHELL_EXPANDS", False)
    monkeypatch.setattr(Path, "open", open_file)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "day [1]"))
    Path("day [1]").mkdir()
    for name in ("e2.png", "e1.png", "e[1].png", "-e3.png", ".e4.png", "day [1]/f.png"):
        shutil.copy("empty.png", name)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("e?.png", ["e1.png", "e2.png"]),
        ("*e?.png", ["-e3.png", "e1.png", "e2.png"]),
        ("e[12].png", ["e1.png", "e2.png"]),
        ("e[1].png", ["e[1].png"]),
        ("day [1]/*.png", ["f.png"]),
        ("~/*.png", ["f.png"]),
        ("*/", ["f.png"]),
    ],
)
def test_inputs_are_expanded(guise, typed, meant):
    status, out, _ = guise("detect --json", typed)
    assert (status, [Path(each["input"]).name for each in json.loads(out)["files"]]) == (0, meant)


def test_an_options_value_is_not(guise):
    assert guise("alter --copy-faceless e?.png -o out --caption e?.png")[0] == 0
    assert sorted(path.name for path in Path("out").glob("*.png")) == ["e1.png", "e2.png"]
    assert b"e?.png" in Path("out/e1.png").read_bytes()


@pytest.mark.parametrize("line", ["alter {} -o out", "alter {} -o out.png", "detect {}", "score {}", "{}"])
def test_no_match_is_a_file_that_is_not_there(guise, line):
    status, _, err = guise(line.format("x*.gif"))
    assert (status, err.replace("*", "")) == guise(line.format("x.gif"))[::2]
    assert "no such file" in err.lower()


def test_a_unix_shell_has_had_its_say(guise, monkeypatch):
    monkeypatch.setattr("guise.cli.main._SHELL_EXPANDS", True)
    assert guise("detect e[12].png")[0] == 1
