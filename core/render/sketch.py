"""The face model's drawing of a new face, from which the painter works."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from guise.core.analysis.look import beyond_canvas
from guise.core.domain.arrays import Array
from guise.core.geometry.reference import CELL, FINE
from guise.core.geometry.zones import blur, on_canvas, ramp, shrink
from guise.core.mmda.model import Basis

_RIM = (1, 12)  # canvas pixels inside the outline, where the sources' hair and backgrounds would show
_COLOUR = 0.55  # of a face's own colours; in the sources, the rest is coloured light
# A sum of faces can do what no face does: wipe out a brow, or put a shadow of a moustache on anyone. So
# identity may shade skin by so many log units at most, and lighten or darken a feature by shares of its depth
# more. Lines are limited apart, or a brow at its limit would be a smudge.
_MOST_SHADE, _OF_DEPTH, _MOST_LINE, _MOST_COLOUR = 0.16, (0.35, 0.8), 0.12, 0.035
_LINE_BLUR, _BEARD_BLUR, _FEATURE_BLUR = 1.8, 4, 2.5  # canvas pixels, but the last in cells
_MANS_BEARD = 0.6  # of the shade that identity draws there


@dataclass(frozen=True, eq=False)
class Sketch:
    """A `texture` on the canvas, without light or tone, and the `band` of its lightness that is finer."""

    texture: Array
    band: Array


@functools.lru_cache(maxsize=2)
def _inner(basis: Basis) -> tuple[Array, Array]:
    inner = ramp(basis.reference.inside, *_RIM)
    return cv2.merge([inner, _COLOUR * inner, _COLOUR * inner]), on_canvas(inner, FINE)


def pattern_of(change: Array, basis: Basis) -> Sketch:
    """What a `change` of a face's vector adds to its sketch."""
    face, (inner, fine) = basis.encoding.decode(change), _inner(basis)
    return Sketch(inner * face.texture, fine * beyond_canvas(face.lightness, shrink(face.lightness, FINE)))


def sketch_of(vector: Array, basis: Basis) -> Sketch:
    """Draw a face's `vector`."""
    own = pattern_of(vector, basis)
    return Sketch(own.texture + basis.typical * (1 - _inner(basis)[0]), own.band)


def _eased(values: Array, limit: Array | float) -> Array:
    return limit * np.tanh(values / limit)


def with_identity(face: Sketch, identity: Sketch, male: float, freedom: float, basis: Basis) -> Sketch:
    """The sketch of a class's `face`, with the pattern of an `identity`."""
    own, *colours = cv2.split(identity.texture)
    own -= (1 - _MANS_BEARD * male) * basis.zones.beard * blur(own, _BEARD_BLUR)
    shade, lightness = blur(own, _LINE_BLUR), cv2.extractChannel(face.texture, 0)
    depth = np.maximum(on_canvas(blur(shrink(lightness, CELL), _FEATURE_BLUR)) - lightness, 0)
    limit = freedom * _MOST_SHADE + depth * np.where(
        shade > 0, np.float32(_OF_DEPTH[0]), np.float32(_OF_DEPTH[1])
    )
    held = [
        _eased(shade, limit) + _eased(own - shade, _MOST_LINE),
        *(_eased(each, _MOST_COLOUR) for each in colours),
    ]
    return Sketch(face.texture + cv2.merge(held), face.band + identity.band)


@functools.lru_cache(maxsize=2)
def _expressions(basis: Basis) -> Array:
    return np.array([pattern_of(row, basis).texture for row in basis.expressions])


def with_expression(face: Sketch, expression: Array, basis: Basis) -> Array:
    """The texture of a `face` with these terms of expression."""
    return face.texture + np.tensordot(expression.astype(np.float32), _expressions(basis), 1)
