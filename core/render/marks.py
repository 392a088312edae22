"""Marks of a new person's own, about as strong as the photo's. Without them, skin looks like wax."""

import cv2
import numpy as np

from guise.core.analysis.look import Look, roughness_of
from guise.core.analysis.sample import Sample, log_colour
from guise.core.caching import face_cache
from guise.core.domain.arrays import Array
from guise.core.geometry.zones import Zones, blur, on_canvas, shrink, tinted
from guise.core.mmda.accents import ACCENTS
from guise.core.mmda.codebook import Codebook
from guise.core.mmda.model import Basis

_BLOTCH = (0.5, 2.2)  # blurs, in two canvas pixels, between which blotches lie
_BLOOD = np.array([[1, 0, 0], [-0.7, 0.7, 0], [-0.5, 0.3, 0.8]], np.float32)  # where darker, skin is redder
_MOST_BLOTCHED, _OF_BLOTCHES = 0.009, np.array([0.75, 0.9, 0.7])  # log units; the rest is relief, or JPEG's
_BRISTLE = (0.25, 0.5)  # blurs across and down, in canvas pixels
_THICKEST = 0.045  # log units of roughness; more is a full beard, of which a new face gets only the stubble
_STUBBLE_SHADE = 0.25  # of the codebook's beard, under the thickest; more looks like a stain


@face_cache(8)
def _noise(seed: int, shape: tuple[int, ...]) -> Array:
    return np.random.default_rng(seed % 2**32).standard_normal(shape, np.float32)


@face_cache(8)
def mottling_of(sample: Sample, seed: int, basis: Basis) -> Array:
    """Blotches, on the canvas."""
    plain = shrink(basis.zones.plain * sample.masks.visible, 2) > 0.9

    def blotches(planes: Array) -> tuple[Array, Array]:
        band = blur(planes, _BLOTCH[0]) - blur(planes, _BLOTCH[1])
        return band, np.median(np.abs(band[plain]), axis=0) if plain.any() else np.zeros(3)

    light, red, brown = cv2.split(_noise(seed, (*plain.shape, 3)))
    band, size = blotches(cv2.transform(cv2.merge([light, red**2, brown**2]), _BLOOD))  # no spot is pale
    wanted = np.minimum(blotches(shrink(log_colour(sample.pixels), 2))[1], _MOST_BLOTCHED) * _OF_BLOTCHES
    return (
        on_canvas(tinted(band, wanted / (size + 1e-6)), 1, cv2.INTER_CUBIC)
        * (1 - basis.zones.eyes)[..., None]
    )


def stubble_of(look: Look, share: float, seed: int, codebook: Codebook, zones: Zones) -> Array | float:
    """This `share` of the stubble on a photo's jaw, which goes on below the new face and must not end at its
    edge. It is spread as anyone's is: the shape of a beard is the old person's."""
    if not (roughness := share * min(look.stubble, _THICKEST)):
        return 0
    bristles = cv2.GaussianBlur(_noise(seed, zones.beard.shape), (0, 0), _BRISTLE[0], sigmaY=_BRISTLE[1])
    size = roughness_of(bristles, zones.reach)
    stubble = codebook.accents[ACCENTS.index("beard")] * np.float32(_STUBBLE_SHADE * roughness / _THICKEST)
    stubble[..., 0] += roughness / size * bristles * zones.beard
    return stubble
