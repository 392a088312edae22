"""The second pass: any frame, from the analysis and an edit. Preview and export both come from here."""

import itertools
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from guise.core.analysis.analysis import FADE, Key
from guise.core.analysis.keyframes import HIDDEN, Measured, in_frame, measure
from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.face import Face
from guise.core.domain.outcome import STILL_MATCHED, Outcome, Risk
from guise.core.domain.recipe import Recipe
from guise.core.media.video.frame import Frame
from guise.core.media.video.reader import VideoReader
from guise.core.model_set import Models
from guise.core.protect.check import judged
from guise.core.protect.pipeline import Analysis
from guise.core.schemes.plan import Options
from guise.core.tracking.track import LOST
from guise.core.video.analysis import VideoAnalysis
from guise.core.video.edit import Edit, Tracklet
from guise.core.video.light import steadily_lit
from guise.core.video.linking import mean_template
from guise.core.video.painting import FrameFace, Shown, paint
from guise.core.video.recipes import identity_source, recipe_for
from guise.core.video.settling import Portraits, portraits_of, settle

_Value = TypeVar("_Value")
_SPARE_ROOM = 16  # things that are remembered besides those that the last frame used
_FAR = 40e6  # pixels to decode, which take as long as a draft does: 43 frames of 720p


class _Recent:
    """Remembers what was used since the last `sweep` but one, and a little more."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._used: set[Hashable] = set()

    def __contains__(self, name: Hashable) -> bool:
        return name in self._values

    def get(self, name: Hashable, make: Callable[[], _Value]) -> _Value:
        value: _Value = self._values.pop(name) if name in self._values else make()
        self._values[name] = value
        self._used.add(name)
        return value

    def sweep(self) -> None:
        for name in list(self._values)[: -len(self._used) - _SPARE_ROOM]:
            del self._values[name]
        self._used = set()


@dataclass(frozen=True, eq=False)
class NewPerson:
    """What someone is turned into: their own `recipe`, the `attempt` that was settled on, and the worst
    `similarity` that it leaves in their portraits."""

    recipe: Recipe
    portraits: Portraits
    attempt: Attempt
    similarity: float | None


@dataclass(frozen=True)
class Stretch:
    """Frames of a tracklet that have one outcome. It is `worn` as in `TrackLog`, and `lost` where
    only its place is held."""

    tracklet: Tracklet
    first: int
    last: int
    outcome: Outcome
    worn: bool = False
    lost: bool = False

    @property
    def needs_a_look(self) -> bool:
        outcome = self.outcome
        covered = outcome.action == "covered" and bool(outcome.concerns)
        return self.worn or covered or outcome.risk >= Risk.DOUBT


def moments(stretches: Iterable[Stretch]) -> list[Stretch]:
    """By time, one for each row of a person's stretches that need a look: the first in which the face shows.

    Shown only its empty place, someone would dismiss a real face.
    """
    rows: list[list[Stretch]] = []
    for each in sorted(stretches, key=lambda each: (each.tracklet.person, each.tracklet.track, each.first)):
        if each.needs_a_look:
            if not rows or (rows[-1][-1].tracklet.person, rows[-1][-1].last + 1) != (
                each.tracklet.person,
                each.first,
            ):
                rows.append([])
            rows[-1].append(each)
    firsts = (min(row, key=lambda each: each.lost) for row in rows)
    return sorted(firsts, key=lambda each: (each.first, each.tracklet.person))


@dataclass(eq=False)
class VideoRenderer:
    """For one thread at a time. Unless `checked`, the first face drawn is taken. Close it when done.

    A copy by `dataclasses.replace` shares what is settled, and may settle people on another thread.
    """

    source: Path
    video: VideoAnalysis
    models: Models
    options: Options
    checked: bool = True
    scrubbing: bool = True
    """Whether frames are asked for in any order, which is worth some memory."""
    exposures: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    """For each person, the first and last frames of the spans in which a saved frame still matched."""
    latest: dict[int, tuple[Attempt, float | None, bool] | None] = field(default_factory=dict)
    """For each person so far: the last attempt, its similarity, and whether they look like a child."""
    settled: dict[Hashable, tuple[Attempt, float | None]] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        self._frames, self._drafts, self._people = _Recent(), _Recent(), _Recent()
        self._last: tuple[int, Frame] | None = None
        self.go_on: Callable[[], object] | None = None
        """Is called while it decodes its way to a frame, and may raise to give that up."""

    @cached_property
    def _reader(self) -> VideoReader:
        return VideoReader(self.source, remember=self.scrubbing)

    def frame(self, number: int) -> Frame:
        """An original."""
        if self._last is None or self._last[0] != number:
            self._last = number, self.video.original(number, self._reader, self.go_on)
        return self._last[1]

    def show(self, edit: Edit, number: int, *, strict: bool = False, hurried: bool = False) -> Shown:
        """A frame as it will be exported, with the evidence of the portraits. For `hurried`, see `person`."""
        faces = [self._with_evidence(face) for face in self.faces(edit, number, hurried=hurried)]
        return paint(
            self.frame(number), faces, self.video.seam, strict=strict, regions=edit.regions_at(number)
        )

    def is_far(self, edit: Edit, number: int) -> bool:
        """Whether showing a frame takes so much decoding that a `draft` should come first."""
        needed = set() if self._last and self._last[0] == number else {number}
        for track, face in self.video.faces(number).items():
            if self._plan(edit, edit.tracklet_at(track, number), number, face)[1]:
                needed |= {n for n in self._anchors(track, number) if (track, n) not in self._frames}
        return any(self._reader.way_to(float(self.video.times[n])) > _FAR for n in needed)

    def draft(self, edit: Edit, number: int, *, strict: bool = False) -> Shown:
        """As `show` when hurried, but from the analysis's proxy."""
        drafter = _Drafter(**{each.name: getattr(self, each.name) for each in fields(self)})
        drafter._frames, drafter._people, drafter._reader = self._drafts, self._people, self._reader
        return drafter.show(edit, number, strict=strict, hurried=True)

    def _with_evidence(self, face: FrameFace) -> FrameFace:
        known = self.latest.get(face.person or 0)
        if known is None or known[1] is None or face.action != "altered":
            return face
        return replace(face, checked=judged(face.outcome, known[1], self.models.matcher, encoded=False))

    def stretches(self, edit: Edit) -> Iterator[Stretch]:
        """What is planned for every tracklet, as far as its person is settled. Any thread may ask."""
        for each in edit.tracklets:
            log, person = self.video.logs[each.track], each.person
            spans = [
                *((span.first, span.last) for span in edit.person(person).spans),
                *self.exposures.get(person, ()),
            ]
            edges = {*log.starts, *(edge for first, last in spans for edge in (first, last + 1))}
            inside = sorted(edge for edge in edges if each.first < edge <= each.last)
            for first, end in itertools.pairwise([each.first, *inside, each.last + 1]):
                plan, alterable = self._plan(
                    edit, each, first, Face((0, 0, 1, 1), 1, problem=log.run_at(first)[1])
                )
                if alterable and (known := self.latest.get(person, (FIRST, None, False))):
                    plan = replace(
                        plan, analysis=replace(plan.analysis, problem=None, child=known[2]), attempt=known[0]
                    )
                outcome, lost = self._with_evidence(plan).outcome, log.run_at(first)[1] == LOST
                yield Stretch(each, first, end - 1, outcome, log.worn, lost)

    def person(self, edit: Edit, number: int, *, hurried: bool = False) -> NewPerson | None:
        """None for someone who is never seen clearly. If `hurried`, as while a slider moves, a recipe that
        has not been settled yet borrows the person's last attempt."""
        lane = edit.kept(number)
        if not (portraits := self._portraits(lane)):
            self.latest[number] = None
            return None
        asked, start = replace(edit.recipe_of(number), action="alter"), edit.person(number).start
        plain = Recipe(identity=asked.identity, seed=asked.seed)  # or a slider would open the registry
        parted = edit.parted_from(number, self.video.tracklets) if asked.identity == "pseudonym" else ()
        earlier = [self._identity(edit, n, plain) for n in parted if n < number]
        own = self._identity(edit, number, plain)
        assert own is not None
        if own in earlier:  # too alike for the registry to tell apart
            own = own.reseeded("person", number)
        recipe = replace(asked, seed=own.seed, residual=own.residual)
        if (name := (lane, recipe, start)) not in self.settled:
            if hurried:
                return NewPerson(recipe, portraits, (self.latest.get(number) or (start,))[0], None)
            self.settled[name] = (
                settle(portraits, recipe, start, self.models.matcher) if self.checked else (start, None)
            )
        self.latest[number] = *self.settled[name], portraits.views[0][1].child
        return NewPerson(recipe, portraits, *self.settled[name])

    def _portraits(self, lane: tuple[Tracklet, ...]) -> Portraits | None:
        return self._people.get(lane, lambda: portraits_of(self.video, lane, self.models))

    def _identity(self, edit: Edit, number: int, plain: Recipe) -> Recipe | None:
        """`plain` as the person's own. They are none of those in view with them, or parted from them."""
        lane = edit.kept(number)

        def make() -> Recipe | None:
            if not (own := self._portraits(lane)):
                return None
            parted = edit.parted_from(number, self.video.tracklets)
            beside = (
                mean_template(edit.kept(n), self.video.logs)
                for n, other in edit.lanes.items()
                if n in parted or (n != number and any(a.meets(b) for a in lane for b in other))
            )
            return recipe_for(plain, number, own.template, self.source, self.models, self.options, beside)

        return self._people.get((lane, identity_source(plain, self.options)), make)

    def sweep(self) -> None:
        """Let go of most that has not been used since the last time."""
        self._frames.sweep()
        self._people.sweep()

    def faces(
        self, edit: Edit, number: int, frame: Frame | None = None, *, hurried: bool = False
    ) -> list[FrameFace]:
        """What happens in a frame. Given each `frame` in turn, it reads only keys that lie ahead."""
        if frame:
            self._last = number, frame
        self.sweep()
        plans = []
        for track, face in self.video.faces(number).items():
            plan, alterable = self._plan(edit, tracklet := edit.tracklet_at(track, number), number, face)
            plans.append((plan, self.person(edit, tracklet.person, hurried=hurried) if alterable else None))
        # In order, since the decoder goes forwards cheaply.
        tracks = [plan.track for plan, new in plans if new]
        for earlier, track in sorted((n, each) for each in tracks for n in self._anchors(each, number)):
            self._measured(track, earlier)
        return [self._altered(plan, new, number) if new else plan for plan, new in plans]

    def _plan(self, edit: Edit, tracklet: Tracklet, number: int, face: Face) -> tuple[FrameFace, bool]:
        """A face as it is if it cannot be altered, and whether to try."""
        asked, action = edit.recipe_of(tracklet.person), edit.action_at(tracklet.person, number)
        if doubt := action == "spare" and not tracklet.sure:
            action = "cover" if "cover" in (asked.action, edit.recipe.action) else "alter"
        exposed = any(first <= number <= last for first, last in self.exposures.get(tracklet.person, ()))
        problem = face.problem or (STILL_MATCHED if exposed and action == "alter" else None)
        if alterable := action == "alter" and not (problem or tracklet.dismissed):
            problem = HIDDEN
        face = replace(face, doubtful=tracklet.doubtful, child=edit.person(tracklet.person).child)
        analysis = Analysis(face, self.models, problem=problem)
        recipe = replace(asked, action=action)
        plan = FrameFace(tracklet.track, tracklet.person, analysis, recipe)
        in_front = not face.problem and number not in self.video.logs[tracklet.track].overlaps
        return replace(plan, dismissed=tracklet.dismissed, maybe_spared=doubt, in_front=in_front), alterable

    def _anchors(self, track: int, number: int) -> list[int]:
        """The frames of a face's latest sample, its latest key and, while that fades in, the key before.

        A face that is coming clear has one key, the last of that time: the others would show half of it.
        """
        log = self.video.logs[track]
        start = max([log.run_at(number)[0], *log.breaks[: bisect_right(log.breaks, number)][-1:]])

        def latest(frames: list[int], until: int) -> int:
            index = bisect_right(frames, until)
            return max(frames[index - 1], start) if index else start

        clearing = log.clearing(number)
        key = latest(log.keys, max(number, clearing.stop - 1))
        fades = key > start and key not in clearing and number - key < FADE - 1
        fading = [latest(log.keys, key - 1)] * fades
        return [latest(log.samples, number), key, *fading]

    def _measured(self, track: int, number: int) -> Measured | None:
        def make() -> Measured | None:
            log, mesh = self.video.logs[track], self.video.faces(number)[track].landmarks
            assert mesh is not None
            pixels = self.video.seam.unroll(self.frame(number)).pixels
            key = number in log.keys or number == log.run_at(number)[0]
            return measure(number, pixels, mesh, self.models, key=key)

        return self._frames.get((track, number), make)

    def _altered(self, plan: FrameFace, new: NewPerson, number: int) -> FrameFace:
        latest, *keys = (self._measured(plan.track, n) for n in self._anchors(plan.track, number))
        if latest is None:
            return plan

        def key_of(measured: Measured) -> Key:
            key = self._frames.get((measured, new.portraits), lambda: measured.key(new.portraits.traits))
            return self._frames.get((key, latest), lambda: key.under(latest.sample))

        painted = [key_of(each) for each in keys if each] or [key_of(latest)]
        analysis = in_frame(number, plan.analysis.face, self.models, latest.sample, painted)
        assert analysis.fit is not None
        shares = tuple((key.sample, share) for key, share in analysis.fit.keys)
        sample = self._frames.get((latest, shares), lambda: steadily_lit(latest.sample, shares))
        analysis = replace(analysis, fit=replace(analysis.fit, sample=sample))
        return replace(plan, analysis=analysis, recipe=new.recipe, attempt=new.attempt)

    def close(self) -> None:
        if "_reader" in vars(self):
            self._reader.close()


class _Drafter(VideoRenderer):
    def _anchors(self, track: int, number: int) -> list[int]:
        """A face is painted on its latest sample, which saves measuring its keys."""
        return super()._anchors(track, number)[:1]

    def frame(self, number: int) -> Frame:
        pixels = self.video.proxy(number, self._reader.format.size)
        return Frame(pixels, Fraction(self.video.times[number]), 1 / self._reader.format.rate)
