"""A slider over real numbers that can mark the face's own reading."""

from PySide6.QtCore import QEvent, QPointF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QSlider

from guise.gui.theme import colour

_STEPS = 100  # positions to a unit
_KNOB_RADIUS = 7  # pixels
# A drag ends before a key's command acts, and whenever its release might never arrive, as under a dialog.
_LETTING_GO = (
    QEvent.Type.MouseButtonRelease,
    QEvent.Type.ShortcutOverride,
    QEvent.Type.WindowDeactivate,
    QEvent.Type.Hide,
)


class Slider(QSlider):
    """`moved` is emitted for the user's moves only. The knob is hollow while it only shows a reading."""

    moved = Signal(float)

    def __init__(self, name: str, low: float, high: float) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setRange(round(low * _STEPS), round(high * _STEPS))
        self.setSingleStep(5)
        self.setPageStep(25)
        self._mark: float | None = None
        self._active = True
        self._offset = 0.0
        self.valueChanged.connect(lambda value: self.moved.emit(value / _STEPS))

    def show_value(self, value: float, *, mark: float | None = None, active: bool = True) -> None:
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(round(value * _STEPS))
        if (mark, active) != (self._mark, self._active):
            self._mark, self._active = mark, active
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A press on the track takes the knob there. One on the knob only takes hold of it."""
        if event.button() == Qt.MouseButton.LeftButton:
            offset = round(self._x(self.value())) - event.position().x()
            self._offset = offset if abs(offset) <= _KNOB_RADIUS else 0.0
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            part = (event.position().x() + self._offset - _KNOB_RADIUS) / (self.width() - 2 * _KNOB_RADIUS)
            self.setValue(round(self.minimum() + part * (self.maximum() - self.minimum())))

    def event(self, event: QEvent) -> bool:
        if event.type() in _LETTING_GO:
            self.setSliderDown(False)
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the sidebar must not edit a face

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        y, x = self.height() / 2, self._x(self.sliderPosition())
        lit = self._active and self.isEnabled()
        painter.setPen(Qt.PenStyle.NoPen)
        self._bar(painter, "track", 1, self.width() - 1)
        if lit:
            self._bar(painter, "accent", self._x(0) if self.minimum() < 0 else 1, x)
        if self._mark is not None and self.isEnabled():
            at = self._x(self._mark * _STEPS)
            painter.setBrush(colour("muted"))
            painter.drawPolygon(
                QPolygonF([QPointF(at, y + 3), QPointF(at - 4, y + 9), QPointF(at + 4, y + 9)])
            )
        rim = "text" if self.hasFocus() else "accent" if lit else "muted" if self.isEnabled() else "track"
        painter.setBrush(colour(rim))
        painter.drawEllipse(QPointF(x, y), _KNOB_RADIUS, _KNOB_RADIUS)
        painter.setBrush(colour("accent" if lit else "raised"))
        painter.drawEllipse(QPointF(x, y), _KNOB_RADIUS - 1.5, _KNOB_RADIUS - 1.5)

    def _bar(self, painter: QPainter, name: str, start: float, end: float) -> None:
        painter.setBrush(colour(name))
        painter.drawRoundedRect(
            round(min(start, end)), self.height() // 2 - 2, round(abs(end - start)), 4, 2, 2
        )

    def _x(self, position: float) -> float:
        part = (position - self.minimum()) / (self.maximum() - self.minimum())
        return _KNOB_RADIUS + part * (self.width() - 2 * _KNOB_RADIUS)
