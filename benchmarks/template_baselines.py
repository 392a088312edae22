"""What PFRNet is compared with. Each learns from labelled templates and gives a function of templates."""

from collections.abc import Callable

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from guise.core.domain.arrays import Array
from guise.core.recognition.verification import unit
from guise.core.suppression.labelled import Labelled

Transform = Callable[[Array], Array]
_IVE_SHARE = 300 / 512  # the paper drops 60 x 5 of 512 values
_IVE_STEPS = 20  # the paper has 60 smaller ones
_IVE_ROWS = 2500
_CSN_COSINE = 0.8  # the paper's theta


def ive(train: Labelled) -> Transform:
    """Incremental variable elimination: drop, a few at a time, the values that a forest finds telling."""
    train, kept = train.thinned(_IVE_ROWS), np.arange(train.templates.shape[1])
    each = round(len(kept) * _IVE_SHARE / _IVE_STEPS)
    for step in range(_IVE_STEPS):
        forest = ExtraTreesClassifier(30, min_samples_leaf=5, class_weight="balanced", random_state=step)
        kept = kept[
            np.argsort(forest.fit(train.templates[:, kept], train.female).feature_importances_)[:-each]
        ]
    return lambda templates: unit(templates[:, kept])


def csn(train: Labelled) -> Transform:
    """Cosine-sensitive noise: turn each template by a fixed angle in a random direction."""
    random = np.random.default_rng(0)

    def transform(templates: Array) -> Array:
        templates, noise = unit(templates), random.normal(size=templates.shape).astype(np.float32)
        across = unit(noise - templates * (noise * templates).sum(axis=1, keepdims=True))
        return _CSN_COSINE * templates + (1 - _CSN_COSINE**2) ** 0.5 * across

    return transform


def leace(train: Labelled) -> Transform:
    """Least-squares concept erasure (Belrose et al. 2023), after centring.

    For two classes it is the least change that makes their means equal.
    """
    rows = train.templates.astype(np.float64)
    mean, gap = train.weights @ rows, rows[train.female].mean(axis=0) - rows[~train.female].mean(axis=0)
    reading = np.linalg.pinv(np.cov(rows.T), hermitian=True) @ gap
    eraser = np.eye(len(gap)) - np.outer(reading, gap) / (reading @ gap)
    return lambda templates: unit((templates - mean) @ eraser).astype(np.float32)
