"""Which way a new face should lean for the built-in recogniser to see less of the old one in it."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.arrays import Array
from core.mmda.model import FaceModel
from core.templates.matcher import Matcher
from core.templates.store import Stored, read_model, write_model
from models.locate import shipped

STEERING_FILE = "steering.safetensors"
_KIND = "steering"


@dataclass(frozen=True, eq=False)
class Steering:
    """`slopes` (people's dimensions, template) say how a template moves as the painted person does, and
    `centre` is the mean template. Both hold only for the face model and the recogniser in `ids`."""

    slopes: Array
    centre: Array
    ids: tuple[str, str]

    def away_from(self, template: Array) -> Array:
        """The change of person, with a deviation of 1, that lowers the similarity to `template` fastest."""
        person = self.slopes @ (self.centre - template)
        return person / max(np.sqrt(np.mean(person**2)), 1e-9)

    def save(self, path: Path) -> None:
        arrays: dict[str, Array] = {
            "slopes": self.slopes.astype(np.float16),
            "centre": self.centre.astype(np.float32),
        }
        write_model(path, _KIND, Stored(arrays, {"ids": self.ids}))


@functools.cache
def _shipped() -> Steering:
    stored = read_model(shipped(STEERING_FILE), _KIND)
    slopes, centre = (stored.arrays[name].astype(np.float32) for name in ("slopes", "centre"))
    return Steering(slopes, centre, tuple(stored.facts["ids"]))


def steering_for(model: FaceModel, matcher: Matcher) -> Steering | None:
    """None for a user's face model, or for another recogniser."""
    return _shipped() if _shipped().ids == (model.id, matcher.id) else None
