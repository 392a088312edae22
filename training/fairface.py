"""FairFace, split once into the people that the face model, the judges and the tests each get."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from guise.core.detection.mesh import Region, fit_mesh
from guise.core.domain.arrays import Array, Pixels
from guise.core.media.photo.photo import read_photo
from guise.core.tables import read_table

_CLASSES = {
    "gender": {"Female": "female", "Male": "male"},
    "race": {"White": "white", "Black": "black", "Indian": "south-asian", "East Asian": "east-asian"},
    "age": {"20-29": "young", "40-49": "middle", "50-59": "middle", "60-69": "old", "70+": "old"},
}
_PARTS = ("model",) * 12 + ("judge",) * 5 + ("tuning", "test", "test")
REGION = Region(112, 109, 310)  # FairFace is aligned, so every face lies here


@dataclass(frozen=True, eq=False)
class Portrait:
    """`labels` holds the model's classes, or None; `race` is FairFace's own label, of seven."""

    path: Path
    labels: dict[str, str | None]
    race: str
    landmarks: Array

    @property
    def pixels(self) -> Pixels:
        return read_photo(self.path).pixels


def load_portraits(data: Path, part: str, cache: Path) -> list[Portrait]:
    """One part: `model`, `judge`, `tuning` or `test`. The meshes are kept in `cache`."""
    folder = data / "fairface"
    rows = [
        row
        for row in read_table(folder / "labels.csv", ("file", *_CLASSES))
        if _PARTS[int(hashlib.sha256(row["file"].encode()).hexdigest(), 16) % len(_PARTS)] == part
    ]
    stored = cache / f"fairface-{part}.npy"
    if not stored.exists():
        meshes = [fit_mesh(read_photo(folder / row["file"]).pixels, REGION) for row in rows]
        cache.mkdir(parents=True, exist_ok=True)
        np.save(stored, [np.full((478, 3), np.nan) if mesh is None else mesh for mesh in meshes])
    return [
        Portrait(
            folder / row["file"], {key: _CLASSES[key].get(row[key]) for key in _CLASSES}, row["race"], mesh
        )
        for row, mesh in zip(rows, np.load(stored), strict=True)
        if np.isfinite(mesh).all()
    ]
