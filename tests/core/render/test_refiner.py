import numpy as np
import pytest
from scipy.special import logit

from guise.core.detection.attributes import CLASSES
from guise.core.detection.detect import find_faces
from guise.core.domain.recipe import Recipe, Target
from guise.core.geometry.zones import grow
from guise.core.protect.pipeline import analyse, render
from guise.core.render import refiner, renderer
from tests.loaded import MODELS


@pytest.fixture(scope="module")
def analysis(portrait):
    return analyse(portrait, find_faces(portrait)[0], MODELS)


@pytest.fixture
def before_and_after(portrait, analysis, monkeypatch):
    """The picture as the refiner gets it and as it leaves it, and where the face was laid."""

    def run(pixels=portrait, **fields):
        seen = []

        def watched(picture, laid, *others):
            seen.extend((picture.copy(), laid))
            refiner.refine(picture, laid, *others)

        monkeypatch.setattr(renderer, "refine", watched)
        after = render(pixels, [analysis], [Recipe(**{"seed": 1} | fields)])
        return seen[0], after, seen[1]

    return run


@pytest.mark.parametrize("seed", range(3))
def test_it_changes_the_face_and_leaves_its_outline_and_all_beyond(before_and_after, seed):
    before, after, laid = before_and_after(seed=seed, age=Target(("old",), 2))
    region = np.zeros(before.shape[:2], np.float32)
    laid.window.of(region)[:] = laid.region
    changed = (before != after).any(axis=2)
    assert changed[grow(region, -8) > 0.9].mean() > 0.8 and not changed[grow(region, 2) == 0].any()
    assert changed[(region > 0.2) & (region < 0.5) & (grow(region, -3) == 0)].mean() < 0.1


def test_on_the_whole_it_makes_the_class_that_was_asked_for_plainer(before_and_after, analysis):
    gains = []
    for attribute, names in CLASSES.items():
        for seed, name in enumerate(names * 6):
            pair = before_and_after(seed=seed, **{attribute: Target((name,), 1)})[:2]
            readings = (MODELS.reader.read(each, analysis.face.landmarks) for each in pair)
            before, after = (logit(each.classes[attribute][name]) for each in readings)
            gains.append(after - before)
    assert np.mean(gains) > 0.3


def test_a_face_that_is_almost_all_kept_is_hardly_refined(before_and_after):
    def size(**fields):
        before, after, _ = before_and_after(**fields)
        return np.abs(after.astype(int) - before).sum()

    assert size(identity="scale", identity_strength=0.95) < 0.15 * size()


def test_a_wild_network_changes_a_face_only_so_much():
    shape = refiner.SIZE[::-1]
    view = refiner.View(np.full((*shape, 3), 100, np.uint8), *np.ones((2, *shape), "f"), np.zeros(10, "f"))
    wild = np.zeros((1, 6, shape[0] // 2, shape[1] // 2), "f")
    wild[:, :4] = 3
    assert 4 < refiner._changes(view, lambda *_: (wild,), 1).max() - 128 < 10


def test_a_grey_photo_stays_grey(portrait):
    grey = np.repeat(portrait[..., 1:2], 3, axis=2)
    result = render(grey, [analyse(grey, find_faces(grey)[0], MODELS)], [Recipe(seed=1)])
    assert (result != grey).any() and np.ptp(result, axis=2).max() <= 1
