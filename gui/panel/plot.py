"""Where this face falls among the test people, as read from plain and from suppressed templates."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from guise.gui.theme import colour

_ROWS = ("plain", "suppressed")
_GROUPS = {"men": "muted", "women": "accent"}
_HILL, _MARK = 30, 4  # pixels: a histogram's height, and a marker's radius
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


class GenderPlot(QWidget):
    """Two pairs of histograms of log-odds, with a ring for the original face and a dot for the edited one."""

    def __init__(self) -> None:
        super().__init__()
        self._histograms: Mapping[str, Any] = {}
        self._marks: Mapping[str, Sequence[float]] = {}
        self._line = self.fontMetrics().height()
        self._row = _HILL + 2 * _MARK + 4
        self.setAccessibleName("Where this face falls among the test people")
        self.setFixedHeight(len(_ROWS) * self._row + self._line + 2)

    def set_data(self, histograms: Mapping[str, Any], marks: Mapping[str, Sequence[float]]) -> None:
        self._histograms, self._marks = histograms, marks
        self.update()

    def _x(self, share: float) -> float:
        return _MARK + 1 + min(max(share, 0), 1) * (self.width() - 2 * _MARK - 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._marks:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.4)
            for index, name in enumerate(_ROWS):
                self._paint_row(painter, name, index * self._row)
            for side, (group, shade) in zip((_LEFT, _RIGHT), _GROUPS.items(), strict=True):
                painter.setPen(colour(shade))
                painter.drawText(self.rect(), side | Qt.AlignmentFlag.AlignBottom, group)
            painter.setPen(colour("muted"))
            centre = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
            painter.drawText(self.rect(), centre, "○ original   ● result")

    def _paint_row(self, painter: QPainter, name: str, top: int) -> None:
        row, floor = self._histograms[name], top + _HILL + 2
        tallest = max(max(row[group]) for group in _GROUPS)
        for group, shade in _GROUPS.items():
            shares, fill = row[group], colour(shade)
            tops = [
                QPointF(self._x((place + 0.5) / len(shares)), floor - _HILL * share / tallest)
                for place, share in enumerate(shares)
            ]
            fill.setAlphaF(0.25)
            painter.setPen(QPen(colour(shade), 1))
            painter.setBrush(fill)
            painter.drawPolygon(QPolygonF([QPointF(self._x(0), floor), *tops, QPointF(self._x(1), floor)]))
        painter.setPen(colour("muted"))
        painter.drawText(QRectF(0, top, self.width(), self._line), _LEFT, name)
        painter.setPen(QPen(colour("text"), 1.5))
        marks = zip(self._marks[name], ("raised", "text"), (_MARK, _MARK - 1.5), strict=True)
        for log_odds, inside, radius in marks:
            painter.setBrush(colour(inside))
            painter.drawEllipse(QPointF(self._x(0.5 + log_odds / row["reach"] / 2), floor), radius, radius)
