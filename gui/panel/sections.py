"""The panel's three blocks of figures."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QVBoxLayout, QWidget

from guise.core.recognition.comparison import Likeness
from guise.core.suppression import wording
from guise.gui.labels import plain_label, set_role
from guise.gui.panel.gauge import Gauge
from guise.gui.panel.plot import GenderPlot

if TYPE_CHECKING:
    from guise.core.suppression.gender import GenderReading

_VERDICT_ROLES = {"match": "danger", "close": "warning", "no-match": None}


class Section(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(5)
        self.column.addWidget(plain_label(title, "heading"))


class MatchSection(Section):
    def __init__(self) -> None:
        super().__init__("Still recognised?")
        self.verdict, self.detail = plain_label(wrap=True), plain_label(role="muted", wrap=True)
        self._gauge = Gauge()
        # Two lines whatever the verdict, so that what is below stays still while a slider moves.
        self.verdict.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        for widget in (self.verdict, self._gauge, self.detail):
            self.column.addWidget(widget)

    def show_likeness(self, likeness: Likeness) -> None:
        self.verdict.setText(wording.VERDICTS[likeness.verdict])
        set_role(self.verdict, _VERDICT_ROLES[likeness.verdict])
        self._gauge.set_likeness(likeness)
        self.detail.setText(
            f"{wording.similarity_in_words(likeness.similarity, likeness.matcher)}.\n"
            f"{wording.recogniser_in_words(likeness.matcher)}."
        )


class GenderSection(Section):
    def __init__(self) -> None:
        super().__init__("Gender read from the template")
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        grid.setHorizontalSpacing(12)
        for column, title in enumerate(("Original", "Edited"), start=1):
            grid.addWidget(plain_label(title, "muted"), 0, column)
            grid.setColumnStretch(column, 1)
        self.cells = {kind: (plain_label(), plain_label()) for kind in ("plain", "suppressed")}
        for row, (kind, cells) in enumerate(self.cells.items(), start=1):
            for column, label in enumerate((plain_label(kind.capitalize(), "muted"), *cells)):
                grid.addWidget(label, row, column)
        self._plot = GenderPlot()
        self.column.addLayout(grid)
        self.column.addWidget(self._plot)

    def show_readings(self, readings: "Sequence[GenderReading]", results: Mapping[str, Any]) -> None:
        marks = {
            "plain": [each.plain for each in readings],
            "suppressed": [each.suppressed for each in readings],
        }
        for kind, cells in self.cells.items():
            for label, log_odds in zip(cells, marks[kind], strict=True):
                label.setText(wording.gender_in_words(log_odds))
        self._plot.set_data(results["histograms"], marks)


class FiguresTable(QWidget):
    """A suppressor's measured results."""

    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 6, 0, 0)
        self._grid.setVerticalSpacing(1)
        self._grid.setColumnStretch(0, 1)
        self.rows: dict[str, tuple[QLabel, QLabel]] = {}

    def show_results(self, results: Mapping[str, Any]) -> None:
        for index, figure in enumerate(wording.figures_in_words(results)):
            if figure.name not in self.rows:
                value, sentence = self.rows[figure.name] = plain_label(), plain_label(role="muted", wrap=True)
                sentence.setContentsMargins(0, 0, 0, 4)
                self._grid.addWidget(plain_label(figure.name), 2 * index, 0)
                self._grid.addWidget(value, 2 * index, 1, Qt.AlignmentFlag.AlignRight)
                self._grid.addWidget(sentence, 2 * index + 1, 0, 1, 2)
            for label, text in zip(self.rows[figure.name], (figure.value, figure.sentence), strict=True):
                label.setText(text)
