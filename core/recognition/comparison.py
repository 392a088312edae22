"""How alike a face and its altered self are to a recogniser."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import keypoints_of
from guise.core.recognition.matcher import Matcher

View = tuple[Pixels, Array]
"""A picture, and the keypoints (5, 2) of one face in it."""

_REACH = 1.9  # from the keypoints' centre to the edge of the mesh's region, in their diagonal extents
# That region on real faces: its side in extents, and how far it lies aside for each step of the nose.
_SIDE, _TURN = 2.87, -1.57
_JITTER = 0.012  # of the extent: how far two fits to one face differ, which would make it unlike itself
_THUMBNAIL = 64, 64
_SAME_FRAMING = 0.95  # correlation of thumbnails: about 1 with new faces, and under 0.9 after a crop or flip
_SAME_PLACE = 0.2  # of the extent; a new face's eyes and mouth lie nearer to the old one's


class Match(NamedTuple):
    similarity: float
    view: View


def _extent(keypoints: Array) -> float:
    return (
        float(np.linalg.norm(keypoints[0] - keypoints[4]) + np.linalg.norm(keypoints[1] - keypoints[3])) / 2
    )


def neighbourhood(pixels: Pixels, keypoints: Array) -> View:
    """A copy of all that scoring reads, so that the caller may paint over the picture meanwhile."""
    centre, reach, size = keypoints.mean(axis=0), _REACH * _extent(keypoints), np.array(pixels.shape[1::-1])
    low = np.clip(centre - reach, 0, size - 1).astype(int)
    high = np.clip(centre + reach, low + 1, size).astype(int)
    return pixels[low[1] : high[1], low[0] : high[0]].copy(), keypoints - low


def realigned(altered: Pixels, keypoints: Array) -> View:
    """The face near the old `keypoints`, aligned afresh as a recogniser would: an edit moves eyes and
    mouth."""
    from guise.core.detection.mesh import Region, find_mesh

    points = keypoints @ (1, 1j)
    across = (points[1] - points[0]) / abs(points[1] - points[0])
    centre = points.mean() + _TURN * across * ((points[2] - points.mean()) / across).real
    found = find_mesh(
        altered, Region(centre.real, centre.imag, _SIDE * _extent(keypoints), cmath.phase(across))
    )
    if found is None or np.abs(keypoints_of(found) - keypoints).mean() < _JITTER * _extent(keypoints):
        return altered, keypoints
    return altered, keypoints_of(found)


def closest(matcher: Matcher, original: View, candidates: Sequence[View]) -> Match:
    """The candidate that looks most like the original."""
    templates = matcher.embed([original, *candidates])
    similarities = templates[1:] @ templates[0]
    return Match(min(float(similarities.max()), 1.0), candidates[similarities.argmax()])


class Counterpart:
    """Another file than the `original`, whose faces have the keypoints `found`."""

    def __init__(self, original: Pixels, altered: Pixels, found: Sequence[Array]) -> None:
        self._original, self._altered, self._found = original, altered, found
        one, other = (
            cv2.resize(each, _THUMBNAIL, interpolation=cv2.INTER_AREA) for each in (original, altered)
        )
        self._framing, self._mirrored = (
            cv2.matchTemplate(one, each, cv2.TM_CCOEFF_NORMED).item() for each in (other, cv2.flip(other, 1))
        )

    def find(self, matcher: Matcher, keypoints: Array, others: Sequence[Array] = ()) -> Match | None:
        """One of the original's faces, beside which the `others` stood.

        In a picture of the same proportions it is looked for in its old place, covered or not; but the file
        may be another photo altogether, so a match anywhere counts, as does any likeness once faces may have
        moved.
        """
        original, views = (self._original, keypoints), [(self._altered, points) for points in self._found]
        anywhere = closest(matcher, original, views) if views else None
        scale = np.divide(self._altered.shape[:2], self._original.shape[:2])[::-1]
        if not math.isclose(*scale, rel_tol=0.01):
            return anywhere
        in_place = closest(matcher, original, [realigned(self._altered, keypoints * scale)])
        # A large cover changes a thumbnail as a crop does. Someone else in their old place tells them apart.
        stayed = self._framing > self._mirrored and any(
            np.abs(now / scale - then).mean() < _SAME_PLACE * _extent(then)
            for now in self._found
            for then in others
        )
        moved = not stayed and (len(views) == 1 or self._framing < _SAME_FRAMING)
        if anywhere and (moved or anywhere.similarity >= matcher.threshold):
            return max(in_place, anywhere, key=lambda each: each.similarity)
        return in_place
