"""The face model's drawing of a new face, without light or tone."""

import functools
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from guise.core.domain.arrays import Array
from guise.core.geometry.reference import CELL, FINE, HEIGHT, WIDTH
from guise.core.geometry.sampling import fetch
from guise.core.geometry.zones import beyond_canvas, blur, grow, on_canvas, ramp, shrink
from guise.core.mmda.codebook import Codebook
from guise.core.mmda.encoding import Appearance
from guise.core.mmda.model import Basis

_RIM = (1, 12)  # canvas pixels inside the outline, where the sources' hair and backgrounds would show
_COLOUR = (
    0.35,
    0.7,
)  # of the colours of skin, and of lips; in the sources, the rest is rouge and coloured light
_MARK_BLUR, _DEEPEST_MARK = 1.5, 0.01  # cells; log units
# By term. Few sources frown or look aside, so past these the regression adds only their wrinkles.
_MOST_EXPRESSION = np.array([1.5, 3, 2.5, 2.5, 1.5, 0.4, 0.6, 0.4])
_DARKEST_RINGS = 0.05  # log units under the eyes; more is the sources' tinted lenses
_BRIGHTEST_CHIN = 0.03  # log units; more is light that was fitted too dark, to a beard
_FAINTEST_BROWS = 0.42  # log units, as in a middling real face; past a class's mean, they would vanish
_TEMPLES = 0.7  # of the typical face's shade there is the sources' hair
_PARTING, _LIP_LINE = 0.3, -0.6  # of what is lighter than this between closed lips is the sources' teeth


@functools.lru_cache(maxsize=2)
def _inner(basis: Basis) -> tuple[Array, Array]:
    """How much of the face model's texture is used at each place, and what is used for the rest."""
    inner = ramp(basis.reference.inside, *_RIM)
    colour = inner * (_COLOUR[0] + (_COLOUR[1] - _COLOUR[0]) * basis.zones.lips)
    shares = cv2.merge([inner, colour, colour])
    temples = _TEMPLES * basis.zones.forehead * (1 - ramp(basis.reference.inside, 0, 2 * _RIM[1]))
    return shares, basis.typical * (1 - shares - temples[..., None])


@functools.lru_cache(maxsize=2)
def _expressions(basis: Basis) -> Array:
    return np.array([_inner(basis)[0] * basis.encoding.decode(row).texture for row in basis.expressions])


@functools.lru_cache(maxsize=2)
def _brows(basis: Basis) -> tuple[Array, Array]:
    """Weights that read how much darker brows are than the skin above, and what darkens them by 1."""
    zones, typical = basis.zones, basis.typical[..., 0]
    near, clear = blur(grow(zones.brows, 2), 1.5), 1 - zones.eyes
    hair = np.maximum(blur(grow(typical, 7), 3) - typical, 0) * near * clear
    above = np.maximum(blur(grow(zones.brows, 6), 2) - near, 0) * clear * zones.forehead
    weights = above / above.sum() - hair**2 / np.sum(hair**2)
    return weights, hair / np.vdot(hair, weights)


@functools.cache
def _pixels() -> Array:
    return np.stack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)), axis=-1).astype(np.float32)


def _without_bindi(texture: Array, basis: Basis) -> Array:
    """So many sources of one class wear one that their mean does."""
    plain = on_canvas(blur(shrink(texture, CELL), _MARK_BLUR))
    plain[..., 0] = np.maximum(texture[..., 0], plain[..., 0] - _DEEPEST_MARK)
    return cv2.blendLinear(plain, texture, basis.zones.mid_brow, 1 - basis.zones.mid_brow)


@dataclass(frozen=True, eq=False)
class Likeness:
    """A face's `vector`, the `flow` (cells, 2) that gives its features their own shapes, its `relief`, and
    the attribute reader's `classes` that it is meant to have. A `boldness` above 1 shows more through haze.
    It has `amounts` of a `codebook`'s accents."""

    vector: Array
    flow: Array | None
    relief: Array | None
    classes: dict[str, dict[str, float]]
    basis: Basis
    boldness: float
    codebook: Codebook | None = None
    amounts: Array | None = None

    @cached_property
    def _face(self) -> Appearance:
        return self.basis.encoding.decode(self.vector)

    @cached_property
    def _at_rest(self) -> Array:
        (shares, rest), texture = _inner(self.basis), self._face.texture
        texture[..., 0] -= _PARTING * self.basis.zones.parting * np.maximum(texture[..., 0] - _LIP_LINE, 0)
        if self.relief is not None:
            texture[..., 0] += self.relief
        weights, brows = _brows(self.basis)
        texture[..., 0] += max(_FAINTEST_BROWS - np.vdot(texture[..., 0], weights), 0) * brows
        shade = on_canvas(blur(shrink(texture[..., 0] - self.basis.typical[..., 0], CELL), 0.7))
        texture[..., 0] -= self.basis.zones.under_eyes * np.minimum(shade + _DARKEST_RINGS, 0)
        texture[..., 0] -= self.basis.zones.beard * np.maximum(shade - _BRIGHTEST_CHIN, 0)
        return shares * _without_bindi(texture, self.basis) + rest

    def _bent(self, plane: Array) -> Array:
        if self.flow is None:
            return plane
        return fetch(plane, _pixels() + on_canvas(self.flow, 1, cv2.INTER_CUBIC), cv2.INTER_CUBIC)

    def unbent(self, points: Array) -> Array:
        """Where `points` (rows, columns, 2) of the `texture` lie in the `band`, in canvas pixels."""
        if self.flow is None:
            return points
        return points + fetch(self.flow, ((points + 0.5) / CELL - 0.5).astype(np.float32))

    def texture(self, expression: Array) -> Array:
        """On the canvas, with these terms of expression."""
        held = (_MOST_EXPRESSION * np.tanh(expression / _MOST_EXPRESSION)).astype("f")
        return self._bent(self._at_rest + np.tensordot(held, _expressions(self.basis), 1))

    @cached_property
    def accent(self) -> Array | None:
        """What the accents add to the `texture`."""
        if self.codebook is None or self.amounts is None or not self.amounts.any():
            return None
        return self._bent(np.tensordot(self.amounts, self.codebook.accents, 1))

    @cached_property
    def band(self) -> Array:
        """The lightness, on the fine canvas, that the `texture` lacks. The flow has not bent it."""
        band = beyond_canvas(self._face.lightness, shrink(self._face.lightness, FINE))
        band *= on_canvas(_inner(self.basis)[0][..., 0], FINE)
        if self.codebook and self.amounts is not None:
            band += np.tensordot(self.amounts, self.codebook.accent_bands, 1)
        return band
