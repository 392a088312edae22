"""Giving each tracked face its person's recipe, and checking now and then that it still hides them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.errors import UsageError
from guise.core.domain.outcome import STILL_MATCHED, Outcome
from guise.core.domain.recipe import Recipe
from guise.core.geometry.pose import Pose
from guise.core.mmda.model import FaceModel
from guise.core.model_set import Models
from guise.core.protect.check import cover_bar, protect
from guise.core.protect.pipeline import Analysis, analyse
from guise.core.schemes.diversity import l_diverse
from guise.core.schemes.keys import load_key
from guise.core.schemes.plan import Options, pseudonym_seeds
from guise.core.schemes.sparing import spare_bar
from guise.core.schemes.subject import Subject
from guise.core.tracking.motion import likeness, thumbnail
from guise.core.tracking.tracker import Tracked
from guise.core.video.people import People, Person

UNRECOGNISED = "not yet recognised"
_CHECK_EVERY = 1.0  # seconds
_CHECK_SOON = 0.3  # seconds; after a slider has moved, or a face has matched or nearly so
_CHECK_SOONEST = 0.15  # seconds; after the face has come much nearer, or turned
_NEARER, _TURNED = 1.3, math.radians(20)
_CHANGED = 0.7  # likeness to the face as last recognised, below which the recogniser is asked again
_LONGEST_PENALTY = 2.4  # seconds
_HESITATION = 0.4  # seconds for which a face stays covered if it may be someone who was just lost
_LONGEST_HAND = 1.5  # seconds for which it does so if it no longer looks like the track's person
_UNCOVERED = 0.7  # the similarity that ends that wait; half a face beside a hand has less
_FICKLE = 0.8  # seconds; a face that was clear for less must stay clear this long to be altered again
_FRESH = 3.0  # seconds after which a face's last analysis no longer steadies the next


def check_request(recipe: Recipe, model: FaceModel, options: Options) -> None:
    """Refuse what cannot be done to moving pictures, before any work."""
    model.check(recipe)
    if recipe.identity == "k-same" or options.proportions or options.table:
        raise UsageError("k-same, proportions and people tables need a batch of photos; a video has none")
    if recipe.identity == "pseudonym":
        if options.key_file is None:
            raise UsageError("pseudonyms need a key; `guise key new FILE` makes one")
        load_key(options.key_file)


@dataclass(frozen=True, eq=False)
class Part:
    """What happens to one face in one frame. `verdict` is set in the frames where the result was checked."""

    track: int
    person: int | None
    analysis: Analysis
    recipe: Recipe
    attempt: Attempt = FIRST
    verdict: Outcome | None = None

    @property
    def outcome(self) -> Outcome:
        return self.verdict or self.analysis.outcome(self.recipe, self.attempt)

    @property
    def action(self) -> str:
        return self.outcome.action

    @property
    def reason(self) -> str | None:
        """Why it is covered."""
        return self.outcome.reason


@dataclass(eq=False)
class _Role:
    """What is carried along one track."""

    began: float
    person: Person | None = None
    analysis: Analysis | None = None
    analysed: float = 0.0
    due: float = 0.0
    """The time of the next check."""
    passed: tuple[float, Pose] | None = None
    """When, and in what pose, it passed the last."""
    looks: Array | None = None
    """A thumbnail of the face as last recognised."""
    broken: bool = True
    """Whether the face has been out of clear sight since it was last recognised."""
    jumped: bool = False
    hesitating_since: float | None = None
    clear_since: float | None = None
    relapse: str | None = None
    """Why it was covered again soon after it came clear."""
    exposed: bool = False
    penalty: float = _CHECK_SOON
    """Seconds for which the next match keeps it covered."""
    reference: int | None = None
    """Which of the references to spare it is."""

    def hesitates(self, now: float, seconds: float) -> bool:
        """Whether to go on waiting for the recogniser to know the face, which it is asked in each frame."""
        self.broken = True
        self.hesitating_since = now if self.hesitating_since is None else self.hesitating_since
        return now - self.hesitating_since < seconds


def _seen_anew(role: _Role, analysis: Analysis, now: float) -> bool:
    """Whether a face shows so much that its last check did not see that the next cannot wait."""
    if role.passed is None or analysis.study is None or now - role.passed[0] < _CHECK_SOONEST:
        return False
    before, pose = role.passed[1], analysis.study.sample.pose
    turn = math.hypot(pose.yaw - before.yaw, pose.pitch - before.pitch)
    return pose.scale > _NEARER * before.scale or turn > _TURNED


@dataclass(eq=False)
class Cast:
    """`recipe` may be replaced between frames. `source` names the video in a pseudonym's registry."""

    recipe: Recipe
    models: Models
    people: People
    source: Path
    options: Options = field(default_factory=Options)
    checked: bool = True
    _roles: dict[int, _Role] = field(default_factory=dict, init=False)

    def restart(self) -> None:
        """Forget the tracks and keep the people, for a run that begins somewhere else."""
        self._roles = {}
        self.people.forget_times()

    def check_next(self) -> None:
        """Check every face in the next frame, even if no time has passed."""
        for role in self._roles.values():
            role.due = -math.inf

    def assign(self, pixels: Pixels, faces: Sequence[Tracked], now: float, *, cut: bool) -> list[Part]:
        """A part for each face of the frame at time `now`."""
        self._roles = {each.track: self._roles.get(each.track) or _Role(now) for each in faces}
        if cut:
            self.people.forget_times()
        for each in faces:
            role = self._roles[each.track]
            role.jumped |= each.jumped and (cut or not (role.broken or each.face.problem))
            role.broken |= each.jumped
        return [self._part(pixels, each, self._roles[each.track], now) for each in faces]

    def _part(self, pixels: Pixels, tracked: Tracked, role: _Role, now: float) -> Part:
        steady = role.analysis if not role.jumped and now - role.analysed < _FRESH else None
        analysis = analyse(pixels, tracked.face, self.models, steady=steady)

        def covered(problem: str | None) -> Part:
            hidden = replace(analysis, study=None, problem=problem)
            return Part(tracked.track, role.person.number if role.person else None, hidden, self.recipe)

        if not analysis.alterable or (keypoints := analysis.face.keypoints) is None:
            if role.clear_since is not None and now - role.clear_since < _FICKLE:
                role.relapse = analysis.problem
            role.broken, role.reference, role.clear_since = True, None, None
            return covered(analysis.problem)
        role.clear_since = now if role.clear_since is None else role.clear_since
        if role.relapse and now - role.clear_since < _FICKLE:  # or it would blink between cover and face
            return covered(role.relapse)
        role.relapse = None
        role.analysed = now
        due = role.broken or now >= role.due or _seen_anew(role, analysis, now)
        looks = thumbnail(pixels, analysis.face.box)
        changed = role.looks is None or likeness(role.looks, looks) < _CHANGED
        # A spared face is looked at in every frame: a slip of the track would show a stranger.
        if due or changed or role.reference is not None:
            matcher, before = self.people.matcher, role.person
            template = matcher.embed([(pixels, keypoints)])[0]
            # A track's first views, as in a fade, are too poor to tell a hand by.
            wary = (changed or role.broken) and now - role.began > _HESITATION
            if not self._identify(role, template, now, wary=wary):
                return covered(UNRECOGNISED)
            role.looks, role.reference = looks, self._reference(role, template)
            if before and (
                before is not role.person or before.similarity(template) < matcher.catch_threshold
            ):
                analysis = analyse(pixels, tracked.face, self.models)  # what steadied it was someone else
                due = True
            if due and role.person:  # a sudden change may be half a hand
                self.people.learn(role.person, template)
        role.analysis, person = analysis, role.person
        assert person is not None
        person.last_seen = now
        if role.reference is not None:
            return Part(tracked.track, person.number, analysis, replace(self.recipe, action="spare"))
        if person.asked != self.recipe:
            self._recast(person)
            role.due = min(role.due, now + _CHECK_SOON)
        verdict = self._check(pixels, role, person, now) if due else None
        assert person.recipe is not None
        if role.exposed:
            return covered(STILL_MATCHED)
        return Part(tracked.track, person.number, analysis, person.recipe, person.attempt, verdict)

    def _identify(self, role: _Role, template: Array, now: float, *, wary: bool) -> bool:
        others = [other for other in self._roles.values() if other is not role and not other.broken]
        elsewhere = [other.person for other in others if other.person]
        known = role.person if role.person not in elsewhere else None
        person = self.people.recognise(template, now, elsewhere, None if role.jumped else known)
        matcher = self.people.matcher
        if known and not role.jumped and (person is None or not role.broken):
            # An unbroken track outweighs the recogniser, unless that is sure of someone else.
            lost = known.similarity(template) < matcher.catch_threshold
            person = person if person and lost and person.similarity(template) >= matcher.threshold else known
        if wary and known and person is known:
            least = matcher.threshold if role.hesitating_since is None else _UNCOVERED
            if known.similarity(template) < least and role.hesitates(now, _LONGEST_HAND):
                return False  # the mesh may sit on a hand, which must not shape their new face
        if person is None and self.people.expected(now, elsewhere) and role.hesitates(now, _HESITATION):
            return False
        role.person = person or self.people.add(template, now)
        role.broken, role.jumped, role.hesitating_since = False, False, None
        return True

    def _reference(self, role: _Role, template: Array) -> int | None:
        """The reference that this face is taken for. No reference spares two faces at once."""
        taken = {other.reference for other in self._roles.values() if other is not role}
        for number, reference in enumerate(self.options.references):
            if number not in taken and template @ reference >= spare_bar(self.people.matcher):
                return number
        return None

    def _recast(self, person: Person) -> None:
        """Make a person's recipe. A slider changes their attributes, and leaves their drawn face as it is."""
        asked, earlier, before = self.recipe, person.asked, person.recipe
        if before and earlier and (earlier.seed, earlier.identity) == (asked.seed, asked.identity):
            # Only what the user changed, so that all that the check added stays.
            names = (each.name for each in fields(asked))
            moved = {
                name: value for name in names if (value := getattr(asked, name)) != getattr(earlier, name)
            }
            recipe = replace(before, **moved)
        else:
            check_request(asked, self.models.face_model, self.options)
            recipe, person.settled = asked.reseeded("person", person.number), False
            person.attempt = FIRST
            if recipe.identity == "pseudonym":
                subject = Subject(self.source, person.number, person.views[0])
                (seed,) = pseudonym_seeds([subject], self.options.key_file, self.people.matcher)
                recipe = replace(recipe, seed=seed)
            elif recipe.identity == "l-diverse":
                residuals = l_diverse(
                    self.models.face_model, person.number, self.options.diversity, asked.seed
                )
                recipe = replace(recipe, residual=residuals[-1])
        person.asked, person.recipe = asked, recipe

    def _check(self, pixels: Pixels, role: _Role, person: Person, now: float) -> Outcome | None:
        """A face that has been shown is not drawn again: it is strengthened or covered."""
        role.due, role.exposed, role.passed = now + _CHECK_EVERY, False, None
        recipe = person.recipe
        assert recipe is not None and role.analysis is not None
        if not self.checked or role.analysis.outcome(recipe).action != "altered":
            return None
        matcher = self.people.matcher
        result = protect(
            pixels, [role.analysis], [recipe], matcher, attempts=[person.attempt], redraw=not person.settled
        )
        role.exposed = result.outcomes[0].action == "covered"
        if not role.exposed:
            person.attempt, person.settled = result.attempts[0], True
            role.passed = (now, study.sample.pose) if (study := role.analysis.study) else None
            close = (result.outcomes[0].similarity or 0) >= (cover_bar(matcher) + matcher.catch_threshold) / 2
            if close and not recipe.recognisable_by_choice:
                role.due = now + _CHECK_SOON
        else:
            # One awkward frame should not cost a second, nor a face that often matches blink all the time.
            role.due, role.penalty = now + role.penalty, min(2 * role.penalty, _LONGEST_PENALTY)
            if not person.settled:  # next time, other faces
                person.attempt = replace(
                    person.attempt, draw=result.attempts[0].draw + (recipe.identity == "replace")
                )
        return result.outcomes[0]
