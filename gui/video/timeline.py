"""A video's length, with a lane for each person and mask. Its places are frames."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QBrush,
    QHelpEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from guise.core.domain.arrays import Array
from guise.gui.labels import plain_tooltip
from guise.gui.state.video import Lane
from guise.gui.theme import colour

_NAMES_IN_LINES, _LEAST_ROWS, _MOST_ROWS = 8, 4, 7
_PAD, _LEAST_BAR, _TICK_ROOM = 8, 3, 70  # pixels
_TICKS = (0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)  # seconds
_WHEEL_ZOOM, _LEAST_FRAMES = 1.003, 20  # for each eighth of a degree; in view
_HINT = "Drag to move through the video. Ctrl and the wheel zoom in."


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(max(seconds, 0) * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


@dataclass(frozen=True)
class Bar:
    """Frames of one kind, in a tone of the theme's. A cover is `hatched`."""

    first: int
    last: int
    tone: str
    words: str
    hatched: bool = False


@dataclass(frozen=True)
class Row:
    lane: Lane
    name: str
    bars: Sequence[Bar]
    keys: Sequence[int] = ()
    picture: QImage | None = None


class Timeline(QAbstractScrollArea):
    """The signals are only for the user's own moves."""

    sought = Signal(int)
    picked = Signal(object)  # Lane
    renamed = Signal()
    menu_wanted = Signal(object)  # QPoint, on the screen

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Timeline")
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.rows: Sequence[Row] = ()
        self._lane: Lane | None = None
        self._marks: tuple[int, int] | None = None
        self._frame, self._dragging = 0, False
        self.reset(np.zeros(1), ())

    def reset(self, seconds: Array, cuts: Sequence[int]) -> None:
        """`seconds` has each frame's time from the first."""
        self._seconds, self._cuts, self._span = seconds, cuts, len(seconds)
        self._arrange()

    def show_rows(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self._arrange()

    def show_place(self, frame: int, lane: Lane | None, marks: tuple[int, int] | None) -> None:
        across, down = self.horizontalScrollBar(), self.verticalScrollBar()
        if frame != self._frame and not across.value() <= frame < across.value() + self._span:
            across.setValue(frame - self._span // 4)
        for index in (n for n, row in enumerate(self.rows) if row.lane == lane != self._lane):
            down.setValue(min(max(down.value(), index - self._in_view + 1), index))
        self._frame, self._lane, self._marks = frame, lane, marks
        self.viewport().update()

    @property
    def length(self) -> int:
        return len(self._seconds)

    def seconds_at(self, frame: int) -> float:
        return float(self._seconds[min(frame, self.length - 1)])

    def span_of(self, first: int, last: int) -> tuple[float, float]:
        """In seconds, to the end of the last frame."""
        return self.seconds_at(first), self.seconds_at(last + 1) if last + 1 < self.length else math.inf

    @property
    def _in_view(self) -> int:
        return min(max(len(self.rows), _LEAST_ROWS), _MOST_ROWS)

    @property
    def _line(self) -> int:
        return self.fontMetrics().height() + 10

    @property
    def _left(self) -> int:
        return _NAMES_IN_LINES * self.fontMetrics().height()

    def _arrange(self) -> None:
        across, down = self.horizontalScrollBar(), self.verticalScrollBar()
        across.setRange(0, len(self._seconds) - self._span)
        across.setPageStep(self._span)
        down.setRange(0, max(len(self.rows) - self._in_view, 0))
        down.setPageStep(self._in_view)
        self.setFixedHeight(
            (self._in_view + 1) * self._line + 4 + across.sizeHint().height() * (across.maximum() > 0)
        )
        self.viewport().update()

    def x_of(self, frame: float) -> float:
        share = (frame - self.horizontalScrollBar().value()) / self._span
        return self._left + share * (self.viewport().width() - self._left - _PAD)

    def y_of(self, row: int) -> float:
        return (row - self.verticalScrollBar().value() + 1) * self._line

    def _frame_at(self, x: float) -> int:
        frame = (x - self.x_of(0)) / (self.x_of(1) - self.x_of(0))
        return min(max(int(frame), 0), len(self._seconds) - 1)

    def _row_at(self, y: float) -> Row | None:
        index = int(y // self._line) - 1 + self.verticalScrollBar().value()
        return self.rows[index] if y >= self._line and index < len(self.rows) else None

    def _band(self, first: int, last: int, top: float, height: float) -> QRectF:
        left = self.x_of(first)
        return QRectF(left, top, max(self.x_of(last + 1) - left, _LEAST_BAR), height)

    def paintEvent(self, event: QPaintEvent) -> None:
        width, height, first = (
            self.viewport().width(),
            self.viewport().height(),
            self.verticalScrollBar().value(),
        )
        with QPainter(self.viewport()) as painter:
            painter.fillRect(0, 0, width, height, colour("surface"))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for index, row in itertools.islice(enumerate(self.rows), first, first + self._in_view):
                self._paint_row(painter, row, self.y_of(index))
            painter.setClipRect(self._left - 1, 0, width, height)
            if self._marks:
                shade = colour("accent")
                shade.setAlpha(50)
                painter.fillRect(self._band(*self._marks, 0, height), shade)
            self._paint_ruler(painter)
            painter.setPen(QPen(colour("surface"), 2))
            painter.drawLines([QLineF(x, self._line, x, height) for x in map(self.x_of, self._cuts)])
            painter.setPen(QPen(colour("text"), 2))
            painter.drawLine(QLineF(x := self.x_of(self._frame + 0.5), 2, x, height))

    def _paint_ruler(self, painter: QPainter) -> None:
        start = self.horizontalScrollBar().value()
        since, until = self._seconds[start], self._seconds[start + self._span - 1]
        room = (until - since) * _TICK_ROOM / max(self.viewport().width() - self._left, 1)
        step = next((each for each in _TICKS if each >= room), _TICKS[-1])
        painter.setPen(colour("muted"))
        for seconds in np.arange(np.ceil(since / step) * step, until + step / 100, step):
            x = self.x_of(np.interp(seconds, self._seconds, np.arange(len(self._seconds))).item())
            painter.drawLine(QLineF(x, self._line - 8, x, self._line - 2))
            if x < self.viewport().width() - _TICK_ROOM / 2:
                painter.drawText(
                    QPointF(x + 4, self._line - 7), clock(seconds).removesuffix(".0" * (step >= 1))
                )

    def _paint_row(self, painter: QPainter, row: Row, top: float) -> None:
        line, width = self._line, self.viewport().width()
        painter.setClipping(False)
        if row.lane == self._lane:
            painter.fillRect(QRectF(0, top, width, line), colour("tint"))
        if row.picture:
            painter.drawImage(QRectF(_PAD, top + 1, line - 2, line - 2), row.picture)
        place = QRectF(line + 2 * _PAD - 2, top, self._left - line - 2 * _PAD, line)
        name = self.fontMetrics().elidedText(row.name, Qt.TextElideMode.ElideRight, int(place.width()))
        painter.setPen(colour("text"))
        painter.drawText(place, Qt.AlignmentFlag.AlignVCenter, name)
        painter.setClipRect(QRectF(self._left, top, width, line))
        for bar in sorted(row.bars, key=lambda bar: bar.tone in ("warning", "danger")):
            band = self._band(bar.first, bar.last, top + 6, line - 12)
            painter.fillRect(band, colour(bar.tone))
            if bar.hatched:
                painter.fillRect(band, QBrush(colour("surface"), Qt.BrushStyle.BDiagPattern))
        painter.setPen(QPen(colour("surface"), 1))
        painter.setBrush(colour("text"))
        for key in row.keys:
            middle = QPointF(self.x_of(key + 0.5), top + line / 2)
            painter.drawPolygon(
                QPolygonF([middle + QPointF(*way) for way in ((6, 0), (0, 6), (-6, 0), (0, -6))])
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        self._dragging = point.x() >= self._left
        if self._dragging:
            self.sought.emit(self._frame_at(point.x()))
        if row := self._row_at(point.y()):
            if (
                not self._dragging
                and row.bars
                and not any(b.first <= self._frame <= b.last for b in row.bars)
            ):
                self.sought.emit(min(row.bars, key=lambda bar: abs(bar.first - self._frame)).first)
            self.picked.emit(row.lane)
        if event.button() == Qt.MouseButton.RightButton:
            self._dragging = False
            self.menu_wanted.emit(event.globalPosition().toPoint())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.position().x() < self._left and self._row_at(event.position().y()):
            self.renamed.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragging and event.buttons():
            self.sought.emit(self._frame_at(event.position().x()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            return
        across, held, before = self.horizontalScrollBar(), self._frame_at(event.position().x()), self._span
        start, span = across.value(), round(before / _WHEEL_ZOOM ** event.angleDelta().y())
        self._span = min(max(span, _LEAST_FRAMES), len(self._seconds))
        self._arrange()
        across.setValue(round(held - (held - start) * self._span / before))

    def viewportEvent(self, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip):
            return super().viewportEvent(event)
        row, text = self._row_at(event.y()), _HINT
        for bar in row.bars if row else ():
            if self._band(bar.first, bar.last, 0, 1).contains(event.x(), 0.5):
                text = f"{clock(self._seconds[bar.first])} to {clock(self._seconds[bar.last])}. {bar.words}"
        QToolTip.showText(event.globalPos(), plain_tooltip(text), self)
        return True
