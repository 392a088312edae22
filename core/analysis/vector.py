"""From a sample to the vector that MMDA works on."""

import cv2
import numpy as np

from guise.core.analysis.sample import Sample, log_colour
from guise.core.domain.arrays import Array
from guise.core.geometry.zones import on_canvas, tinted
from guise.core.mmda.encoding import Appearance
from guise.core.mmda.model import Basis

_OUTLIER = np.array([1.1, 0.35, 0.45])  # log units from the typical face, beyond which nothing counts
_NEAR_SIDE = 3.0  # how fast, by the yaw, the side that is turned to the camera takes over


def completed(texture: Array, sample: Sample, basis: Basis) -> Array:
    """An unlit `texture`, on either canvas, with the other side or the typical face where it is hidden."""
    fineness, middle = len(texture) // len(basis.typical), texture.shape[1] // 2
    typical, shown = on_canvas(basis.typical, fineness), on_canvas(sample.masks.visible, fineness)
    own = tinted(np.clip(tinted(texture - typical, 1 / _OUTLIER), -1, 1), _OUTLIER)
    shown[:, :middle] *= np.clip(1 + _NEAR_SIDE * sample.pose.yaw, 0.1, 1)
    shown[:, middle:] *= np.clip(1 - _NEAR_SIDE * sample.pose.yaw, 0.1, 1)
    own *= cv2.merge([shown / np.maximum(shown + shown[:, ::-1], 0.5)] * 3)
    return typical + own + cv2.flip(own, 1)


def whole_light(sample: Sample, basis: Basis) -> Array:
    """All that may be light in a sample, and is therefore kept out of the face model."""
    return basis.lighting.fit(log_colour(sample.pixels) - basis.typical, sample.masks.visible)


def vector_of(sample: Sample, basis: Basis) -> Array:
    """The face without its light and expression."""
    texture = completed(log_colour(sample.pixels) - on_canvas(whole_light(sample, basis)), sample, basis)
    vector = basis.encoding.encode(Appearance.of(texture, sample.tone, sample.shape))
    return vector - sample.expression.astype(np.float32) @ basis.expressions
