"""Checking now and then that a camera's new face still hides its person."""

import math
from dataclasses import dataclass, replace

from guise.core.domain.arrays import Pixels
from guise.core.domain.outcome import Outcome
from guise.core.geometry.pose import Pose
from guise.core.protect import check
from guise.core.protect.pipeline import Analysis
from guise.core.recognition.matcher import Matcher
from guise.core.video.gallery import Identity

_EVERY = 1.0  # seconds
_SOON = 0.3  # seconds; after a slider has moved, or a face has matched or nearly so
_SOONEST = 0.15  # seconds; after the face has come much nearer, or turned
_NEARER, _TURNED = 1.3, math.radians(20)
_LONGEST_PENALTY = 2.4  # seconds


@dataclass(eq=False)
class LiveCheck:
    """For one track. The face is to be covered while it is `exposed`. `outcome` is the last check's."""

    exposed: bool = False
    outcome: Outcome | None = None
    _due: float = 0.0
    _passed: tuple[float, Pose] | None = None
    _penalty: float = _SOON

    def is_due(self, analysis: Analysis, now: float) -> bool:
        """Its time has come, or the face shows much that the last check did not see."""
        if now >= self._due:
            return True
        if self._passed is None or analysis.fit is None or now - self._passed[0] < _SOONEST:
            return False
        before, pose = self._passed[1], analysis.fit.alignment.pose
        turn = math.hypot(pose.yaw - before.yaw, pose.pitch - before.pitch)
        return pose.scale > _NEARER * before.scale or turn > _TURNED

    def outdate(self, now: float) -> None:
        """The recipe has changed."""
        self._due, self.outcome = min(self._due, now + _SOON), None

    def run(
        self, pixels: Pixels, analysis: Analysis, person: Identity, now: float, matcher: Matcher | None
    ) -> None:
        """A face that has been shown is not drawn again: it is strengthened or covered."""
        self._due, self.exposed, self._passed, self.outcome = now + _EVERY, False, None, None
        recipe = person.recipe
        assert recipe is not None and analysis.fit is not None
        if matcher is None or analysis.outcome(recipe).action != "altered":
            return
        result = check.protect(
            pixels, [analysis], [recipe], matcher, attempts=[person.attempt], redraw=not person.settled
        )
        (attempt,), (outcome,) = result.attempts, result.outcomes
        self.exposed = outcome.action == "covered"
        if self.exposed:
            # One awkward frame should not cost a second, nor a face that often matches blink all the time.
            self._due, self._penalty = now + self._penalty, min(2 * self._penalty, _LONGEST_PENALTY)
            if not person.settled:  # next time, other faces
                person.attempt = replace(person.attempt, draw=attempt.draw + (recipe.identity == "replace"))
            return
        person.attempt, person.settled, self.outcome = attempt, True, outcome
        self._passed = now, analysis.fit.alignment.pose
        near_bar = (check.cover_bar(matcher) + matcher.catch_threshold) / 2
        if (outcome.similarity or 0) >= near_bar and not recipe.recognisable_by_choice:
            self._due = now + _SOON
