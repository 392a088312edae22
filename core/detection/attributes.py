"""How a face appears: its gender, race and age as FairFace's annotators would label them."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from guise.core.detection.head_crop import HeadCrop
from guise.core.domain.arrays import Array, Pixels
from guise.core.model_files import shipped
from guise.core.networks import Network, as_batch

KIND = "attribute reader"
READER_FILE = "attribute-reader.safetensors"
CROP = HeadCrop(side=128, width=0.68, drop=0.5)  # brow to chin: just inside FairFace's own crops
_SOFT = 0.9  # pixels of blur on a second, mirrored look: FairFace is softer than a studio portrait
CLASSES = {
    "gender": ("female", "male"),
    "race": ("black", "east-asian", "south-asian", "white"),
    "age": ("young", "middle", "old"),
}
AGE_BANDS = ("0-2", "3-9", "10-19", "20-29", "30-39", "40-49", "50-59", "60-69", "70+")
CHILD_BANDS = AGE_BANDS[:3]
CHILD_BAR = 0.4
"""From this chance on, a face counts as a child's. Under 4% of each race's tuning adults reach it."""
_MAY_BE_CHILD = 0.1  # the chance under which a second opinion is not worth its time: four adults in five


def is_child(chance: float) -> bool:
    return chance >= CHILD_BAR


@dataclass(frozen=True)
class Reading:
    """Probabilities: `classes[attribute][name]` as in `CLASSES`, and `age_bands[band]`.

    `childlike` gives a second opinion, in log odds of a child. It takes time, so only `child` asks for it.
    """

    classes: dict[str, dict[str, float]]
    age_bands: dict[str, float]
    childlike: Callable[[], float] = field(default=lambda: 0.0, compare=False, repr=False)

    def likeliest(self, attribute: str) -> str:
        chances = self.classes[attribute]
        return max(chances, key=chances.__getitem__)

    @functools.cached_property
    def child(self) -> float:
        """The probability of looking under 20: FairFace has no band that ends at 18."""
        chance, odds = sum(self.age_bands[band] for band in CHILD_BANDS), math.exp(self.childlike())
        return chance * odds / (chance * odds + 1 - chance)


def _softmax(logits: Array) -> Array:
    """scipy's would add a quarter of a second to every start."""
    return np.exp(logits - np.logaddexp.reduce(logits))


class AttributeReader:
    """Load it once and share it; it is safe across threads. `Models.reader` has a `Childlike` too."""

    def __init__(
        self,
        path: Path | None = None,
        device: str = "cpu",
        childlike: Callable[[Pixels, Array], float] | None = None,
    ) -> None:
        self._network = Network(path or shipped(READER_FILE), KIND, device)
        self._childlike = childlike

    def read(self, pixels: Pixels, landmarks: Array) -> Reading:
        """The face with this mesh (478, 3), in pixels. Only `Reading.child` needs its depth."""
        crop = CROP.cut(pixels, landmarks)
        views = crop, cv2.GaussianBlur(crop[:, ::-1], (0, 0), _SOFT)
        outputs = self._network(np.concatenate([*map(as_batch, views)]))
        *classes, bands = (
            dict(zip(names, _softmax(logits.mean(axis=0, dtype=float)).tolist(), strict=True))
            for names, logits in zip((*CLASSES.values(), AGE_BANDS), outputs, strict=True)
        )
        reading = Reading(dict(zip(CLASSES, classes, strict=True)), bands)
        if self._childlike is None or reading.child < _MAY_BE_CHILD:
            return reading
        return replace(reading, childlike=functools.partial(self._childlike, pixels, landmarks))
