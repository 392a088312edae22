"""PFRNet's measures (fic, eer and PIC) over five folds, and the worst case among all attackers.

Every figure is `[value, low, high]`, with a 95% interval from resampling people: one person's photos are
not independent.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.recognition.verification import unit
from guise.core.suppression.attackers import ATTACKERS, logistic
from guise.core.suppression.labelled import Labelled

FOLDS = 5
_RESAMPLES = 200
_LEAST_FOLD = 40  # people; a fold of five finds a threshold that suits its few pairs, and halves the eer


@dataclass(frozen=True)
class Splits:
    """Three sets with no person in common."""

    train: Labelled
    validation: Labelled
    test: Labelled

    def through(self, transform: Callable[[Array], Array]) -> "Splits":
        return Splits(*(part.with_templates(transform(part.templates)) for part in vars(self).values()))


def resamples(people: Array) -> Array:
    """How often each row counts (1 + resamples, N): once each, then by drawing people with replacement."""
    names, ids = np.unique(people, return_inverse=True)
    drawn = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), _RESAMPLES)
    return np.vstack([np.ones(len(names)), drawn])[:, ids]


def interval(samples: Array) -> list[float] | None:
    """None where the figure is undefined, such as a ratio to an error rate of zero."""
    if not np.isfinite(samples[0]):
        return None
    return [float(samples[0]), *np.quantile(samples[np.isfinite(samples)], (0.025, 0.975)).tolist()]


def _mean_of_folds(test: Labelled, measure: Callable[[Array, Array], Array], count: int = FOLDS) -> Array:
    folds, counts = test.folds(count), resamples(test.people)
    with np.errstate(invalid="ignore", divide="ignore"):  # a resample of few people can empty a class
        return np.mean([measure(folds == fold, counts[:, folds == fold]) for fold in range(count)], axis=0)


def gender_errors(test: Labelled, scores: Array) -> Array:
    """The fic of each resample, with women and men weighing the same in each fold.

    The attacker is granted the threshold that splits each fold in half, so that a badly placed one never
    passes for privacy.
    """

    def measure(rows: Array, counts: Array) -> Array:
        fold, seen = test.where(rows), scores[rows]
        order = np.argsort(seen)
        level = seen[order[np.searchsorted(fold.weights[order].cumsum(), 0.5)]]
        # A sure attacker's scores tie at the top, and a threshold above them all would look like guessing.
        wrong = (seen > level if level < seen.max() else seen == level) != fold.female
        return np.mean(
            [counts @ (wrong & own) / (counts @ own) for own in (fold.female, ~fold.female)], axis=0
        )

    return _mean_of_folds(test, measure)


def equal_errors(test: Labelled) -> Array:
    """The eer of each resample, from every pair of photos within each fold."""

    def measure(rows: Array, counts: Array) -> Array:
        templates, ids = unit(test.templates[rows]), np.unique(test.people[rows], return_inverse=True)[1]
        a, b = np.triu_indices(len(ids), 1)
        scores, same, rates = (templates @ templates.T)[a, b], ids[a] == ids[b], []
        bars = np.unique(scores[same])  # no fixed grid: some recognisers' similarities are all near 1
        level = np.searchsorted(bars, scores, "right")
        (own, own_level), (a, b, level) = (a[same], level[same]), (a[~same], b[~same], level[~same])
        for count in counts:
            missed = np.bincount(own_level, count[own], len(bars) + 1).cumsum()
            refused = np.bincount(level, count[a] * count[b], len(bars) + 1).cumsum()
            missed, accepted = missed / missed[-1], 1 - refused / refused[-1]
            rates.append(np.maximum(missed, accepted).min())
        return np.array(rates)

    return _mean_of_folds(test, measure, min(FOLDS, len(set(test.people)) // _LEAST_FOLD or 1))


def pic(fic: Array, eer: Array, plain_fic: Array, plain_eer: Array) -> Array:
    """The privacy-gain identity-loss coefficient: the paper's equation 7.

    Unlike there, a fic past 50% counts as what is left of it once the attacker swaps the answers.
    """
    fic, plain_fic = np.minimum(fic, 1 - fic), np.minimum(plain_fic, 1 - plain_fic)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (fic - plain_fic) / plain_fic - (eer - plain_eer) / plain_eer


def error_rates(splits: Splits) -> tuple[Array, Array]:
    """fic and eer as the paper measures them: the classifier learns from the training people."""
    scores = logistic(splits.train, splits.test.templates)[0]
    return gender_errors(splits.test, scores), equal_errors(splits.test)


def figures(rates: tuple[Array, Array], plain: tuple[Array, Array]) -> dict[str, Any]:
    with np.errstate(invalid="ignore", divide="ignore"):
        ratio = rates[1] / plain[1]
    samples = {"fic": rates[0], "eer": rates[1], "eer_ratio": ratio, "pic": pic(*rates, *plain)}
    return {name: interval(values) for name, values in samples.items()}


def attack(splits: Splits) -> dict[str, Any]:
    """Each attacker's balanced accuracy with its best setting, and the `worst` case of all.

    A suppressor hides gender best on the people that it learnt from, which can starve an attacker who learns
    from them too. So each also learns from `new` people: the validation set and the other four folds.
    """
    test, folds = splits.test, splits.test.folds(FOLDS)
    table: dict[str, dict[str, Any]] = {}
    for name, attacker in ATTACKERS.items():
        parts = [
            attacker(splits.validation + test.where(folds != fold), test.templates[folds == fold])
            for fold in range(FOLDS)
        ]
        new = np.hstack(parts)[:, np.argsort(np.argsort(folds, kind="stable"))]
        table[name] = {
            "training": _best(test, attacker(splits.train, test.templates)),
            "new": _best(test, new),
        }
    accuracy, name = max((figure, name) for name, row in table.items() for figure in row.values())
    return {"attackers": table, "worst": {"attacker": name, "accuracy": accuracy}}


def _best(test: Labelled, settings: Array) -> list[float] | None:
    # An attacker who is reliably wrong has only to swap the answers.
    errors = (gender_errors(test, sign * scores) for scores in settings for sign in (1, -1))
    return interval(1 - min(errors, key=lambda samples: samples[0]))
