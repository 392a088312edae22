"""Matching the pixels that will be saved against the original, and acting on a match."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Array, Pixels
from core.pipeline import Analysis, action_of, render
from core.recipe import Recipe
from core.templates.matcher import Matcher

_DRAWS = 6  # new faces tried before `replace` strengthens
_BOOSTS = (1.0, 2.0)
STILL_MATCHED = "still matched after altering"


@dataclass(frozen=True)
class Verdict:
    """`similarity` and `matched` are None where the face was not matched. `reason` says why it was covered."""

    action: str
    similarity: float | None = None
    matched: bool | None = None
    reason: str | None = None


@dataclass(frozen=True, eq=False)
class Checked:
    """The final `recipes` give exactly these `pixels` again."""

    pixels: Pixels
    recipes: list[Recipe]
    verdicts: list[Verdict]


def independent_rate() -> str:
    """What to say beside the verdict of a recogniser that steered the result."""
    return "This recogniser steered the result; see docs/privacy.md for an independent one's rate."


def _fallbacks(recipe: Recipe) -> list[Recipe]:
    """What may be tried, in order, when a recipe's result still matches. After the last, the face is covered."""
    draws = range(recipe.draw + 1, _DRAWS) if recipe.identity == "replace" else ()
    tries = [replace(recipe, draw=draw) for draw in draws]
    for step, boost in enumerate(_BOOSTS):
        if boost > recipe.boost:
            draw = _DRAWS + step if recipe.identity == "replace" else recipe.draw
            tries.append(replace(recipe, draw=draw, boost=boost))
    return [*tries, replace(recipe, action="cover")]


def verify(
    pixels: Pixels,
    analyses: Sequence[Analysis],
    recipes: Sequence[Recipe],
    matcher: Matcher,
    *,
    as_saved: Callable[[Pixels], Pixels] | None = None,
) -> Checked:
    """Render, and go on changing each face that still matches, as far as its scheme allows."""
    final = list(recipes)
    matchable = [number for number, analysis in enumerate(analyses) if analysis.face.keypoints is not None]

    def templates(picture: Pixels, numbers: list[int]) -> Array:
        return matcher.embed([(picture, analyses[number].face.keypoints) for number in numbers])

    originals = dict(zip(matchable, templates(pixels, matchable), strict=True)) if matchable else {}
    result = np.empty_like(pixels)
    similarity: dict[int, float] = {}
    ladders = {number: _fallbacks(recipe) for number, recipe in enumerate(recipes)}
    while True:
        render(pixels, analyses, final, out=result)
        altered = [number for number in matchable if action_of(analyses[number], final[number]) == "altered"]
        if not altered:
            break
        saved = result if as_saved is None else as_saved(result)
        similarity = {
            n: float(t @ originals[n]) for n, t in zip(altered, templates(saved, altered), strict=True)
        }
        failing = [
            n
            for n in altered
            if similarity[n] >= matcher.catch_threshold and not final[n].recognisable_by_choice
        ]
        if not failing:
            break
        for number in failing:
            final[number] = ladders[number].pop(0)
    verdicts = []
    for number, (analysis, recipe) in enumerate(zip(analyses, final, strict=True)):
        action = action_of(analysis, recipe)
        if action == "altered" and number in similarity:
            verdicts.append(
                Verdict(action, similarity[number], similarity[number] >= matcher.catch_threshold)
            )
        elif action == "covered":
            verdicts.append(
                Verdict(
                    action,
                    reason=analysis.problem
                    or (STILL_MATCHED if recipes[number].action == "alter" else "by choice"),
                )
            )
        else:
            verdicts.append(Verdict(action))
    return Checked(result, final, verdicts)
