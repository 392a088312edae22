"""Drawing and checking several new faces for the selected one."""

import secrets
from dataclasses import dataclass, field, replace

from PySide6.QtCore import QObject, Signal

from guise import GuiseError, Verdict
from guise.core.domain.attempt import FIRST
from guise.gui.state.picture import Edit, Picture
from guise.gui.state.session import Session
from guise.gui.work.loader import Loader
from guise.gui.work.tools import Tools
from guise.gui.work.worker import Worker
from guise.plans import Check, Plan

COUNT = 6
CLOSE_UP = 1.05  # a portrait's side over the face's: all else is the same in each
_MOST_TRIES = 3 * COUNT
_DRAWN = ("replace", "noise")  # the schemes in which a seed makes another face


@dataclass(frozen=True)
class Candidate:
    check: Check
    portrait: bytes = field(repr=False)


class Candidates(QObject):
    """`found` grows to `COUNT`, and stays while only the choice among them changes.

    `problem` says why there are none, and `taken` has the number of the one that the face now has.
    """

    changed = Signal()

    def __init__(self, session: Session, tools: Tools, loader: Loader, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._tools, self._loader = session, tools, loader
        self._worker = Worker("candidates", self)
        self._subject: object = None
        self._round = self._tries = 0
        self.found: list[Candidate] = []
        self.problem = ""
        loader.resumed.connect(lambda: self.want(self._subject is not None))

    @property
    def busy(self) -> bool:
        return len(self.found) < COUNT and self._tries < _MOST_TRIES

    @property
    def taken(self) -> list[int]:
        edit = self._session.edit
        return [n for n, each in enumerate(self.found) if edit and each.check.asked == edit.recipe]

    def want(self, wanted: bool) -> None:
        """Follow the selected face, or drop what was drawn."""
        picture, edit, stage = self._session.current, self._session.edit, self._loader.stage
        asked = edit and (edit.face, replace(edit.recipe, seed=0))
        subject = (stage, self._tools.matcher, asked) if wanted else None
        if subject != self._subject:
            self._subject = subject
            self._restart()
        if wanted:
            why = self._why_not(picture, edit)
            if not (why or self._worker.busy or self._loader.paused) and self.busy:
                self._draw()
            none = "" if self.found or self.busy else "No new face passed the check. Cover this one instead."
            self.problem = why or none
            self.changed.emit()

    def draw_again(self) -> None:
        self._restart()
        self.want(True)

    def _restart(self) -> None:
        self._round, self._tries, self.found = self._round + 1, 0, []

    def _why_not(self, picture: Picture | None, edit: Edit | None) -> str:
        if picture is None or edit is None or edit not in picture.faces:
            return "Select a face to choose a new one for it."
        if self._tools.matcher_error:
            return f"New faces cannot be checked: {self._tools.matcher_error}"
        outcome, recipe = picture.outcome(edit), edit.recipe
        if outcome.action != "altered" and not picture.shown(edit).failed:
            return f"This face is {outcome.action}, so it gets no new one."
        if recipe.identity not in _DRAWN or recipe.recognisable_by_choice:
            return "Faces are only offered for Replace and Add noise, from a strength of 1."
        return ""

    def _draw(self) -> None:
        picture, edit, stage = self._session.current, self._session.edit, self._loader.stage
        if not (picture and edit and stage and (matcher := self._tools.matcher)):
            return
        face, recipe, round = edit.face, edit.recipe.reseeded(secrets.randbits(64)), self._round
        faces = tuple((face, recipe, FIRST) if each[0] is face else each for each in picture.plan.faces)

        def wanted() -> bool:
            return round == self._round and not self._worker.stopped

        def work() -> Candidate:
            from guise.stage import portrait_of

            checks, pixels = stage.check(Plan(faces, ()), [face], matcher, wanted)
            return Candidate(checks[face], portrait_of(pixels, face.box, CLOSE_UP))

        def done(answer: Candidate | GuiseError) -> None:
            if round == self._round:
                self._tries += 1
                if isinstance(answer, Candidate) and answer.check.outcome.verdict == Verdict.CLEAR:
                    self.found = [*self.found, answer]
            self.want(self._subject is not None)

        self._worker.submit("candidate", work, done, done)
