"""What a recogniser gets from a face before and after an edit, for the side panel and `guise score`."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from guise import wording
from guise.core import devices
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import GuiseError
from guise.core.domain.face import Box, Face
from guise.core.domain.outcome import Outcome
from guise.core.model_set import Models
from guise.core.protect.rates import independent_rate
from guise.core.recognition.comparison import Counterpart, View, neighbourhood
from guise.core.recognition.matcher import Matcher
from guise.core.suppression.variants import DEFAULT_VARIANT
from guise.loading import models_of

if TYPE_CHECKING:
    from guise.core.suppression.gender import GenderReading
    from guise.core.suppression.suppressor import Suppressor

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """The models to use, and the face before and after the edit; without one, the models are only loaded.

    `outcome` is what the check made of the edit, and `confidence` the detector's in the face.
    """

    number: int = 0
    matcher: str = "built-in"
    device: str = "auto"
    variant: str = DEFAULT_VARIANT
    faces: Sequence[View] = ()
    outcome: Outcome | None = None
    confidence: float | None = None


def views_of(original: Pixels, altered: Pixels, keypoints: Array) -> tuple[View, View]:
    """Copies of all that a `Request` needs of two pictures of one size."""
    return neighbourhood(original, keypoints), neighbourhood(altered, keypoints)


@dataclass
class Scores:
    """What could be worked out for a request. `problems` says why the rest could not."""

    request: Request
    matcher: Matcher | None = None
    suppressor: "Suppressor | None" = None
    readings: "list[GenderReading]" = field(default_factory=list)
    device: str | None = None
    problems: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome | None:
        return self.request.outcome

    @property
    def measured(self) -> str:
        """What the recogniser measured, and how far to trust it."""
        if (matcher := self.matcher) is None:
            return ""
        similarity = self.outcome.similarity if self.outcome else None
        own = "" if similarity is None else f"{wording.similarity_in_words(similarity, matcher)}. "
        return f"{own}{wording.recogniser_in_words(matcher)}.\n\n{independent_rate()}"

    def save_template(self, path: Path, *, original: bool, include: Sequence[str]) -> None:
        """The suppressed template of the face before or after the edit, with the parts to `include`."""
        from guise.core.suppression.archive import write_archive

        assert self.suppressor is not None
        write_archive(path, self.readings[not original].template[None], [], self.suppressor, include)


def _keypoints(faces: Iterable[Face]) -> list[Array]:
    return [face.keypoints for face in faces if face.keypoints is not None]


def score(request: Request) -> Scores:
    """It is slow, and for one thread at a time."""
    scores = Scores(request)
    for step in (_load_matcher, _read_gender):  # one model's fault leaves the other's figures
        try:
            step(scores)
        except GuiseError as error:
            scores.problems.append(str(error))
        except Exception as error:  # torch that will not load, say: editing must go on
            _LOG.exception("scoring failed")
            scores.problems.append(f"Scoring failed: {error}")
    scores.problems = list(dict.fromkeys([*scores.problems, *devices.notices]))
    return scores


def score_files(request: Request, photo: Path, altered: Path | None) -> tuple[Scores, dict[Box, Scores]]:
    """The models' own figures, and those of each face in a photo and perhaps in its `altered` version.

    Unlike `score`, it raises a model's fault.
    """
    from guise.core.export.single import faces_of
    from guise.core.media.photo.photo import read_photo
    from guise.core.protect.check import judged
    from guise.core.recognition.extract import view_of

    original, edited = read_photo(photo), read_photo(altered) if altered else None
    overall, models, each = Scores(request), _models_for(request), dict[Box, Scores]()
    _load_matcher(overall)
    _read_gender(overall)
    before, faces = original.pixels, faces_of(original, models)
    counterpart = edited and Counterpart(before, edited.pixels, _keypoints(faces_of(edited, models)))
    for face in faces:
        others = _keypoints(other for other in faces if other is not face)
        views, outcome = [view] if (view := view_of(before, face)) else [], None
        if view and counterpart and (found := counterpart.find(models.matcher, view[1], others)):
            views.append(found.view)
            outcome = judged(Outcome(face.box, "altered"), found.similarity, models.matcher, encoded=True)
        asked = replace(request, faces=views, outcome=outcome, confidence=face.confidence)
        each[face.box] = Scores(asked, models.matcher)
        _read_gender(each[face.box])
    return overall, each


def _load_matcher(scores: Scores) -> None:
    scores.matcher = _models_for(scores.request).matcher


def _read_gender(scores: Scores) -> None:
    from guise.core.recognition.extract import is_human
    from guise.core.suppression.gender import load_pair, read_gender

    recogniser, scores.suppressor = load_pair(scores.request.variant, _models_for(scores.request))
    if scores.request.faces and not is_human(scores.request.confidence or 1):
        scores.problems.append("No gender is read: the face is too unclear to be sure that it is a person's.")
    elif scores.request.faces:
        scores.readings = read_gender(recogniser, scores.suppressor, scores.request.faces)
    scores.device = recogniser.device


def _models_for(request: Request) -> Models:
    return models_of({"matcher": request.matcher, "device": request.device})
