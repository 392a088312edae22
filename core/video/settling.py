"""Settling a person's new face once, on portraits from all through the video, before any frame shows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from guise.core.analysis.keyframes import pooled
from guise.core.analysis.traits import Traits
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.attempt import Attempt
from guise.core.domain.recipe import Recipe
from guise.core.media.video.still import as_saved
from guise.core.model_set import Models
from guise.core.protect import check
from guise.core.protect.pipeline import Analysis, analyse, keypoints_after, render
from guise.core.recognition.comparison import realigned
from guise.core.recognition.matcher import Matcher
from guise.core.video.analysis import VideoAnalysis
from guise.core.video.edit import Tracklet
from guise.core.video.linking import mean_template

_MOST_PORTRAITS = 5
_ROUNDS = 4  # of going on with the portrait that is hidden least
_Saving = Callable[[Pixels], Pixels] | None


@dataclass(frozen=True, eq=False)
class Portraits:
    """One person's `traits` and mean `template`, and `views` (pixels, analysis, template) that tell most."""

    traits: Traits
    template: Array = field(repr=False)
    views: Sequence[tuple[Pixels, Analysis, Array]] = field(repr=False)


def portraits_of(video: VideoAnalysis, lane: Sequence[Tracklet], models: Models) -> Portraits | None:
    """The most typical portrait, and then those most unlike the ones before. None without a clear one."""
    mean, own, near = mean_template(lane, video.logs), dict[tuple[int, int], Array](), {}
    for each in lane:
        log = video.logs[each.track]
        clear = [frame for frame in log.portraits if log.run_at(frame)[1] is None]
        templates = dict(zip(log.views, log.templates, strict=True))
        own |= {(each.track, n): templates[n] for n in clear if each.sure and each.first <= n <= each.last}
        if frames := clear or log.portraits:  # a tracklet that the user cut may have none of its own
            nearest = min(frames, key=lambda frame: max(each.first - frame, frame - each.last))
            near[each.track, nearest] = templates[nearest]
    if not (own := own or near):
        return None
    places, templates_ = list(own), np.array(list(own.values()))
    mean = templates_[0] if mean is None else mean
    chosen = [int(np.argmax(templates_ @ mean))]
    while len(chosen) < min(len(places), _MOST_PORTRAITS):
        chosen.append(int(np.argmin((templates_ @ templates_[chosen].T).max(axis=1))))
    found = []
    for index in dict.fromkeys(chosen):
        pixels, face = video.portrait(*places[index])
        if (analysis := analyse(pixels, face, models)).alterable:
            found.append((pixels, analysis, templates_[index]))
    if not found:
        return None
    traits, analyses = pooled([analysis for _, analysis, _ in found])
    views = [(pixels, new, template) for (pixels, _, template), new in zip(found, analyses, strict=True)]
    return Portraits(traits, mean, views)


def near_bar(matcher: Matcher) -> float:
    """The similarity from which a frame that was not checked may well reach the cover bar."""
    return (check.cover_bar(matcher) + matcher.catch_threshold) / 2


def settle(
    portraits: Portraits, recipe: Recipe, start: Attempt, matcher: Matcher
) -> tuple[Attempt, float | None]:
    """The attempt that is clear in every portrait, or else the one whose worst is best; and that worst.

    If encoding would bring it near to being covered, it must be clear when encoded too. The encoding is
    always the default one, so that nobody's new face depends on the export's settings.
    """

    def similarity(view: tuple[Pixels, Analysis, Array], attempt: Attempt, saved: _Saving) -> float:
        pixels, analysis, original = view
        keypoints = keypoints_after(analysis, recipe, attempt)
        assert keypoints is not None
        result = render(pixels, [analysis], [recipe], [attempt])
        return float(matcher.embed([realigned(saved(result) if saved else result, keypoints)])[0] @ original)

    def cleared(attempt: Attempt, saved: _Saving) -> tuple[Attempt, float | None]:
        worst, tried = 0, dict[Attempt, float]()
        for _ in range(_ROUNDS):
            pixels, analysis, _ = views[worst]
            result = check.protect(pixels, [analysis], [recipe], matcher, attempts=[attempt], as_saved=saved)
            attempt, own = result.attempts[0], result.outcomes[0].similarity
            if (
                own is not None
                and own < matcher.catch_threshold
                and tried.get(attempt, 0) >= near_bar(matcher)
            ):
                # The check aligns the original by a mesh that may be mended, and the saved file's does not.
                attempt = replace(attempt, boost=attempt.boost + check.BOOST)
                own = similarity(views[worst], attempt, saved)
            if own is None or attempt in tried:
                break
            scores = [own if n == worst else similarity(view, attempt, saved) for n, view in enumerate(views)]
            tried[attempt], last, worst = max(scores), worst, int(np.argmax(scores))
            if worst == last or recipe.recognisable_by_choice or tried[attempt] < matcher.catch_threshold:
                break
        best = min(tried, key=tried.__getitem__, default=attempt)
        return best, tried.get(best)

    views = portraits.views
    attempt, worst = cleared(start, None)
    hides = worst is not None and not recipe.recognisable_by_choice
    if hides and any(similarity(view, attempt, as_saved) >= near_bar(matcher) for view in views):
        again = cleared(attempt, as_saved)
        return (attempt, worst) if again[0].failed else again
    return attempt, worst
