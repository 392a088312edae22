"""What the detector learns from, and which pictures are set aside from it."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.topology import OVAL
from guise.training.face_sets import rows_of

HEAD_SIDE, HEAD_SIZE = 96, 44  # pixels: a head's canvas, and the face in its middle
LAST_CFP_PERSON = 400  # the rest are for measuring
POINTS = [10, 168, 13, 152, 234, 454, 1, *OVAL[1::2]]
"""Of the mesh: the forehead, the eyes' level, the mouth, the chin, both ears, the nose and the outline."""
DEPTH_LEVELS = 3  # to a pixel, in a head's depth, which is 128 at the ears
NO_FACES = np.zeros((0, 2), complex)


@dataclass(frozen=True, eq=False)
class Scene:
    """`faces` (n, 2) are complex: the centre, and the size times the tilt. `tilted` says if that is known."""

    pixels: Pixels
    faces: Array
    tilted: bool = False


@dataclass(frozen=True, eq=False)
class Material:
    """Square cut-outs, with the opacity after the colours, and whole pictures.

    `heads` have their depth last, and their `POINTS` in `points` (n, points, 3), in pixels from the middle.
    """

    points: Array
    heads: list[Array]
    profiles: list[Array]
    hats: list[Array]
    wigs: list[Array]
    hands: list[Array]
    props: list[Array]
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
