"""How a photograph shows a face: a painted face must be as soft, flat, grey and grainy as the real one."""

from dataclasses import astuple, dataclass

import numpy as np

from core.analysis.sample import Sample
from core.arrays import Array, Pixels
from core.geometry.zones import blur
from core.mmda.model import Basis

_MIDDLE = np.s_[36:156, 24:136]  # brows to lips, on the canvas
_GRAIN_PATCH = 96  # picture pixels
_CHEEKS = [50, 280, 151]


@dataclass(frozen=True)
class Look:
    """`contrast` and `colour` are 1 for a usual photo. `sharpness` is fine over coarse detail on the canvas,
    and `grain` the deviation of the skin's pixel noise in grey levels."""

    contrast: float
    colour: float
    sharpness: float
    grain: float

    def towards(self, other: "Look", share: float) -> "Look":
        """A step from this look to `other`."""
        return Look(*(a + share * (b - a) for a, b in zip(astuple(self), astuple(other), strict=True)))


def sharpness_of(lightness: Array) -> float:
    """Fine detail over coarse detail, around the features of a canvas."""
    middle = np.ascontiguousarray(lightness[_MIDDLE])
    soft = blur(middle, 1.3)
    return float((blur(middle, 0.6) - soft).std() / ((soft - blur(middle, 4)).std() + 1e-3))


def _grain(pixels: Pixels, landmarks: Array, scale: float) -> float:
    reach = int(np.clip(9 * scale, 3, _GRAIN_PATCH // 2))
    levels = []
    for x, y in np.clip(landmarks[_CHEEKS, :2], reach, None).astype(int):
        patch = pixels[y - reach : y + reach, x - reach : x + reach, 1].astype(np.float32)
        if patch.size:
            levels.append(1.25 * float(np.abs(patch - blur(patch, 0.8)).mean()))
    return min(levels, default=0.0)


def look_of(pixels: Pixels, landmarks: Array, sample: Sample, basis: Basis) -> Look:
    """Measure the photo around one face."""
    texture, tone = sample.appearance.texture, sample.appearance.tone
    own, typical = (plane[_MIDDLE][::2, ::2, 0] for plane in (texture, basis.typical))
    own, typical = (blur(plane, 0.8) - blur(plane, 5) for plane in (own, typical))
    contrast = float((own * typical).sum() / (typical * typical).sum())
    colour = float(np.hypot(*tone[1:])) / 0.25  # nearly all skin in colour photos is at least this saturated
    return Look(
        contrast=float(np.clip(contrast, 0.4, 1.4)) ** 0.6,
        colour=min(colour, 1.0),
        sharpness=sharpness_of(texture[..., 0]),
        grain=_grain(pixels, landmarks, sample.pose.scale),
    )
