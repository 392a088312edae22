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
_FAR = 2.0  # deviations; a reading beyond this is of a shadow or a hand, not of the person
_MODELS_SAY = 0.6  # beside the recogniser's 1


@dataclass(frozen=True, eq=False)
class Steering:
    """`slopes` (people's dimensions, template) say how a template moves as the painted person does. `centre`
    is the mean template of real photos, and `usual` (sets, dimensions) the mean person whom the face model
    reads in each set of them. They hold only for the face model and the recogniser in `ids`."""

    slopes: Array
    centre: Array
    usual: Array
    ids: tuple[str, str]

    def towards_template(self, template: Array) -> Array:
        """The unit change of person that raises the similarity to `template`."""
        return unit(self.slopes @ (template - self.centre))

    def towards_person(self, person: Array) -> Array:
        """The unit change towards a `person`, in the ways that a recogniser notices."""
        return unit(self._salience @ np.clip(person - self.usual.mean(axis=0), -_FAR, _FAR))

    @cached_property
    def _salience(self) -> Array:
        """Blind to what sets the sets apart: that is their light and cameras."""
        directions, sizes, _ = np.linalg.svd(self.slopes, full_matrices=False)
        cameras = np.linalg.qr((self.usual[1:] - self.usual[0]).T)[0]
        return directions * sizes @ directions.T @ (np.eye(len(cameras)) - cameras @ cameras.T)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name).astype(np.float16) for name in ("slopes", "centre", "usual")}
        write_model(path, _KIND, Stored(arrays, {"ids": self.ids}))


def load_steering(path: Path) -> Steering:
    stored = read_model(path, _KIND)
    slopes, centre, usual = (stored.arrays[name].astype(np.float32) for name in ("slopes", "centre", "usual"))
    return Steering(slopes, centre, usual, tuple(stored.facts["ids"]))


def towards_old_face(steering: Steering | None, person: Array, lean: tuple[float, ...] | None) -> Array:
    """The unit change towards a `person`, as the face model reads them and by the check's `lean`.

    The face model and the recogniser err in different ways, so both have a say.
    """
    if steering is None:
        return unit(person)
    return unit(_MODELS_SAY * steering.towards_person(person) + (0 if lean is None else unit(np.array(lean))))
