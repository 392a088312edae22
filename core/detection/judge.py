"""The detector's second stage: a larger network says whether one place holds a face, and how it lies."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from guise.core.detection.blazeface import crop
from guise.core.detection.sighting import Sighting
from guise.core.domain.arrays import Array, Pixels
from guise.core.networks import Network

KIND = "face judge"
JUDGE_FILE = "face-judge.safetensors"
SIDE, SIZE = 56, 33  # pixels: the crop, and the face in it

_FEATURES = np.s_[17:41, 18:38]  # of the crop, from brows to mouth
_SPREAD, _MOST = 0.8, 3.5  # what their tones' standard deviation becomes, and the furthest that any tone goes
_GRAIN = 0.7  # levels; a spread under this is only rounding
_TINT = 0.5  # share of their mean colour that is kept


@dataclass(frozen=True)
class Opinion:
    """The log odds of a `face`, and of its being a `profile`. `place` is where it lies if it is one."""

    face: float
    profile: float
    place: Sighting


def levelled(image: Pixels) -> Array:
    """The network's input (3, side, side), which is the same however dark or washed out the face is."""
    mean, spread = cv2.meanStdDev(image[_FEATURES])
    gain = _SPREAD / (float(spread.mean()) + _GRAIN)
    tint = np.clip((mean - mean.mean()) * gain * _TINT, -1, 1)
    planes = np.array(cv2.split(image), np.float32)
    planes *= np.float32(gain)
    planes += (tint - mean * gain).astype(np.float32)[..., None]
    return np.clip(planes, -_MOST, _MOST, out=planes)


def opinion_of(network: Network, pixels: Pixels, place: Sighting, *, mirrored: bool = False) -> Opinion:
    """One look. It is surest when `place` is already near the face's size and tilt."""
    image, to_picture = crop(pixels, place.region(SIDE / SIZE), SIDE, mirrored=mirrored)
    face, right, down, size, cos, sin, profile = network(levelled(image)[None])[0][0].tolist()
    x, y = (to_picture @ ((SIDE - 1) / 2 + SIZE * right, (SIDE - 1) / 2 + SIZE * down, 1)).tolist()
    angle = math.remainder(place.angle + math.atan2(-sin if mirrored else sin, cos), math.tau)
    return Opinion(face, profile, Sighting(x, y, place.size * math.exp(size), angle, place.score))
