"""Random changes to a training crop that leave the person the same."""

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.recognition.crops import INNER_SIZE, inner_crop, without_context

_WIDTH, _HEIGHT = INNER_SIZE
_X, _Y = np.meshgrid(np.linspace(-1, 1, _WIDTH, dtype="f"), np.linspace(-1, 1, _HEIGHT, dtype="f"))
_JITTER = 0.035  # of the distance between the eyes, for each point; about the mesh's own error


def augmented_crop(pixels: Pixels, keypoints: Array, random: np.random.Generator) -> Array:
    """The network's input for one face: misaligned, mirrored, relit, softened and partly hidden at random."""
    spread = _JITTER * np.linalg.norm(keypoints[1] - keypoints[0])
    crop = inner_crop(pixels, keypoints + random.normal(0, spread, (5, 2)))
    if random.random() < 0.5:
        crop = cv2.flip(crop, 1)
    if random.random() < 0.25:
        scale = random.uniform(0.3, 0.8)
        crop = cv2.resize(
            cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), INNER_SIZE
        )
    if random.random() < 0.15:
        crop = cv2.cvtColor(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    gamma = np.exp(random.normal(0, 0.25) + random.normal(0, 0.1, 3)).astype("f")
    light = np.exp(random.normal(0, 0.25) * _X + random.normal(0, 0.15) * _Y)
    ready = without_context(255 * (crop.astype("f") / 255) ** gamma * light[..., None])
    if random.random() < 0.25:
        width, height = random.integers(12, 36, 2)
        x, y = random.integers(_WIDTH - width), random.integers(_HEIGHT - height)
        ready[y : y + height, x : x + width] = random.normal(0, 0.7)
    return ready
