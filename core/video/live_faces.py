"""Deciding, frame by frame, what happens to each of a camera's faces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.attempt import FIRST
from guise.core.domain.outcome import STILL_MATCHED
from guise.core.domain.recipe import Recipe
from guise.core.model_set import Models
from guise.core.protect.pipeline import Analysis, analyse
from guise.core.schemes.plan import Options
from guise.core.tracking.motion import likeness, thumbnail
from guise.core.tracking.tracker import Tracked
from guise.core.video.gallery import Gallery, Identity
from guise.core.video.linking import GAPS, UNRECOGNISED
from guise.core.video.live_check import LiveCheck
from guise.core.video.painting import FrameFace
from guise.core.video.recipes import identity_source, recipe_for
from guise.core.video.reidentifying import TrackIdentity
from guise.core.video.tracks import CHANGED

_FICKLE = 0.8  # seconds; a face that was clear for less must stay clear this long to be altered again
_FRESH = 3.0  # seconds after which a face's last analysis no longer steadies the next


@dataclass(eq=False)
class _TrackState:
    """`looks` is a thumbnail of the face as last recognised, and `relapse` why it was covered again soon
    after it came clear."""

    who: TrackIdentity
    check: LiveCheck = field(default_factory=LiveCheck)
    analysis: Analysis | None = None
    analysed: float = 0.0
    looks: Array | None = None
    clear_since: float | None = None
    relapse: str | None = None

    def problem(self, own: str | None, now: float) -> str | None:
        """Why to cover the face. Without the wait, it would blink between its cover and its new self."""
        if own:
            if self.clear_since is not None and now - self.clear_since < _FICKLE:
                self.relapse = own
            self.who.broken, self.clear_since = True, None
            return own
        self.clear_since = now if self.clear_since is None else self.clear_since
        self.relapse = self.relapse if now - self.clear_since < _FICKLE else None
        return self.relapse


@dataclass(eq=False)
class LiveFaces:
    """`recipe`, and the people's `own` by their numbers, may be replaced between frames. `source` names the
    camera in a pseudonym's registry."""

    recipe: Recipe
    models: Models
    source: Path
    options: Options = field(default_factory=Options)
    checked: bool = True
    own: Mapping[int, Recipe] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._tracks: dict[int, _TrackState] = {}
        self._chosen: dict[int, Array] = {}

    @cached_property
    def gallery(self) -> Gallery:
        return Gallery(self.models.matcher)

    def restart(self) -> None:
        """Forget the tracks and keep the people, for a run that begins somewhere else."""
        self._tracks = {}
        self.gallery.forget_times()

    def assign(self, pixels: Pixels, faces: Sequence[Tracked], now: float, *, cut: bool) -> list[FrameFace]:
        """For the frame at time `now`."""
        self._tracks = {
            each.track: self._tracks.get(each.track) or _TrackState(TrackIdentity(now)) for each in faces
        }
        if cut:
            self.gallery.forget_times()
        for each in faces:
            who = self._tracks[each.track].who
            who.jumped |= each.jumped and (cut or not (who.broken or each.face.problem))
            who.broken |= each.jumped
            if cut or each.jumped or each.face.problem in GAPS:
                who.reference = None
        references = self._references()
        return [self._face(pixels, each, references, now) for each in faces]

    def _references(self) -> list[Array]:
        """The templates of those to spare. Someone who is chosen is known by their face at that moment.

        One who is away is known by their first, since the gallery may take a stranger for them.
        """
        here = [state.who.person for state in self._tracks.values()]
        spared = {number for number, recipe in self.own.items() if recipe.action == "spare"}
        for who in (state.who for state in self._tracks.values()):
            if who.person and who.person.number in spared and who.template is not None and not who.broken:
                self._chosen.setdefault(who.person.number, who.template)
        for person in self.gallery.people:
            if person.number in spared and person not in here:
                self._chosen.setdefault(person.number, person.views[0])
        self._chosen = {number: template for number, template in self._chosen.items() if number in spared}
        return [*self.options.references, *self._chosen.values()]

    def _face(self, pixels: Pixels, tracked: Tracked, references: list[Array], now: float) -> FrameFace:
        state = self._tracks[tracked.track]
        who, matcher = state.who, self.gallery.matcher
        steady = state.analysis if not who.jumped and now - state.analysed < _FRESH else None
        analysis = analyse(pixels, tracked.face, self.models, steady=steady)

        def spared() -> bool:
            """A choice that names the person comes before a reference."""
            own = self.own.get(who.person.number) if who.person else None
            return any(who.reference is each for each in references) and (not own or own.action == "spare")

        def unaltered(problem: str | None) -> FrameFace:
            number = who.person.number if who.person else None
            recipe = self._asked(who.person)
            if spared():
                recipe = replace(recipe, action="spare")
            child = who.person.child if who.person else analysis.child  # a hand before a face has no age
            hidden = replace(analysis, fit=None, problem=problem, child=child)
            return FrameFace(tracked.track, number, hidden, recipe)

        problem = state.problem(analysis.problem, now)
        if analysis.problem or (keypoints := analysis.face.keypoints) is None:
            return unaltered(problem)
        if problem and not spared():
            return unaltered(problem)
        state.analysed, looks = now, thumbnail(pixels, analysis.face.box)
        due = who.broken or state.check.is_due(analysis, now)
        changed = state.looks is None or likeness(state.looks, looks) < CHANGED
        # While anyone is spared, every frame is looked at: a slip of the track would show a stranger.
        if due or changed or references:
            template, before = matcher.embed([(pixels, keypoints)])[0], who.person
            others = [other.who for other in self._tracks.values() if other is not state]
            who.match(template, references, others, matcher)
            if not who.identify(template, now, self.gallery, others, changed=changed):
                return unaltered(UNRECOGNISED)
            state.looks = looks
            if before and (before is not who.person or before.similarity(template) < matcher.catch_threshold):
                analysis, due = analyse(pixels, tracked.face, self.models), True  # someone else steadied it
            if due and who.person:  # a sudden change may be half a hand
                who.person.learn(template)
        state.analysis, person = analysis, who.person
        assert person is not None
        person.last_seen, person.child = now, person.child or analysis.child
        if spared():
            return unaltered(None)
        asked = self._asked(person)
        if (person.asked, person.source) != (asked, identity_source(asked, self.options)):
            self._make_recipe(person, asked)
            state.check.outdate(now)
        analysis = replace(analysis, child=person.child)
        if due:
            state.check.run(pixels, analysis, person, now, matcher if self.checked else None)
        if state.check.exposed:
            return unaltered(STILL_MATCHED)
        assert person.recipe is not None
        face = FrameFace(tracked.track, person.number, analysis, person.recipe, person.attempt)
        checked = state.check.outcome if face.action == "altered" else None
        doubt = person.number in self._chosen
        return replace(face, checked=checked and replace(checked, box=analysis.face.box), maybe_spared=doubt)

    def _asked(self, person: Identity | None) -> Recipe:
        """For a face that is not surely someone spared."""
        recipe = self.own.get(person.number, self.recipe) if person else self.recipe
        return replace(recipe, action=self.recipe.action) if recipe.action == "spare" else recipe

    def _make_recipe(self, person: Identity, asked: Recipe) -> None:
        """A slider changes a person's attributes, and leaves their drawn face as it is."""
        source, before = identity_source(asked, self.options), person.recipe
        if before and source == person.source:
            recipe = replace(asked, seed=before.seed, residual=before.residual)
        else:
            recipe = recipe_for(asked, person.number, person.views[0], self.source, self.models, self.options)
            person.attempt, person.settled = FIRST, False
        person.asked, person.source, person.recipe = asked, source, recipe
