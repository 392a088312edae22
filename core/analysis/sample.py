"""A face's texture, tone, shape and expression, taken from a picture."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from core.arrays import Array, Pixels
from core.geometry import expression
from core.geometry.pose import Pose
from core.geometry.reference import Head, Reference
from core.geometry.topology import CONTROLS
from core.geometry.zones import tinted
from core.mmda.encoding import TO_OPPONENT, Appearance

FLARE = 16.0
"""Grey levels added before taking logs, so that noise in the shadows does not pass for contrast."""
_LOGS = np.log(np.arange(256, dtype=np.float32) + FLARE)


def log_colour(pixels: Pixels) -> Array:
    """Log lightness, redness and yellowness, in which a change of light or skin tone is a sum."""
    return cv2.transform(cv2.LUT(pixels, _LOGS), TO_OPPONENT)


@dataclass(frozen=True, eq=False)
class Sample:
    """One face as the model sees it. `expression` is as in `core.geometry.expression.measure`."""

    head: Head
    pose: Pose
    appearance: Appearance
    expression: Array


def take_sample(pixels: Pixels, landmarks: Array, reference: Reference) -> Sample:
    """Align a face, remove its pose, and warp it to the reference shape."""
    head, pose = reference.head(pixels, landmarks), reference.pose(landmarks)
    frontal = pose.remove(landmarks)
    texture = log_colour(reference.flatten(head.pixels, head.landmarks))
    tone = np.median(texture[::2, ::2][reference.cheeks[::2, ::2]], axis=0)
    texture = tinted(texture, plus=-tone)
    return Sample(head, pose, Appearance(texture, tone, frontal[CONTROLS]), expression.measure(frontal, pose))


def carry_sample(sample: Sample, landmarks: Array, reference: Reference) -> Sample:
    """An earlier frame's texture and head crop, with the place, shape and expression of these landmarks."""
    pose = reference.pose(landmarks)
    frontal = pose.remove(landmarks)
    return Sample(
        replace(sample.head, pose=reference.head_pose(landmarks)),
        pose,
        replace(sample.appearance, shape=frontal[CONTROLS]),
        expression.measure(frontal, pose),
    )
