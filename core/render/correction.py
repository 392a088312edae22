"""How real photos differ, on average, from what is painted for a face of their kind, light and expression.

It is a quadratic in a few conditions, none of which says who the person is, learnt over thousands of faces.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from guise.core.analysis.analysis import Key
from guise.core.domain.arrays import Array
from guise.core.geometry.zones import on_canvas, tinted
from guise.core.model_store import read_patterns, write_patterns
from guise.core.render.shading import SHADING_FILE, load_shading, standardised
from guise.core.render.sketch import Likeness

CORRECTION_FILE = "correction.safetensors"
_KIND = "correction"
_USUAL_SOFTNESS, _SOFTNESS_SPREAD = 1.0, 0.5  # canvas pixels, in the training photos
_FARTHEST = 2  # deviations; few photos lie further out, where a square would run away


def conditions_of(key: Key, likeness: Likeness, tone: Array) -> Array:
    """1, then what the correction depends on, for a `likeness` whose skin has had a change of `tone`."""
    sample = key.sample
    light = key.traits.models.shipped(load_shading, SHADING_FILE).light_in(sample)
    softness = (key.traits.look.softness - _USUAL_SOFTNESS) / _SOFTNESS_SPREAD
    yaw, tone = standardised(sample.pose.yaw, sample.tone + tone)
    measured = np.concatenate([light, [yaw, softness], tone, sample.expression])
    classes = (np.array([*shares.values()]) - 1 / len(shares) for shares in likeness.classes.values())
    return np.append(1, _FARTHEST * np.concatenate([np.tanh(measured / _FARTHEST), *classes]))


@dataclass(frozen=True, eq=False)
class Correction:
    """Each of the `forms` (k, conditions, conditions) says how much there is of one of the `patterns`, which
    are log colour on a canvas of half the size."""

    forms: Array
    patterns: Array

    def on(self, key: Key, likeness: Likeness, tone: Array) -> Array:
        conditions, look = conditions_of(key, likeness, tone).astype(np.float32), key.traits.look
        change = np.tensordot(self.forms @ conditions @ conditions, self.patterns, 1)
        return on_canvas(tinted(change, look.clearness.mean() * np.array([1, look.colour, look.colour])))

    def save(self, path: Path) -> None:
        write_patterns(path, _KIND, vars(self))


def load_correction(path: Path) -> Correction:
    return Correction(**read_patterns(path, _KIND))
