"""What every recogniser offers, and how to get one. Importing this does not import torch."""

import importlib.util
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from guise.core import model_files as locate
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import ModelError, UsageError

MATCHERS = ("built-in", "sface")
MATCHER_CHOICES = ("auto", *MATCHERS)
SFACE_ID = "sface-2021dec"
DEVICES = ("auto", "cpu", "cuda", "mps")
FALSE_MATCHES = 0.001  # share of pairs of strangers that reach `threshold`
CAUGHT_STRANGERS = 0.05  # and that reach `catch_threshold`
RECOGNISER_FILE = "recogniser.safetensors"


class Matcher(Protocol):
    """A recogniser. The similarity of two faces is the dot product of their templates."""

    name: str
    id: str
    """Changes with the weights; templates of different ids cannot be compared."""
    accuracy: float
    """Verification accuracy on people that it never saw, from 0 to 1."""
    threshold: float
    """From here up two faces are one person, with few false alarms."""
    catch_threshold: float
    """Lower, for when a missed match is the costly mistake."""

    @property
    def device(self) -> str:
        """Where it runs, in words."""

    @property
    def notice(self) -> str | None:
        """Something to tell the user, such as a move from the GPU to the CPU."""

    def embed(self, faces: Sequence[tuple[Pixels, Array]]) -> Array:
        """Unit templates (N, d) for pictures, each with a face's keypoints (5, 2). Safe across threads."""


def _torch_may_have_gpu() -> bool:
    """False for a build of torch without GPU code, which its version file tells without loading it."""
    package = importlib.util.find_spec("torch")
    assert package and package.origin
    build = runpy.run_path(str(Path(package.origin).with_name("version.py")))
    return sys.platform == "darwin" or bool(build["cuda"] or build["hip"])


def means_gpu(device: str) -> bool:
    """Whether a choice among `DEVICES` comes to a GPU. torch is loaded only where it may."""
    if device == "cpu" or (device == "auto" and not _torch_may_have_gpu()):
        return False
    from guise.core.recognition.devices import choose_device

    return choose_device(device).type != "cpu"


def matcher_name(choice: str) -> str:
    """Which of `MATCHERS` a choice comes to: "auto" is the strongest that is installed."""
    if choice != "auto":
        return choice
    return "sface" if locate.is_there("sface") else "built-in"


def load_matcher(name: str = "built-in", device: str = "auto") -> Matcher:
    """Read a recogniser from its file; `Models` keeps one. SFace always runs on the CPU."""
    if name == "built-in":
        from guise.core.recognition.recogniser import Recogniser

        return Recogniser(locate.shipped(RECOGNISER_FILE), device)
    if name == "sface":
        from guise.core.recognition.sface import SFace

        path = locate.optional("sface")
        if path is None:
            raise ModelError("SFace is not installed; run `guise models get sface`")
        return SFace(path)
    raise UsageError(f"unknown recogniser '{name}'; choose from {', '.join(MATCHERS)}")
