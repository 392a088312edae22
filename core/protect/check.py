"""Matching the pixels that will be saved against the original, and acting on a match."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from guise.core.analysis.analysis import Fit
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.face import keypoints_of
from guise.core.domain.outcome import Outcome
from guise.core.domain.recipe import Recipe
from guise.core.domain.region import Region
from guise.core.protect.pipeline import Analysis, keypoints_after, render
from guise.core.recognition.comparison import realigned
from guise.core.recognition.matcher import Matcher
from guise.core.render.window import Window

# The boost that each attempt adds. One that draws again needs little at first: the gain is the draw.
_REDRAWN_BOOST, _GROWTH, _BOOST = 0.125, 1.25, 0.5
_MOST_NATURAL, MOST_BOOST = 1.0, 2.0
_FIRST_LEAN = 1.0  # what the lean that every drawn face has is worth in boost
_REACH = 1.5  # of the keypoints' extent: how far beyond them recognisers and the mesh look
_BLOCK = 16  # pixels; JPEG's
_SPARE = Recipe(action="spare", seed=0)


@dataclass(frozen=True, eq=False)
class Protected:
    """An attempt and an outcome for each face. The `attempts` render as exactly these `pixels` again."""

    pixels: Pixels
    attempts: list[Attempt]
    outcomes: list[Outcome]


def judged(outcome: Outcome, similarity: float, matcher: Matcher, *, encoded: bool) -> Outcome:
    """An outcome with the evidence of one more check."""
    return outcome.checked(
        similarity, match=matcher.threshold, close=matcher.catch_threshold, encoded=encoded
    )


def cover_bar(matcher: Matcher) -> float:
    """The similarity from which no protected face is let through: well short of a sure match."""
    return (matcher.threshold + matcher.catch_threshold) / 2


def bar_for(recipe: Recipe, matcher: Matcher) -> float:
    """The similarity from which a saved face is covered. One that could be drawn again may not be close."""
    if recipe.recognisable_by_choice:
        return math.inf
    return matcher.catch_threshold if recipe.identity == "replace" else cover_bar(matcher)


def bolder(attempt: Attempt) -> Attempt:
    return replace(attempt, boost=_GROWTH * attempt.boost + _REDRAWN_BOOST)


def _next_try(
    recipe: Recipe, attempt: Attempt, similarity: float, matcher: Matcher, redraw: bool
) -> Attempt | None:
    """What to try instead of an attempt whose result has this similarity, or None if it will do.

    A photo shares hair, pose and light with its altered self, which alone brings some results close. A face
    that can be drawn again is, until it is clear or must be covered. Any other is strengthened as far as
    looks natural, and only from `cover_bar` does it go further.
    """
    if recipe.recognisable_by_choice or similarity < matcher.catch_threshold:
        return None
    if redraw and recipe.identity == "replace":
        again = replace(bolder(attempt), draw=attempt.draw + 1)
        return again if attempt.boost < MOST_BOOST else replace(attempt, failed=True)
    matched = similarity >= cover_bar(matcher)
    if attempt.boost < (MOST_BOOST if matched else _MOST_NATURAL):
        return replace(attempt, boost=attempt.boost + _BOOST)
    return replace(attempt, failed=True) if matched else None


def _steered(attempt: Attempt, before: Attempt, template: Array) -> Attempt:
    """The attempt, with the `template` to lean away from, so that later frames of a video show the same face.

    A lean from `before` came from another frame. It turns only by the boost's new share.
    """
    if before.lean is not None:
        share = (attempt.boost - before.boost) / (attempt.boost + _FIRST_LEAN)
        template = before.lean + share * (template - np.array(before.lean))
    return replace(attempt, lean=tuple(template.tolist()))


@dataclass(frozen=True, eq=False)
class _Match:
    """A face as an `attempt` left it, with the pixels `near` it. While they stay, so does its similarity."""

    attempt: Attempt
    keypoints: Array
    near: Pixels
    similarity: float


def _view(result: Pixels, keypoints: Array) -> tuple[Pixels, Array]:
    """All that a recogniser sees of one face, cut so that it is encoded in the same blocks as the whole."""
    near = Window.around(keypoints, result.shape, _REACH * np.ptp(keypoints, axis=0).max())
    corner = near.corner // _BLOCK * _BLOCK
    cut = result[corner[1] : near.top + near.height, corner[0] : near.left + near.width]
    return cut.copy(), keypoints - corner


def _template_of(pixels: Pixels, fit: Fit, matcher: Matcher) -> Array:
    """The analysis of a photo has it already. In a video, traits are means over many frames."""
    if matcher is fit.traits.models.built_in and not fit.frames:
        return fit.traits.template
    return matcher.embed([(pixels, keypoints_of(fit.landmarks))])[0]


def protect(
    pixels: Pixels,
    analyses: Sequence[Analysis],
    recipes: Sequence[Recipe],
    matcher: Matcher | None,
    *,
    attempts: Sequence[Attempt] | None = None,
    regions: Sequence[Region] = (),
    as_saved: Callable[[Pixels], Pixels] | None = None,
    redraw: bool = True,
) -> Protected:
    """Render, and go on changing each face that still matches, as far as its scheme allows.

    It starts from the `attempts` of an earlier check, such as a preview's. Without a `matcher` nothing is
    checked. Without `redraw`, a replaced face stays the same new person: for one that a video has shown.
    """
    final = list(attempts or [FIRST] * len(recipes))

    def planned() -> list[Outcome]:
        return [
            each.outcome(recipe, attempt)
            for each, recipe, attempt in zip(analyses, recipes, final, strict=True)
        ]

    altered = [n for n, outcome in enumerate(planned()) if outcome.action == "altered"]
    if matcher is None or not altered:
        return Protected(render(pixels, analyses, recipes, final, regions=regions), final, planned())
    originals = {n: _template_of(pixels, fit, matcher) for n in altered if (fit := analyses[n].fit)}
    result = np.empty_like(pixels)
    matches: dict[int, _Match] = {}

    def take(number: int, attempt: Attempt) -> None:
        if (fit := analyses[number].fit) and not recipes[number].recognisable_by_choice:
            final[number] = _steered(attempt, final[number], fit.traits.template)

    def similarities(numbers: Sequence[int]) -> dict[int, float]:
        """Render these faces alone, and match the altered ones, aligned afresh as a recogniser would."""
        alone = [recipe if n in numbers else _SPARE for n, recipe in enumerate(recipes)]
        render(pixels, analyses, alone, final, regions=regions, out=result)
        fresh, found = {}, {}
        for n in numbers:
            last = matches[n] if n in matches and matches[n].attempt is final[n] else None
            points = last.keypoints if last else keypoints_after(analyses[n], recipes[n], final[n])
            if points is not None:
                near, within = _view(result, points)
                if last and np.array_equal(near, last.near):
                    found[n] = last.similarity
                else:
                    fresh[n] = points, near, realigned(as_saved(near) if as_saved else near, within)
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
        tries = {n: _next_try(recipes[n], final[n], value, matcher, redraw) for n, value in found.items()}
        failing = {n: attempt for n, attempt in tries.items() if attempt}
        if not failing and pending == everyone:
            break
        for number, attempt in failing.items():
            take(number, attempt)
        pending = list(failing) or everyone
    outcomes = [
        judged(outcome, found[n], matcher, encoded=as_saved is not None) if n in found else outcome
        for n, outcome in enumerate(planned())
    ]
    return Protected(result, final, outcomes)
