import os
import plistlib
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from guise.cli import launcher
from guise.cli.main import main
from guise.core.domain.errors import OutputError


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")
def test_the_desktop_entry_starts_this_installation_with_the_files(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    entry = tmp_path / "applications" / "guise.desktop"
    assert main(["launcher", "install"]) == 0
    values = dict(line.split("=", 1) for line in entry.read_text().splitlines()[1:])
    assert values["Exec"] == f'"{Path(sys.executable).parent}/guise-window" %F'
    assert Path(values["Icon"]).is_file()
    assert {"image/jpeg", "video/mp4"} < set(values["MimeType"].split(";"))
    assert main(["launcher", "remove"]) == 0
    assert not entry.exists()


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX paths")
def test_a_folders_name_stays_text_in_the_entry():
    entry = launcher.desktop_entry(Path('/my "100%" $HOME/guise'), Path("/icon.png"))
    assert r'Exec="/my \\"100%%\\" \\$HOME/guise" %F' in entry.splitlines()


@pytest.mark.skipif(os.name == "nt", reason="runs a shell script")
def test_the_mac_app_starts_the_program_and_explains_the_camera(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    program = tmp_path / "it's $here"
    program.write_text('#!/bin/sh\necho "$1"\n')
    program.chmod(0o755)
    contents = Path(launcher.on_macos(program)) / "Contents"
    properties = plistlib.loads((contents / "Info.plist").read_bytes())
    assert "camera" in properties["NSCameraUsageDescription"]
    assert properties["NSMicrophoneUsageDescription"] and properties["LSArchitecturePriority"] == ["arm64"]
    assert Image.open(contents / "Resources" / properties["CFBundleIconFile"]).format == "ICNS"
    script = contents / "MacOS" / properties["CFBundleExecutable"]
    assert subprocess.check_output([script, "a b.jpg"]) == b"a b.jpg\n"
    script.unlink()
    with pytest.raises(OutputError, match="application of its own"):
        launcher.on_macos(None)
