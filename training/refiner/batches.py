"""Drawing examples, mirrored and in other light."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from guise.core.detection.attributes import CLASSES, CROP
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.zones import blur, ramp
from guise.core.recognition.crops import INNER_SIZE
from guise.core.render.refiner import SIZE, View, inputs_of
from guise.training.refiner.examples import Rows
from guise.training.refiner.networks import CLASS_SHARES

ATTRIBUTE_SIZES = [len(names) for names in CLASSES.values()]
_EVENING = 0.5  # the power of its number by which a mix of classes is drawn less often
_EXPOSURE, _CAST, _GREY = 0.12, 0.03, 0.03  # log units; the chance of a photo without colour
_LIKE_SIZE = 0.2  # log units
_CROP_WIDTHS = (CROP.side, INNER_SIZE[0])


@dataclass(frozen=True)
class Faces:
    """`pixels` are grey levels. A critic sees them where they are `shown`: on the face's `region`, and a
    little around it. `crops` (N, 2, 2, 3) place the reader's and the recogniser's. Faces with the same
    `rows` show one photo."""

    pixels: Tensor
    region: Tensor
    painted: Tensor
    shown: Tensor
    crops: Tensor
    classes: Tensor
    planes: Tensor
    numbers: Tensor
    rows: Tensor


def _mirror(width: int) -> Array:
    return np.array([[-1, 0, width - 1], [0, 1, 0], [0, 0, 1]], np.float32)


def _lit(pixels: Pixels, random: np.random.Generator) -> Pixels:
    gains = np.exp(random.normal(-_EXPOSURE / 2, _EXPOSURE) + random.normal(0, _CAST, 3))
    return cv2.transform(pixels, np.full((3, 3), gains[0] / 3) if random.random() < _GREY else np.diag(gains))


def _tensor(rows: tuple[Array, ...]) -> Tensor:
    values = torch.from_numpy(np.array(rows, np.float32))
    return values.permute(0, 3, 1, 2) if values.shape[1:3] == SIZE[::-1] else values


class Batches:
    def __init__(self, rows: Rows, seed: int = 0) -> None:
        self._rows, self._random = rows, np.random.default_rng(seed)
        parts = np.split(rows["numbers"][:, :CLASS_SHARES], np.cumsum(ATTRIBUTE_SIZES)[:-1], axis=1)
        mixes = np.unique([each.argmax(1) for each in parts], axis=1, return_inverse=True)[1].ravel()
        self._weights = np.bincount(mixes)[mixes] ** -_EVENING

    def _drawn(self, weights: Array) -> int:
        return int(self._random.choice(len(weights), p=weights / weights.sum()))

    def _real_for(self, row: int) -> int:
        """Its own photo, unless that has other classes or wears what the new face does not."""
        rows = self._rows
        if not rows["edited"][row] and (rows["bare"][row] or rows["spectacles"][row]):
            return row
        agreed = rows["own classes"] * rows["numbers"][row, :CLASS_SHARES]
        alike = np.add.reduceat(agreed, np.cumsum([0, *ATTRIBUTE_SIZES[:-1]]), axis=1).prod(axis=1) ** 2
        sizes = (rows["numbers"][:, -1] - rows["numbers"][row, -1]) / _LIKE_SIZE
        return self._drawn(rows["bare"] * alike / (1 + sizes**4) + 1e-12)

    def _face(self, row: int, which: str, seed: int) -> tuple[Array, ...]:
        rows, random = self._rows, np.random.default_rng(seed)
        pixels, masks, crops = _lit(rows[which][row], random), rows["masks"][row], rows["crops"][row]
        if random.random() < 0.5:
            pixels, masks = cv2.flip(pixels, 1), cv2.flip(masks, 1)
            crops = _mirror(SIZE[0])[:2] @ np.insert(crops, 2, (0, 0, 1), 1) @ [*map(_mirror, _CROP_WIDTHS)]
        region, painted = cv2.split(masks * np.float32(1 / 255))
        shown = cv2.resize(ramp(blur(cv2.resize(region, None, fx=0.25, fy=0.25), 2), 0.02, 0.2), SIZE)
        classes = rows["own classes" if which == "real" else "numbers"][row, :CLASS_SHARES]
        planes, numbers = inputs_of(View(pixels, region, painted, rows["numbers"][row]))
        masks = (each[..., None] for each in (region, painted, shown))
        return pixels, *masks, crops, classes, planes, numbers[:, None, None], np.full((1, 1, 1), row)

    def draw(self, count: int, *, paired: bool = False) -> tuple[Faces, Faces]:
        """New faces, and real ones. If `paired`, each is the very photo that a new face was put on."""
        weights = self._weights * (self._rows["bare"] & ~self._rows["edited"]) if paired else self._weights
        made = [self._drawn(weights) for _ in range(count)]
        seeds = self._random.integers(2**31, size=count).tolist()
        new, real = (
            Faces(*map(_tensor, zip(*map(self._face, rows, [which] * count, seeds), strict=True)))
            for rows, which in ((made, "made"), (map(self._real_for, made), "real"))
        )
        return new, real
