"""A similarity, drawn against the recogniser's two thresholds."""

from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from guise.core.recognition.comparison import Likeness
from guise.gui.theme import colour

_LOWEST = -0.2  # similarity at the left end; strangers rarely score less
_KNOB = 7  # pixels; radius
_ZONES = ("accent", "warning", "danger")  # no green: the left zone is not a promise


class Gauge(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._likeness: Likeness | None = None
        self.setAccessibleName("Similarity to the original")
        self.setFixedHeight(2 * _KNOB + 6 + self.fontMetrics().height())

    def set_likeness(self, likeness: Likeness) -> None:
        self._likeness = likeness
        self.setAccessibleDescription(f"{likeness.similarity:z.2f}")
        self.update()

    def _x(self, similarity: float) -> float:
        share = max(similarity - _LOWEST, 0) / (1 - _LOWEST)
        return _KNOB + 1 + share * (self.width() - 2 * _KNOB - 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._likeness is None:
            return
        matcher, middle = self._likeness.matcher, _KNOB + 2
        edges = [self._x(value) for value in (_LOWEST, matcher.catch_threshold, matcher.threshold, 1)]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.4)
            painter.setPen(Qt.PenStyle.NoPen)
            for (left, right), zone in zip(pairwise(edges), _ZONES, strict=True):
                painter.setBrush(colour(zone))
                painter.drawRoundedRect(QRectF(left + 1, middle - 3, right - left - 2, 6), 3, 3)
            painter.setPen(QPen(colour("text"), 2))
            painter.setBrush(colour("raised"))
            painter.drawEllipse(QPointF(self._x(self._likeness.similarity), middle), _KNOB - 1, _KNOB - 1)
            painter.setPen(colour("muted"))
            for side, text in (
                (Qt.AlignmentFlag.AlignLeft, "a stranger"),
                (Qt.AlignmentFlag.AlignRight, "identical"),
            ):
                painter.drawText(self.rect(), side | Qt.AlignmentFlag.AlignBottom, text)
