"""How a photograph shows a face: a new face must be as soft, flat, grey and grainy as the real one."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from guise.core.analysis.sample import Sample, log_colour
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.reference import CELL, FINE
from guise.core.geometry.zones import Zones, beyond_canvas, blur, on_canvas, ramp, shrink
from guise.core.mmda.encoding import TO_RGB

DETAILED = 1.1
"""Picture pixels to a canvas pixel from which a face holds detail that the canvas does not."""
PORE_BLUR = 2.0
"""Canvas pixels; what is finer is the skin's texture, and not the face's relief."""
_BAND_EDGES = (0.7, 1.4, 2.8, 5.6)  # blurs, in canvas pixels
_EDGE_BLURS = (0.6, 2.0)  # canvas pixels
_SHADOW_BLUR = 3.0  # cells; what is broader is the colour of the light
_SHAVEN = 1.2  # a jaw without a beard is up to this much rougher than the cheeks and forehead
_BLACKEST = 0.004  # of a face: about its pupils and nostrils
_USUAL_BLACK = 1 / 3  # of the skin's level, for the median of LFW's and FairFace's faces
_LEAST_CLEAR = 0.15  # a face without any dark place still gets features
_GRAIN_REACH = (3, 48)  # picture pixels: least and most
_GRAIN_SHOWS = (0.35, 0.55)  # picture pixels to a canvas pixel; below, the features would pass for grain
# The grain that a new face gets has this much more in its finest band than in the next. Dither has far more,
# and to match its finest band would take coarse speckles.
_FINEST_GRAIN = 1.9
_SMOOTH_SKIN = [50, 280, 151]  # the cheeks and forehead
_MONOCHROME = (
    1.2,
    2.6,
)  # grey levels off one curve of tones: JPEG leaves less, and the palest photo has more
_GREYS = np.vander(np.linspace(-1, 1, 256), 5).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Look:
    """`contrasts` are the sizes of the features' `bands_of`, and `detail` the size of what is finer than the
    canvas, all in log lightness, as are the `roughness` of plain skin and what `stubble` adds to it on the
    jaw. `clearness` (3,) is the share of the skin's red, green and blue that is no veil of haze. `grain` is
    the deviation of the skin's pixel noise in grey levels. For `softness` and `warmth`, see their functions.
    `colour` is 0 for a photo that lies on one curve of `tones` (256, 3), such as grey or sepia, and 1 for one
    in colour."""

    contrasts: Array
    clearness: Array
    detail: float
    roughness: float
    stubble: float
    grain: float
    softness: float
    warmth: Array
    colour: float
    tones: Array

    @property
    def sharpness(self) -> float:
        """The finest band over the third: about 0.2 in a blurred photo, and 0.45 in a sharp one."""
        return float(self.contrasts[0] / (self.contrasts[2] + 1e-5))

    def towards(self, other: "Look", share: float) -> "Look":
        """A step from this look to `other`."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Look(*(old + share * (new - old) for old, new in pairs))


def size_of(band: Array, weights: Array) -> float:
    """The mean size of a `band` where it has `weights`."""
    return float(np.vdot(np.abs(band), weights) / (weights.sum() + 1e-3))


def measured_part(visible: Array, zones: Zones) -> Array:
    """The weights with which a look is measured."""
    return zones.features * (blur(visible, 2) > 0.9) * (1 - zones.eyes)


def roughness_of(lightness: Array, skin: Array) -> float:
    """The median size of the finest marks on some `skin`, which a line or a mole does not change."""
    marks = np.abs(lightness - blur(lightness, PORE_BLUR))[::2, ::2][skin[::2, ::2] > 0.9]
    return float(np.median(marks)) if marks.size else 0.0


def softness_of(lightness: Array, weights: Array) -> float:
    """The blur of the strongest edges in canvas pixels, by how little more blur weakens them (Zhuo and Sim
    2011). Noise and JPEG's blocks, which pass for detail in a band, hardly count."""
    strengths = []
    for sigma in _EDGE_BLURS:
        across, down = (cv2.Sobel(blur(lightness, sigma), -1, *way, ksize=1) for way in ((1, 0), (0, 1)))
        strengths.append(np.vdot((across**2 + down**2) ** 2, weights) + 1e-12)
    # Along a step that is blurred by s, the fourth power of the slope sums to a multiple of s ** -3.
    ratio, (less, more) = (strengths[0] / strengths[1]) ** (2 / 3), np.square(_EDGE_BLURS)
    return float(np.sqrt(max(more - ratio * less, 0) / max(ratio - 1, 0.05)))


def warmth_of(texture: Array, visible: Array, zones: Zones) -> tuple[Array, Array]:
    """How the skin's redness and yellowness (2,) change with its lightness, and its broad lightness in cells.
    Light that comes back out of skin is red, so shadows are warmer than highlights."""
    weights, cells = shrink(zones.bare * visible, CELL), shrink(texture, CELL)
    broad = blur(cells * weights[..., None], _SHADOW_BLUR) / (blur(weights, _SHADOW_BLUR)[..., None] + 1e-3)
    shade = cells - broad
    lightness, *colours = np.tensordot(shade[..., 0] * weights, shade, 2)
    return np.array(colours) / (lightness + 1e-3), broad[..., 0]


def grain_of(pixels: Pixels, points: Array, unit: float) -> float:
    """The pixel noise of the smoother patches of skin, for a face at `unit` pixels to a canvas pixel."""
    reach, levels = int(np.clip(9 * unit, *_GRAIN_REACH)), []
    for x, y in np.clip(points[_SMOOTH_SKIN, :2], reach, None).astype(int):
        if (patch := pixels[y - reach : y + reach, x - reach : x + reach]).size:
            patch = cv2.cvtColor(patch.astype(np.float32), cv2.COLOR_RGB2GRAY)  # noise in colour shows less
            soft = blur(patch, 0.7)
            fine, coarse = np.abs(patch - soft).mean(), np.abs(soft - blur(patch, 1.4)).mean()
            levels.append(min(fine, _FINEST_GRAIN * coarse))
    return 1.25 * float(np.quantile(levels or [0], 0.35))  # a mean size to a deviation


def _tones(pixels: Pixels) -> tuple[float, Array]:
    coarse = shrink(pixels, 4)
    greys = cv2.cvtColor(coarse, cv2.COLOR_RGB2GRAY).ravel()
    tints, terms = coarse.reshape(-1, 3).astype(np.float32) - greys[:, None], _GREYS[greys]
    curve = np.linalg.solve(terms.T @ terms + 0.01 * np.eye(terms.shape[1]), terms.T @ tints)
    off = np.sqrt(np.mean((tints - terms @ curve) ** 2))
    levels = np.minimum(np.arange(256), cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).max())  # the paper's white
    held = np.clip(np.arange(256), greys.min(), greys.max())  # a polynomial says nothing beyond its data
    return float(ramp(off, *_MONOCHROME)), levels[:, None] + _GREYS[held] @ curve


def _clearness(texture: Array, sample: Sample) -> Array:
    """Haze, flare and faded blacks lay an even veil on a face, and no part of it can be darker than that."""
    colours = texture[::2, ::2][sample.masks.region[::2, ::2] > 0.5]
    black = colours[colours[:, 0] <= np.quantile(colours[:, 0], _BLACKEST)].mean(axis=0)
    return np.clip((1 - np.exp(TO_RGB @ (black - sample.tone))) / (1 - _USUAL_BLACK), _LEAST_CLEAR, 1)


def bands_of(plane: Array) -> list[Array]:
    """What a plane holds at each of four scales, the finest first."""
    return [finer - coarser for finer, coarser in pairwise([plane, *(blur(plane, at) for at in _BAND_EDGES)])]


def contrasts_of(lightness: Array, weights: Array) -> Array:
    return np.array([size_of(band, weights) for band in bands_of(lightness)])


def look_of(pixels: Pixels, sample: Sample, zones: Zones) -> Look:
    """Measure the photo around one face."""
    alignment, texture, visible = sample.alignment, log_colour(sample.pixels), sample.masks.visible
    lightness, weights, detail = cv2.extractChannel(texture, 0), measured_part(visible, zones), 0.0
    if alignment.pose.scale > DETAILED:
        fine = alignment.flatten(pixels, FINE, lambda near: cv2.extractChannel(log_colour(near), 0))
        detail = size_of(beyond_canvas(fine, lightness), on_canvas(weights, FINE))
    plain, jaw = (roughness_of(lightness, visible * zone) for zone in (zones.plain, zones.jaw))
    return Look(
        contrasts_of(lightness, weights),
        _clearness(texture, sample),
        detail,
        plain,
        float(np.sqrt(max(jaw**2 - (_SHAVEN * plain) ** 2, 0))),
        grain_of(pixels, alignment.landmarks, alignment.pose.scale)
        * float(ramp(np.asarray(alignment.pose.scale), *_GRAIN_SHOWS)),
        softness_of(lightness, weights),
        warmth_of(texture, visible, zones)[0],
        *_tones(sample.pixels),
    )
