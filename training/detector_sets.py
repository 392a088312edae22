"""What the detector learns from, and which pictures are set aside from it."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from guise.core.detection.mesh import Region, fit_mesh
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.sampling import sample_affine
from guise.training.face_sets import rows_of

HEAD_SIDE, HEAD_SIZE = 96, 44  # pixels: a head's canvas, and the face in its middle
LAST_CFP_PERSON, FAIRFACE_USED = 400, 3400  # the rest are for measuring
# For each set: how many are used, and where its faces lie (down, and the mesh's region, in heights).
_PORTRAITS = {
    "lfw": (2400, 0.53, 0.9),
    "fairface": (FAIRFACE_USED, 0.48, 1.35),
    "cfp": (900, 0.48, 1.4),
    "parsing": (1000, 0.57, 0.95),
    "synthetic": (300, 0.58, 1.0),
}
_PROFILE = 0.62, 0.5, 0.78  # across, down and size in cfp's profiles, which no mesh fits
_WHOLE_EVERY = 3  # of the portraits with surroundings, those that also serve as scenes
_HAIR_AND_CLOTHES = ("parsing", "synthetic")


@dataclass(frozen=True, eq=False)
class Scene:
    """`faces` (n, 2) are complex: the centre, and the size times the tilt. `tilted` says if that is known."""

    pixels: Pixels
    faces: Array
    tilted: bool = False


@dataclass(frozen=True, eq=False)
class Material:
    """`heads` and `profiles` are (n, side, side, 4), upright, with the opacity last."""

    heads: Array
    profiles: Array
    scenes: list[Scene]
    things: list[Scene]
    portraits: list[Scene]


def part_of(file: Path) -> str:
    """`train`, `tune` or `test`, by the name of a picture in wider/ or no-faces/."""
    lot = zlib.crc32(file.name.encode()) % 100
    train, tune = (35, 50) if file.parent.name == "wider" else (55, 68)
    return "train" if lot < train else "tune" if lot < tune else "test"


def labelled_scenes(data: Path) -> dict[Path, Array]:
    """Each picture's labels (n, 5): x, y, width, height, and whether the publishers call it invalid."""
    labels = defaultdict(list)
    for row in rows_of(data / "wider" / "boxes.csv"):
        values = [float(row[name]) for name in ("x", "y", "width", "height", "invalid")]
        labels[data / "wider" / row["file"]].append(values)
    return {file: np.array(labels[file]) for file in sorted(labels)}


def to_source(centre: complex, step: complex, side: int) -> Array:
    """The map (2, 3) from a square view's pixels to those of its source."""
    corner = centre - step * (1 + 1j) * (side - 1) / 2
    return np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])


def load(data: Path, cache: Path) -> Material:
    """The `train` part of everything. Fitting the meshes takes a minute, so they are kept in `cache`."""
    files = list(_portrait_files(data))
    if not (stored := cache / "detector-faces.npy").exists():
        cache.mkdir(parents=True, exist_ok=True)
        np.save(stored, [_face_in(_read(file), *_PORTRAITS[name][1:]) for name, file in files])
    heads, portraits = [], []
    for number, ((name, file), face) in enumerate(zip(files, np.load(stored), strict=True)):
        if face[1]:
            pixels = _read(file)
            mask = data / name / "masks" / f"{file.stem}.png"
            heads.append(_head(pixels, face[0], face[1], _read(mask)[..., 0] if name == "parsing" else None))
            if name in _HAIR_AND_CLOTHES and number % _WHOLE_EVERY == 0:
                portraits.append(Scene(pixels, face[None], tilted=True))
    profiles = []
    for row in rows_of(data / "cfp" / "labels.csv"):
        if row["view"] == "profile" and int(row["person"]) <= LAST_CFP_PERSON:
            pixels, (across, down, size) = _read(data / "cfp" / row["file"]), _PROFILE
            height, width = pixels.shape[:2]
            profiles.append(_head(pixels, complex(across * width, down * height), size * height, None))
    scenes = [
        Scene(_read(file), np.column_stack([x + width / 2 + 1j * (y + height / 2), np.sqrt(width * height)]))
        for file, labels in labelled_scenes(data).items()
        if part_of(file) == "train"
        for x, y, width, height, _ in [labels.T]
    ]
    empty = [file for file in sorted((data / "no-faces").glob("*.jpg")) if part_of(file) == "train"]
    things = [Scene(_read(file), np.zeros((0, 2), complex)) for file in empty]
    return Material(np.stack(heads), np.stack(profiles), scenes, things, portraits)


def _read(file: Path) -> Pixels:
    return cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR_RGB)


def _portrait_files(data: Path) -> Iterator[tuple[str, Path]]:
    for name, (count, *_) in _PORTRAITS.items():
        if name == "parsing":
            files = sorted((data / name / "images").iterdir())
        else:
            rows = rows_of(data / name / "labels.csv")
            if name == "cfp":
                rows = [r for r in rows if r["view"] == "frontal" and int(r["person"]) <= LAST_CFP_PERSON]
            rows = rows[:count] if name == "fairface" else rows
            files = [data / name / row["file"] for row in rows if row.get("split") != "test"]
        yield from ((name, files[index]) for index in np.linspace(0, len(files) - 1, count).astype(int))


def _face_in(pixels: Pixels, down: float, side: float) -> tuple[complex, complex]:
    """As in `Scene.faces`, from the mesh's own box. Zeros where none fits."""
    height, width = pixels.shape[:2]
    if (mesh := fit_mesh(pixels, Region(width / 2, down * height, side * height), passes=1)) is None:
        return 0j, 0j
    region = Region.around(mesh)
    upright = mesh[:, :2] @ (1, 1j) * np.exp(-1j * region.angle)
    size = math.sqrt(np.ptp(upright.real) * np.ptp(upright.imag))
    return complex(region.x, region.y), size * np.exp(1j * region.angle)


def _head(pixels: Pixels, centre: complex, axis: complex, parts: Array | None) -> Array:
    """Opaque wherever the source has pixels, or only on the person if its `parts` are known."""
    matrix, size = to_source(centre, axis / HEAD_SIZE, HEAD_SIDE), (HEAD_SIDE, HEAD_SIDE)
    opaque = np.full(pixels.shape[:2], 255, np.uint8) if parts is None else (parts > 0) * np.uint8(255)
    opacity = sample_affine(opaque, matrix, size, cv2.BORDER_CONSTANT)
    return np.dstack([sample_affine(pixels, matrix, size), opacity])
