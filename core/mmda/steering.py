"""Which way a new person should lean: away from the old one, and towards the classes that were asked for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.model_store import Stored, read_model, write_model
from guise.core.recognition.verification import unit

STEERING_FILE = "steering.safetensors"
_KIND = "steering"
_DAMPING = 0.06  # slopes below this would need a change of person that no face could take
_FREE_ODDS = 1 + 3 + 2  # an attribute's log odds sum to 0
_ARRAYS = ("slopes", "odds", "centres")


@dataclass(frozen=True, eq=False)
class Steering:
    """`slopes` (people's dimensions, template) say how a template moves as the painted person does.
    `odds` (people's dimensions, 9) say the same of the log odds of the attribute reader's classes.
    `centres` (9, template) are what each of those classes adds to real photos' templates.
    They hold only for the face model and the recogniser in `ids`."""

    slopes: Array
    odds: Array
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

    def suiting(self, person: Array, classes: Array) -> Array:
        """The change that makes a `person` look like each of the `classes` (9,) by so many deviations,
        whichever they happened to look like."""
        ways = self.odds / np.linalg.norm(self.odds, axis=0).mean()
        return ways @ classes - self._chance @ (self._chance.T @ person)

    @cached_property
    def _chance(self) -> Array:
        """Orthonormal columns that span the `odds`."""
        return np.linalg.svd(self.odds, full_matrices=False)[0][:, :_FREE_ODDS]

    @cached_property
    def _inverse(self) -> Array:
        return np.linalg.solve(
            self.slopes @ self.slopes.T + _DAMPING**2 * np.eye(len(self.slopes)), self.slopes
        )

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name).astype(np.float16) for name in _ARRAYS}
        write_model(path, _KIND, Stored(arrays, {"ids": self.ids}))


def load_steering(path: Path) -> Steering:
    stored = read_model(path, _KIND)
    slopes, odds, centres = (stored.arrays[name].astype(np.float32) for name in _ARRAYS)
    return Steering(slopes, odds, centres, tuple(stored.facts["ids"]))
