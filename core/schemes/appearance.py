"""The colours of a person's hair and clothes, which stay the same through one shoot.

Anyone may wear the same, so they only rank faces, and never make a match sure.
"""

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Face
from guise.core.geometry.sampling import sample_affine
from guise.core.recognition.verification import unit

_STEPS = 16  # samples to a face's height
_Y, _X = np.mgrid[-_STEPS : 2 * _STEPS, -_STEPS:_STEPS] / _STEPS  # in face heights from its centre, upright
_ASIDE, _HEAD = np.abs(_X), np.hypot(_X / 0.5, (_Y + 0.15) / 0.58) < 1
_SKIN = (_ASIDE < 0.25) & (_Y > -0.35) & (_Y < 0.2)
_PARTS = {
    "crown": _HEAD & (_Y < -0.45),
    "temples": _HEAD & (_ASIDE > 0.33) & (_Y >= -0.45) & (_Y < -0.1),
    "collar": (_ASIDE <= 0.3) & (_Y > 0.55) & (_Y < 1),
    "shoulders": (_ASIDE > 0.3) & (_ASIDE < 0.75) & (_Y > 0.45) & (_Y < 1),
    "chest": (_ASIDE < 0.6) & (_Y >= 1),
}
_LEAST_SEEN = 6  # samples of a part that must lie inside the picture

# The rest was set on the validation people of benchmarks/who_is_who.py.
_BLACK = 12  # grey levels, added before the logarithm so that the shadows' noise has no colour
_USUAL_SKIN = np.array([5.15, 4.86, 4.67])  # log RGB
_LIGHT_SHARE = 0.75  # of a skin's difference from that, which is put down to exposure and white balance
_OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]])  # lightness, red, yellow
_BINS = (np.linspace(2.9, 5.6, 6), np.linspace(-0.45, 0.9, 7), np.linspace(-0.7, 0.7, 5))
_STRANGERS = 0.5  # how far two strangers' parts overlap; a part that one picture lacks counts as that
# Only a close likeness tells: on another day a person is no more like themselves than a stranger is.
_MOST_WORTH, _STEEPNESS = 0.35, 5


def describe(pixels: Pixels, face: Face) -> Array:
    """For each part of the body, the square roots of its colours' shares; zeros for one that is cut off."""
    x, y, width, height = face.box
    across, down = (1, 0) if face.keypoints is None else unit(face.keypoints[1] - face.keypoints[0])
    linear = np.array([[across, -down], [down, across]]) * max(width, height) / _STEPS
    to_picture = np.column_stack([linear, (x + width / 2, y + height / 2) - linear @ (_STEPS, _STEPS)])
    colours = np.log(sample_affine(pixels, to_picture, _X.shape[::-1]) + np.float32(_BLACK))
    colours = (colours - _LIGHT_SHARE * (colours[_SKIN].mean(axis=0) - _USUAL_SKIN)) @ _OPPONENT.T
    places = cv2.transform(np.dstack([_X + 1, _Y + 1]) * _STEPS, to_picture)
    inside = ((places >= 0) & (places < pixels.shape[1::-1])).all(axis=-1)
    return np.array([_palette(colours[part & inside]) for part in _PARTS.values()], np.float32)


def _palette(colours: Array) -> Array:
    """Each sample is shared between its nearest bins, so that a small change of light changes little."""
    shares = [
        np.maximum(0, 1 - np.abs(np.clip(values, bins[0], bins[-1])[:, None] - bins) / (bins[1] - bins[0]))
        for values, bins in zip(colours.T, _BINS, strict=True)
    ]
    return unit(np.sqrt(np.einsum("ni,nj,nk->ijk", *shares).ravel())) * (len(colours) >= _LEAST_SEEN)


def resemblance(some: Array, others: Array) -> Array:
    """For each pair of descriptions, what hair and clothes add to the similarity of the two faces."""
    seen = [each.any(axis=-1).astype(np.float32) for each in (some, others)]
    overlap = some.reshape(len(some), -1) @ others.reshape(len(others), -1).T
    overlap += _STRANGERS * (len(_PARTS) - seen[0] @ seen[1].T)
    return _MOST_WORTH * (overlap / len(_PARTS)) ** _STEEPNESS
