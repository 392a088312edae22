"""Measuring a trained PFRNet, and storing it with its results and the panel's two gender classifiers."""

from pathlib import Path
from typing import Any

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.model_store import Stored, write_model
from guise.core.suppression.archive import UNNAMED
from guise.core.suppression.attackers import fit_logistic, fit_mlp
from guise.core.suppression.evaluation import Splits, attack, error_rates, figures
from guise.core.suppression.labelled import Labelled
from guise.core.suppression.novelty import NoveltyDetector
from guise.core.suppression.reader import Reader
from guise.core.suppression.suppressor import KIND
from guise.training.pfrnet_fit import Fitted

_BINS = 24
_LEAST_REACH = (
    3.0  # log-odds; a reader that learnt little must look flat, and not be stretched to fill a plot
)


def _calibrated(matrices: list[Array], biases: list[Array], gain: float, validation: Labelled) -> Reader:
    """A reader whose confidence is what it earns on people that it did not learn from (Platt scaling)."""
    layers = [np.vstack(pair) for pair in zip([matrices[0] * gain, *matrices[1:]], biases, strict=True)]
    platt = fit_logistic(validation.with_templates(Reader(tuple(layers))(validation.templates)[:, None]))
    layers[-1] *= platt.coef_[0, 0]
    layers[-1][-1] += platt.intercept_[0]
    return Reader(tuple(layers))


def _readers(plain: Splits, suppressed: Splits) -> tuple[Reader, Reader]:
    """A linear reader of plain templates, and an MLP that learns from suppressed ones."""
    linear, gain = fit_logistic(plain.train), float(1 / suppressed.train.templates.std())
    network = fit_mlp(suppressed.train.with_templates(suppressed.train.templates * gain))
    return (
        _calibrated([linear.coef_.T], [linear.intercept_], 1, plain.validation),
        _calibrated(network.coefs_, network.intercepts_, gain, suppressed.validation),
    )


def _histograms(reader: Reader, test: Labelled) -> dict[str, Any]:
    log_odds = reader(test.templates)
    reach = max(float(np.quantile(np.abs(log_odds), 0.99)) * 1.2, _LEAST_REACH)
    shares = {
        name: (np.histogram(log_odds[rows], _BINS, (-reach, reach))[0] / rows.sum()).round(4).tolist()
        for name, rows in (("women", test.female), ("men", ~test.female))
    }
    return {"reach": reach, **shares}


def measure(fitted: Fitted, plain: Splits) -> dict[str, Any]:
    """The paper's figures and the attackers', on the test people."""
    suppressed, baseline = plain.through(fitted.z_ind), error_rates(plain)
    return {
        "people": len(set(plain.test.people)),
        "plain": figures(baseline, baseline),
        "z_ind": figures(error_rates(suppressed), baseline),
        "z_dep": figures(error_rates(plain.through(fitted.z_dep)), baseline),
        "attacks": attack(suppressed),
    }


def package(fitted: Fitted, plain: Splits, variant: str, recogniser: str, path: Path) -> dict[str, Any]:
    """Write the model's file, and return its results. Half precision would let faint traces of gender in."""
    suppressed = plain.through(fitted.z_ind)
    reader, attacker = _readers(plain, suppressed)
    results = measure(fitted, plain)
    results["histograms"] = {
        "plain": _histograms(reader, plain.test),
        "suppressed": _histograms(attacker, suppressed.test),
    }
    arrays = {name: weight.numpy() for name, weight in fitted.encoder.state_dict().items()}
    layers = {
        name: [
            plain.train.templates.shape[1],
            *(len(bias) for key, bias in arrays.items() if key.startswith(name) and key.endswith("bias")),
        ]
        for name in ("identity", "gender")
    }
    arrays |= reader.arrays("plain_reader") | attacker.arrays("attacker")
    if recogniser.startswith(UNNAMED):
        arrays |= NoveltyDetector.of(
            plain.train.templates, (plain.validation + plain.test).templates
        ).arrays()
    facts = {"variant": variant, "recogniser": recogniser, "layers": layers, "results": results}
    write_model(path, KIND, Stored(arrays, facts))
    return results
