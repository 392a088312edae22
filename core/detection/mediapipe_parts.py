"""Importing only the parts of mediapipe that Guise runs."""

import functools
import importlib.util
import sys
import threading
from types import ModuleType
from typing import Any

# Their __init__ files import every solution, matplotlib's pyplot and an audio library: over a second.
_PACKAGES = ("mediapipe", "mediapipe.python.solutions")
_LOCK = threading.Lock()


def _finish(package: ModuleType, name: str) -> Any:
    """Run the __init__ files after all, for a program that uses mediapipe itself."""
    if name.startswith("__") and name not in ("__all__", "__version__"):  # tools ask every module for these
        raise AttributeError(name)
    for each in [sys.modules[name] for name in reversed(_PACKAGES)]:  # the outer one counts on the inner
        if vars(each).pop("__getattr__", None) and each.__spec__ and each.__spec__.loader:
            each.__spec__.loader.exec_module(each)
    return getattr(package, name)


def skip_mediapipe_extras() -> None:
    """Call before `import mediapipe.x`, which then loads no more than that module needs."""
    with _LOCK:
        for name in _PACKAGES:
            if name not in sys.modules and (spec := importlib.util.find_spec(name)):
                package = sys.modules[name] = importlib.util.module_from_spec(spec)
                vars(package)["__getattr__"] = functools.partial(_finish, package)
                if parent := sys.modules.get(name.rpartition(".")[0]):
                    setattr(parent, name.rpartition(".")[2], package)
