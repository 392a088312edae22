"""The skin that joins a face: forehead, ears and neck, so that a new tone does not end in a mask's edge."""

import functools
import threading
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from core.analysis.sample import Sample, log_colour
from core.arrays import Array, Pixels
from core.geometry.reference import HEAD_SIZE, fill
from core.geometry.topology import OVAL
from core.geometry.zones import blur, grow, ramp, shrink
from core.mediapipe_parts import skip_mediapipe_extras

_LOCK = threading.Lock()  # a graph takes one picture at a time
_SMOOTH = 0.009  # log units of fine detail, below which there are no strands of hair
_CROWN, _SHINE_REACH = 40, 14  # pixels of the half-size head crop, beyond the face and beyond its skin


@dataclass(frozen=True, eq=False)
class Skin:
    """`mask` covers the head crop, in bytes. `shading` is the skin's log colour less its mean, a quarter the
    size."""

    mask: Array
    shading: Array
    _rough_hair: Array
    _head: Pixels

    @functools.cached_property
    def hair(self) -> Array:
        """Like `mask`, for the hair on the head."""
        return cv2.subtract(_sharpened(self._rough_hair, self._head), self.mask)


@functools.cache
def _segmenter() -> Any:
    skip_mediapipe_extras()
    from mediapipe.python.solutions.selfie_segmentation import SelfieSegmentation

    return SelfieSegmentation(model_selection=0)


def _unlike(colour: Array, skin: Array, shadow: Array | float, shine: Array | float = 0) -> Array:
    """How far log colours are from a patch of `skin`: up to 1 is still skin.

    `shadow` is the darkening allowed, and `shine`, from 0 to 1, whether what is brighter may also be paler.
    """
    lightness, redness, yellowness = (colour[..., n] - skin[n] for n in range(3))
    saturation = max(float(np.hypot(*skin[1:])), 0.18)
    shade = np.where(lightness < 0, lightness / shadow, lightness / (0.6 + 0.3 * shine))
    # Ears and shadows are redder than cheeks, and shine is paler; fair hair and cloth are yellower or greyer.
    pale = 0.3 + 1.2 * shine * np.clip(lightness, 0, 0.3)
    reddish = np.where(redness > 0, redness / 0.55, redness / pale) / saturation
    yellowish = (yellowness - redness) / (0.12 + 0.2 * saturation)
    return np.sqrt(shade**2 + reddish**2 + yellowish**2)


def _patch(colour: Array, point: Array) -> Array:
    """The median around a point."""
    x, y = np.clip(point, 4, np.array(colour.shape[1::-1]) - 5).astype(int)
    return np.median(colour[y - 3 : y + 4, x - 4 : x + 5].reshape(63, -1), axis=0)


def _shine(skin: Array, colour: Array, tone: Array, strands: Array, crown: Array) -> Array:
    """Shine on a brow or a bald head is too pale to be like skin, but is smoother than white hair. Follow it
    outwards from the `skin`, within the `crown`."""
    lightness, redness, yellowness = cv2.split(colour - tone)
    paler = (np.maximum(redness, yellowness) < 0.12) & (np.minimum(colour[..., 1], colour[..., 2]) > -0.05)
    smooth = strands < _SMOOTH * np.clip(180 / np.exp(tone[0]), 1, 1.7)  # in logs, dark skin is noisier
    shiny = (smooth & paler & (lightness > 0.08) & (crown > 0.25)).astype(np.uint8)
    reached = (skin > 0.6).astype(np.uint8)
    for _ in range(_SHINE_REACH):
        reached |= grow(reached, 1) & shiny
    return blur(grow(reached & shiny, 3).astype(np.float32), 2.0) * ramp(lightness, -0.4, -0.1)


def joined_skin(sample: Sample) -> Skin:
    """Grow the face outwards over whatever is on the person, and like its skin."""
    head, tone = sample.head, sample.appearance.tone
    small = shrink(head.pixels, 2)
    size = small.shape[1::-1]
    with _LOCK:
        figure = _segmenter().process(small).segmentation_mask.copy()
    person = ramp(figure, 0.15, 0.5)
    points = head.landmarks / 2
    oval = fill([points[OVAL]], size)
    rows = np.arange(size[1], dtype=np.float32)[:, None]
    brow_line, eye_line = points[105, 1], points[159, 1]
    below = ramp(rows, points[2, 1], points[17, 1] + 6)
    sharp = log_colour(small)
    colour = blur(sharp, 0.8)

    # The neck lies in the chin's shadow, whereas anything dark higher up is hair.
    unlike = _unlike(colour, tone, 0.5 + 0.6 * below, grow(oval, 5) * (1 - below))
    strands = blur(np.abs(sharp[..., 0] - blur(sharp[..., 0], 1.0)), 2.0)
    fringe = _patch(colour, points[151])[0] < tone[0] - 0.25 and _patch(strands, points[151])[0] > 0.018
    neck = np.array([points[OVAL, 0].mean(), points[152, 1] + 12])
    for place, allowance, part in (
        (neck, 2.3, below),
        (points[151], 0 if fringe else 1.6, 1 - ramp(rows, brow_line, eye_line)),
    ):
        patch = _patch(colour, place)
        if _unlike(patch, tone, 1.2) < allowance and (patch[1] > 0.3 * tone[1] or tone[1] < 0.05):
            unlike = np.minimum(unlike, _unlike(colour, patch, 0.35 + 0.35 * below) + 2 * (1 - part))
    unlike += 0.6 * ramp(strands, 0.02, 0.05) * (1 - grow(oval, 2) * (not fringe)) * (rows < eye_line)
    away = cv2.distanceTransform((oval < 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    reach = np.interp(rows, (points[10, 1], eye_line, points[17, 1], points[152, 1] + 15), (34, 20, 18, 120))
    likeness = (1 - ramp(unlike, 0.9, 1.6)) * person * (1 - ramp(away / reach.astype(np.float32), 0.8, 1.2))

    lower_face = oval * ramp(rows, brow_line - 4, eye_line)
    solid = grow(((likeness > 0.4) | (lower_face > 0.5)).astype(np.uint8), -1)
    count, patches = cv2.connectedComponents(grow(solid, 2))
    on_face = np.bincount(patches[lower_face > 0.9], minlength=count) > 0
    on_face[0] = False
    joined = on_face[patches]
    mask = np.maximum(likeness * grow(joined.astype(np.float32), 2), lower_face)
    crown = ramp(figure, 0.4, 0.8) * (rows < brow_line) * (away < _CROWN)
    mask = np.maximum(mask, crown * _shine(mask, colour, tone, strands, crown))
    # Shine and creases leave holes that are enclosed by skin.
    outlines, _ = cv2.findContours((mask > 0.6).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    enclosed = cv2.drawContours(np.zeros_like(solid), outlines, -1, (1,), cv2.FILLED)
    mask = np.maximum(mask, grow(enclosed, -1) * (rows < points[152, 1] + 8))
    under_chin = grow(grow(mask, 5), -5) * below * (away < 9) * (colour[..., 0] < tone[0])
    mask = np.maximum(mask, under_chin)
    skin = _sharpened(mask, head.pixels)
    weights = shrink(skin, 4)[..., None] / np.float32(255) + np.float32(1e-3)
    shading = blur((shrink(sharp, 2) - tone) * weights, 1.0) / blur(weights, 1.0)[..., None]

    # Hair is what else lies on the head, if it has a colour that hair has.
    warm = (
        ramp(colour[..., 1], -0.15, -0.05)
        * ramp(colour[..., 2], -0.25, -0.12)
        * (1 - ramp(colour[..., 1], 0.55, 0.75))
    )
    head_only = (1 - ramp(rows, points[17, 1], points[152, 1] + 25)) * (1 - ramp(away, 38, 50))
    ears = ramp(colour[..., 1] - 0.8 * colour[..., 2], 0, 0.08) * ramp(colour[..., 1], 0.15, 0.25)
    ears *= ramp(colour[..., 0] - tone[0], -1.1, -0.7) * ramp(rows, brow_line, eye_line)
    hair = (1 - grow(ears, 1)) * ramp(figure, 0.5, 0.85) * warm * head_only * (1 - mask)
    # Below the ears it must hang from above, or it is a collar.
    hanging = np.minimum.accumulate(np.maximum(grow(hair, 6), rows < points[195, 1]), axis=0)
    hair *= blur(hanging.astype(np.float32), 2)
    return Skin(skin, shading, hair.astype(np.float32), head.pixels)


def _sharpened(mask: Array, head: Pixels) -> Array:
    """A half-size mask, in bytes at the head crop's size, with its edges on the picture's and none at the
    crop's."""
    larger = cv2.resize(mask.astype(np.float32), HEAD_SIZE)
    fitted = cv2.ximgproc.guidedFilter(head, larger, 2, 30.0, scale=0.5)  # the radius is at that scale
    return cv2.multiply(ramp(fitted, 0.04, 0.9), _vignette(), scale=255, dtype=cv2.CV_8U)


@functools.cache
def _vignette() -> Array:
    x, y = (np.minimum(np.arange(side), np.arange(side)[::-1]).astype(np.float32) for side in HEAD_SIZE)
    return ramp(x, 1, 40) * ramp(y, 1, 30)[:, None]
