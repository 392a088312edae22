"""Keeping Qt's plugins and fonts when OpenCV is loaded."""

import os
from pathlib import Path

_REDIRECTED = ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR")


def forget_opencv_paths() -> None:
    """On Linux, importing cv2 points these at its own Qt 5, whose plugins PySide6 cannot load."""
    for name in _REDIRECTED:
        if Path(os.environ.get(name, "")).parts[-3:-1] == ("cv2", "qt"):
            del os.environ[name]
