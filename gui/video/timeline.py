"""A slider over a video's length, which marks where a face is covered instead of altered."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSlider, QToolTip

from guise.core.video.report import Span
from guise.gui.labels import plain_tooltip
from guise.gui.theme import colour

_MILLISECONDS = 1000
_INSET = 7  # pixels; half the handle, which the style sheet makes 14 wide
_MARK_HEIGHT, _LEAST_MARK = 4, 2  # pixels


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(max(seconds, 0) * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


class Timeline(QSlider):
    """Times are seconds from the first frame. `sought` is only for the user's own moves."""

    sought = Signal(float)

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.spans: Sequence[Span] = ()
        self._searched = 0.0
        self.setAccessibleName("Timeline")
        self.setFixedHeight(32)
        self.valueChanged.connect(lambda value: self.sought.emit(value / _MILLISECONDS))

    @property
    def seconds(self) -> float:
        return self.value() / _MILLISECONDS

    def reset(self, length: float, rate: float) -> None:
        self.blockSignals(True)
        self.setRange(0, round(length * _MILLISECONDS))
        self.setValue(0)
        self.blockSignals(False)
        self.setSingleStep(round(_MILLISECONDS / rate + 0.5))
        self.setPageStep(5 * _MILLISECONDS)
        self.mark((), 0)

    def follow(self, seconds: float) -> None:
        if not self.isSliderDown():
            self.blockSignals(True)
            self.setValue(round(seconds * _MILLISECONDS + 0.5))
            self.blockSignals(False)

    def mark(self, spans: Sequence[Span], searched: float) -> None:
        """`searched` is how far the video has been looked through."""
        self.spans, self._searched = spans, searched
        self.update()

    def _x(self, seconds: float) -> float:
        return _INSET + (self.width() - 2 * _INSET) * min(seconds * _MILLISECONDS / max(self.maximum(), 1), 1)

    def _band(self, start: float, end: float) -> QRectF:
        left = self._x(start)
        return QRectF(
            left, self.height() - _MARK_HEIGHT - 1, max(self._x(end) - left, _LEAST_MARK), _MARK_HEIGHT
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            if self._searched:
                painter.fillRect(self._band(0, self._searched), colour("border"))
            for span in self.spans:
                painter.fillRect(self._band(span.start, span.end), colour("warning"))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self._go_to(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self._go_to(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def _go_to(self, position: QPointF) -> None:
        self.setValue(round(self.maximum() * (position.x() - _INSET) / (self.width() - 2 * _INSET)))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            text = "Marks under the line show where a face is covered instead of altered"
            for span in self.spans:
                if self._x(span.start) - _LEAST_MARK <= event.x() <= self._x(span.end) + _LEAST_MARK:
                    text = f"Covered from {clock(span.start)} to {clock(span.end)}: {'; '.join(span.reasons)}"
            QToolTip.showText(event.globalPos(), plain_tooltip(text), self)
            return True
        return super().event(event)
