"""The home of the score panel, which is only made once there is a face to score."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea

from guise import Outcome
from guise.core.domain.arrays import Array, Pixels
from guise.gui.labels import plain_label
from guise.gui.state.picture import Edit, Picture
from guise.gui.state.session import Session
from guise.gui.state.wording import face_status
from guise.gui.work.loader import Loader
from guise.gui.work.preview import Preview
from guise.gui.work.tools import Tools
from guise.gui.work.worker import Worker

if TYPE_CHECKING:
    from guise.gui.panel.panel import ScorePanel
    from guise.stage import Stage

_NO_FACE = "No face is selected."


class ScorePane(QScrollArea):
    """Follows the selected face, unless `live`: then a video feeds it through `show_live` and `clear`."""

    def __init__(self, session: Session, tools: Tools, loader: Loader, preview: Preview) -> None:
        super().__init__()
        self._session, self._tools, self._loader, self._preview = session, tools, loader, preview
        self._worker = Worker("panel feed", self)
        self._subject: object = None
        self._face: object = None
        self.panel: ScorePanel | None = None
        self.live = self._unfolded = False
        self.setAccessibleName("What a recogniser gets")
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._placeholder = plain_label(role="muted", wrap=True)
        self._placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._placeholder.setMargin(16)
        self.setWidget(self._placeholder)
        session.changed.connect(self._follow)
        preview.settled.connect(self._follow)
        tools.matcher_changed.connect(self._pass_choice)

    def _show_face(
        self, original: Pixels, altered: Pixels, keypoints: Array, outcome: Outcome, whom: str
    ) -> None:
        if self.panel is None:
            from guise.gui.panel.panel import ScorePanel

            self.panel = ScorePanel()
            self.panel.details.setChecked(self._unfolded)
            self.setWidget(self.panel)
            self._pass_choice()
        self.panel.show_face(original, altered, keypoints, outcome, whom)

    def show_live(self, original: Pixels, altered: Pixels, keypoints: Array, outcome: Outcome) -> None:
        if self.live and self.isVisible():
            self._subject = None
            self._show_face(original, altered, keypoints, outcome, "the largest altered face in view")

    def clear(self, message: str) -> None:
        if message != self._subject:
            self._subject = message
            if self.panel is None:
                self._placeholder.setText(message)
            else:
                self.panel.clear(message)

    def show_details(self) -> None:
        self._unfolded = True
        if self.panel:
            self.panel.details.setChecked(True)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _pass_choice(self) -> None:
        if self.panel:
            self.panel.choose(matcher=self._tools.choice.matcher, device=self._tools.choice.device)

    def _follow(self) -> None:
        picture, edit, stage = self._session.current, self._session.edit, self._loader.stage
        if self.live or not self.isVisible():
            self._face = None
            if self.live:
                self._subject = None
            else:
                self.clear(_NO_FACE)  # or the panel would keep a face whose picture may be closed by now
        elif picture is None or edit is None or stage is None or edit not in picture.faces:
            self.clear("Finding faces…" if picture and picture.waiting else _NO_FACE)
            self._face = None
        elif (keypoints := edit.face.keypoints) is None:
            self.clear(f"{face_status(picture, edit)}. A recogniser gets nothing from so unclear a face.")
        else:
            self._score(picture, edit, stage, keypoints)

    def _score(self, picture: Picture, edit: Edit, stage: Stage, keypoints: Array) -> None:
        asked, outcome = (edit.face, edit.recipe, picture.shown(edit)), picture.outcome(edit)
        whom = self._session.name_of(edit) or "this face"
        if (subject := (stage, asked, outcome, whom)) == self._subject:
            return
        self._subject = None  # what is under way for an earlier edit is not wanted
        if edit.face is not self._face:  # another face's figures must not linger
            self._face = edit.face
            self.clear("Scoring…" if self._tools.matcher_known else "Loading the recogniser…")
        elif self.panel:
            self.panel.outdate()
        if not (self._preview.at_rest and picture.check_of(edit)):
            return
        self._subject = subject

        def done(altered: Pixels) -> None:
            if self._subject == subject:
                self._show_face(stage.pixels, altered, keypoints, outcome, whom)

        if (checked := self._preview.checked_result(*asked)) is not None:
            done(checked)
        else:
            work = partial(stage.result_for, picture.plan, edit.face)
            self._worker.submit("face", work, done, lambda error: self.clear(str(error)))
