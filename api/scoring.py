"""What a recogniser gets from a face before and after an edit, for a panel that follows the edits."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import GuiseError
from guise.core.domain.outcome import Outcome
from guise.core.model_set import Models
from guise.core.recognition.comparison import View, closest, neighbourhood, realigned
from guise.core.recognition.matcher import Matcher
from guise.core.suppression.variants import DEFAULT_VARIANT

if TYPE_CHECKING:
    from guise.core.suppression.gender import GenderReading
    from guise.core.suppression.suppressor import Suppressor

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """The models to use, and the face before and after the edit; without one, the models are only loaded.

    `outcome` is the check's. Without one, the two faces are compared here.
    """

    number: int = 0
    matcher: str = "built-in"
    device: str = "auto"
    variant: str = DEFAULT_VARIANT
    faces: tuple[View, View] | None = None
    outcome: Outcome | None = None


def views_of(original: Pixels, altered: Pixels, keypoints: Array) -> tuple[View, View]:
    """Copies of all that a `Request` needs of two pictures of one size."""
    return neighbourhood(original, keypoints), neighbourhood(altered, keypoints)


@dataclass
class Scores:
    """What could be worked out for a request. `problems` says why the rest could not."""

    request: Request
    outcome: Outcome | None = None
    matcher: Matcher | None = None
    suppressor: "Suppressor | None" = None
    readings: "list[GenderReading]" = field(default_factory=list)
    device: str | None = None
    problems: list[str] = field(default_factory=list)

    def save_template(self, path: Path, *, original: bool, include: Sequence[str]) -> None:
        """The suppressed template of the face before or after the edit, with the parts to `include`."""
        from guise.core.suppression.archive import write_archive

        assert self.suppressor is not None
        write_archive(path, self.readings[not original].template[None], [], self.suppressor, include)


class Scorer:
    """Keeps the models that it has loaded. Its work is slow, and for one thread at a time."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._pairs: dict[tuple[str, str], tuple[Matcher, Suppressor]] = {}

    def score(self, request: Request) -> Scores:
        scores = Scores(request, request.outcome)
        for step in (self._match, self._read_gender):  # one model's fault leaves the other's figures
            try:
                step(scores)
            except GuiseError as error:
                scores.problems.append(str(error))
            except Exception as error:  # torch that will not load, say: editing must go on
                _LOG.exception("scoring failed")
                scores.problems.append(f"Scoring failed: {error}")
        scores.problems = list(dict.fromkeys(scores.problems))
        return scores

    def _match(self, scores: Scores) -> None:
        matcher = self._models.but(matcher=scores.request.matcher, device=scores.request.device).matcher
        scores.matcher = matcher
        if scores.request.faces and scores.outcome is None:
            from guise.core.protect.check import judged

            original, altered = scores.request.faces
            similarity = closest(matcher, original, [realigned(*altered)])[0].similarity
            scores.outcome = judged(Outcome((0, 0, 0, 0), "altered"), similarity, matcher, encoded=False)

    def _read_gender(self, scores: Scores) -> None:
        from guise.core.suppression.gender import load_pair, read_gender

        key = scores.request.variant, scores.request.device
        if key not in self._pairs:
            self._pairs[key] = load_pair(key[0], self._models.but(device=key[1]))
        recogniser, scores.suppressor = self._pairs[key]
        if scores.request.faces:
            scores.readings = read_gender(recogniser, scores.suppressor, scores.request.faces)
        scores.device = recogniser.device
        scores.problems += filter(None, (recogniser.notice, scores.suppressor.runner.notice))
