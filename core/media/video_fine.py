"""Searching what a master holds in steps too fine for 8 bits. More contrast would show a face there."""

from collections.abc import Callable, Iterable

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Box

Sighter = Callable[[Pixels], Iterable[Box]]
"""Gives the places of the faces in a picture."""

_FLAT = 2  # grey levels; the search in 8 bits finds a face that spans as many
_WINDOW = np.ones((21, 21), np.uint8)  # about the smallest face that it finds
_HEAD = 0.7  # of a face's size; its head reaches this far on each side
_COARSER = 4  # bits, from one view to the next; each shows 8


def erase_fine_faces(master: Array, bits: int, pixels: Pixels, sight: Sighter) -> bool:
    """Level the master's faces where its `pixels` look flat. Whether there were any."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    flat = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _WINDOW) <= _FLAT
    count, areas = cv2.connectedComponents(flat.view(np.uint8))
    if count == 1:
        return False
    areas, found = cv2.dilate(areas.astype(np.float32), _WINDOW).astype(np.int32), False
    steps = sum(plane.astype(np.int32) for plane in cv2.split(master))  # a face may be in any plane
    usual = np.zeros(count, np.int32)
    usual[areas] = steps  # any one sample of each area
    steps = (steps - usual[areas]) * (areas > 0)
    for shift in range(16 - bits, 9, _COARSER):
        view = ((steps >> shift) + 128).astype(np.uint8)  # it wraps, so that a long slope keeps its steps
        for x, y, width, height in sight(cv2.merge([view] * 3)):
            left, top = max(int(x - _HEAD * width), 0), max(int(y - _HEAD * height), 0)
            head = np.s_[top : int(y + (1 + _HEAD) * height), left : int(x + (1 + _HEAD) * width)]
            box = np.s_[max(int(y), 0) : int(y + height), max(int(x), 0) : int(x + width)]
            face = np.zeros_like(flat)
            face[box] = areas[box] == max(np.bincount(areas[box].ravel(), minlength=1).argmax(), 1)
            found |= _level(master[head], grey[head], face[head])
    return found


def _level(samples: Array, grey: Array, face: Array) -> bool:
    """Put the slope that the `face` lies on in its place, unless more than that shows there in 8 bits."""
    if not face.any():
        return False
    places = np.dstack([*np.indices(grey.shape), np.ones(grey.shape)])
    slopes = places @ np.linalg.lstsq(places[face], np.dstack([grey, samples])[face], rcond=None)[0]
    unseen = np.abs(slopes[..., 0] - grey) <= _FLAT
    if not unseen[face].all():
        return False
    samples[unseen] = np.rint(slopes[unseen, 1:]).clip(0, 0xFFFF)
    return True
