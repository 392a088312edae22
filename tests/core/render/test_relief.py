import numpy as np
import pytest

from guise.core.analysis.relief import RELIEF_FILE, load_relief
from guise.core.caching import forget_faces
from guise.core.domain.recipe import Recipe
from guise.core.protect.pipeline import render
from guise.core.render import person
from guise.training.relief import fisher_axes
from tests.loaded import MODELS, analysed


def reliefs(pixels, seeds):
    """As they are read off the results."""
    forget_faces()
    analysis = analysed(pixels)
    results = (render(pixels, [analysis], [Recipe(seed=seed)]) for seed in seeds)
    return np.array([analysed(each).fit.traits.relief for each in results])


def test_a_new_relief_is_less_like_the_old_one_than_a_plain_draw(portrait, monkeypatch):
    old = analysed(portrait).fit.traits.relief
    likeness = reliefs(portrait, range(2)).mean(axis=0) @ old / (old @ old)
    monkeypatch.setattr(person, "_RELIEF_LEAN", 0)
    assert likeness < reliefs(portrait, range(2)).mean(axis=0) @ old / (old @ old) - 0.1


def test_no_amount_of_relief_makes_a_bruise():
    relief = MODELS.shipped(load_relief, RELIEF_FILE)
    for amounts in 20 * np.random.default_rng(0).standard_normal((5, len(relief.patterns))):
        assert 0.05 < np.abs(relief.drawn(amounts)).max() < 0.18


def test_the_first_axis_is_the_persons_and_not_the_largest():
    random, people = np.random.default_rng(0), np.arange(100).repeat(4)
    rows = random.standard_normal((400, 3)) * (10, 0.2, 1)
    rows[:, 1] += random.standard_normal(100)[people]
    rows -= rows.mean(axis=0)
    amounts = rows @ fisher_axes(rows, people)
    assert abs(np.corrcoef(amounts[:, 0], rows[:, 1])[0, 1]) > 0.99
    assert amounts.std(axis=0) == pytest.approx(1)
