"""From a sample to the vector that MMDA works on."""

import functools

import cv2
import numpy as np

from core.analysis.sample import Sample
from core.analysis.visibility import Visibility, frame_edges
from core.arrays import Array
from core.geometry.zones import tinted
from core.mmda.encoding import Appearance
from core.mmda.model import Basis

_OUTLIER = np.array([0.8, 0.3, 0.4])  # log units from the typical face, beyond which nothing counts


@functools.lru_cache(maxsize=2)
def _visibility(basis: Basis) -> Visibility:
    return Visibility(basis.typical, basis.zones, basis.reference.inside)


def visible_part(sample: Sample, basis: Basis) -> Array:
    """A canvas mask: 1 where the face itself shows."""
    return _visibility(basis)(sample.appearance.texture)


def spectacle_odds(sample: Sample, basis: Basis) -> float:
    """Log odds that the face wears spectacles."""
    return float(frame_edges(sample.appearance.texture) @ basis.spectacles)


def vector_of(sample: Sample, visible: Array, basis: Basis) -> Array:
    """The face without its expression, and with the typical face wherever it is hidden."""
    own = sample.appearance
    unusual = np.clip(tinted(own.texture - basis.typical, 1 / _OUTLIER), -1, 1)
    texture = basis.typical + tinted(unusual, _OUTLIER) * cv2.merge([visible] * 3)
    vector = basis.encoding.encode(Appearance(texture, own.tone, own.shape), yaw=sample.pose.yaw)
    return vector - sample.expression.astype(np.float32) @ basis.expressions
