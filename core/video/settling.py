"""Settling a person's new face once, on portraits from all through the video, before any frame shows it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from guise.core.analysis.keyframes import pooled
from guise.core.analysis.traits import Traits
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.recipe import Recipe
from guise.core.media.video.still import as_saved
from guise.core.model_set import Models
from guise.core.protect.check import MOST_BOOST, bar_for, bolder
from guise.core.protect.pipeline import Analysis, analyse, keypoints_after, render
from guise.core.recognition.comparison import realigned
from guise.core.recognition.matcher import Matcher
from guise.core.video.analysis import VideoAnalysis
from guise.core.video.edit import Tracklet
from guise.core.video.linking import mean_template

_MOST_PORTRAITS = 5
# So many new people are tried on the portraits that are hidden least, and so many go on to be made bolder.
_DRAWS, _TRIED_ON, _SHORTLIST = 16, 2, 4
# By how much the worst frame usually exceeds the worst portrait, and the portraits' mean: in shares of the
# way from a close face to a match.
_ROOM = np.array([0.25, 0.7])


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


def settle(
    portraits: Portraits, recipe: Recipe, start: Attempt, matcher: Matcher
) -> tuple[Attempt, float | None]:
    """An attempt that leaves room for the frames that no portrait shows, and its worst similarity.

    Draws differ widely, and boldness costs looks. So a new person is chosen among several before any is made
    bolder, unless the user has seen one, as in a later `start`. The encoding is always the default one, so
    that nobody's new face depends on the export's settings.
    """
    if portraits.views[0][1].outcome(recipe, start).action != "altered":
        return start, None

    @functools.cache
    def similarity(attempt: Attempt, view: int) -> float:
        pixels, analysis, original = portraits.views[view]
        keypoints = keypoints_after(analysis, recipe, attempt)
        assert keypoints is not None
        saved = as_saved(render(pixels, [analysis], [recipe], [attempt]))
        return float(matcher.embed([realigned(saved, keypoints)])[0] @ original)

    views = sorted(range(len(portraits.views)), key=lambda view: -similarity(start, view))
    bar = bar_for(recipe, matcher)
    worst_aim, mean_aim = bar - _ROOM * (matcher.threshold - matcher.catch_threshold)

    def mean(attempt: Attempt, count: int | None = None) -> float:
        return fmean(similarity(attempt, view) for view in views[:count])

    def will_do(attempt: Attempt) -> bool:
        return all(similarity(attempt, view) < worst_aim for view in views) and mean(attempt) < mean_aim

    tries = [start]
    if recipe.identity == "replace" and start == FIRST and not will_do(start):
        tries = sorted(map(Attempt, range(_DRAWS)), key=lambda each: mean(each, _TRIED_ON))[:_SHORTLIST]
    while tries[0].boost < MOST_BOOST and not any(map(will_do, tries)):
        tries = [bolder(each) for each in tries]
    attempt = next(filter(will_do, tries), None) or min(tries, key=mean)
    worst = max(similarity(attempt, view) for view in views)
    return replace(attempt, failed=similarity(attempt, 0) >= bar), worst
