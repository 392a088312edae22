"""Carrying the photo's light over to a new face, without the old face's features."""

import cv2
import numpy as np

from core.arrays import Array
from core.geometry.reference import HEIGHT, WIDTH
from core.geometry.zones import blur, ramp, shrink

_STEP = 4  # canvas pixels to a cell
_RIM = (2, 13)  # canvas pixels inside the outline over which the photo's own shading fades out
_Y, _X = np.meshgrid(np.linspace(-1, 1, HEIGHT // _STEP), np.linspace(-1, 1, WIDTH // _STEP), indexing="ij")
_SHADING = (
    np.stack([np.ones_like(_X), _X, _Y, _X * _X, _X * _Y, _Y * _Y], axis=-1).reshape(-1, 6).astype(np.float32)
)


def _spread(values: Array, weights: Array, sigma: float, prior: Array | float = 0.0) -> Array:
    """A weighted blur that falls back on `prior` where there is nothing to blur."""
    trust = 0.02
    return (blur(values * weights[..., None], sigma) + trust * prior) / (blur(weights, sigma) + trust)[
        ..., None
    ]


def light_on(difference: Array, weights: Array, inside: Array, *, faithful: float) -> Array:
    """The part of `difference`, the photo less a model face, that is light. `weights` marks bare skin.

    Three things count: a slope and a falling-off across the whole face, shadows on one side only, and whatever
    meets the outline, where the new face must join the photo without a seam. Finer shading that both sides
    share tells a recogniser who this is, so only the share `faithful` of it is kept.
    """
    coarse = shrink(weights, _STEP)
    values = shrink(difference * weights[..., None], _STEP) / (coarse[..., None] + 1e-4)
    weighted = _SHADING.T * coarse.ravel()
    slopes = np.linalg.solve(
        weighted @ _SHADING + np.diag([1e-3, 1, 1, 3, 3, 3]), weighted @ values.reshape(-1, 3)
    )
    broad = (_SHADING @ slopes).reshape(values.shape).astype(np.float32)
    fine = _spread(values - broad, coarse, 0.9, _spread(values - broad, coarse, 3))
    # A shadow on one side must not be mirrored onto the other as a highlight.
    one_sided = np.clip(0.65 * (fine - fine[:, ::-1]), np.minimum(fine, 0), np.maximum(fine, 0))
    one_sided[..., 1:] *= 0.5
    whole = np.maximum(1 - ramp(shrink(inside, _STEP), *_RIM), faithful)[..., None]
    light = broad + whole * fine + (1 - whole) * one_sided
    return cv2.resize(light, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def shine_on(face: Array, photo: Array, weights: Array) -> Array:
    """Highlights for a new `face`, on its own raised parts and as strong as those of the `photo`.

    A mean of faces is matt, which on dark or oily skin looks like powder.
    """
    bare = shrink(weights, 2)

    def raised(texture: Array) -> tuple[Array, float]:
        lightness = shrink(cv2.extractChannel(texture, 0), 2)
        relief = (lightness - blur(lightness * bare, 4) / (blur(bare, 4) + 1e-3)) * bare
        return relief, float(np.quantile(relief[::2, ::2], 0.985))

    (relief, own), (_, wanted) = raised(face), raised(photo)
    peaks = np.clip(relief / max(own, 1e-3), 0, 1.3) ** 2 * float(np.clip(wanted - own, 0, 0.35))
    return cv2.resize(peaks, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
