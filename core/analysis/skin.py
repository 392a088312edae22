"""The skin that joins a face: forehead, ears and neck, so that a new tone does not end in a mask's edge."""

import functools
import threading
from typing import Any

import cv2
import numpy as np

from core.analysis.sample import Sample, log_colour
from core.arrays import Array
from core.geometry.reference import HEAD_SIZE, fill
from core.geometry.topology import OVAL
from core.geometry.zones import blur, grow, ramp, shrink

_LOCK = threading.Lock()  # a graph takes one picture at a time


@functools.cache
def _segmenter() -> Any:
    from mediapipe.python.solutions.selfie_segmentation import SelfieSegmentation

    return SelfieSegmentation(model_selection=0)


def joined_skin(sample: Sample) -> Array:
    """A soft mask over the head crop."""
    head = sample.head
    small = shrink(head.pixels, 2)
    size = small.shape[1::-1]
    with _LOCK:
        person = ramp(_segmenter().process(small).segmentation_mask, 0.15, 0.5)
    landmarks = head.landmarks / 2
    oval = fill([landmarks[OVAL]], size)
    inner = grow(oval, -3) > 0.5

    colour = log_colour(small)
    lightness, redness, yellowness = np.moveaxis(blur(colour, 0.8) - sample.appearance.tone, -1, 0)
    rows = np.arange(size[1], dtype=np.float32)[:, None]
    # The neck lies in the chin's shadow, whereas anything dark higher up is hair.
    below = ramp(rows, landmarks[2, 1], landmarks[17, 1] + 6)
    shade = np.where(lightness < 0, lightness / (0.55 + 0.5 * below), lightness / 0.7)
    saturation = max(float(np.hypot(*sample.appearance.tone[1:])), 0.15)
    # Ears and shadows are redder than cheeks; fair hair and cloth are yellower or greyer.
    reddish = np.where(redness > 0, redness / 0.55, redness / 0.27) / saturation
    yellowish = (yellowness - redness) / (0.12 + 0.2 * saturation)
    strands = blur(np.abs(colour[..., 0] - blur(colour[..., 0], 1.0)), 2.0)
    rough = ramp(strands, 0.02, 0.05) * (1 - below) * (1 - grow(oval, 2)) * (rows < landmarks[159, 1])
    likeness = (1 - ramp(np.sqrt(shade**2 + reddish**2 + yellowish**2) + 0.6 * rough, 0.9, 1.6)) * person

    _, patches = cv2.connectedComponents(grow(((likeness > 0.5) | inner).astype(np.uint8), -1))
    joined = np.isin(patches, patches[inner]) & (patches > 0)
    mask = likeness * grow(joined.astype(np.float32), 3)
    mask = np.maximum(mask, blur(oval, 0.7) * ramp(rows, landmarks[105, 1] - 4, landmarks[159, 1]))
    mask = cv2.ximgproc.guidedFilter(head.pixels, cv2.resize(mask, HEAD_SIZE), 4, 30.0)
    x, y = (np.minimum(np.arange(side), np.arange(side)[::-1]).astype(np.float32) for side in HEAD_SIZE)
    return ramp(mask, 0.04, 0.9) * ramp(x, 1, 40) * ramp(y, 1, 50)[:, None]
