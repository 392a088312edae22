"""The upright square around a head that the attribute reader and the face parser look at."""

from dataclasses import dataclass

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import keypoints_of
from guise.core.geometry.sampling import sample_affine

# CelebA-HQ's square (Karras et al. 2018) is the larger of these many eye distances or eye-to-mouth distances,
# so it keeps its size when the head turns or nods.
_EYE_DISTANCES, _MOUTH_DISTANCES = 4.0, 3.6
# The networks learnt from few faces whose brightest parts are under this grey level. The reader takes darker
# ones for children's four times as often.
_DIMMEST, _BRIGHT = 140, 0.98


@dataclass(frozen=True)
class HeadCrop:
    """`side` is in pixels, and `width` in CelebA-HQ's. The centre is `drop` of the way from eyes to mouth."""

    side: int
    width: float
    drop: float

    def to_picture(self, landmarks: Array) -> Array:
        """The matrix (2, 3) from the crop's pixels to the picture's."""
        left, right, _, *corners = keypoints_of(landmarks) @ (1, 1j)
        eyes = (left + right) / 2
        across, down = right - left, sum(corners) / 2 - eyes
        span = max(_EYE_DISTANCES * abs(across), _MOUTH_DISTANCES * abs(down))
        step = np.exp(1j * np.angle(across - 1j * down)) * span * self.width / self.side
        corner = eyes + self.drop * down - step * (1 + 1j) * (self.side - 1) / 2
        return np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])

    def cut(self, pixels: Pixels, landmarks: Array) -> Pixels:
        """The crop, made lighter if it is underexposed. Beyond the picture, its edge repeats."""
        crop = sample_affine(pixels, self.to_picture(landmarks), (self.side, self.side))
        middle = slice(self.side // 4, -self.side // 4, 2)
        gain = _DIMMEST / (np.quantile(crop[middle, middle], _BRIGHT) + 1)
        return cv2.convertScaleAbs(crop, alpha=max(gain, 1))
