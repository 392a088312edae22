"""The sharp synthetic portraits that new faces are learnt from, aligned more finely than the mesh gives."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from guise.core.analysis.sample import Sample, log_colour
from guise.core.analysis.vector import whole_light
from guise.core.detection.mesh import Region, fit_mesh
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.reference import FINE, HEIGHT, WIDTH, Reference
from guise.core.geometry.sampling import fetch
from guise.core.geometry.topology import CONTROLS
from guise.core.geometry.zones import Zones, blur, on_canvas, ramp
from guise.core.media.photo.photo import read_photo
from guise.core.mmda.model import Basis
from guise.training.face_sets import FaceSet

_REGIONS = ((0.53, 0.85), (0.42, 0.5))  # the centre's height and the side, as shares of the picture's height
_ROUNDS = 2
_FLOW_BLUR, _FARTHEST_FLOW = 5, 7  # pixels of the fine canvas
_MOST_THINGS = 0.03  # of the face
_MOST_SPECTACLES = (
    (1, 1.6),
    (0.035, 0.07),
)  # of it, by its scale: sharp wrinkles pass for a little of a frame


@dataclass(frozen=True, eq=False)
class Source:
    path: Path
    landmarks: Array

    @property
    def pixels(self) -> Pixels:
        return read_photo(self.path).pixels


def load_sources(folder: Path, cache: Path) -> list[Source]:
    """The photos of a folder of centred portraits. The meshes are kept in `cache`."""
    paths, stored = sorted(folder.rglob("*.jpg")), cache / f"{folder.name}-meshes.npy"
    if not stored.exists():
        cache.mkdir(parents=True, exist_ok=True)
        np.save(stored, [_mesh(read_photo(path).pixels) for path in paths])
    return [Source(*pair) for pair in zip(paths, np.load(stored), strict=True) if np.isfinite(pair[1]).all()]


def one_of_each(faces: FaceSet) -> list[Source]:
    """Each person's first photo."""
    rows = np.unique(faces.people, return_index=True)[1]
    return [Source(Path(faces.files[row]), faces.landmarks[row].astype(float)) for row in rows]


def _mesh(pixels: Pixels) -> Array:
    side = len(pixels)
    meshes = (fit_mesh(pixels, Region(side / 2, side * y, side * size), passes=3) for y, size in _REGIONS)
    return next((mesh for mesh in meshes if mesh is not None), np.full((478, 3), np.nan))


def is_bare(sample: Sample) -> bool:
    """Whether neither spectacles nor anything else is in front of a face, but for its hair and hat."""
    hidden = np.vdot(sample.masks.things, sample.masks.region) / sample.masks.region.sum()
    return bool(
        sample.head.spectacles < np.interp(sample.pose.scale, *_MOST_SPECTACLES) and hidden < _MOST_THINGS
    )


def fine_texture(pixels: Pixels, sample: Sample, basis: Basis) -> Array:
    """A face on the fine canvas, without its light."""
    return log_colour(sample.alignment.flatten(pixels, FINE)) - on_canvas(whole_light(sample, basis), FINE)


def refine(textures: Array, shown: Array, reference: Reference) -> Array:
    """Align `textures` (N, fine canvas, 3) with their mean by optical flow, in place, given where each is
    `shown` (N, canvas). The mesh is a few pixels out, which would blur lids and lips in every mix.

    The result is what the mesh missed of each shape (N, controls, 3).
    """
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    grid = np.stack(np.meshgrid(np.arange(FINE * WIDTH), np.arange(FINE * HEIGHT)), -1).astype(np.float32)
    # The outline stays as the mesh gave it: what lies beyond is not the same from one photo to the next.
    free = on_canvas(ramp(reference.inside, 2, 16) * (1 - 0.7 * Zones(reference).forehead), FINE)[..., None]
    moves = np.zeros((len(textures), *grid.shape), np.float16)
    typical = textures[..., 0].mean(axis=0, dtype=np.float32)
    for _ in range(_ROUNDS):
        total = np.zeros_like(typical)
        for texture, mask, move in zip(textures, shown, moves, strict=True):
            weight = on_canvas(mask, FINE)
            own = cv2.blendLinear(texture[..., 0].astype(np.float32), typical, weight, 1 - weight)
            found = blur(flow.calc(as_grey(typical), as_grey(own), None), _FLOW_BLUR)  # type: ignore[call-overload]
            move[:] = found = free * np.clip(found, -_FARTHEST_FLOW, _FARTHEST_FLOW)
            total += fetch(own, grid + found)
        typical = total / len(textures)
    controls = (FINE * (reference.shape[None, CONTROLS, :2] + 0.5) - 0.5).astype(np.float32)
    missed = np.zeros((len(textures), len(CONTROLS), 3))
    for texture, move, miss in zip(textures, moves, missed, strict=True):
        texture[:] = fetch(texture.astype(np.float32), grid + move, cv2.INTER_CUBIC)
        miss[:, :2] = fetch(move.astype(np.float32), controls)[0] / FINE
    return missed


def as_grey(lightness: Array) -> Pixels:
    return np.clip(170 + 110 * lightness, 0, 255).astype(np.uint8)
