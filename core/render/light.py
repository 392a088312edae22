"""Carrying the photo's light over to a new face, without the old face's features."""

import functools

import cv2
import numpy as np

from core.arrays import Array
from core.geometry.reference import HEIGHT, WIDTH
from core.geometry.zones import blur, ramp, shrink
from core.mmda.model import Basis

_STEP = 4  # canvas pixels to a cell
_RIM = (1, 7)  # canvas pixels inside the outline over which the photo's own shading fades out
_STIFFNESS = (1e-3, 3, 1, 100, 100, 100)  # cells' worth of belief that each term of the quadratic is zero
_SIDE_STIFFNESS = 0.05
_PEAKS = 0.985  # the quantile of relief that stands for the highlights


def _spread(values: Array, weights: Array, sigma: float, prior: Array | float = 0.0) -> Array:
    """A weighted blur that falls back on `prior` where there is nothing to blur."""
    trust = 0.02
    return (blur(values * weights[..., None], sigma) + trust * prior) / (blur(weights, sigma) + trust)[
        ..., None
    ]


@functools.lru_cache(maxsize=2)
def _lights(basis: Basis) -> tuple[Array, Array, Array]:
    """The patterns of light (HEIGHT, WIDTH, n), the same (cells, n), and the cells' nearness to the
    outline."""
    y, x = np.meshgrid(np.linspace(-1, 1, HEIGHT), np.linspace(-1, 1, WIDTH), indexing="ij")
    patterns = np.stack(
        [np.ones_like(x), x, y, x * x, x * y, y * y, *basis.side_lights], -1, dtype=np.float32
    )
    cells = patterns.reshape(HEIGHT // _STEP, _STEP, WIDTH // _STEP, _STEP, -1).mean(axis=(1, 3))
    rim = 1 - ramp(shrink(basis.reference.inside, _STEP), *_RIM)
    return patterns, cells.reshape(-1, patterns.shape[2]), rim


def light_on(difference: Array, weights: Array, basis: Basis, *, faithful: float) -> Array:
    """The part of `difference`, the photo less a model face, that is light. `weights` marks bare skin.

    Three things count: a slope and a falling-off across the whole face, light from the side, and whatever
    meets the outline, where the new face must join the photo without a seam. Any finer shading tells a
    recogniser who this is, so only the share `faithful` of it is kept.
    """
    patterns, cells, rim = _lights(basis)
    coarse, difference = shrink(weights, _STEP), shrink(difference, 2)
    values = shrink(difference * shrink(weights, 2)[..., None], _STEP // 2) / (coarse[..., None] + 1e-4)
    weighted = cells.T * coarse.ravel()
    stiffness = np.diag([*_STIFFNESS, *[_SIDE_STIFFNESS] * len(basis.side_lights)])
    amounts = np.linalg.solve(weighted @ cells + stiffness, weighted @ values.reshape(-1, 3)).astype(
        np.float32
    )
    amounts[len(_STIFFNESS) :, 1:] *= 0.5  # or a nose's shadow takes on the colour of a wall
    rest = values - (cells @ amounts).reshape(values.shape)
    fine = _spread(rest, coarse, 0.9, _spread(rest, coarse, 3)) * np.maximum(rim, faithful)[..., None]
    broad = (patterns.reshape(HEIGHT * WIDTH, -1) @ amounts).reshape(HEIGHT, WIDTH, 3)
    return broad + cv2.resize(fine, (WIDTH, HEIGHT))


def shine_on(face: Array, photo: Array, weights: Array) -> Array:
    """Highlights for a new `face`, on its own raised parts and as strong as those of the `photo`.

    A mean of faces is matt, which on dark or oily skin looks like powder.
    """
    bare = shrink(weights, 2)

    def raised(texture: Array) -> tuple[Array, float]:
        lightness = shrink(cv2.extractChannel(texture, 0), 2)
        relief = (lightness - blur(lightness * bare, 4) / (blur(bare, 4) + 1e-3)) * bare
        levels = relief[::2, ::2].ravel()
        rank = round(_PEAKS * (len(levels) - 1))
        return relief, float(np.partition(levels, rank)[rank])

    (relief, own), (_, wanted) = raised(face), raised(photo)
    peaks = np.clip(relief / max(own, 1e-3), 0, 1.3) ** 2 * float(np.clip(wanted - own, 0, 0.35))
    return cv2.resize(peaks, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
