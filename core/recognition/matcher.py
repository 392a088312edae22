"""What every recogniser offers, and which there are. Importing this does not import torch."""

from collections.abc import Sequence
from typing import Protocol

from guise.core import model_files as locate
from guise.core.domain.arrays import Array, Pixels

MATCHERS = ("built-in", "sface")
MATCHER_CHOICES = ("auto", *MATCHERS)
SFACE_ID = "sface-2021dec"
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
    """From here up two press photos show one person, with few false alarms."""
    catch_threshold: float
    """Lower, for when a missed match is the costly mistake."""
    fair_threshold: float
    """Higher: as few strangers of one race reach it, in everyday photos, for whichever race is worst off."""

    @property
    def device(self) -> str:
        """Where it runs, in words."""

    def embed(self, faces: Sequence[tuple[Pixels, Array]]) -> Array:
        """Unit templates (N, d) for pictures, each with a face's keypoints (5, 2). Safe across threads."""

    def extract(self, faces: Sequence[tuple[Pixels, Array]]) -> Array:
        """The same, exactly as the network gives them: what is exported, and what PFRNet reads."""

    def comparable(self, templates: Array) -> Array:
        """What `embed` makes of those. Doing it twice changes nothing."""


def matcher_name(choice: str) -> str:
    """Which of `MATCHERS` a choice comes to: "auto" is the strongest that is installed."""
    if choice != "auto":
        return choice
    return "sface" if locate.is_there("sface") else "built-in"
