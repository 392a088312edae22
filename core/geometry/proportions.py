"""The ways in which faces' shapes differ, and how far a photograph can be bent along each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.geometry.reference import FACE_CENTRE, Reference
from guise.core.geometry.spline import Spline
from guise.core.geometry.topology import CONTROLS, OVAL

_FARTHEST = 2.7  # deviations from the mean; beyond it a face is a caricature
# By mode. The first are mostly the lens and the tilt of the head, and the last the mesh's noise.
_TRUST = ((0, 1, 3, 40, 60), (0.5, 0.7, 0.9, 0.9, 0.7))
# By canvas row. The outline drags hair and ears with it, which shows as stretching, above all at the
# hairline.
_OUTLINE_FREEDOM = ((54, 104, 174), (0.2, 0.55, 0.85))
_FARTHEST_OUTLINE = 9  # canvas pixels
_OUTLINE_REACH = 25  # canvas pixels over which holding the outline also holds the face inside it
# How far a new person's build may go either way. The mesh sees little of these, but a recogniser does: it
# aligns on the features, and then finds the hair and ears, which stay, in another place.
_FEATURE_SIZE, _FEATURE_HEIGHT = 0.07, 0.03  # shares
_HAIRLINE = 12.0  # canvas pixels
_DECIDED = 1.5  # most builds lie near a limit; one that changes nothing hides nothing
_NOSE_ROW = 130
BUILD = 3
"""How many of a person's numbers stand for their build."""


@dataclass(frozen=True, eq=False)
class Proportions:
    """`modes` (k, controls, 3) are orthogonal changes of shape, each one deviation long, largest first."""

    reference: Reference
    modes: Array

    def measure(self, offsets: Array) -> Array:
        """A change of shape (controls, 3) in deviations along each mode."""
        return np.tensordot(self.modes, offsets, 2) / (self.modes**2).sum(axis=(1, 2))

    def between(self, start: Array, end: Array) -> Array:
        """The moves (controls, 3) that take a face from one measure towards another, as far as looks
        natural."""
        step = _FARTHEST * np.tanh(end / _FARTHEST) - np.clip(start, -_FARTHEST, _FARTHEST)
        return np.tensordot(step, self.bends, 1)

    def build(self, person: Array) -> Array:
        """The moves (controls, 3) of features and hairline that a `person`'s last numbers stand for."""
        size, height, hairline = np.tanh(_DECIDED * np.resize(person[::-1], BUILD))
        x, y = (self.reference.shape[CONTROLS, :2] - (FACE_CENTRE[0], _NOSE_ROW)).T
        inner = np.clip(self._depth / _OUTLINE_REACH, 0, 1)
        down = inner * y * (_FEATURE_SIZE * size + _FEATURE_HEIGHT * height)
        down += _HAIRLINE * hairline * np.interp(y, (-75, -35), (1, 0))
        return np.column_stack([inner * x * _FEATURE_SIZE * size, down, 0 * x])

    def held(self, moves: Array) -> Array:
        """`moves` (controls, 3), made smaller where edits add up to more than ears, neck and hair can
        take."""
        farthest = np.linalg.norm(moves[np.isin(CONTROLS, OVAL), :2], axis=1).max()
        return moves * min(1, (_FARTHEST_OUTLINE / max(farthest, 1e-6)) ** 0.75)

    @cached_property
    def _depth(self) -> Array:
        return self.reference.inside[tuple(self.reference.shape[CONTROLS, 1::-1].astype(int).T)]

    @cached_property
    def _freedom(self) -> Array:
        return np.interp(self.reference.shape[CONTROLS, 1], *_OUTLINE_FREEDOM)

    @cached_property
    def bends(self) -> Array:
        """The `modes`, as far as a photograph can be bent along each."""
        points, edge = self.reference.shape[CONTROLS, :2], np.isin(CONTROLS, OVAL)
        held = Spline(points[edge], points)(np.diag(1 - self._freedom[edge]))
        bends = self.modes - (held * np.exp(-self._depth / _OUTLINE_REACH)[:, None]) @ self.modes[:, edge]
        return bends * np.interp(np.arange(len(bends)), *_TRUST)[:, None, None]
