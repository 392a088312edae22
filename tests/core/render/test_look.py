import cv2
import numpy as np
import pytest
from PIL import Image

from guise.core.analysis.look import softness_of
from guise.core.caching import forget_faces
from guise.core.domain.attempt import Attempt
from guise.core.domain.recipe import Recipe, Target
from guise.core.geometry.zones import blur
from guise.core.protect.pipeline import render
from guise.core.render import design, laying, painting
from tests.loaded import analysed


def looks(pixels, seed=1):
    """The photo's and the new face's."""
    before = analysed(pixels)
    return before.fit.traits.look, analysed(render(pixels, [before], [Recipe(seed=seed)])).fit.traits.look


@pytest.mark.parametrize("sigma", [1.0, 1.5, 2.5])
def test_softness_is_an_edges_blur_whatever_the_noise(sigma):
    edge = blur(np.tile(np.arange(64, dtype=np.float32) >= 32, (64, 1)).astype(np.float32), sigma)
    noise = 0.01 * np.random.default_rng(0).standard_normal(edge.shape, np.float32)
    assert softness_of(edge + noise, np.ones_like(edge)) == pytest.approx(sigma, abs=0.3)


def test_a_new_face_is_softer_in_a_photo_that_is_out_of_focus(portrait2, monkeypatch):
    blurred = cv2.GaussianBlur(portrait2, (0, 0), 3.5)

    def softnesses():
        return np.mean([[look.softness for look in looks(blurred, seed)] for seed in range(4)], axis=0)

    old, new = softnesses()
    monkeypatch.setattr(painting, "_SLIGHTEST", np.inf)
    assert 1.1 * softnesses()[1] < new < 1.1 * old


@pytest.mark.parametrize("seed", range(3))
def test_a_new_face_in_thick_haze_is_hazy_too(portrait, seed):
    veil = 150
    hazy = (veil + 0.3 * portrait).astype(np.uint8)
    old, new = looks(hazy, seed)
    assert old.contrasts.sum() < new.contrasts.sum() < 1.5 * old.contrasts.sum()
    result = render(hazy, [analysed(hazy)], [Recipe(seed=seed)])
    assert np.quantile(result[result != hazy], 0.001) == pytest.approx(veil, abs=4)


def test_the_checks_greatest_effort_shows_more_of_a_new_face_through_haze(portrait, monkeypatch):
    hazy = (100 + 0.5 * portrait).astype(np.uint8)

    def contrast():
        forget_faces()
        result = render(hazy, [analysed(hazy)], [Recipe(seed=1)], [Attempt(boost=2)])
        return analysed(result).fit.traits.look.contrasts.sum()

    bold = contrast()
    monkeypatch.setattr(design, "_BOLDER", 0)
    assert bold > 1.25 * contrast()


def test_most_of_the_relief_to_lean_from_is_read_through_thick_haze(portrait):
    clear, hazy = (analysed(each).fit.traits.relief for each in (portrait, portrait // 4 + 150))
    assert hazy @ clear > 0.5 * clear @ clear


@pytest.fixture(scope="module")
def small(portrait):
    """With a face about 30 pixels wide."""
    return cv2.resize(portrait, None, fx=0.33, fy=0.33, interpolation=cv2.INTER_AREA)


def test_a_small_faces_features_are_not_taken_for_grain(portrait, small):
    assert analysed(small).fit.traits.look.grain < analysed(portrait).fit.traits.look.grain / 2


def test_dither_does_not_make_a_new_face_speckled(portrait):
    large = cv2.resize(portrait[:256, 96:352], None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    dithered = np.array(Image.fromarray(large).convert("P").convert("RGB"))
    analysis = analysed(dithered)

    def speckles(pixels):
        green = pixels[..., 1].astype(np.float32)
        coarse = analysis.fit.alignment.flatten(np.abs(blur(green, 0.7) - blur(green, 1.4)))
        return np.median(coarse[analysis.model.basis.zones.plain * analysis.fit.sample.masks.visible > 0.9])

    assert speckles(render(dithered, [analysis], [Recipe(seed=1)])) < speckles(dithered)


def test_a_small_new_face_is_not_jagged(small, monkeypatch):
    analysis = analysed(small)
    x, y, width, height = np.round(analysis.face.box).astype(int)

    def jaggedness(pixels):
        return np.abs(cv2.Laplacian(pixels[y : y + height, x : x + width, 1], cv2.CV_32F)).mean()

    smooth = jaggedness(render(small, [analysis], [Recipe(seed=1)]))
    monkeypatch.setattr(laying, "_PIXEL_BLUR", 0)
    assert smooth < min(jaggedness(small), jaggedness(render(small, [analysis], [Recipe(seed=1)])))


def test_a_new_faces_shadows_are_about_as_warm_as_the_photos(portrait):
    old, new = looks(portrait)
    assert (old.warmth < -0.1).all()
    assert new.warmth == pytest.approx(old.warmth, rel=0.35)


def test_grey_hair_darkens_when_an_old_face_is_made_young(portrait):
    analysis = analysed(portrait)
    old = render(portrait, [analysis], [Recipe(seed=1, age=Target(("old",), 2.5))])
    young = render(old, [analysed(old)], [Recipe(seed=1, age=Target(("young",), 1))])
    hair = np.s_[35:55, 200:250]
    assert young[hair].mean() < 0.8 * old[hair].mean()
