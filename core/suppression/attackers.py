"""Attackers who learn gender from labelled templates, whatever was done to those templates.

Each takes what it knows and the templates to read, and gives scores (settings, N) that rise with "female":
one row for each setting that a patient attacker would try.
"""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from guise.core.domain.arrays import Array
from guise.core.recognition.verification import unit
from guise.core.suppression.labelled import Labelled

_KERNEL_ROWS = 5000  # the SVM's work grows with the square of this
_ROUNDING = 1e-9  # of the largest variance; anything below is float32 rounding
_NEIGHBOURS = (5, 50, 200)  # best match scores to average


def _views(known: Array, unknown: Array) -> list[tuple[Array, Array]]:
    """Both sets centred and scaled, then also whitened, which brings back whatever was only made faint."""
    axes = PCA(svd_solver="covariance_eigh").fit(known.astype(np.float64))
    variance = axes.explained_variance_
    kept = variance > _ROUNDING * variance[0]
    first, second = (axes.transform(rows)[:, kept].astype(np.float32) for rows in (known, unknown))
    scales = np.sqrt(variance[kept].mean(), dtype="f"), np.sqrt(variance[kept], dtype="f")
    return [(first / scale, second / scale) for scale in scales]


def fit_logistic(known: Labelled, strength: float = 1.0) -> LogisticRegression:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression(C=strength, class_weight="balanced", max_iter=200)
        return model.fit(known.templates, known.female)


def fit_mlp(known: Labelled) -> MLPClassifier:
    model = MLPClassifier((256,), alpha=0.03, max_iter=25, learning_rate_init=0.002, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(known.templates, known.female, sample_weight=known.weights * len(known))


def logistic(known: Labelled, unknown: Array) -> Array:
    """The paper's attack, with scikit-learn's defaults on templates of unit length."""
    return fit_logistic(known.with_templates(unit(known.templates))).decision_function(unit(unknown))[None]


def tuned_logistic(known: Labelled, unknown: Array) -> Array:
    return np.array(
        [
            fit_logistic(known.with_templates(rows), strength).decision_function(others)
            for rows, others in _views(known.templates, unknown)
            for strength in (0.001, 0.1)
        ]
    )


def rbf_svm(known: Labelled, unknown: Array) -> Array:
    known, scores = known.thinned(_KERNEL_ROWS), []
    for rows, others in _views(known.templates, unknown):
        among, across = (euclidean_distances(part, rows, squared=True) for part in (rows, others))
        for gamma in np.array([1, 3], "f") / rows.shape[1]:
            model = SVC(kernel="precomputed", class_weight="balanced")
            scores.append(
                model.fit(np.exp(-gamma * among), known.female).decision_function(np.exp(-gamma * across))
            )
    return np.array(scores)


def mlp(known: Labelled, unknown: Array) -> Array:
    return np.array(
        [
            fit_mlp(known.with_templates(rows)).predict_proba(others)[:, 1]
            for rows, others in _views(known.templates, unknown)
        ]
    )


def match_scores(known: Labelled, unknown: Array) -> Array:
    """Whether the best matches are women or men (Osorio-Roig et al., arXiv 2111.12405)."""
    each = min(known.female.sum(), (~known.female).sum())
    women, men = (
        np.sort(unit(unknown) @ unit(known.where(rows).thinned(each).templates).T)
        for rows in (known.female, ~known.female)
    )
    return np.array([(women[:, -count:] - men[:, -count:]).mean(axis=1) for count in _NEIGHBOURS])


ATTACKERS: dict[str, Callable[[Labelled, Array], Array]] = {
    "logistic regression": logistic,
    "tuned logistic regression": tuned_logistic,
    "RBF SVM": rbf_svm,
    "MLP": mlp,
    "match scores": match_scores,
}
