"""Searching what a master holds in steps too fine for 8 bits. More contrast would show a face there."""

from collections.abc import Callable, Iterable

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Box

Sighter = Callable[[Pixels], Iterable[Box]]
"""Gives the places of the faces in a picture."""

_FLAT = 2  # grey levels; the search in 8 bits finds a face that spans as many
_WINDOW = 21  # pixels; about the smallest face that it finds
_HEAD = 0.7  # of a face's size; its head reaches this far on each side
_COARSER = 4  # bits, from one view to the next; each shows 6
_GAIN = 4  # levels to a step; the search doubts a face of very few levels, as it may be only rounding
_LINES, _LOST = 270, 4  # the usual compression leaves nothing so faint within this many pixels


def erase_fine_faces(master: Array, bits: int, pixels: Pixels, sight: Sighter, *, compressed: bool) -> bool:
    """Level the master's faces where its `pixels` look flat. Whether there were any.

    One that is to be `compressed` is searched coarsely, down to `_LINES`.
    """
    skip = min(max(min(master.shape[:2]) // _LINES, 1), _LOST) if compressed else 1
    grey, window = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.ones((_WINDOW // skip | 1,) * 2, np.uint8)
    flat = cv2.morphologyEx(grey[::skip, ::skip], cv2.MORPH_GRADIENT, window) <= _FLAT
    count, areas = cv2.connectedComponents(flat.view(np.uint8))
    if count == 1:
        return False
    areas, found = cv2.dilate(areas.astype(np.float32), window).astype(np.int32), False
    steps: Array = master[::skip, ::skip] @ np.ones(3, np.int32)  # a face may be in any plane
    usual = np.zeros(count, np.int32)
    usual[areas] = steps  # any one sample of each area
    steps = (steps - usual[areas]) * (areas > 0)
    for shift in range(16 - bits, 9, _COARSER):
        view = (_GAIN * (steps >> shift) + 128).astype(np.uint8)  # it wraps, so a long slope keeps its steps
        for place in sight(cv2.merge([view] * 3)):
            box, head, face = _within(place, 0, 1), _within(place, _HEAD, skip), np.zeros_like(flat)
            face[box] = areas[box] == max(np.bincount(areas[box].ravel(), minlength=1).argmax(), 1)
            face = face.repeat(skip, 0).repeat(skip, 1)[: len(grey), : grey.shape[1]]
            found |= _level(master[head], grey[head], face[head])
    return found


def _within(box: Box, room: float, scale: int) -> tuple[slice, ...]:
    return tuple(
        slice(max(int(scale * (start - room * side)), 0), int(scale * (start + (1 + room) * side)))
        for start, side in (box[1::2], box[::2])
    )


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
