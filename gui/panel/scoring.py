"""Loading the models and scoring faces, away from the window's thread."""

import logging
import threading
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from core.errors import GuiseError
from core.templates.comparison import Likeness, View, closest, realigned
from core.templates.matcher import Matcher, load_matcher
from core.templates.variants import DEFAULT_VARIANT

if TYPE_CHECKING:
    from core.templates.gender import GenderReading
    from core.templates.suppressor import Suppressor

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """The models to use, and the face before and after the edit; without one, the models are only loaded."""

    number: int = 0
    matcher: str = "built-in"
    device: str = "auto"
    variant: str = DEFAULT_VARIANT
    faces: tuple[View, View] | None = None


@dataclass
class Scores:
    """What could be worked out for a request. `problems` says why the rest could not."""

    request: Request
    likeness: Likeness | None = None
    suppressor: "Suppressor | None" = None
    readings: "list[GenderReading]" = field(default_factory=list)
    device: str | None = None
    problems: list[str] = field(default_factory=list)


class Scorer(QObject):
    """One thread, which takes the newest request and drops those that it superseded."""

    scored = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._changed = threading.Condition()
        self._waiting: Request | None = None
        self._stopping = False
        self._pairs: dict[tuple[str, str], tuple[Matcher, Suppressor]] = {}
        self._thread = threading.Thread(target=self._serve, name="scores", daemon=True)
        self._thread.start()

    def submit(self, request: Request) -> None:
        with self._changed:
            self._waiting = request
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join()

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._stopping)
                request, self._waiting = self._waiting, None
            if self._stopping or request is None:
                return
            self.scored.emit(self._score(request))

    def _score(self, request: Request) -> Scores:
        scores = Scores(request)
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
        matcher = load_matcher(scores.request.matcher, scores.request.device)
        if scores.request.faces:
            original, altered = scores.request.faces
            scores.likeness, _ = closest(matcher, original, [realigned(*altered)])

    def _read_gender(self, scores: Scores) -> None:
        from core.templates.gender import load_pair, read_gender

        key = scores.request.variant, scores.request.device
        if key not in self._pairs:
            self._pairs[key] = load_pair(*key)
        recogniser, scores.suppressor = self._pairs[key]
        if scores.request.faces:
            scores.readings = read_gender(recogniser, scores.suppressor, scores.request.faces)
        scores.device = recogniser.device
        scores.problems += filter(None, (recogniser.notice, scores.suppressor.runner.notice))
