"""What the user asks of one video, as an immutable value. Frames are counted from 0."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.changes import Change, changed, edited, preset_of, unsparing
from guise.core.domain.face import Box
from guise.core.domain.recipe import Recipe
from guise.core.domain.region import Region


@dataclass(frozen=True)
class Tracklet:
    """Frames `first` to `last` of one of the analysis's tracks, in which it shows one `person`.

    One that is not `sure` is given their new face, but is never spared. It is `guessed` if it shows
    one face throughout, and that is only somewhat like theirs. A `doubtful` one may be no face.
    """

    track: int
    first: int
    last: int
    person: int
    sure: bool = True
    doubtful: bool = False
    dismissed: bool = False
    guessed: bool = field(default=False, compare=False)

    def meets(self, other: "Tracklet") -> bool:
        """Whether the two are in view at the same time."""
        return self.first <= other.last and other.first <= self.last


@dataclass(frozen=True)
class Span:
    """Frames in which a person gets another action than their recipe's."""

    first: int
    last: int
    action: str


@dataclass(frozen=True)
class Person:
    """Without a `recipe` they get everyone's. The check begins at `start`, so a slider keeps their face.

    `child` is as in `Face`.
    """

    name: str = ""
    recipe: Recipe | None = None
    spans: tuple[Span, ...] = ()
    start: Attempt = FIRST
    child: bool = False
    covered_before: bool = field(default=False, compare=False)
    """Whether sparing took them from under a cover."""


@dataclass(frozen=True)
class Mask:
    """A `region` that moves. It has a box for each frame from `first` on; the user set its `keys`."""

    region: Region
    first: int
    boxes: tuple[Box, ...] = field(repr=False)
    keys: tuple[int, ...] = ()

    @property
    def last(self) -> int:
        return self.first + len(self.boxes) - 1

    def at(self, frame: int) -> Region | None:
        if self.first <= frame <= self.last:
            return replace(self.region, box=self.boxes[frame - self.first])
        return None

    def within(self, first: int, last: int) -> "Mask":
        """Cut down to these frames, some of which it must have."""
        first = max(first, self.first)
        boxes = self.boxes[first - self.first : last - self.first + 1]
        return Mask(self.region, first, boxes, tuple(key for key in self.keys if first <= key <= last))


@dataclass(frozen=True)
class Edit:
    """`recipe` is for everyone who has none in `people`. The `tracklets` hold each analysed face once."""

    recipe: Recipe
    tracklets: tuple[Tracklet, ...] = ()
    people: Mapping[int, Person] = field(default_factory=dict)
    masks: tuple[Mask, ...] = ()

    @cached_property
    def lanes(self) -> dict[int, list[Tracklet]]:
        """Each person's tracklets, by the people's numbers and then by time."""
        lanes: dict[int, list[Tracklet]] = {}
        for each in sorted(self.tracklets, key=lambda each: (each.person, each.first)):
            lanes.setdefault(each.person, []).append(each)
        return lanes

    @cached_property
    def _by_track(self) -> dict[int, list[Tracklet]]:
        tracks: dict[int, list[Tracklet]] = {}
        for each in sorted(self.tracklets, key=lambda each: each.first):
            tracks.setdefault(each.track, []).append(each)
        return tracks

    def tracklet_at(self, track: int, frame: int) -> Tracklet:
        pieces = self._by_track[track]
        return pieces[bisect_right(pieces, frame, key=lambda each: each.first) - 1]

    def kept(self, number: int) -> tuple[Tracklet, ...]:
        """A person's lane, less what is dismissed."""
        return tuple(each for each in self.lanes[number] if not each.dismissed)

    def parted_from(self, number: int, linked: Iterable[Tracklet]) -> list[int]:
        """Those whom the analysis `linked` with this person, and whom the user has made other people."""
        groups: dict[int, set[int]] = {}
        for old in linked:
            pieces = (each for each in self._by_track[old.track] if each.meets(old) and not each.dismissed)
            groups.setdefault(old.person, set()).update(each.person for each in pieces)
        return sorted({n for group in groups.values() if number in group for n in group} - {number})

    def person(self, number: int) -> Person:
        return self.people.get(number, Person())

    def recipe_of(self, number: int) -> Recipe:
        return self.person(number).recipe or self.recipe

    def action_at(self, number: int, frame: int) -> str:
        """What is asked for a person in a frame. A later span overrules an earlier one."""
        spans = (span.action for span in self.person(number).spans[::-1] if span.first <= frame <= span.last)
        return next(spans, self.recipe_of(number).action)

    def regions_at(self, frame: int) -> list[Region]:
        return [region for mask in self.masks if (region := mask.at(frame))]

    def with_person(self, number: int, **changes: Any) -> "Edit":
        return replace(self, people={**self.people, number: replace(self.person(number), **changes)})

    def treated(self, number: int, action: str, frames: tuple[int, int] | None = None) -> "Edit":
        """With a person altered, covered or spared: from a first frame to a last, or throughout.

        Sparing throughout leaves the spans that hide them.
        """
        spans = self.person(number).spans
        if frames:
            return self.with_person(number, spans=(*spans, Span(*frames, action)))
        edit = self.rewritten(number, lambda recipe: replace(recipe, action=action))
        return edit.with_person(number, spans=spans if action == "spare" else ())

    def rewritten(self, number: int, change: Change) -> "Edit":
        """With a recipe of the person's own. A cover that is everyone's is theirs too, under sparing."""
        covered = self.person(number).covered_before or self.recipe.action == "cover"
        recipe, covered = edited(self.recipe_of(number), change, covered)
        return self.with_person(number, recipe=recipe, covered_before=covered)

    def unspared(self, number: int) -> "Edit":
        """With a person spared nowhere."""
        old = self.person(number)
        edit = self.rewritten(number, unsparing) if old.recipe else self
        return edit.with_person(number, spans=tuple(span for span in old.spans if span.action != "spare"))

    def reset(self, only: int | None = None) -> "Edit":
        """With the default settings and no sparing, for one person or everyone."""
        edit, defaults = self, preset_of(Recipe())
        for number in self.people if only is None else [only]:
            edit = edit.unspared(number)
            person, asked = edit.person(number), edit.recipe_of(number)
            own = changed(asked, defaults)
            if in_spans := any(span.action == "cover" for span in person.spans):
                own = replace(own, cover=asked.cover, cover_area=asked.cover_area)
            needed = only is not None or in_spans or (person.recipe and own.action == "cover")
            edit = edit.with_person(number, recipe=own if needed else None, start=FIRST)
        return replace(edit, recipe=changed(edit.recipe, defaults)) if only is None else edit

    def with_tracklets(self, chosen: Iterable[Tracklet], **changes: Any) -> "Edit":
        new = {each: replace(each, **changes) for each in chosen}
        return replace(self, tracklets=tuple(new.get(each, each) for each in self.tracklets))

    def merged(self, number: int, into: int) -> "Edit":
        """With one person found to be another, whose treatment they get. Covers and hidden parts stay."""
        old, lane = self.person(number), self.lanes[number]

        def in_lane(parts: list[tuple[int, int]], action: str) -> list[Span]:
            shared = sorted({(max(a, each.first), min(b, each.last)) for a, b in parts for each in lane})
            return [Span(a, b, action) for a, b in shared if a <= b]

        covers = [(span.first, span.last) for span in old.spans if span.action == "cover"]
        if old.recipe and old.recipe.action == "cover" != self.recipe_of(into).action:
            covers = [(each.first, each.last) for each in lane]
        edit = self.with_tracklets(lane, person=into)
        if self.recipe_of(into).action == "spare":  # first, so that they lift no cover
            altered = [(span.first, span.last) for span in old.spans if span.action == "alter"]
            edit = edit.with_person(into, spans=(*in_lane(altered, "alter"), *self.person(into).spans))
        return edit._covered(into, in_lane(covers, "cover"), self.recipe_of(number))

    def split(self, tracklet: Tracklet, frame: int) -> "Edit":
        """With a tracklet, from `frame` on, found to be someone new. A cover stays on them."""
        later = replace(tracklet, first=frame, person=max([*self.lanes, *self.people]) + 1, sure=True)
        earlier = [replace(tracklet, last=frame - 1)] * (frame > tracklet.first)
        others = [each for each in self.tracklets if each != tracklet]
        edit, old = replace(self, tracklets=(*others, *earlier, later)), self.person(tracklet.person)
        covered = old.recipe if old.recipe and old.recipe.action == "cover" else None
        edit = edit.with_person(later.person, recipe=covered)
        spans = [span for span in old.spans if span.action == "cover"]
        return edit._covered(later.person, spans, self.recipe_of(tracklet.person))

    def _covered(self, number: int, spans: list[Span], like: Recipe) -> "Edit":
        """With someone else's covers, and their style too unless the person has one of their own."""
        own, person = self.recipe_of(number), self.person(number)
        mine, common, theirs = ((each.cover, each.cover_area) for each in (own, self.recipe, like))
        styled = spans and mine == common != theirs
        recipe = replace(own, cover=like.cover, cover_area=like.cover_area) if styled else person.recipe
        return self.with_person(number, recipe=recipe, spans=(*person.spans, *spans))
