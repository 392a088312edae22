"""What a class looks like beyond its mean face: a layer of texture and of shape for each, learnt by
training/accents.py.

A mean loses whatever does not line up between faces, such as the fold of an eyelid or the edge of a lip.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.arrays import Array
from core.mmda.space import Space
from core.templates.store import Stored, read_model, write_model

_KIND = "accents"
LEARNT_AT = 2.0  # sigma
_MOST = 1.1  # of a layer
_FULL_MOVE = 1.5  # deviations that an attribute must move for its layers to show in full


@dataclass(frozen=True, eq=False)
class Accents:
    """A row for each class of the face model `model_id`, mode after mode. `textures` (classes, HEIGHT, WIDTH,
    3) are in log opponent colour, and `shapes` (classes, controls, 3) in canvas pixels."""

    model_id: str
    textures: Array
    shapes: Array

    def of(self, amounts: Array) -> tuple[Array, Array]:
        """The change of texture and of shape for an amount of each class."""
        used = np.flatnonzero(amounts)
        return np.tensordot(amounts[used], self.textures[used], 1), np.tensordot(amounts, self.shapes, 1)


def amounts_between(space: Space, before: Array, after: Array) -> Array:
    """How much of each class an edit brings in: 1 at sigma `LEARNT_AT`, and 0 for an attribute that stays."""
    amounts = []
    for mode, part in space.slices.items():
        shares = space.shares(mode, after)
        sigmas = (shares * len(shares) - 1) / (len(shares) - 1)
        moved = min(np.linalg.norm((after - before)[part]) / _FULL_MOVE, 1)
        amounts.append(moved * np.clip(sigmas / LEARNT_AT, 0, _MOST))
    return np.concatenate(amounts, dtype=np.float32)


def save_accents(accents: Accents, path: Path) -> None:
    """Textures are the same left and right, so one half is stored."""
    half = np.split(accents.textures, 2, axis=2)[0]
    arrays: dict[str, Array] = {
        "textures": half.astype(np.float16),
        "shapes": accents.shapes.astype(np.float32),
    }
    write_model(path, _KIND, Stored(arrays, {"face_model": accents.model_id}))


def load_accents(path: Path) -> Accents:
    stored = read_model(path, _KIND)
    half = stored.arrays["textures"].astype(np.float32)
    textures = np.concatenate([half, half[:, :, ::-1]], axis=2)
    return Accents(stored.facts["face_model"], textures, stored.arrays["shapes"])
