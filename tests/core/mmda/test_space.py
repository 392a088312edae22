"""The paper's properties, on full-factorial sets of random faces."""

import itertools

import numpy as np
import pytest

from guise.core.domain.errors import UsageError
from guise.core.mmda import space

SHAPES = [(2, 3, 3), (2, 4, 3), (3, 2, 2)]


def factorial(counts):
    cells = np.array(list(itertools.product(*map(range, counts))))
    return dict(zip(("gender", "race", "age"), cells.T, strict=True))


@pytest.fixture(params=[(counts, seed) for counts in SHAPES for seed in range(3)], ids=str)
def fitted(request):
    counts, seed = request.param
    labels = factorial(counts)
    vectors = np.random.default_rng(seed).normal(5, 2, (np.prod(counts), 200))
    return space.fit(vectors, labels, components=256), vectors, labels


def test_whitening_makes_the_total_scatter_the_identity(fitted):
    model, vectors, _ = fitted
    parameters = model.decompose(vectors)
    assert parameters.shape == (len(vectors), len(vectors) - 1)
    np.testing.assert_allclose(np.cov(parameters.T, bias=True), np.eye(len(vectors) - 1), atol=1e-8)


def test_a_class_is_one_point_in_its_own_subspace(fitted):
    model, vectors, labels = fitted
    for mode, classes in labels.items():
        own = model.decompose(vectors)[:, model.slices[mode]]
        assert own.shape[1] == classes.max()
        np.testing.assert_allclose(own, model.constants[mode][classes], atol=1e-8)
        assert np.linalg.matrix_rank(model.constants[mode]) == classes.max()


def test_subspaces_are_orthogonal_and_blind_to_each_other(fitted):
    model, vectors, labels = fitted
    np.testing.assert_allclose(model.rotation.T @ model.rotation, np.eye(len(model.spread)), atol=1e-10)
    parameters = model.decompose(vectors)
    for mode, classes in labels.items():
        rest = np.delete(parameters, model.slices[mode], axis=1)
        for number in range(classes.max() + 1):
            np.testing.assert_allclose(rest[classes == number].mean(axis=0), 0, atol=1e-8)


def test_reconstruction_is_exact(fitted):
    model, vectors, _ = fitted
    np.testing.assert_allclose(model.synthesise(model.decompose(vectors)), vectors, atol=1e-8)


def test_editing_one_mode_leaves_the_others(fitted):
    model, vectors, labels = fitted
    for mode in labels:
        edited, part = model.decompose(vectors[0]), model.slices[mode]
        edited[part] = 2 * model.constants[mode][1]
        again = model.decompose(model.synthesise(edited))
        np.testing.assert_allclose(
            np.delete(again, part), np.delete(model.decompose(vectors[0]), part), atol=1e-8
        )
        np.testing.assert_allclose(again[part], 2 * model.constants[mode][1], atol=1e-8)


def test_shares_name_the_class(fitted):
    model, vectors, labels = fitted
    for mode, classes in labels.items():
        wanted = np.eye(classes.max() + 1)[classes[-1]]
        np.testing.assert_allclose(model.shares(mode, model.decompose(vectors[-1])), wanted, atol=1e-8)


def test_the_modes_alone_displace_as_the_whole_does(fitted):
    model, vectors, _ = fitted
    change = model.decompose(vectors[3])
    modes_only = np.where(np.arange(len(change)) < model.residual.start, change, 0)
    np.testing.assert_allclose(model.displace_modes(change), model.displace(modes_only), atol=1e-8)


def test_a_crowded_cell_does_not_pull_the_mean():
    labels, vectors = factorial((2, 2, 2)), np.random.default_rng(0).normal(size=(8, 50))
    rows = [*range(8), *[0] * 20]
    model = space.fit(vectors[rows], {mode: each[rows] for mode, each in labels.items()}, components=7)
    np.testing.assert_allclose(model.mean, vectors.mean(axis=0))


def test_attributes_that_always_go_together_are_refused():
    labels = factorial((2, 2, 3))
    with pytest.raises(UsageError, match="entangled"):
        space.fit(
            np.random.default_rng(0).normal(size=(12, 50)), labels | {"race": labels["gender"]}, components=11
        )
