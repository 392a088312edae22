"""guise launcher: put Guise among the desktop's applications, for this user only."""

import argparse
import contextlib
import io
import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import platformdirs

from guise import OutputError, __version__, assets
from guise.cli import console
from guise.core.media.files.paths import cause_of
from guise.core.media.files.writing import write_bytes

ICON = assets.FOLDER / "icon.png"
SUMMARY = "Alter the faces in photos and videos"
_MEDIA_TYPES = (
    *(f"image/{name}" for name in ("jpeg", "png", "webp", "heic", "heif", "avif", "tiff", "bmp", "gif")),
    "image/x-dcraw",  # the parent of every camera's raw format
    *(f"video/{name}" for name in ("mp4", "quicktime", "x-matroska", "webm")),
)
MAC_PROPERTIES: dict[str, Any] = {
    "CFBundleName": "Guise",
    "CFBundleIdentifier": "app.guise.Guise",
    "CFBundlePackageType": "APPL",
    "CFBundleShortVersionString": __version__,
    "NSHighResolutionCapable": True,
    "NSCameraUsageDescription": "Guise shows your camera with faces altered. Nothing leaves this Mac.",
    "NSMicrophoneUsageDescription": "Guise records sound if you ask it to. Nothing leaves this Mac.",
    "LSArchitecturePriority": ["arm64"],  # or a launcher that is a script starts under Rosetta
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": "Photo or video",
            "CFBundleTypeRole": "Viewer",
            "LSHandlerRank": "Alternate",
            "LSItemContentTypes": ["public.image", "public.movie", "public.folder"],
        }
    ],
}
# Paths come in through the environment, so that none is ever read as PowerShell.
_WINDOWS_SHORTCUTS = """
$ErrorActionPreference = 'Stop'
$shell = New-Object -ComObject WScript.Shell
foreach ($place in 'Programs', 'Desktop', 'SendTo') {
    $path = Join-Path ([Environment]::GetFolderPath($place)) 'Guise.lnk'
    if (-not $env:GUISE_PROGRAM) { Remove-Item -LiteralPath $path -ErrorAction Ignore; continue }
    $link = $shell.CreateShortcut($path)
    $link.TargetPath = $env:GUISE_PROGRAM
    $link.IconLocation = $env:GUISE_ICON
    $link.Save()
}
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", type=str.lower, choices=("install", "remove"))


def window_program() -> Path:
    """The program of this installation that opens the window without a console."""
    return Path(sys.executable).with_name("guise-window.exe" if os.name == "nt" else "guise-window")


def desktop_entry(program: Path, icon: Path) -> str:
    """A freedesktop.org entry, which also offers Guise under "Open with"."""

    def value(text: object) -> str:
        return str(text).replace("\\", "\\\\").replace("\n", "\\n")

    quoted = re.sub(r'(["`$\\])', r"\\\1", str(program)).replace("%", "%%")
    return (
        f"[Desktop Entry]\nType=Application\nName=Guise\nGenericName=Face privacy\nComment={SUMMARY}\n"
        f'Exec="{value(quoted)}" %F\nIcon={value(icon)}\nTerminal=false\nStartupWMClass=Guise\n'
        f"Categories=Graphics;Photography;\nMimeType={';'.join(_MEDIA_TYPES)};\n"
    )


def _icon_as(format: str) -> bytes:
    from PIL import Image

    encoded = io.BytesIO()
    Image.open(ICON).save(encoded, format)
    return encoded.getvalue()


def on_linux(program: Path | None) -> str:
    """Install a launcher for `program`, or remove it for None, and say where."""
    entry = platformdirs.user_data_path() / "applications" / "guise.desktop"
    if program is None:
        entry.unlink(missing_ok=True)
    else:
        write_bytes(entry, os.fsencode(desktop_entry(program, ICON)))
    if shutil.which("update-desktop-database"):  # "Open with" reads its index
        subprocess.run(["update-desktop-database", "--quiet", entry.parent], check=False)
    return str(entry)


def on_macos(program: Path | None) -> str:
    contents = Path.home() / "Applications" / "Guise.app" / "Contents"
    script = contents / "MacOS" / "launch"
    if (contents / "Info.plist").exists() and not script.exists():
        raise OutputError(f"{contents.parent}: is an application of its own, and is left as it is")
    if program is None:
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(contents.parent)
    else:
        write_bytes(script, os.fsencode(f'#!/bin/sh\nexec {shlex.quote(str(program))} "$@"\n'))
        script.chmod(0o755)
        write_bytes(contents / "Resources" / "guise.icns", _icon_as("ICNS"))
        properties = MAC_PROPERTIES | {"CFBundleExecutable": script.name, "CFBundleIconFile": "guise.icns"}
        write_bytes(contents / "Info.plist", plistlib.dumps(properties))
    return str(contents.parent)


def on_windows(program: Path | None) -> str:
    icon = platformdirs.user_data_path("guise", appauthor=False) / "guise.ico"
    write_bytes(icon, _icon_as("ICO"))
    done = subprocess.run(
        ["powershell", "-NoProfile", "-NonInteractive", "-Command", _WINDOWS_SHORTCUTS],
        env=os.environ | {"GUISE_PROGRAM": str(program or ""), "GUISE_ICON": str(icon)},
        capture_output=True,
        check=False,
    )
    if done.returncode:
        raise OutputError("PowerShell could not change the shortcuts")
    return "the Start menu, the desktop and Send to"


def run(args: argparse.Namespace) -> int:
    program = window_program() if args.action == "install" else None
    if program is not None and not program.exists():
        raise OutputError(f"{program}: not found; install Guise into a virtual environment")
    try:
        place = {"win32": on_windows, "darwin": on_macos}.get(sys.platform, on_linux)(program)
    except OSError as error:
        raise OutputError(f"the launcher could not be changed ({cause_of(error)})") from error
    console.say(f"{'Installed' if program else 'Removed'} the launcher: {place}")
    return console.OK
