"""Taking faces out of a photo's transparency, which can draw one as well as its colours do."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Face
from guise.core.domain.region import Region
from guise.core.media.photo.photo import Photo
from guise.core.model_set import Models
from guise.core.render.cover import footprint
from guise.core.render.regions import region_mask

_INNER = 0.85  # of a face's outline; a cut-out's edge may run along the rest
_EVEN = 32  # levels of alpha; tools that cut people out leave this much noise on them
_HALF = 128  # through less alpha, a change that shows by one level would leave several in the colours


def protected(
    photo: Photo,
    pixels: Pixels,
    faces: Sequence[Face],
    actions: Sequence[str],
    regions: Sequence[Region] = (),
    areas: Sequence[str] = (),
    models: Models | None = None,
) -> Photo:
    """The photo showing `pixels`, in which each face was `altered`, `covered` or `spared`."""
    result = photo.with_pixels(pixels)
    if photo.alpha is None:
        return result
    alpha = photo.alpha.copy()
    for face, action, area in zip(faces, actions, areas or ["face"] * len(faces), strict=True):
        if action == "covered" and area == "head":  # a cut-out's outline is the hair and the ears
            place, opacity = footprint(photo.pixels, face, area, models=models)
            alpha[place] = np.rint(alpha[place] + opacity * (255 - alpha[place]))
        elif action != "spared":
            _level(alpha, face, altered=action == "altered")
    for place, mask in (region_mask(region, alpha.shape) for region in regions):
        alpha[place][mask] = 255
    return replace(result, alpha=alpha)


def _level(alpha: Array, face: Face, *, altered: bool) -> None:
    """Where alpha is about even over the face it becomes quite even, so a cut-out keeps its outline.

    Any other face becomes opaque, as far as a cover would reach.
    """
    place, opacity = footprint(alpha, face)
    patch, inner = alpha[place], opacity > 0
    if altered and face.landmarks is not None:
        points = face.landmarks[:, :2]
        points = points.mean(axis=0) + _INNER * (points - points.mean(axis=0))
        corner = np.arange(alpha.shape[1])[place[1]][0], place[0].start
        hull = cv2.convexHull(np.rint(points - corner).astype(np.int32))
        inner = cv2.fillConvexPoly(np.zeros(patch.shape, np.uint8), hull, (1,)) > 0
    if not inner.any():
        return
    low, high = int(patch[inner].min()), int(patch[inner].max())
    if low >= _HALF and high - low <= _EVEN:
        alpha[place] = np.where((np.abs(patch.astype(int) - high) <= 2 * _EVEN) & (opacity > 0), high, patch)
    else:
        alpha[place] = np.rint(patch + opacity * (255 - patch))
