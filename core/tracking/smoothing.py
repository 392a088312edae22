"""Steadying the mesh without making it trail the face."""

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.sampling import fetch, sample_affine
from guise.core.geometry.topology import EYES, IRISES, MOUTH
from guise.core.tracking.motion import move_landmarks

_SIDE, _ROOM = 64, 1.2  # of the crop in which a face's own flow is taken: its pixels, and sizes of the face
_FEATURES = np.s_[8:-8, 12:-12]  # of that crop
_GRAIN, _NEAR, _LIGHT = 0.8, 3.0, 8.0  # its pixels of blur: against noise, around a point, and of the light
_REACH = 1.5  # its pixels that slopes can tell; what seems to move further is something passing before it
_FLAT = 2.0  # squared grey levels a pixel; skin with less slope than this shows no motion of its own
_EXPLAINED = 0.25  # of the features' contrast; noise leaves about 0.15 anywhere, and a blink 0.6

_JITTER = 0.012  # of the face's size: about how far the network's points wander on a face that is still
_LEAST_JITTER = 1.4  # pixels; a small face gives it less to hold on to
_LEAST_GAIN = 0.1  # the share of a new measurement that is always taken, so that no error lasts
_PATIENCE = np.full(478, 2.0)  # in jitters; lids and lips part too quickly for the flow, and get less
_PATIENCE[[*EYES[0], *EYES[1], *IRISES[0], *IRISES[1], *MOUTH]] = 1


def carried(
    before: Pixels, after: Pixels, landmarks: Array, motion: Array, *, wary: bool = False
) -> tuple[Array, bool]:
    """Landmarks moved by the head's `motion` (2, 3), and then each with the skin around it (Lucas and
    Kanade). Also whether that motion alone leaves the face as it was.

    If `wary`, a strong change is taken for an edge that passes before the face, and does not drag it along.
    """
    low, high = landmarks[:, :2].min(axis=0), landmarks[:, :2].max(axis=0)
    step = (high - low).max() * _ROOM / _SIDE
    left, top = corner = (low + high - step * (_SIDE - 1)) / 2
    crop = np.array([[step, 0, left], [0, step, top], [0, 0, 1]])
    old, new = (
        _blur(cv2.cvtColor(sample_affine(pixels, at, (_SIDE, _SIDE)), cv2.COLOR_RGB2GRAY).astype("f"), _GRAIN)
        for pixels, at in ((before, crop[:2]), (after, motion @ crop))
    )
    change, (down, across) = new - old, np.gradient((old + new) / 2)
    noticed = _EXPLAINED * old[_FEATURES].std()
    explained = np.abs(_blur(change, 1)[_FEATURES]).max() < noticed
    if wary:
        say = 1 / (1 + (_blur((change - np.median(change[_FEATURES])) ** 2, 1) / (noticed**2 + _FLAT)) ** 2)
        change -= _blur(say * change, _LIGHT) / _blur(say, _LIGHT)
        change, down, across = np.sqrt(say) * (change, down, across)
    else:
        change -= _blur(change, _LIGHT)
    places = ((landmarks[None, :, :2] - corner) / step).astype(np.float32)
    xx, yy, xy, xt, yt = (
        fetch(_blur(each, _NEAR), places)[0]
        for each in (across**2 + _FLAT, down**2 + _FLAT, across * down, across * change, down * change)
    )
    own = np.column_stack([xy * yt - yy * xt, xy * xt - xx * yt, 0 * xx]) / (xx * yy - xy**2)[:, None]
    own /= 1 + (np.linalg.norm(own, axis=1, keepdims=True) / _REACH) ** 4
    return move_landmarks(landmarks + step * own, motion), bool(explained)


def _blur(plane: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(plane, (0, 0), sigma)


def steadied(expected: Array, measured: Array) -> Array:
    """Landmarks (478, 3) between last frame's, already `carried` along, and the new ones.

    The picture's motion is thus never averaged, and so never late. What is left is either jitter, which is
    damped, or a change of expression, which is larger and passes at once.
    """
    size = float(np.ptp(measured[:, :2], axis=0).max())
    change = measured - expected
    surprise = (change[:, :2] ** 2).sum(axis=1) / (_PATIENCE * max(_JITTER * size, _LEAST_JITTER)) ** 2
    gain = _LEAST_GAIN + (1 - _LEAST_GAIN) * surprise / (1 + surprise)
    return expected + gain[:, None] * change
