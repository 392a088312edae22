"""How a photograph shows a face: a painted face must be as soft, flat, grey and grainy as the real one."""

from dataclasses import astuple, dataclass

import cv2
import numpy as np

from core.analysis.sample import FLARE, Sample
from core.arrays import Array, Pixels
from core.geometry.zones import blur
from core.mmda.model import Basis

_MIDDLE = np.s_[36:156, 24:136]  # brows to lips, on the canvas
_GRAIN_PATCH = 96  # picture pixels
_CHEEKS = [50, 280, 151]


@dataclass(frozen=True)
class Look:
    """`contrast` and `colour` are 1 for a usual photo. `sharpness` is fine over coarse detail on the canvas,
    `grain` the deviation of the skin's pixel noise in grey levels, and `pores` that of its log lightness.
    `scale` is the picture's pixels to a canvas pixel."""

    contrast: float
    colour: float
    sharpness: float
    grain: float
    pores: float
    scale: float

    def towards(self, other: "Look", share: float) -> "Look":
        """A step from this look to `other`."""
        return Look(*(a + share * (b - a) for a, b in zip(astuple(self), astuple(other), strict=True)))


def sharpness_of(lightness: Array) -> float:
    """Fine detail over coarse detail, around the features of a canvas."""
    middle = np.ascontiguousarray(lightness[_MIDDLE])
    soft = blur(middle, 1.3)
    fine, coarse = (
        cv2.meanStdDev(band)[1][0, 0] for band in (blur(middle, 0.6) - soft, soft - blur(middle, 4))
    )
    return float(fine / (coarse + 1e-3))


def _roughness(pixels: Pixels, landmarks: Array, scale: float) -> tuple[float, float]:
    """Of the smoother patches of skin: the pixel noise, and the pores."""
    reach = int(np.clip(9 * scale, 3, _GRAIN_PATCH // 2))
    levels = []
    for x, y in np.clip(landmarks[_CHEEKS, :2], reach, None).astype(int):
        patch = pixels[y - reach : y + reach, x - reach : x + reach, 1].astype(np.float32) + FLARE
        if patch.size:
            calm = blur(patch, 0.7)
            pores = np.abs(calm / blur(calm, float(np.clip(scale, 1, 6))) - 1).mean()
            levels.append((np.abs(patch - calm).mean(), pores))
    noise, pores = 1.25 * np.quantile(levels or [(0, 0)], 0.35, axis=0)  # mean sizes to deviations
    return float(noise), float(pores)


def look_of(pixels: Pixels, landmarks: Array, sample: Sample, basis: Basis) -> Look:
    """Measure the photo around one face."""
    texture, tone = sample.appearance.texture, sample.appearance.tone
    own, typical = (plane[_MIDDLE][::2, ::2, 0] for plane in (texture, basis.typical))
    own, typical = (blur(plane, 0.8) - blur(plane, 5) for plane in (own, typical))
    contrast = float(np.clip((own * typical).sum() / (typical * typical).sum(), 0.4, 1.3)) ** 0.7
    colour = float(np.hypot(*tone[1:])) / 0.25  # nearly all skin in colour photos is at least this saturated
    grain, pores = _roughness(pixels, landmarks, sample.pose.scale)
    return Look(contrast, min(colour, 1.0), sharpness_of(texture[..., 0]), grain, pores, sample.pose.scale)
