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
    """Run a package's __init__ after all, for a program that uses mediapipe itself."""
    assert package.__spec__ and package.__spec__.loader
    if name.startswith("__") and name not in ("__all__", "__version__"):  # tools ask every module for these
        raise AttributeError(name)
    if vars(package).pop("__getattr__", None):
        package.__spec__.loader.exec_module(package)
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
