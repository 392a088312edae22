"""How well templates tell people apart: pairs, error rates and thresholds."""

from collections.abc import Iterable

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.recognition.matcher import CAUGHT_STRANGERS, FALSE_MATCHES


def unit(rows: Array) -> Array:
    """Rows scaled to length one."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def without(rows: Array, directions: Array) -> Array:
    """Unit rows with no part along the orthonormal `directions` (k, d)."""
    return unit(rows - rows @ directions.T @ directions)


def pair_scores(templates: Array, people: Array) -> tuple[Array, Array]:
    """Cosine similarities of every pair of photos: those of one person, and those of two."""
    rows = unit(templates)
    _, ids = np.unique(people, return_inverse=True)
    scores, same = rows @ rows.T, ids[:, None] == ids
    once = np.tri(len(ids), k=-1, dtype=bool)
    return scores[same & once], scores[~same & once]


def equal_error(genuine: Array, impostor: Array) -> tuple[float, float]:
    """The equal error rate, and the threshold at which it is reached."""
    levels = np.sort(genuine)
    missed = np.searchsorted(levels, levels) / len(levels)
    accepted = 1 - np.searchsorted(np.sort(impostor), levels) / len(impostor)
    best = np.argmin(np.abs(missed - accepted))
    return float((missed[best] + accepted[best]) / 2), float(levels[best])


def accuracy(genuine: Array, impostor: Array, threshold: float) -> float:
    """The share of right answers when pairs of one person and of two are equally common."""
    return float(((genuine >= threshold).mean() + (impostor < threshold).mean()) / 2)


def fair_threshold(groups: Iterable[Array]) -> float:
    """The match threshold of whichever group of strangers' templates needs the highest."""
    scores = (pair_scores(templates, np.arange(len(templates)))[1] for templates in groups)
    return max(float(np.quantile(each, 1 - FALSE_MATCHES)) for each in scores)


def calibrate(templates: Array, people: Array) -> dict[str, float]:
    """A recogniser's thresholds, from people that it never learnt from."""
    genuine, impostor = pair_scores(templates, people)
    return {
        "threshold": float(np.quantile(impostor, 1 - FALSE_MATCHES)),
        "catch_threshold": float(np.quantile(impostor, 1 - CAUGHT_STRANGERS)),
        "balanced_threshold": equal_error(genuine, impostor)[1],
    }
