"""The side panel's widget: it has faces scored, and shows what comes back."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QWidget

from guise import Outcome
from guise.core.domain.arrays import Array, Pixels
from guise.gui.icons import icon
from guise.gui.labels import plain_label
from guise.gui.panel.export import ExportDialog
from guise.gui.panel.plot import GenderPlot
from guise.gui.panel.sections import FiguresTable, GenderSection, MatchSection, Section
from guise.gui.parts import SPRING, button, column, flat_button
from guise.gui.widgets.drop_down import DropDown
from guise.gui.work.worker import Worker
from guise.scoring import Request, Scores, score, views_of

_VARIANTS = {"hardened": "PFRNet, hardened", "paper": "PFRNet, as published"}
_SETTLE = 80  # ms without a change before scoring, which leaves the cores to a moving slider
_STALE = 400  # ms after which figures that no longer describe the picture are dimmed
_LOADING = "Loading the recogniser…"
_NO_FACE = "Select a face to see what a recogniser gets from it."


class ScorePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._request = Request()
        self._oldest = 0  # answers to earlier requests describe a face or a model that has gone
        self._scores: Scores | None = None
        self._reason = _NO_FACE
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE)
        self._stale = QTimer(self, singleShot=True, interval=_STALE)
        self._build()
        self._worker = Worker("scores", self)
        self._settle.timeout.connect(self._submit)
        self._stale.timeout.connect(self._dim)
        self._restart()

    def _build(self) -> None:
        self.status = plain_label(role="muted", wrap=True)
        self.problems = plain_label(role="warning", wrap=True)
        self.match, self.gender, self.figures = MatchSection(), GenderSection(), FiguresTable()
        self.variant = DropDown("Gender suppression model", _VARIANTS)
        self.variant.show_value(self._request.variant)
        self.variant.currentIndexChanged.connect(lambda: self.choose(variant=self.variant.currentData()))
        self.export = button("Export template…", step=self._export)
        self.device = plain_label(role="muted", wrap=True)
        self.measured, self.plot = plain_label(role="muted", wrap=True), GenderPlot()
        check = Section("The check", self.measured)
        suppression = Section(
            "Gender suppression", self.plot, self.variant, self.figures, self.export, self.device
        )
        self.details, self._folded = flat_button("Details", role="fold"), QWidget()
        self.details.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.details.setCheckable(True)
        self.details.toggled.connect(self._unfold)
        self._unfold(False)
        column(check, suppression, SPRING, on=self._folded, gap=14)
        blocks = self.status, self.problems, self.gender, self.match, self.details, self._folded
        column(*blocks, SPRING, on=self, margins=(14, 14, 14, 14), gap=14)

    def _unfold(self, unfolded: bool) -> None:
        self.details.setIcon(icon("up" if unfolded else "down"))
        self._folded.setVisible(unfolded)

    def show_face(
        self, original: Pixels, altered: Pixels, keypoints: Array, outcome: Outcome, whom: str = "this face"
    ) -> None:
        """Score a face in two pictures of one size. What is needed of them is copied at once."""
        self._ask(
            faces=views_of(original, altered, keypoints), outcome=outcome, confidence=outcome.confidence
        )
        self.gender.whom.setText(f"The gender of {whom} (50% is a guess):")
        if not self._stale.isActive():
            self._stale.start()
        self._show()

    def clear(self, message: str = _NO_FACE) -> None:
        """Drop the face's figures, and say why there are none."""
        self._reason = message
        self._ask(faces=(), outcome=None)
        self._oldest = self._request.number
        if self._scores:
            self._scores = replace(self._scores, request=self._request, readings=[])
        self._show()

    def outdate(self) -> None:
        """The face has been edited. Its figures are dimmed until `show_face` brings new ones."""
        self._oldest = self._request.number + 1
        self._dim()

    def choose(self, **models: str) -> None:
        if any(getattr(self._request, key) != name for key, name in models.items()):
            self._restart(**models)

    def _restart(self, **models: str) -> None:
        self._ask(**models)
        self._oldest, self._scores = self._request.number, None
        self._show()

    def _ask(self, **changes: Any) -> None:
        self._request = replace(self._request, number=self._request.number + 1, **changes)
        self._settle.start()

    def _submit(self) -> None:
        self._worker.submit("scores", partial(score, self._request), self._receive)

    def _dim(self, dimmed: bool = True) -> None:
        for widget in (self.match, self.gender, self.export):
            widget.setEnabled(not dimmed)

    def _receive(self, scores: Scores) -> None:
        if scores.request.number < self._oldest:
            return
        self._scores = scores
        if scores.request.number == self._request.number:
            self._stale.stop()
        else:  # as in a video: newer than what is shown, but already behind
            self._stale.start()
        if scores.outcome:
            self.match.show_outcome(scores.outcome, scores.matcher)
        self.measured.setText(scores.measured)
        if scores.suppressor:
            self.figures.show_results(scores.suppressor.results)
            if scores.readings:
                marks = {
                    kind: [getattr(each, kind) for each in scores.readings] for kind in self.gender.cells
                }
                self.gender.show_readings(marks)
                self.plot.set_data(scores.suppressor.results["histograms"], marks)
        self._dim(False)
        self._show()

    def _show(self) -> None:
        scores = self._scores or Scores(Request())
        if self._scores is None:
            status = _LOADING
        elif not self._request.faces:
            status = self._reason
        else:
            status = "" if scores.outcome or scores.problems else "Scoring…"
        texts = (status, "\n".join(scores.problems), f"Runs on: {scores.device}" if scores.device else "")
        for label, text in zip((self.status, self.problems, self.device), texts, strict=True):
            label.setText(text)
            label.setVisible(bool(text))
        self.match.setVisible(scores.outcome is not None)
        self.gender.setVisible(bool(scores.readings))
        self.plot.setVisible(bool(scores.readings))
        self.figures.setVisible(scores.suppressor is not None)
        self.export.setEnabled(bool(scores.readings) and self.gender.isEnabled())

    def _export(self) -> None:
        if self._scores and self._scores.readings:
            dialog = ExportDialog(self._scores, self)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.open()
