"""What a new face's skin takes from the photo, so that it belongs there. None is as fine as a feature."""

import functools

import cv2
import numpy as np

from guise.core.analysis.look import Look, warmth_of
from guise.core.analysis.sample import Sample, log_colour
from guise.core.caching import face_cache
from guise.core.domain.arrays import Array
from guise.core.geometry.reference import CELL
from guise.core.geometry.zones import Zones, blur, on_canvas, ramp, shrink
from guise.core.mmda.model import Basis

_SKIN_COLOUR = 0.35  # of the face model's, whose sources have grey cheeks and orange folds
_BLUR = 2.0  # cells
_BEARDED = (0.06, 0.14)  # log units between cheeks and jaw
_MOST = np.array([0.3, 0.06, 0.09], np.float32)  # log units; more is paint, a birthmark or a coloured lamp
_MOST_WARMTH, _WARMED = 0.4, 0.35  # more is a coloured lamp; log units, and deeper is hair or a nostril
_FEW = 0.12  # of a cell: where less skin shows, the photo has less say


@functools.lru_cache(maxsize=2)
def _places(basis: Basis) -> tuple[Array, Array, Array, Array]:
    """The share of a texture that stays; skin well clear of the features; the cells of forehead and beard."""
    zones = basis.zones
    shares = _SKIN_COLOUR + (1 - _SKIN_COLOUR) * zones.lips
    forehead, beard = blur(shrink(zones.forehead, CELL), 1.5), shrink(zones.beard, CELL)
    return (
        cv2.merge([np.ones_like(shares), shares, shares]),
        ramp(blur(zones.skin, 1.5), 0.7, 1),
        forehead,
        beard,
    )


def _mean(cells: Array, weights: Array) -> float:
    return float(np.vdot(cells, weights) / (weights.sum() + 1e-6))


@face_cache(8)
def _of_photo(sample: Sample, basis: Basis) -> tuple[Array, Array]:
    """The photo's cells without their light, and how much each shows of bare skin."""
    _, skin, forehead, beard = _places(basis)
    photo = shrink(log_colour(sample.pixels), CELL) - sample.light
    shown, shade = (
        shrink(skin * sample.masks.visible, CELL) ** 2,
        photo[..., 0] - shrink(basis.typical, CELL)[..., 0],
    )
    cheeks = _mean(shade, shown * (1 - beard) * (1 - forehead))
    shown *= 1 - beard * ramp(np.asarray(abs(_mean(shade, shown * beard) - cheeks)), *_BEARDED)
    return photo, shown


def with_complexion(texture: Array, accent: Array | None, sample: Sample, basis: Basis) -> Array:
    """A new face's `texture` with the photo's flush, and the sheen of its forehead. Its `accent` stays.

    Below the brows only the mean lightness is the photo's: recognisers read even the broadest shading there.
    """
    (shares, _, forehead, beard), (photo, shown) = _places(basis), _of_photo(sample, basis)
    plain = shrink((texture if accent is None else texture - accent) * shares, CELL)
    lacks = cv2.split(_MOST * np.tanh((photo - plain) / _MOST))
    sheen, *flush = (blur(each * shown, _BLUR) / (blur(shown, _BLUR) + _FEW) for each in lacks)
    level = _mean(lacks[0], shown * (1 - forehead) * (1 - beard))
    return texture * shares + on_canvas(cv2.merge([level + forehead * (sheen - level), *flush]))


def with_warmth(texture: Array, sample: Sample, look: Look, zones: Zones) -> Array:
    """A new face's `texture` with shadows as warm as the photo's. Grey ones look like dirt or wax."""
    warmth, broad = warmth_of(texture, sample.masks.visible, zones)
    shade = _WARMED * np.tanh((texture[..., 0] - on_canvas(broad)) / _WARMED) * zones.skin
    redder, yellower = np.clip(look.warmth - warmth, -_MOST_WARMTH, 0).tolist()
    return texture + cv2.merge([0 * shade, redder * shade, yellower * shade])
