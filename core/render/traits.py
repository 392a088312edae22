"""What a change of gender, race or age does beyond moving the mean face.

Stubble, wrinkles and make-up lie in different places on different people, so they vanish from a mean. No
change of the mean adds or removes them: they are drawn in, or painted out, by how far the parameters lean.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array
from core.geometry.reference import HEIGHT, WIDTH
from core.geometry.zones import Zones, blur, shrink, tinted
from core.mmda.edits import leaning
from core.mmda.model import FaceModel

# Amounts by leaning, where -1 and 1 are the class constants: young to old, and female to male.
_LINES = ((-1.2, -0.6, 0, 1, 2, 3), (0, 0.2, 0.9, 1.3, 2.0, 2.1))
_WEATHERING = ((-1.5, -0.7, 0, 2), (0, 0.25, 1.0, 0.5))  # a smooth, synthesised face looks younger than it is
_GREY = ((0.4, 1, 2), (0, 0.35, 0.9))
_STUBBLE = ((0.0, 1, 2, 3), (0, 0.3, 1, 1.2))
_MAKE_UP = ((-3, -2, -1, 0), (1.5, 1.3, 0.25, 0))
# A mean blurs features that do not line up exactly, so its fine changes are fainter than any real face's.
_BROAD_GAIN, _FINE_GAIN = np.array([1.25, 1, 1], np.float32), np.array([1.7, 1.1, 1.1], np.float32)
_LIMIT = np.array([0.75, 0.13, 0.13], np.float32)  # log units by which an attribute may change a spot


def _fairness(model: FaceModel, parameters: Array) -> float:
    shares = dict(zip(model.classes["race"], model.space.shares("race", parameters), strict=True))
    return float(np.clip(shares.get("white", 0) / 1.2, 0, 1))


@dataclass(frozen=True)
class Traits:
    """`lines`, `stubble`, `make_up` and `grey` hair are amounts to add, and `weathering` is leaning to add to
    the age. `shaved`, `smoothed` and `restyled` are the shares of the beard, the skin and the features to
    paint out. `maleness` is the new leaning, and `fairness` how much lighter, from -1 to 1, the irises
    get."""

    lines: float
    stubble: float
    make_up: float
    grey: float
    weathering: float
    shaved: float
    smoothed: float
    restyled: float
    maleness: float
    fairness: float

    @classmethod
    def between(cls, model: FaceModel, before: Array, after: Array, detail: float) -> "Traits":
        """For a change of parameters, on a face that keeps the share `detail` of its own."""
        was_old, is_old = (leaning(model, y, "age", "young", "old") for y in (before, after))
        was_male, is_male = (leaning(model, y, "gender", "female", "male") for y in (before, after))
        moved = {
            mode: float(np.linalg.norm((after - before)[part])) for mode, part in model.space.slices.items()
        }
        aged, regendered = min(moved["age"] / 1.5, 1), min(moved["gender"] / 1.5, 1)

        def added(
            scale: tuple[Sequence[float], Sequence[float]], was: float, now: float, edited: float
        ) -> float:
            # A reading is only a guess, so the more an attribute is edited, the less the photo is trusted to
            # show.
            old, new = np.interp((was, now), *scale)
            return float(new - detail * min(old, new) * (1 - 0.7 * edited))

        shaved = float(np.clip((was_male - is_male) / 1.8, 0, 1) * np.clip(0.5 - is_male, 0, 1))
        younger = max(was_old - is_old, 0) / 2 + aged * max(-is_old, 0) / 3
        return cls(
            lines=added(_LINES, was_old, is_old, aged) * (0.5 + 0.5 * aged),
            stubble=added(_STUBBLE, was_male, is_male, regendered),
            make_up=added(_MAKE_UP, was_male, is_male, regendered),
            grey=aged * float(np.interp(is_old, *_GREY)),
            weathering=max(aged, 0.45 * (1 - detail)) * float(np.interp(is_old, *_WEATHERING)),
            shaved=shaved,
            smoothed=min(younger + 0.7 * shaved, 1),
            restyled=float(np.clip(np.linalg.norm(list(moved.values())) / 3 - 0.2, 0, 0.75)),
            maleness=is_male,
            fairness=_fairness(model, after) - _fairness(model, before),
        )

    @property
    def roughness(self) -> float:
        """The share of the photo's pores and grain that painted skin gets. Some of both is the old skin's."""
        return 1 - 0.6 * self.smoothed

    def painted_out(self, zones: Zones) -> Array:
        """How much of the photo's own detail goes, at each place on the canvas."""
        skin = max(self.smoothed, self.restyled) * zones.skin + self.restyled * (1 - zones.skin)
        return np.maximum(skin, self.shaved * zones.beard)

    def texture(self, mean_change: Array, zones: Zones) -> Array:
        """The change of log colour, given that of the mean face."""
        broad = cv2.resize(blur(shrink(mean_change, 4), 1.2), (WIDTH, HEIGHT))
        # Old men's grey beards are part of the mean of "old"; on anyone else, only its lines may stay.
        beardless = float(np.interp(self.maleness, (-0.5, 1.5), (0.85, 0.25)))
        thinned = cv2.merge([1 - beardless * zones.beard] * 3)
        change = (
            tinted(mean_change - broad, _FINE_GAIN / _LIMIT) + tinted(broad, _BROAD_GAIN / _LIMIT) * thinned
        )
        lightness, redness, yellowness = cv2.split(tinted(np.tanh(change), _LIMIT))
        # Bright patches read as paint.
        lightness = np.where(lightness > 0, 0.3 * np.tanh(lightness / 0.3), lightness)
        shadow = self.stubble * zones.beard
        lightness = lightness - 0.13 * shadow - 0.3 * self.make_up * zones.lashes
        redness += 0.07 * self.make_up * zones.lips - 0.025 * shadow
        return cv2.merge([lightness, redness, yellowness - 0.025 * shadow])
