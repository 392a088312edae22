"""Everyone whom a camera has seen, so that a person keeps one new face through gaps and crossings."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field

from guise.core.domain.arrays import Array
from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.recipe import Recipe
from guise.core.recognition.matcher import Matcher
from guise.core.schemes.clustering import fair_bar

_MOST_PEOPLE = 200  # remembered at a time; beyond it, whoever was seen longest ago is forgotten
_MOST_VIEWS = 8  # templates of one person: the first, and the latest that were unlike the others
_SAME_VIEW = 0.85  # similarity above which a template adds nothing
_JUST_LOST = 3.0  # seconds for which someone who dropped out of sight is expected back


@dataclass(eq=False)
class Identity:
    """`recipe` was made for them from the user's request `asked`; `settled` once it passed the check.

    `child` stays set once they have looked like one.
    """

    number: int
    views: list[Array] = field(repr=False)
    last_seen: float
    asked: Recipe | None = None
    source: Hashable = None
    """The `identity_source` of that request."""
    recipe: Recipe | None = None
    attempt: Attempt = FIRST
    settled: bool = False
    child: bool = False

    def similarity(self, template: Array) -> float:
        return max(float(view @ template) for view in self.views)

    def learn(self, template: Array) -> None:
        """Keep another view, if it shows something new."""
        if self.similarity(template) < _SAME_VIEW:
            self.views = [self.views[0], *self.views[1:][2 - _MOST_VIEWS :], template]


class Gallery:
    """It lives in memory only."""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        self.people: list[Identity] = []
        self._count = 0

    def forget_times(self) -> None:
        """After a cut or a seek, nobody is expected more than anyone else."""
        for person in self.people:
            person.last_seen = min(person.last_seen, -_JUST_LOST)

    def expected(self, now: float, elsewhere: Collection[Identity]) -> list[Identity]:
        """Those who dropped out of sight a moment ago."""
        return [each for each in self.people if each not in elsewhere and now - each.last_seen < _JUST_LOST]

    def recognise(
        self, template: Array, now: float, elsewhere: Collection[Identity], presumed: Identity | None
    ) -> Identity | None:
        """Who this is, of those who are not `elsewhere` in the frame.

        Less likeness will do for someone who is expected, or `presumed` because the track was theirs.
        """
        likely = [*self.expected(now, elsewhere), presumed]
        found = [
            person
            for person in self.people
            if person not in elsewhere
            and person.similarity(template) >= fair_bar(self.matcher, -1 if person in likely else 0)
        ]
        return max(found, key=lambda person: person.similarity(template), default=None)

    def add(self, template: Array, now: float) -> Identity:
        if len(self.people) >= _MOST_PEOPLE:
            self.people.remove(min(self.people, key=lambda person: person.last_seen))
        self._count += 1
        self.people.append(Identity(self._count, [template], now))
        return self.people[-1]
