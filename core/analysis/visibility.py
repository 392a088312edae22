"""What lies in front of a face: a fringe, a hat, a microphone, spectacles."""

import cv2
import numpy as np

from core.arrays import Array
from core.geometry.reference import HEIGHT, WIDTH
from core.geometry.zones import Zones, blur, grow, ramp, shrink

# How far from the expected skin, in log units, a patch must be to count as something else. Over the eyes,
# nose and mouth only what is plainly not a face counts, because whatever is left alone there gives the person
# away.
_FOREHEAD_LIMIT, _CHEEK_LIMIT, _FEATURE_LIMIT = 0.36, 0.7, 1.0
_COLOUR_WEIGHT = 2.4  # skin varies far less in colour than in lightness
_EYE_BAND = np.s_[40:104]
# Dark lenses show as a tint just under both eyes, against the lower cheeks. Canvas rows and columns.
_UNDER_EYES, _EYE_COLUMNS = np.s_[70:80], (np.s_[34:58], np.s_[102:126])
_LOWER_CHEEKS = np.s_[100:120, 30:130]
_LENS_LIMIT = 0.55
_LEAST_ODDS = -2.0


class Visibility:
    """Compares faces with a `typical` texture, at half the canvas's size."""

    def __init__(self, typical: Array, zones: Zones, inside: Array) -> None:
        self._typical = shrink(typical, 2)
        limit = _CHEEK_LIMIT + (_FOREHEAD_LIMIT - _CHEEK_LIMIT) * zones.forehead
        self._limit = shrink(limit + (_FEATURE_LIMIT - limit) * np.maximum(zones.features, zones.brows), 2)
        depth = shrink(inside, 2)
        self._face, self._rim = depth > 0, (depth > 0) & (depth < 9)
        y, x = np.mgrid[-1 : 1 : HEIGHT // 2 * 1j, -1 : 1 : WIDTH // 2 * 1j].astype(np.float32)  # type: ignore[misc]
        self._light = np.stack([np.ones_like(x), x, y, x * x, x**3], axis=-1)
        self._probes = (shrink(zones.skin * (1 - 0.8 * zones.forehead), 2) * (depth > 5))[::3, ::3].ravel()

    def __call__(self, texture: Array) -> Array:
        """A canvas mask: 1 where the face itself shows."""
        difference = blur(shrink(texture, 2) - self._typical, 0.8)
        terms, values = self._light[::3, ::3].reshape(-1, 5), difference[::3, ::3].reshape(-1, 3)
        light = np.zeros((5, 3), np.float32)
        for _ in range(3):
            weighted = terms.T * (self._probes / (1 + (_distance(values - terms @ light) / 0.25) ** 2))
            light = np.linalg.solve(weighted @ terms + np.diag([0, 1, 8, 4, 4]), weighted @ values)
        excess = _distance(difference - self._light @ light.astype(np.float32)) / self._limit
        strange = grow(grow(((excess > 1) & self._face).astype(np.uint8), -1), 1)
        # Things in front of a face come in from its edge; a mole or a nostril does not.
        count, patches = cv2.connectedComponents(strange)
        reaches_in = np.bincount(patches[self._rim], minlength=count) > 0
        reaches_in[0] = False
        core = reaches_in[patches].astype(np.float32)
        hidden = np.maximum(grow(core, 1), grow(core, 3) * ramp(excess, 0.5, 0.9))
        return 1 - cv2.resize(blur(hidden, 1.0), (WIDTH, HEIGHT))


def _distance(difference: Array) -> Array:
    lightness, redness, yellowness = np.moveaxis(difference, -1, 0)
    lightness = np.where(lightness > 0, 0.4 * lightness, lightness)  # shine is common, and is skin
    return np.sqrt(lightness**2 + _COLOUR_WEIGHT**2 * (redness**2 + 0.5 * yellowness**2))


def dark_glasses(texture: Array, typical: Array, zones: Zones, odds: float) -> Array:
    """A canvas mask of lenses that hide the eyes, given the log `odds` of spectacles; mostly all zero."""
    none = np.zeros((HEIGHT, WIDTH), np.float32)
    if odds < _LEAST_ODDS:
        return none
    difference = blur(texture - typical, 1.5)
    difference -= np.median(difference[_LOWER_CHEEKS].reshape(-1, 3), axis=0)
    tint = _distance(difference)
    if min(np.median(tint[_UNDER_EYES, columns]) for columns in _EYE_COLUMNS) < _LENS_LIMIT:
        return none
    lenses = np.maximum((tint > 0.6 * _LENS_LIMIT) * zones.frames, zones.eyes) > 0.3
    return blur(grow(grow(lenses.astype(np.float32), 7), -4), 1.5)


def frame_edges(texture: Array) -> Array:
    """Edge strengths around the eyes, from which a linear score tells whether spectacles are worn."""
    band = blur(texture[_EYE_BAND][..., 0], 0.8)
    edges = [shrink(np.abs(cv2.Sobel(band, -1, *order)), 4) for order in ((1, 0), (0, 1))]
    both_sides = np.array([(edge + edge[:, ::-1])[:, 2 : WIDTH // 8] for edge in edges])
    logs = np.log(both_sides + 0.1).ravel()
    return np.append(logs - logs.mean(), 1)
