"""Migrating a face model of format version 1, whose canvas was 160 x 192 and held the light too.

Its patterns are laid on today's canvas one by one. That is linear, so its parameters keep their meaning: the
classes, and the residuals that projects hold.
"""

import cv2
import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.recipe import ATTRIBUTES
from guise.core.geometry.reference import FACE_CENTRE, HEIGHT, WIDTH, fill
from guise.core.geometry.topology import OVAL
from guise.core.geometry.zones import on_canvas, shrink
from guise.core.mmda.encoding import Appearance, Half
from guise.core.mmda.model import Basis, FaceModel
from guise.core.mmda.people import People
from guise.core.mmda.space import Space

_SIZE, _ROUGHNESS_CELL = (160, 192), 8
_COLOUR_WEIGHT, _TONE_WEIGHT, _SHAPE_WEIGHT, _LEAST_WEIGHT = 2.0, 8.0, 0.4, 0.15
_VARIETY = 2.0  # its people were stored at half their deviation
_ROUNDING = 0.01  # what half precision does to a unit length, with room to spare


def _check_whole(arrays: dict[str, Array]) -> None:
    """Version 1 has no checksum. But its frames are orthonormal, and no long run of zeros is in the planes
    that end the file."""
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("it holds values that are not numbers")
    lengths = np.concatenate([np.linalg.norm(arrays[name], axis=1) for name in ("components", "rotation")])
    chins = arrays["wrinkles"][:, -20:]
    emptied = arrays["wrinkles"].any() and not chins.any(axis=(1, 2)).all()
    if np.abs(lengths - 1).max() > _ROUNDING or emptied or not arrays["typical"].any():
        raise ValueError("it is damaged; restore it from a good copy")


def migrate(stored: dict[str, Array], classes: dict[str, tuple[str, ...]], basis: Basis) -> FaceModel:
    """The model that the tensors of a version 1 file hold. Raises ValueError for a damaged one."""
    arrays = {name: array.astype(np.float32) for name, array in stored.items()}
    inside = cv2.distanceTransform(
        (fill([arrays["shape"][OVAL]], _SIZE) > 0.5).astype(np.uint8), cv2.DIST_L2, 5
    )
    lightness = Half(inside, 1.0, _LEAST_WEIGHT)
    colour = Half(shrink(inside, 2), _COLOUR_WEIGHT, _LEAST_WEIGHT)
    ends = np.cumsum([lightness.size, 2 * colour.size, Half(shrink(inside, _ROUGHNESS_CELL), 1).size, 3])
    if arrays["components"].shape != (len(arrays["spread"]), ends[-1] + basis.shape_modes[0].size):
        raise ValueError("its parts do not fit together")
    _check_whole(arrays)
    left, top = (int(centre - (side - 1) / 2) for centre, side in zip(FACE_CENTRE, _SIZE, strict=True))
    margins = top, HEIGHT - _SIZE[1] - top, left, WIDTH - _SIZE[0] - left

    def moved(vector: Array, typical: Array | float = 0.0) -> Array:
        parts = np.split(vector, ends)
        old = cv2.merge([lightness.unfold(parts[0]), cv2.resize(colour.unfold(parts[1]), _SIZE)])
        texture: Array = cv2.copyMakeBorder(old, *margins, cv2.BORDER_REPLICATE)
        texture -= on_canvas(basis.lighting.fit(texture - typical, basis.zones.reach))
        shape = parts[4].reshape(-1, 3) / _SHAPE_WEIGHT
        return basis.encoding.encode(Appearance.of(texture, parts[3] / _TONE_WEIGHT, shape))

    patterns = (arrays["rotation"].T * arrays["spread"]) @ np.array([moved(c) for c in arrays["components"]])
    variances, mixes = np.linalg.eigh((patterns @ patterns.T).astype(float))
    spread, mixes = np.sqrt(np.maximum(variances, 1e-6)).astype(np.float32), mixes.astype(np.float32)
    constants = {name: arrays[name] for name in ATTRIBUTES}
    space = Space(
        moved(arrays["mean"], basis.typical), (mixes / spread).T @ patterns, spread, mixes.T, constants
    )
    return FaceModel(basis, space, classes, People(_VARIETY * arrays["variety"], arrays["reader"] / _VARIETY))
