"""The shading by which real people's faces differ most, and one person's photos least.

These are Fisherfaces (Belhumeur et al. 1997) of faces that are warped to one shape. Any recogniser reads
them, so a new face is given the opposite of the old one's.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from guise.core.analysis.sample import Sample, log_colour
from guise.core.domain.arrays import Array
from guise.core.geometry.reference import CELL
from guise.core.geometry.zones import on_canvas, shrink
from guise.core.mmda.model import Basis
from guise.core.model_store import read_patterns, write_patterns

RELIEF_FILE = "relief.safetensors"
_KIND = "relief"
STEP = 2
"""Canvas pixels to a value of a pattern."""
_OUTLIER = 0.6  # log units from the typical face
_MOST_READ = 2.0  # deviations; more is a shadow, or something in front
_DEEPEST = 0.11  # log units; more looks like a bruise


def shade_of(sample: Sample, basis: Basis, clearness: float) -> Array:
    """What shows of a face's log lightness, less its broad light and the typical face, in `STEP`s. Haze has
    left the share `clearness` of it."""
    light = on_canvas(cv2.extractChannel(sample.light, 0))
    shade = (cv2.extractChannel(log_colour(sample.pixels), 0) - light) / clearness - basis.typical[..., 0]
    return shrink(shade.clip(-_OUTLIER, _OUTLIER) * sample.masks.visible, STEP)


@dataclass(frozen=True, eq=False)
class Relief:
    """`readers` (k, cells) measure a face in deviations. `centres` (terms, k) are what they measure of each
    of the attribute reader's classes and each term of expression. Each of the `patterns` adds a deviation."""

    readers: Array
    centres: Array
    patterns: Array

    def read(self, sample: Sample, classes: Array, basis: Basis, clearness: float) -> Array:
        """How a face differs from others that have its `classes` (9,) and its expression."""
        amounts = np.tensordot(self.readers, shrink(shade_of(sample, basis, clearness), CELL // STEP), 2)
        return (amounts - np.append(classes, sample.expression) @ self.centres).clip(-_MOST_READ, _MOST_READ)

    def drawn(self, amounts: Array) -> Array:
        """Log lightness on the canvas."""
        shade = np.tensordot(amounts.astype(np.float32), self.patterns, 1)
        return on_canvas(_DEEPEST * np.tanh(shade / _DEEPEST), 1, cv2.INTER_CUBIC)

    def save(self, path: Path) -> None:
        write_patterns(path, _KIND, vars(self))


def load_relief(path: Path) -> Relief:
    return Relief(**read_patterns(path, _KIND))
