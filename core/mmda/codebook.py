"""What keeps a new person looking like a photograph.

A sum of principal components can do what no face does: double a brow, or put the shadow of a moustache on
anyone. So each part of a new face is taken from a codebook instead, whose entries are means of several alike
faces. A person picks the entries that are most like them, among those that suit their classes.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.geometry.proportions import BUILD
from guise.core.geometry.reference import CELL, CELLS, FINE
from guise.core.geometry.zones import beyond_canvas, blur, ramp, shrink
from guise.core.model_store import Stored, read_model, write_model

CODEBOOK_FILE = "codebook.safetensors"
_KIND = "codebook"
_PLANES = ("flows", "skin", "accents", "accent_bands")
_LEVELS = 127  # entries are stored in bytes
_SOFTNESS = 0.45  # deviations of likeness over which one entry gives way to the next, so that sliders glide
_MIXED = 8  # entries at most; the rest would not show
_STRAIN, _EASING = (
    (0.25, 0.5),
    2.0,
)  # a feature stretched by more looks bent, and is smoothed over these cells
_UNLIKELY = 0.05  # the chance of a class below which an entry suits it no worse
_MOST_BEND, _MOST_SPREAD = 1.8, 1.1  # deviations along any one of the flows, and over all of them
_ASYMMETRY = 0.35  # of a flow; the face model holds half a face, and no real one is its own mirror image
_SIDE = np.tanh(np.linspace(-3, 3, CELLS[1], dtype=np.float32))[:, None]


@dataclass(frozen=True, eq=False)
class Part:
    """The entries for brows, nose or another part. Each is a row of `levels` times `steps`, to be put at
    `places` in a face's vector. `people` (entries, k) is the unit person whom each stands for. `classes`
    (entries, 9) are the attribute reader's shares for it, and `says` (9,) how much each matters here."""

    places: Array
    levels: Array
    steps: Array
    people: Array
    classes: Array
    says: Array

    @classmethod
    def of(cls, entries: Array, people: Array, classes: Array, says: Array) -> "Part":
        """From `entries` (n, D) that are zero beyond the part."""
        places = np.flatnonzero(entries.any(axis=0)).astype(np.int32)
        steps = np.abs(entries[:, places]).max(axis=0) / _LEVELS
        return cls(places, np.round(entries[:, places] / steps).astype(np.int8), steps, people, classes, says)

    def pattern(self, person: Array, classes: Array) -> Array:
        """The values at `places` for a `person` of unit deviation who should look like `classes` (9,)."""
        scores = self.people @ person + np.log(self.classes + _UNLIKELY) @ (self.says * classes)
        *best, runner_up = np.argsort(-scores)[: _MIXED + 1]
        weights = np.expm1((scores[best] - scores[runner_up]) / _SOFTNESS).astype(np.float32)
        entries = self.levels[best] * self.steps
        mix, sizes = weights @ entries, np.sqrt(np.einsum("ij,ij->i", entries, entries))
        size = weights @ sizes / (weights.sum() + 1e-9)
        # As bold as one entry: a plain mean would be fainter, and a sum of alike entries a caricature.
        return mix * (size / (np.linalg.norm(mix) + 1e-9))


@dataclass(frozen=True, eq=False)
class Codebook:
    """For the face model with the id `model`. `flows` (m, cells, 2) are the ways in which faces' features
    differ in shape more finely than the mesh shows, each one deviation long, in canvas pixels.
    `skin`, on the fine canvas, is the texture that a mean of faces loses, with a roughness of 1.
    `accents` are on the canvas, in the order of `ACCENTS`, and `accent_bands` are what is finer."""

    parts: tuple[Part, ...]
    flows: Array
    skin: Array
    accents: Array
    accent_bands: Array
    model: str

    @cached_property
    def coarse_skin(self) -> Array:
        """The `skin` on the canvas."""
        return shrink(self.skin, FINE)

    @cached_property
    def skin_band(self) -> Array:
        """And what is finer."""
        return beyond_canvas(self.skin, self.coarse_skin)

    def texture(self, person: Array, classes: Array, size: int) -> Array:
        """A `person`'s part of a face's vector, without shape and tone."""
        vector, spread = np.zeros(size, np.float32), _spread(person)
        for part in self.parts:
            vector[part.places] += part.pattern(person / spread, classes)
        return min(spread, 1) * vector

    def flow(self, person: Array) -> Array:
        """Where each cell of a `person`'s texture comes from. Their least visible numbers stand for it."""
        amounts = person[-len(self.flows) - BUILD : -BUILD]
        amounts = _MOST_BEND * np.tanh(amounts / max(_spread(amounts) / _MOST_SPREAD, 1) / _MOST_BEND)
        flow = np.tensordot(amounts.astype(np.float32), self.flows, 1)
        flow += _ASYMMETRY * _SIDE * np.tensordot(np.roll(amounts, 1).astype(np.float32), self.flows, 1)
        strain = np.linalg.norm(np.gradient(flow, CELL, axis=(0, 1)), axis=(0, 3))
        eased = ramp(blur(strain, 1), *_STRAIN)[..., None]
        return flow + eased * (blur(flow, _EASING) - flow)

    def save(self, path: Path) -> None:
        arrays = {
            f"{number} {name}": value if value.dtype.kind == "i" else value.astype(np.float32)
            for number, part in enumerate(self.parts)
            for name, value in vars(part).items()
        }
        facts = {"model": self.model, "parts": len(self.parts)}
        write_model(
            path,
            _KIND,
            Stored(arrays | {name: getattr(self, name).astype(np.float16) for name in _PLANES}, facts),
        )


def _spread(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2))) + 1e-6


def load_codebook(path: Path) -> Codebook:
    stored = read_model(path, _KIND)
    parts = (
        Part(*(stored.arrays[f"{number} {name}"] for name in Part.__annotations__))
        for number in range(stored.facts["parts"])
    )
    flows, skin, accents, bands = (stored.arrays[name].astype(np.float32) for name in _PLANES)
    return Codebook(tuple(parts), flows, skin, accents, bands, stored.facts["model"])
