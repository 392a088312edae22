import json
from types import SimpleNamespace

import numpy as np
import pytest

from guise.core.detection.detect import find_faces
from guise.core.domain.attempt import Attempt
from guise.core.domain.outcome import STILL_MATCHED
from guise.core.domain.recipe import Recipe
from guise.core.domain.region import SHAPES, Region
from guise.core.model_files import shipped
from guise.core.protect.check import protect
from guise.core.protect.pipeline import analyse, render
from guise.core.protect.rates import RATES_FILE, independent_rate
from tests.loaded import MODELS


@pytest.fixture(scope="module")
def scene(portrait):
    pixels = np.hstack([portrait[:256, 96:352]] * 2)
    faces = [face for face in find_faces(pixels) if not face.doubtful]  # the badge on her suit may be one
    return pixels, [analyse(pixels, face, MODELS) for face in faces]


def scripted(original, *similarities):
    """A matcher that gives the altered faces these similarities in turn, and then the last one for good."""
    script = list(similarities)

    def embed(faces):
        values = [
            1 if pixels is original else script.pop(0) if script[1:] else script[0] for pixels, _ in faces
        ]
        return np.array([[value, np.sqrt(1 - value**2)] for value in values])

    return SimpleNamespace(id="scripted", catch_threshold=0.2, threshold=0.4, embed=embed)


def check(scene, recipe, *similarities, **options):
    pixels, analyses = scene
    checked = protect(pixels, analyses[:1], [recipe], scripted(pixels, *similarities), **options)
    assert (render(pixels, analyses[:1], [recipe], checked.attempts) == checked.pixels).all()
    return checked.attempts[0], checked.outcomes[0]


def test_a_good_result_is_left_alone(scene):
    recipe = Recipe()
    final, verdict = check(scene, recipe, 0.1)
    assert (final.draw, final.boost) == (0, 0) and (verdict.action, verdict.similarity, verdict.matched) == (
        "altered",
        0.1,
        False,
    )


def test_a_close_result_is_drawn_again_until_it_is_clear(scene):
    final, verdict = check(scene, Recipe(), 0.5, 0.21, 0.1)
    assert (final.draw, verdict.action, verdict.similarity, verdict.close) == (2, "altered", 0.1, False)


def test_a_replaced_face_that_stays_close_is_covered(scene):
    _, verdict = check(scene, Recipe(), 0.21)
    assert (verdict.action, verdict.reason) == ("covered", STILL_MATCHED)


def test_a_close_pseudonym_is_strengthened_and_called_close(scene):
    final, verdict = check(scene, Recipe(identity="pseudonym"), 0.29)
    assert (final.draw, verdict.action, verdict.matched, verdict.close) == (0, "altered", False, True)
    assert 0 < final.boost < check(scene, Recipe(identity="pseudonym"), 0.5)[0].boost


@pytest.mark.parametrize("identity", ["replace", "pseudonym", "noise", "average"])
@pytest.mark.parametrize("similarity", [0.31, 0.5])
def test_a_lasting_match_is_covered_even_if_it_is_not_a_sure_one(scene, identity, similarity):
    final, verdict = check(scene, Recipe(identity=identity), similarity)
    assert (verdict.action, verdict.reason, verdict.similarity) == ("covered", STILL_MATCHED, None)
    assert final.boost > 0 and (final.draw > 0) == (identity == "replace")


def test_a_face_that_was_shown_is_not_drawn_again(scene):
    final, _ = check(scene, Recipe(), 0.5, 0.1, redraw=False)
    assert (final.draw, final.boost) == (0, 0.5)


@pytest.mark.parametrize("identity", ["keep", "scale", "negate"])
def test_unprotected_schemes_only_report(scene, identity):
    recipe = Recipe(identity=identity)
    final, verdict = check(scene, recipe, 0.9)
    assert final == Attempt() and (verdict.action, verdict.matched) == ("altered", True)


def test_one_faces_retry_leaves_the_other_altered(scene):
    pixels, analyses = scene
    recipes = [Recipe(seed=1), Recipe(seed=2)]
    checked = protect(pixels, analyses, recipes, scripted(pixels, 0.1, 0.5, 0.1))
    assert [attempt.draw for attempt in checked.attempts] == [0, 1]
    assert (render(pixels, analyses, recipes, checked.attempts) == checked.pixels).all()
    assert [verdict.similarity for verdict in checked.outcomes] == [0.1, 0.1]


def test_the_real_recogniser_tells_kept_from_replaced_in_the_saved_pixels(scene):
    pixels, analyses = scene
    recipes = [Recipe(identity="keep"), Recipe(seed=1)]
    kept, replaced = protect(pixels, analyses, recipes, MODELS.matcher, as_saved=np.copy).outcomes
    assert (
        kept.similarity > 0.99 and kept.matched and (replaced.action, replaced.matched) == ("altered", False)
    )
    blanked, _ = protect(pixels, analyses, recipes, MODELS.matcher, as_saved=np.zeros_like).outcomes
    assert not blanked.matched


def test_the_quoted_rate_was_measured_with_the_shipped_models():
    rates = json.loads(shipped(RATES_FILE).read_bytes())
    assert (rates["face_model"], rates["recogniser"]) == (MODELS.face_model.id, MODELS.matcher.id)
    assert f"matched {rates['own']:.1%} of" in independent_rate()
    assert f"picked {max(rates['parrot'], rates['trained']):.0%} of" in independent_rate()


@pytest.mark.parametrize(("columns", "views"), [(np.s_[96:352], 3), (np.s_[168:280], 5)])
def test_a_face_is_matched_again_only_if_a_neighbours_retry_reached_it(portrait, columns, views):
    pixels = np.hstack([portrait[:256, columns]] * 2)
    analyses = [analyse(pixels, face, MODELS) for face in find_faces(pixels) if not face.doubtful]
    seen = []
    matcher = scripted(pixels, 0.1, 0.5, 0.1)
    protect(pixels, analyses, [Recipe(seed=1)] * 2, matcher, as_saved=lambda near: seen.append(near) or near)
    assert len(seen) == views


def test_a_result_is_aligned_afresh_before_it_is_matched(scene):
    """Saving moves the face here, as no estimate of its new place can know."""
    pixels, analyses = scene

    def moved(near):
        return np.roll(near, (9, 9), axis=(0, 1))

    (outcome,) = protect(
        pixels, analyses[:1], [Recipe(identity="keep")], MODELS.matcher, as_saved=moved
    ).outcomes
    assert outcome.similarity > 0.9 and (outcome.checks, outcome.encoded) == (1, True)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_region_is_covered_whole_and_nothing_beyond_its_box(shape):
    random = np.random.default_rng(0)
    for _ in range(20):
        (x, y), (width, height) = random.uniform(-10, 50, 2), random.uniform(12, 40, 2)
        region = Region((x, y, width, height), shape, "solid", ((0.2, 0.5), (0.8, 0.5)), 0.2)
        result = protect(np.zeros((60, 80, 3), np.uint8), [], [], None, regions=[region]).pixels[..., 0] > 0
        across, down = np.meshgrid((np.arange(80) + 0.5 - x) / width, (np.arange(60) + 0.5 - y) / height)
        inside = {
            "box": np.maximum(abs(across - 0.5), abs(down - 0.5)) <= 0.5,
            "ellipse": np.hypot(across - 0.5, down - 0.5) <= 0.5,
            "brush": np.hypot(np.maximum(abs(across - 0.5) - 0.3, 0) * width, (down - 0.5) * height)
            <= 0.2 * min(width, height),
        }[shape]
        assert result[inside].all() and not result[np.maximum(abs(across - 0.5), abs(down - 0.5)) > 0.6].any()
