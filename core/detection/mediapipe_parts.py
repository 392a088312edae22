"""Importing only the parts of mediapipe that Guise runs."""

import importlib.util
import sys
import threading

# Their __init__ files import every solution, matplotlib's pyplot and an audio library: over a second.
_PACKAGES = ("mediapipe", "mediapipe.python.solutions")
_LOCK = threading.Lock()


def skip_mediapipe_extras() -> None:
    """Call before `from mediapipe.x import y`, which then loads no more than that module needs."""
    with _LOCK:
        for name in _PACKAGES:
            if name not in sys.modules and (spec := importlib.util.find_spec(name)):
                sys.modules[name] = importlib.util.module_from_spec(spec)
