"""Two faces that are in view together are two people, whatever an edit says."""

import itertools
from collections.abc import Container

from guise.core.tracking.track import LOST
from guise.core.video.analysis import VideoAnalysis
from guise.core.video.edit import Edit, Tracklet


def without_doubles(edit: Edit, video: VideoAnalysis, trusted: Container[Tracklet] = ()) -> Edit:
    """With doubt on a person's tracklets that show together, but for the `trusted`, so that none is spared.

    Where the analysis had them as two people, the doubt is on all that it linked with them. They keep one new
    face, which suits a mirror.
    """
    analysed = Edit(edit.recipe, video.tracklets)

    def origin(each: Tracklet) -> tuple[int, int]:
        return each.person, analysed.tracklet_at(each.track, each.first).person

    pairs = []
    for number in edit.lanes:
        sure = [each for each in edit.kept(number) if each.sure]
        for place, one in enumerate(sure, 1):
            beside = itertools.takewhile(one.meets, sure[place:])
            pairs += [(one, other) for other in beside if _show_together(one, other, video)]
    mixed = {origin(each) for pair in pairs if origin(pair[0]) != origin(pair[1]) for each in pair}
    doubted = [*itertools.chain(*pairs), *(each for each in edit.tracklets if origin(each) in mixed)]
    return edit.with_tracklets((each for each in doubted if each not in trusted), sure=False)


def _show_together(one: Tracklet, later: Tracklet, video: VideoAnalysis) -> bool:
    """A lost face's place is still held when another track takes that face up."""
    frames = range(later.first, min(one.last, later.last) + 1)
    return any(all(video.logs[each.track].run_at(n)[1] != LOST for each in (one, later)) for n in frames)
