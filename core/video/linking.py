"""Cutting tracks into tracklets, each of which shows one person, and linking those into people."""

import itertools
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from guise.core.analysis.keyframes import HIDDEN
from guise.core.domain.arrays import Array
from guise.core.recognition.matcher import Matcher
from guise.core.schemes.clustering import fair_bar
from guise.core.schemes.sparing import spare_bar
from guise.core.tracking.track import LOST, SURE
from guise.core.tracking.tracker import CROSSING
from guise.core.video.dissolves import mixed
from guise.core.video.edit import Edit, Tracklet
from guise.core.video.tracks import TrackLog

UNRECOGNISED = "not recognised"
DISSOLVING = "dissolving into another face"
LONGEST_HAND = 1.5
"""Seconds for which a face that stops looking like its person is covered, before it counts as another."""
GAPS = (LOST, CROSSING, DISSOLVING)
"""The problems after which a track may be on someone else."""
_SURE = 1.3  # on the scale of `fair_bar`; 1 pair in 3,000 of strangers under one light reaches it
_MANY_VIEWS = 4  # from which a mean is more like anyone's than one view is, and is asked for more
_BRIEF = 0.5  # seconds: the longest gap that is bridged, and the least for which a cover comes off
_DISSOLVE = 2.0  # seconds on each side of a change of person in which a dissolve's ends are looked for
_DOUBT = 1.0  # seconds of doubt on each side of such a change in an unbroken track, where none are found


def sure_bar(matcher: Matcher) -> float:
    """The similarity from which a face that comes back into view is surely the same person's."""
    return fair_bar(matcher, _SURE)


def unit(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)


@dataclass(eq=False)
class _Piece:
    """A tracklet in the making. `total` is the sum of its `views` templates."""

    track: int
    first: int
    last: int
    gap: str | None = None
    total: Array | None = None
    views: int = 0
    follows: bool = False
    """Whether nothing but the recogniser parts it from the piece before."""
    person: "_Person | None" = None
    sure: bool = False
    likely: bool = False
    """Whether the recogniser takes it for its person, if not surely."""


@dataclass(eq=False)
class _Person:
    """`total` is the sum of the templates that are surely theirs."""

    total: Array | None
    pieces: list[_Piece] = field(default_factory=list)

    def take(self, piece: _Piece, *, sure: bool) -> None:
        piece.person, piece.sure = self, sure
        self.pieces.append(piece)

    def is_free_for(self, piece: _Piece) -> bool:
        return not any(piece.first <= each.last and each.first <= piece.last for each in self.pieces)


def link(
    logs: Mapping[int, TrackLog], times: Array, matcher: Matcher, outline: Callable[[int], Array]
) -> tuple[Tracklet, ...]:
    """Every frame of every track in one tracklet. What cannot be trusted is marked in the logs as covered.

    `outline` gives a frame as a few grey levels.
    """
    for number, log in logs.items():
        _cover_dissolves(log, list(_pieces(number, log, times, matcher)), times, matcher, outline)
    tracks = {number: list(_pieces(number, log, times, matcher)) for number, log in logs.items()}
    people: list[_Person] = []
    # The longest come first, since their means are the best.
    for piece in sorted(itertools.chain(*tracks.values()), key=lambda piece: -piece.views):
        if piece.views:
            _recognise(piece, tracks[piece.track], people, logs[piece.track], times, matcher)
    for number, pieces in tracks.items():
        _let_go(pieces, logs[number], logs)
        _bridge(pieces, times)
        _fill_gaps(pieces, times)
        tracks[number] = _doubt_changes(pieces, times)
        _steady_covers(logs[number], times)
    numbers: dict[_Person | None, int] = {}
    for piece in sorted(itertools.chain(*tracks.values()), key=lambda piece: (piece.first, piece.track)):
        numbers.setdefault(piece.person, len(numbers) + 1)
    tracklets = []
    for number, pieces in tracks.items():
        worn = logs[number].worn
        doubtful = worn or logs[number].confidence < SURE
        # A guess stays by itself, since the next may be another's face.
        groups = itertools.groupby(pieces, lambda each: (each.person, each.sure, each.likely and each))
        for (person, sure, guessed), group in groups:
            frames = (alike := list(group))[0].first, alike[-1].last
            tracklets.append(Tracklet(number, *frames, numbers[person], sure, doubtful, worn, bool(guessed)))
    return tuple(tracklets)


def _pieces(number: int, log: TrackLog, times: Array, matcher: Matcher) -> Iterator[_Piece]:
    """A track, cut at each gap and break, and wherever it comes to show someone else."""
    edges, smeared = {log.first, *log.breaks}, set(log.smeared)
    views = [frame for frame in log.views if frame not in smeared]
    templates = [each for frame, each in zip(log.views, log.templates, strict=True) if frame not in smeared]
    for first, last, problem in log.runs():
        edges |= {first, last + 1} if problem in GAPS else set()
    for first, end in itertools.pairwise(sorted({*edges, log.last + 1})):
        problem = log.run_at(first)[1]
        piece = _Piece(number, first, end - 1, problem if problem in GAPS else None)
        index, stop = bisect_left(views, first), bisect_left(views, end)
        while index < stop and not piece.gap:
            piece.total, piece.views, known = templates[index], 1, index
            for later in range(index + 1, stop):
                if templates[later] @ unit(piece.total) >= fair_bar(matcher):
                    if later > known + 1:  # the mesh may have sat on a hand
                        log.cover(views[known + 1], views[later] - 1, UNRECOGNISED)
                    piece.total, piece.views, known = piece.total + templates[later], piece.views + 1, later
                elif times[views[later]] - times[views[known + 1]] > LONGEST_HAND:
                    break
            if (index := known + 1) < stop:
                yield replace(piece, last=views[index] - 1)
                piece = _Piece(number, views[index], end - 1, follows=True)
        yield piece


def _cover_dissolves(
    log: TrackLog, pieces: list[_Piece], times: Array, matcher: Matcher, outline: Callable[[int], Array]
) -> None:
    """Where a track changes person in a dissolve, both faces show in one place for as long as that lasts."""
    means = [(each, unit(each.total)) for each in pieces if each.total is not None]
    for (_, one), (later, other) in itertools.pairwise(means):
        if later.follows or one @ other < sure_bar(matcher):
            index = bisect_left(log.views, later.first)
            before, after = log.views[index - 1 : index + 1]
            start, stop = np.searchsorted(times, times[later.first] + np.array([-_DISSOLVE, _DISSOLVE]))
            frames = range(max(start, log.first), min(stop, log.last + 1))
            if ends := mixed(np.array([outline(frame) for frame in frames])):
                first, last = (frames[each] for each in ends)
                if first <= after and before <= last:
                    log.cover(first, last, DISSOLVING, keep=(LOST,))


def _recognise(
    piece: _Piece, track: list[_Piece], people: list[_Person], log: TrackLog, times: Array, matcher: Matcher
) -> None:
    assert piece.total is not None
    mean = unit(piece.total)
    scores = {person: float(unit(person.total) @ mean) for person in people if person.total is not None}
    scenes = itertools.groupby(track, lambda each: each.gap == DISSOLVING)
    scene = next(own for _, group in scenes if piece in (own := list(group)))
    near = min(
        (each for each in scene if each.person), key=lambda each: abs(each.first - piece.first), default=None
    )
    presumed = near.person if near else None
    usual = spare_bar(matcher) if piece.views >= _MANY_VIEWS else fair_bar(matcher)
    for person in sorted(scores, key=lambda person: -scores[person]):
        least = fair_bar(matcher, -1) if person is presumed else usual
        if scores[person] >= least and person.is_free_for(piece):
            person.take(piece, sure=scores[person] >= sure_bar(matcher))
            piece.likely = not piece.sure
            person.total = person.total + piece.total if piece.sure else person.total
            return
    if presumed and times[piece.last] - times[piece.first] < LONGEST_HAND:
        presumed.take(piece, sure=False)
        log.cover(piece.first, piece.last, UNRECOGNISED)
    else:
        people.append(_Person(piece.total))
        people[-1].take(piece, sure=True)


def _let_go(pieces: list[_Piece], log: TrackLog, logs: Mapping[int, TrackLog]) -> None:
    """A track may go off with a hand that hid its face. Once that face is surely back, on a new track, no
    place is held for it. Wherever a detector still sees something, the cover stays."""
    last = next((each for each in reversed(pieces) if each.person), None)
    if not (last and last.person and last.sure and log.problems[-1] == LOST):
        return
    if any(problem == HIDDEN for first, _, problem in log.runs() if first > log.views[-1]):
        back = (
            each.first for each in last.person.pieces if each.sure and logs[each.track].first > log.views[-1]
        )
        end = max(min([*back, log.last + 1]), log.starts[-1])
        log.shorten(0, log.last + 1 - end)
        pieces[:] = (each for each in pieces if each.first < end)
        pieces[-1].last = log.last


def _bridge(pieces: list[_Piece], times: Array) -> None:
    """A half-hidden face that is likely someone's is surely so, if it is just before and just after."""
    firm = [index for index, each in enumerate(pieces) if each.person and not each.likely]
    for before, after in itertools.pairwise(firm):
        if _is_brief_gap(pieces[before], pieces[after], between := pieces[before + 1 : after], times):
            for each in between:
                each.sure, each.likely = each.person is pieces[before].person, False


def _is_brief_gap(one: _Piece, other: _Piece, between: list[_Piece], times: Array) -> bool:
    return (
        one.sure
        and other.sure
        and all(each.person in (None, one.person) and each.gap in (None, LOST) for each in (*between, other))
        and bool(times[other.first] - times[one.last] <= _BRIEF)
    )


def _fill_gaps(pieces: list[_Piece], times: Array) -> None:
    """Give a person to a track's pieces that have no template.

    Only a brief gap in one person's is sure, and the hold at either end: no face was seen there at all, and
    anyone else's has a track and a hold of its own.
    """
    if not any(each.person for each in pieces):
        _Person(None).take(max(pieces, key=lambda each: (not each.gap, each.last - each.first)), sure=True)
    known = [index for index, each in enumerate(pieces) if each.person]
    for before, after in itertools.pairwise([-1, *known, len(pieces)]):
        between, ends = (
            pieces[before + 1 : after],
            [pieces[n] for n in (before, after) if 0 <= n < len(pieces)],
        )
        if len(ends) == 2:
            sure = _is_brief_gap(ends[0], ends[1], between, times)
        else:
            sure = ends[0].sure and all(each.gap == LOST for each in between)
        for each in between:
            each.person, each.sure = ends[0].person, sure


def _doubt_changes(pieces: list[_Piece], times: Array) -> list[_Piece]:
    """Where one face turns into another in another way, both may show for a while, so neither is spared."""
    changes = [
        times[later.first]
        for earlier, later in itertools.pairwise(pieces)
        if later.follows and not (later.person is earlier.person and later.sure and earlier.sure)
    ]
    spans = [np.searchsorted(times, (time - _DOUBT, time + _DOUBT)).tolist() for time in changes]
    cut = []
    for piece in pieces:
        edges = {edge for span in spans for edge in span if piece.first < edge <= piece.last}
        for first, end in itertools.pairwise(sorted({piece.first, *edges, piece.last + 1})):
            part = replace(piece, first=first, last=end - 1)
            near = any(start <= first < stop for start, stop in spans)
            cut.append(replace(part, sure=False, likely=False) if near else part)
    return cut


def _steady_covers(log: TrackLog, times: Array) -> None:
    """A face on the edge of what can be altered would blink between its cover and its new self."""
    runs = list(log.runs())
    log.starts, log.problems = [], []
    for index, (first, last, problem) in enumerate(runs):
        brief = 0 < index < len(runs) - 1 and times[last + 1] - times[first] < _BRIEF
        log.note(first, problem or (runs[index - 1][2] if brief else None))


def mean_template(tracklets: Sequence[Tracklet], logs: Mapping[int, TrackLog]) -> Array | None:
    """Of the frames that are surely one person's, or failing that of all theirs. None without a view."""
    for chosen in ([each for each in tracklets if each.sure], tracklets):
        templates = [
            template
            for each in chosen
            for view, template in zip(logs[each.track].views, logs[each.track].templates, strict=True)
            if each.first <= view <= each.last
        ]
        if templates:
            return unit(np.sum(templates, axis=0))
    return None


def apart_from_lookalikes(
    edit: Edit, logs: Mapping[int, TrackLog], reference: Array, matcher: Matcher
) -> Edit:
    """With the tracklets that a reference surely shows as someone new, if they were `guessed` to be a person
    whom it does not."""

    def shows(tracklets: Sequence[Tracklet]) -> bool:
        mean = mean_template(tracklets, logs)
        return mean is not None and bool(mean @ reference >= sure_bar(matcher))

    parted: list[Tracklet] = []
    for lane in edit.lanes.values():
        for each in () if shows(lane) else lane:
            if each.guessed and not each.sure and shows([each]) and not any(map(each.meets, parted)):
                edit = edit.split(each, each.first)
                parted.append(edit.tracklet_at(each.track, each.first))
    for each in parted[1:]:
        edit = edit.merged(each.person, parted[0].person)
    return edit


def referenced(
    lanes: Mapping[int, Sequence[Tracklet]],
    logs: Mapping[int, TrackLog],
    references: Sequence[Array],
    matcher: Matcher,
) -> set[int]:
    """The people whom the references show. After its best, a reference takes in only those whom it surely
    shows, and never two who are in view together."""
    means = {number: mean_template(lane, logs) for number, lane in lanes.items()} if len(references) else {}
    found = set()
    for reference in references:
        scores = {number: float(mean @ reference) for number, mean in means.items() if mean is not None}
        taken: list[Tracklet] = []
        for number in sorted(scores, key=lambda number: -scores[number]):
            own = [each for each in lanes[number] if each.sure]
            least = sure_bar(matcher) if taken else spare_bar(matcher)
            if scores[number] >= least and not any(a.meets(b) for a in own for b in taken):
                found.add(number)
                taken += own
    return found
