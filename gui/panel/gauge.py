"""A similarity, drawn against the recogniser's two thresholds."""

from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from guise.core.recognition.matcher import Matcher
from guise.gui.theme import colour

_LOWEST = -0.2  # similarity at the left end; strangers rarely score less
_KNOB = 7  # pixels; radius
_ZONES = ("good", "warning", "danger")


class Gauge(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._matcher: Matcher | None = None
        self._similarity = 0.0
        self.setAccessibleName("Similarity to the original")
        self.setFixedHeight(2 * _KNOB + 6 + self.fontMetrics().height())

    def set_similarity(self, similarity: float, matcher: Matcher) -> None:
        self._similarity, self._matcher = similarity, matcher
        self.setAccessibleDescription(f"{similarity:z.2f}")
        self.update()

    def _x(self, similarity: float) -> float:
        share = max(similarity - _LOWEST, 0) / (1 - _LOWEST)
        return _KNOB + 1 + share * (self.width() - 2 * _KNOB - 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._matcher is None:
            return
        matcher, middle = self._matcher, _KNOB + 2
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
            painter.drawEllipse(QPointF(self._x(self._similarity), middle), _KNOB - 1, _KNOB - 1)
            painter.setPen(colour("muted"))
            for side, text in (
                (Qt.AlignmentFlag.AlignLeft, "a stranger"),
                (Qt.AlignmentFlag.AlignRight, "identical"),
            ):
                painter.drawText(self.rect(), side | Qt.AlignmentFlag.AlignBottom, text)
