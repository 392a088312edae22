"""The maths of the hardened encoder: the bend, each gender's axes, and the layers that hold them."""

import numpy as np
import pytest
import torch
from scipy.stats import skew

from guise.core.recognition.verification import equal_error, pair_scores, unit
from guise.core.suppression.attackers import rbf_svm
from guise.core.suppression.evaluation import gender_errors
from guise.core.suppression.labelled import Labelled
from guise.training import pfrnet_start as start
from guise.training import pfrnet_transport as transport
from guise.training.pfrnet_bend import fit_bend
from tests.templates_data import made_up


def white(rows):
    rows = rows - rows.mean(0)
    return rows @ np.linalg.inv(np.linalg.cholesky(np.cov(rows.T))).T


def bend_of(first, second):
    weights = [np.full(len(cloud), 1 / len(cloud)) for cloud in (first, second)]
    return fit_bend([white(first), white(second)], weights, np.random.default_rng(0))


def lopsided(random, shape):
    """Mean 0, variance 1, skew 1.4."""
    return (random.gamma(2, size=shape) - 2) / 2**0.5


def people(seed, count=1500):
    """Two photos each. Value 0 tells gender, 1 to 4 are skewed by it, and each gender varies in four more."""
    random = np.random.default_rng(seed)
    female = np.arange(count) % 2 == 0
    sign = np.where(female, 1, -1)
    centres = np.zeros((count, 16))
    centres[:, 0] = 3 * sign + random.normal(size=count)
    centres[:, 1:5] = sign[:, None] * lopsided(random, (count, 4))
    centres[female, 5:9], centres[~female, 9:13] = random.normal(size=(2, count // 2, 4))
    rows = np.repeat(centres, 2, axis=0) + random.normal(0, 0.3, (2 * count, 16))
    return Labelled(rows.astype(np.float32), np.repeat(np.arange(count), 2), np.repeat(female, 2))


def encoder(train, size):
    random = np.random.default_rng(0)
    gate, genders = transport._genders(train)
    branches = transport._branches(genders, size, random)
    return gate, branches, transport._layers(gate, *branches, 15, random)


def through(layers, part):
    return part.with_templates(unit(layers(torch.tensor(part.templates)).numpy()))


def test_the_bend_evens_out_skew_in_new_points():
    random = np.random.default_rng(0)
    first, second = random.normal(size=(2, 8000, 6))
    first[:, 2] = lopsided(random, 8000)
    bend = bend_of(first[:4000], second[:4000])
    moved = [
        new + step * bend.units(new) @ bend.slope
        for new, step in ((first[4000:], -0.5), (second[4000:], 0.5))
    ]
    assert skew(first[4000:, 2]) - skew(second[4000:, 2]) > 1.2
    assert abs(skew(moved[0][:, 2]) - skew(moved[1][:, 2])) < 0.5


def test_clouds_of_one_shape_are_hardly_bent():
    first, second = np.random.default_rng(0).normal(size=(2, 4000, 6))
    bend = bend_of(first, second)
    assert (bend.units(first) @ bend.slope).std(axis=0).max() < 0.1


def test_the_layers_give_each_gender_its_own_map():
    gate, branches, layers = encoder(people(0), 8)
    rows = people(1).templates
    plain = start.with_plain_relus(layers, np.zeros(16), 1.0)
    z_ind, log_odds = plain(torch.tensor(rows)).numpy(), transport._apply(rows, gate)
    for branch, sure in zip(branches, (log_odds > 4, log_odds < -4), strict=True):
        own = rows[sure][:200]
        hidden = transport._apply(own, branch.straight), np.maximum(transport._apply(own, branch.bend), 0)
        expected, got = transport._apply(np.hstack(hidden), branch.out), z_ind[sure][:200]
        assert len(own) == 200
        assert got @ got.T == pytest.approx(expected @ expected.T, abs=0.01)  # alike but for a rotation


def test_each_gender_keeps_its_own_axes():
    """Eight values hold all twelve that identify, since each gender uses only eight."""
    test = people(1, 400)
    whole = test.with_templates(test.templates[:, 1:13])
    eers = [
        equal_error(*pair_scores(part.templates[own], part.people[own]))[0]
        for part in (through(encoder(people(0), 8)[2], test), whole)
        for own in (test.female, ~test.female)
    ]
    assert max(eers[:2]) < max(eers[2:]) + 0.01


def test_bending_hides_what_equal_covariances_leave(monkeypatch):
    train, known, test = people(0), people(1, 700), people(2, 700)

    def accuracy():
        layers = encoder(train, 8)[2]
        scores = rbf_svm(through(layers, known), through(layers, test).templates)
        return 1 - min(gender_errors(test, row)[0] for row in scores)

    bent = accuracy()
    monkeypatch.setattr("guise.training.pfrnet_bend._STEPS", 0)
    assert bent < 0.6 < 0.65 < accuracy()


def test_fewer_photos_than_axes_keep_identity():
    whole = made_up(300, 64)
    few, rest = (
        whole.with_templates(whole.templates * 8).where(rows) for rows in np.split(np.arange(600), [60])
    )
    random = np.random.default_rng(0)
    gate, genders = transport._genders(few)
    layers = transport._layers(gate, *transport._branches(genders, 62, random), 62, random)
    assert equal_error(*pair_scores(through(layers, rest).templates, rest.people))[0] < 0.1
