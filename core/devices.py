"""The one choice of where networks run. torch is imported only where a GPU may come of it."""

import importlib.util
import logging
import runpy
import sys
import threading
from pathlib import Path

from guise.core.domain.errors import UsageError

DEVICES = ("auto", "cpu", "cuda", "mps")
TOLERANCE = 0.03  # of a CPU result's length, by which a GPU's may differ; a similarity moves by less

_LOG, _TELLING = logging.getLogger(__name__), threading.Lock()

notices: list[str] = []
"""What was done about a GPU that failed, for any network of this process or of its workers."""


def give_notice(notice: str) -> None:
    """Each is logged once, as a warning."""
    with _TELLING:
        if notice not in notices:
            notices.append(notice)
            _LOG.warning(notice)


class NoDevice(UsageError):
    """A device that this computer or its build of torch lacks."""


def _torch_may_have_gpu() -> bool:
    """False for a build of torch without GPU code, which its version file tells without loading it."""
    package = importlib.util.find_spec("torch")
    if not (package and package.origin):
        return False
    build = runpy.run_path(str(Path(package.origin).with_name("version.py")))
    return sys.platform == "darwin" or bool(build["cuda"] or build["hip"])


def available_devices() -> list[str]:
    """The devices that this computer and this build of torch offer, fastest first."""
    if not _torch_may_have_gpu():
        return ["cpu"]
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    return [name for name, found in present.items() if found]


def choose_device(name: str) -> str:
    """The device that a choice among `DEVICES` comes to."""
    if name not in DEVICES:
        raise UsageError(f"unknown device '{name}'; choose from {', '.join(DEVICES)}")
    present = ["cpu"] if name == "cpu" else available_devices()
    if name != "auto" and name not in present:
        raise NoDevice(f"no {name.upper()} device: this computer and its torch offer {', '.join(present)}")
    return present[0] if name == "auto" else name
