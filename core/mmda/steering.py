"""Which way a new face should lean for a recogniser to see less of the old one in it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.model_store import Stored, read_model, write_model
from guise.core.recognition.verification import unit

STEERING_FILE = "steering.safetensors"
_KIND = "steering"
_DAMPING = 0.03  # slopes below this would need a change of person that no face could take


@dataclass(frozen=True, eq=False)
class Steering:
    """`slopes` (people's dimensions, template) say how a template moves as the painted person does.
    `centres` (9, template) are what each of the attribute reader's classes adds to real photos' templates.
    They hold only for the face model and the recogniser in `ids`."""

    slopes: Array
    centres: Array
    ids: tuple[str, str]

    def towards(self, template: Array, classes: Array, effort: float) -> Array:
        """The unit change of person towards a `template`, which has the reader's `classes`.

        With no `effort` it moves a template most nearly straight that way, since whatever else it moved would
        be the same in each of a person's photos, and link them. It also leaves out what all faces of those
        classes share, which is to be kept. With the greatest effort it is simply the steepest way.
        """
        straight = unit(self._inverse @ (template - classes @ self.centres))
        return unit((1 - effort) * straight + effort * unit(self.slopes @ template))

    @cached_property
    def _inverse(self) -> Array:
        return np.linalg.solve(
            self.slopes @ self.slopes.T + _DAMPING**2 * np.eye(len(self.slopes)), self.slopes
        )

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name).astype(np.float16) for name in ("slopes", "centres")}
        write_model(path, _KIND, Stored(arrays, {"ids": self.ids}))


def load_steering(path: Path) -> Steering:
    stored = read_model(path, _KIND)
    slopes, centres = (stored.arrays[name].astype(np.float32) for name in ("slopes", "centres"))
    return Steering(slopes, centres, tuple(stored.facts["ids"]))
