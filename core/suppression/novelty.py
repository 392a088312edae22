"""Novelty detection: telling a recogniser that has no name by the directions in which its templates lie."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.recognition.verification import unit

_ERRORS = 4  # standard errors; so many that the recogniser's own templates are not refused by chance


def _moments(templates: Array) -> Array:
    return templates.T @ templates / len(templates)


@dataclass(frozen=True)
class NoveltyDetector:
    """A template's mean squared cosine with the training templates, from their second `moments` (d, d).

    Other people's have the `usual` mean and standard deviation. Another recogniser's have a mean of 1 / d.
    """

    moments: Array
    usual: Array

    @classmethod
    def of(cls, learnt: Array, held_out: Array) -> "NoveltyDetector":
        """From templates of unit length."""
        each = (held_out @ (moments := _moments(learnt)) * held_out).sum(axis=1)
        return cls(moments, np.array([each.mean(), each.std()]))

    def rules_out(self, templates: Array) -> bool:
        """Whether they lie nearer to another recogniser's, and further from its own than chance explains."""
        moments, (mean, deviation) = _moments(unit(templates)), self.usual
        error = deviation * np.linalg.norm(moments)  # like templates, as of one person, count as fewer
        return bool(
            np.vdot(moments, self.moments) < min((mean + 1 / len(moments)) / 2, mean - _ERRORS * error)
        )

    def arrays(self) -> dict[str, Array]:
        return {f"likeness.{name}": each.astype(np.float32) for name, each in vars(self).items()}

    @classmethod
    def among(cls, arrays: Mapping[str, Array]) -> "NoveltyDetector | None":
        return (
            cls(arrays["likeness.moments"], arrays["likeness.usual"]) if "likeness.usual" in arrays else None
        )
