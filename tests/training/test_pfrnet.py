import copy
import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.template_baselines import csn, ive, leace
from guise.core.suppression.attackers import rbf_svm
from guise.core.suppression.evaluation import error_rates, gender_errors
from guise.training import pfrnet_losses as losses
from guise.training import pfrnet_start as start
from guise.training.pfrnet_fit import VARIANTS, fit
from tests.templates_data import made_up_splits

PLAIN = made_up_splits(people=1500)


def svm_error(splits):
    return min(gender_errors(splits.test, row)[0] for row in rbf_svm(splits.train, splits.test.templates))


def test_the_losses_are_the_papers_equations():
    women, men = torch.tensor([[1.0, 0], [3, 0]]), torch.tensor([[1.0, 0], [1, 0]])  # gaps of 1 and 4
    assert losses.reconstruction(women, men) == 1
    assert losses.moments_together(women, men, 2) == 5
    assert losses.moments_apart(women, men, 2) == pytest.approx(math.exp(-1) + math.exp(-16))
    assert losses.moments_together(women, men, 0) == losses.moments_apart(women, men, 0) == 0


def test_moving_the_relus_back_keeps_the_function():
    random = np.random.default_rng(0)
    layers, mean = start.linear_start(random.normal(size=(8, 5))), random.normal(size=8).astype("f")
    rows = torch.tensor(random.normal(0, 3, (50, 8)).astype("f"))  # wide enough to reach the floor
    plain = start.with_plain_relus(copy.deepcopy(layers), mean, 0.5)
    assert torch.allclose(plain(rows), layers((rows - torch.tensor(mean)) / 0.5), atol=1e-3)
    assert [type(layer) for layer in plain[1::2]] == [torch.nn.ReLU] * 3


def test_the_published_model_has_the_papers_layers():
    big = made_up_splits(people=100, size=512)
    encoder = fit(big.train, big.validation, replace(VARIANTS["paper"], steps=1)).encoder
    assert [layer.out_features for layer in encoder.identity[::2]] == [512, 512, 512, 496]
    assert [layer.out_features for layer in encoder.gender[::2]] == [256, 128, 64, 16]


def test_the_moment_losses_move_gender_from_z_ind_to_z_dep():
    settings = replace(VARIANTS["paper"], rate=0.005, dependent=2)
    fitted = fit(PLAIN.train, PLAIN.validation, settings)
    without = fit(PLAIN.train, PLAIN.validation, replace(settings, alpha=0, beta=0, steps=40))
    assert error_rates(PLAIN.through(fitted.z_ind))[0][0] > 0.4
    assert error_rates(PLAIN.through(fitted.z_dep))[0][0] < 0.15
    assert error_rates(PLAIN.through(without.z_ind))[0][0] < 0.1


def test_hardening_hides_what_linear_erasure_leaves():
    fitted = fit(PLAIN.train, PLAIN.validation, replace(VARIANTS["hardened"], steps=40))
    hardened, erased = PLAIN.through(fitted.z_ind), PLAIN.through(leace(PLAIN.train))
    assert error_rates(erased)[0][0] > 0.42
    assert svm_error(erased) < 0.2
    assert svm_error(hardened) > 0.4
    assert error_rates(hardened)[1][0] < error_rates(PLAIN)[1][0] + 0.04


def test_training_stops_early_once_validation_gets_worse():
    small = made_up_splits(people=40)
    assert fit(small.train, small.validation, replace(VARIANTS["paper"], steps=10**6, rate=0.05)).step < 5000


def test_the_baselines_do_what_they_are_named_for():
    rows = PLAIN.test.templates
    assert (csn(PLAIN.train)(rows) * rows).sum(axis=1) == pytest.approx(0.8, abs=1e-5)
    assert error_rates(PLAIN.through(ive(PLAIN.train.thinned(200))))[0][0] > 0.4
