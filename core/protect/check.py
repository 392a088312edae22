"""Matching the pixels that will be saved against the original, and acting on a match."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import keypoints_of
from guise.core.domain.recipe import Recipe
from guise.core.domain.verdicts import STILL_MATCHED, Verdict
from guise.core.protect.pipeline import Analysis, action_of, keypoints_after, render
from guise.core.recognition.matcher import Matcher
from guise.core.render.steering import Steering, steering_for
from guise.core.render.window import Window

# The boost that each attempt adds. A face that can be drawn again needs little: most of the gain is the draw.
_REDRAWN_BOOST, _BOOST = 0.125, 0.5
_MOST_NATURAL, _MOST = 1.0, 2.0  # boost
_FIRST_LEAN = 1.0  # what the lean that every drawn face has is worth in boost
_REACH = 1.2  # of the keypoints' extent: how far beyond them recognisers look
_BLOCK = 16  # pixels; JPEG's
_SPARE = Recipe(action="spare", seed=0)


@dataclass(frozen=True, eq=False)
class Checked:
    """The final `recipes` give exactly these `pixels` again."""

    pixels: Pixels
    recipes: list[Recipe]
    verdicts: list[Verdict]


def cover_bar(matcher: Matcher) -> float:
    """The similarity from which no protected face is let through: well short of a sure match."""
    return (matcher.threshold + matcher.catch_threshold) / 2


def _next_try(recipe: Recipe, similarity: float, matcher: Matcher, redraw: bool) -> Recipe | None:
    """What to try instead of a recipe whose result has this similarity, or None if it will do.

    A photo shares hair, pose and light with its altered self, which alone brings some results close. A face
    that can be drawn again is, until it is clear or must be covered. Any other is strengthened as far as
    looks natural, and only from `cover_bar` does it go further.
    """
    if recipe.recognisable_by_choice or similarity < matcher.catch_threshold:
        return None
    if redraw and recipe.identity == "replace":
        again = replace(recipe, draw=recipe.draw + 1, boost=recipe.boost + _REDRAWN_BOOST)
        return again if recipe.boost < _MOST_NATURAL else replace(recipe, action="cover")
    matched = similarity >= cover_bar(matcher)
    if recipe.boost < (_MOST if matched else _MOST_NATURAL):
        return replace(recipe, boost=recipe.boost + _BOOST)
    return replace(recipe, action="cover") if matched else None


def _steered(recipe: Recipe, before: Recipe, original: Array, steering: Steering | None) -> Recipe:
    """The recipe, told in which direction the `original` lies, so that the new face can lean away.

    In a video, a lean from `before` came from another frame. It turns only by the boost's new share.
    """
    if steering is None or recipe.recognisable_by_choice:
        return replace(recipe, lean=None)  # any that it had was for other models or settings
    towards = steering.towards_template(original)
    if before.lean is not None:
        share = (recipe.boost - before.boost) / (recipe.boost + _FIRST_LEAN)
        towards = before.lean + share * (towards - np.array(before.lean))
    return replace(recipe, lean=tuple(towards.tolist()))


@dataclass(frozen=True, eq=False)
class _Match:
    """A face as a `recipe` left it, with the pixels `near` it. While they stay, so does its similarity."""

    recipe: Recipe
    keypoints: Array
    near: Pixels
    similarity: float


def _view(result: Pixels, keypoints: Array) -> tuple[Pixels, Array]:
    """All that a recogniser sees of one face, cut so that it is encoded in the same blocks as the whole."""
    near = Window.around(keypoints, result.shape, _REACH * np.ptp(keypoints, axis=0).max())
    corner = near.corner // _BLOCK * _BLOCK
    cut = result[corner[1] : near.top + near.height, corner[0] : near.left + near.width]
    return cut.copy(), keypoints - corner


def _verdict(
    analysis: Analysis, asked: Recipe, final: Recipe, similarity: float | None, matcher: Matcher
) -> Verdict:
    action = action_of(analysis, final)
    if action == "covered" or similarity is None:
        return Verdict.unchecked(
            action, analysis.problem or (STILL_MATCHED if asked.action == "alter" else None)
        )
    matched = similarity >= matcher.threshold
    return Verdict(action, similarity, matched, close=not matched and similarity >= matcher.catch_threshold)


def verify(
    pixels: Pixels,
    analyses: Sequence[Analysis],
    recipes: Sequence[Recipe],
    matcher: Matcher,
    *,
    as_saved: Callable[[Pixels], Pixels] | None = None,
    redraw: bool = True,
) -> Checked:
    """Render, and go on changing each face that still matches, as far as its scheme allows.

    Without `redraw`, a replaced face stays the same new person: for one that has been shown in a video.
    """
    altered = [n for n, each in enumerate(analyses) if action_of(each, recipes[n]) == "altered"]
    views = [(pixels, keypoints_of(study.landmarks)) for n in altered if (study := analyses[n].study)]
    originals = dict(zip(altered, matcher.embed(views), strict=True))
    final, result = list(recipes), np.empty_like(pixels)
    matches: dict[int, _Match] = {}

    def take(number: int, recipe: Recipe) -> None:
        steering = steering_for(analyses[number].model, matcher.id)
        final[number] = _steered(recipe, final[number], originals[number], steering)

    def similarities(numbers: Sequence[int]) -> dict[int, float]:
        """Render these faces alone, and match the altered ones."""
        alone = [recipe if n in numbers else _SPARE for n, recipe in enumerate(final)]
        render(pixels, analyses, alone, out=result)
        fresh, found = {}, {}
        for n in numbers:
            last = matches[n] if n in matches and matches[n].recipe is final[n] else None
            if (points := last.keypoints if last else keypoints_after(analyses[n], final[n])) is not None:
                near, within = _view(result, points)
                if last and np.array_equal(near, last.near):
                    found[n] = last.similarity
                else:
                    fresh[n] = points, near, (as_saved(near) if as_saved else near, within)
        templates = matcher.embed([view for _, _, view in fresh.values()])
        for (n, (points, near, _)), template in zip(fresh.items(), templates, strict=True):
            found[n] = float(template @ originals[n])
            matches[n] = _Match(final[n], points, near, found[n])
        return found

    for number in altered:
        take(number, final[number])
    everyone = pending = list(range(len(analyses)))
    while True:
        found = similarities(pending)
        tries = {n: _next_try(final[n], value, matcher, redraw) for n, value in found.items()}
        failing = {n: recipe for n, recipe in tries.items() if recipe}
        if not failing and pending == everyone:
            break
        for number, recipe in failing.items():
            take(number, recipe)
        pending = list(failing) or everyone
    verdicts = [_verdict(analyses[n], recipes[n], final[n], found.get(n), matcher) for n in everyone]
    return Checked(result, final, verdicts)
