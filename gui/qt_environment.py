"""Letting Qt share a process with OpenCV and torch."""

import contextlib
import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

_REDIRECTED = ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR")


def forget_opencv_paths() -> None:
    """On Linux, importing cv2 points these at its own Qt 5, whose plugins PySide6 cannot load."""
    for name in _REDIRECTED:
        if Path(os.environ.get(name, "")).parts[-3:-1] == ("cv2", "qt"):
            del os.environ[name]


def load_torch_runtime() -> None:
    """On Windows torch's c10.dll can fail to start after Qt (pytorch issue 166628). It alone is small."""
    if sys.platform == "win32" and (spec := find_spec("torch")) and spec.origin:
        with contextlib.suppress(OSError):  # importing torch will name the cause
            ctypes.CDLL(str(Path(spec.origin).parent / "lib" / "c10.dll"))
