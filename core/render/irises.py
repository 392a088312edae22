"""The irises. They stay where they are, which keeps the gaze, but take another colour and pattern."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from guise.core.analysis.analysis import Fit
from guise.core.analysis.sample import FLARE
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.reference import fill
from guise.core.geometry.topology import EYES, IRISES
from guise.core.geometry.zones import blur, grow, ramp
from guise.core.render.window import Window, scaled

_LIGHT, _DARK = np.array([88.0, 98, 106]), np.array([42.0, 28, 22])  # RGB, beside well-lit skin
_LEGIBLE = 12  # pixels of radius; iris recognisers ask for four times as many
_RINGS, _RAYS = 32, 192  # of an unrolled iris, as fine as the codes that recognisers make of one
_SWEEP = 22  # degrees of blur around the pupil; more would shift a pupil that the mesh has slightly missed
_FIBRE = (2.0, 1.8)  # blurs along and across a new fibre, in rings and rays
_DEEPEST = 0.11  # log units; more is the edge of the pupil or of a lid's shadow
_CATCHLIGHT, _PUPIL = (0.45, 0.7), (0.25, 0.5)  # log units above the iris, and below it
_LEAST_PUPIL, _WIDEST_PUPIL, _RIM, _HALO = (0.2, 0.35), (0.55, 0.7), (0.85, 1.0), 0.05  # radii


@dataclass(frozen=True, eq=False)
class _Iris:
    """In a `window` of the picture: how much of the eye each pixel `shows`, and its `reach` from the `centre`
    in radii."""

    window: Window
    centre: Array
    radius: float
    reach: Array
    shows: Array


def _irises(picture: Pixels, fit: Fit, scale: float, wider_than: float = 0) -> Iterator[_Iris]:
    """Those whose radius is `wider_than` so many pixels."""
    points = scaled(fit.landmarks, scale)
    for eye, (centre, *rim), shown in zip(EYES, IRISES, fit.sample.masks.eyes, strict=True):
        if (radius := float(np.linalg.norm(points[rim] - points[centre], axis=1).mean())) <= wider_than:
            continue
        window = Window.around(points[eye], picture.shape, 2)
        middle = points[centre] - window.corner
        x, y = np.meshgrid(*map(np.arange, window.size)) - middle[:, None, None]
        opening = blur(fill([points[eye] - window.corner], window.size), 0.6 + window.width / 40)
        yield _Iris(window, middle, radius, np.hypot(x, y) / radius, shown * ramp(opening, 0.5, 0.95))


def tint_irises(picture: Pixels, fit: Fit, fairness: float, scale: float) -> None:
    """Turn dark irises towards grey-blue, or light ones towards dark brown. Pupils and catchlights stay."""
    wanted = (_LIGHT if fairness > 0 else _DARK) * np.clip(np.exp(fit.sample.tone[0]) / 170, 0.6, 1.1)
    wanted += (1 - fit.traits.look.colour) * (wanted.mean() - wanted)
    for iris in _irises(picture, fit, scale):
        ring = ramp(iris.reach, 0.25, 0.5) * (1 - ramp(iris.reach, 0.75, 1.05)) * iris.shows
        if ring.sum() > 1:
            area = iris.window.of(picture)
            own = np.average(area.reshape(-1, 3), axis=0, weights=ring.ravel())
            if (own.mean() < wanted.mean()) == (fairness > 0):
                area[:] = np.clip(area + abs(fairness) * ring[..., None] * (wanted - own), 0, 255)


@functools.cache
def _sweep() -> Array:
    """Each ray's say in each other's."""
    turns = np.arange(_RAYS) * 2 * np.pi / _RAYS
    return np.exp((np.cos(turns - turns[:, None]) - 1) / np.radians(_SWEEP) ** 2)


def _around(values: Array, weights: Array) -> Array:
    """Unrolled `values` (rays, rings, channels), blurred along each ring."""
    return np.tensordot(_sweep(), values * weights[..., None], 1) / (_sweep() @ weights + 1e-6)[..., None]


def _plain_part(levels: Array, iris: _Iris) -> Array:
    """How much of each pixel is iris, and neither pupil nor catchlight, by its log `levels`."""
    lightness = levels.mean(axis=2)
    above = lightness - np.quantile(lightness[iris.reach < _RIM[0]], 0.6)
    catchlight = blur(grow(ramp(above, *_CATCHLIGHT), round(_HALO * iris.radius)), _HALO * iris.radius / 2)
    pupil = blur(ramp(-above, *_PUPIL), _HALO * iris.radius / 2) * (1 - ramp(iris.reach, *_WIDEST_PUPIL))
    return (iris.shows * ramp(iris.reach, *_LEAST_PUPIL) * (1 - pupil) * (1 - catchlight)).astype(np.float32)


def _redraw(area: Pixels, iris: _Iris, noise: Array, share: float) -> None:
    def polar(planes: Array, size: tuple[int, int], flags: int = 0) -> Array:
        flags |= cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
        return cv2.warpPolar(planes.astype(np.float32), size, tuple(iris.centre), 1.1 * iris.radius, flags)

    weight = _plain_part(levels := np.log(area + np.float32(FLARE)), iris)
    old, weights = (polar(each, (_RINGS, _RAYS)) for each in (levels, weight))
    plain = _around(old, weights)
    depth = np.minimum(_around(np.abs((old - plain).mean(axis=2, keepdims=True)), weights), _DEEPEST)
    fibres = cv2.GaussianBlur(noise, (0, 0), sigmaX=_FIBRE[0], sigmaY=_FIBRE[1])[..., None]
    new = polar(plain + depth * fibres / np.abs(fibres).mean(), iris.window.size, cv2.WARP_INVERSE_MAP)
    weight *= share * (1 - ramp(iris.reach, *_RIM))
    area[:] = np.clip(np.exp(levels + weight[..., None] * (new - levels)) - FLARE + 0.5, 0, 255)


def redraw_irises(picture: Pixels, fit: Fit, seed: int, share: float, scale: float) -> None:
    """Give large irises new fibres, since their own identify a person as a fingerprint does."""
    random = np.random.default_rng(seed % 2**32)
    for iris in _irises(picture, fit, scale, _LEGIBLE):
        if (iris.shows * (iris.reach < _RIM[0])).any():
            _redraw(iris.window.of(picture), iris, random.standard_normal((_RAYS, _RINGS), np.float32), share)
