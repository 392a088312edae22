"""The ways in which faces' shapes differ, and how far a photograph can be bent along each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Array
from core.geometry.reference import Reference
from core.geometry.spline import Spline
from core.geometry.topology import CONTROLS, OVAL

_FARTHEST = 3.0  # deviations from the mean; beyond it a face is a caricature
# By mode. The first are mostly the lens and the tilt of the head, and the last the mesh's noise.
_TRUST = ((0, 1, 4, 20, 40), (0.25, 0.6, 1, 1, 0.5))
# By canvas row. The outline drags hair and ears with it, which shows as stretching, above all at the
# hairline.
_OUTLINE_FREEDOM = ((10, 60, 130), (0.2, 0.7, 0.85))
_FARTHEST_OUTLINE = 9  # canvas pixels
_OUTLINE_REACH = 25  # canvas pixels over which holding the outline also holds the face inside it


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

    def held(self, moves: Array) -> Array:
        """`moves` (controls, 3), made smaller where edits add up to more than ears, neck and hair can
        take."""
        farthest = np.linalg.norm(moves[np.isin(CONTROLS, OVAL), :2], axis=1).max()
        return moves * min(1, (_FARTHEST_OUTLINE / max(farthest, 1e-6)) ** 0.75)

    @cached_property
    def spread(self) -> Array:
        """The moves (controls, 3) that spread the features within the head, for each unit of scale."""
        points = self.reference.shape[CONTROLS]
        freedom = np.where(np.isin(CONTROLS, OVAL), self._freedom, 1)
        return (
            (points - points.mean(axis=0))
            * [1, 1, 0]
            * np.interp(self._depth, (0, 30), (0.6, 1))[:, None]
            * freedom[:, None]
        )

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
