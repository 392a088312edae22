"""What real photos show that the face model, which is unlit and symmetric, does not.

Light from one side throws the nose's shadow, a turned head shows one nostril, and dark skin has a sheen. All
are learnt as means over thousands of faces, so none draws the old face again.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from guise.core.analysis.sample import Sample
from guise.core.analysis.traits import Shares
from guise.core.domain.arrays import Array
from guise.core.geometry.zones import on_canvas, shrink
from guise.core.model_store import read_patterns, write_patterns

SHADING_FILE = "shading.safetensors"
_KIND = "shading"
_USUAL_TONE = np.array([4.95, 0.3, 0.35])  # of the training photos, as are the spreads
_TONE_SPREAD, _YAW_SPREAD = np.array([0.25, 0.12, 0.18]), 0.2
# Of what a change of class does to real photos. The face model draws it too, and more would be a caricature.
_OF_CHANGE = {"gender": 0.3, "race": 0.55}


def light_of(sample: Sample) -> Array:
    """The lightness of a face's light, less its tone, on cells of twice the size."""
    return shrink(sample.light[..., 0] - sample.tone[0], 2)


def standardised(yaw: float, tone: Array) -> tuple[float, Array]:
    """Both in deviations of the training photos."""
    return yaw / _YAW_SPREAD, (tone - _USUAL_TONE) / _TONE_SPREAD


def terms_of(light: Array, yaw: float, tone: Array, classes: Shares) -> Array:
    """What the shading is linear in. `light` is in deviations along its ways."""
    yaw, tone = standardised(yaw, tone)
    shares = (classes[name] - classes[name].mean() for name in _OF_CHANGE)
    return np.concatenate([light, yaw * light, [yaw], tone, *shares], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Shading:
    """`lights` read the main ways in which light varies off `light_of`. Each of `terms_of` adds one of the
    `patterns`, which are log colour on a canvas of half the size."""

    lights: Array
    patterns: Array

    def light_in(self, sample: Sample) -> Array:
        """In deviations along its ways."""
        return np.tensordot(self.lights, light_of(sample), 2)

    def on(self, sample: Sample, tone: Array, classes: Shares) -> Array:
        """For a face in a sample's light, after these changes of its `tone` and of its `classes`' shares.

        A class that is kept adds nothing: it would bring the face nearer to the old one.
        """
        changes = {name: share * classes[name] for name, share in _OF_CHANGE.items()}
        terms = terms_of(self.light_in(sample), sample.pose.yaw, sample.tone + tone, changes)
        return on_canvas(np.tensordot(terms, self.patterns, 1))

    def save(self, path: Path) -> None:
        write_patterns(path, _KIND, vars(self))


def load_shading(path: Path) -> Shading:
    return Shading(**read_patterns(path, _KIND))
