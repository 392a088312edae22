"""The picture under the mouse and the keys: zoom, pan, pick a face, draw a box."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent

from guise.core.domain.face import Face
from guise.gui.state.viewport import Point
from guise.gui.widgets import overlay
from guise.gui.widgets.picture_view import PictureView

_CLICK = 4  # pixels that the pointer may move in a click
_GRIP = 10  # pixels either side of the split line
_LEAST_BOX = 6  # pixels of the picture
_WHEEL_ZOOM = 1.0016  # for each eighth of a degree: a fifth for each notch
_KEY_PAN = 60  # pixels
_ARROWS = {
    Qt.Key.Key_Left: (1, 0),
    Qt.Key.Key_Right: (-1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}


class Canvas(PictureView):
    face_clicked = Signal(object)  # Face
    menu_wanted = Signal(object)  # QPoint, on the screen
    box_drawn = Signal(object)  # Box
    drawing_changed = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.drawing = False
        self._press: QPointF | None = None
        self._pointer = QPointF()
        self._drag: str | None = None

    def set_drawing(self, drawing: bool) -> None:
        if drawing != self.drawing:
            self.drawing, self._press, self._drag = drawing, None, None
            self.setCursor(Qt.CursorShape.CrossCursor if drawing else Qt.CursorShape.ArrowCursor)
            self.drawing_changed.emit(drawing)
            self.setFocus()
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._drag == "box" and self._press is not None:
            with QPainter(self) as painter:
                overlay.draw_band(painter, QRectF(self._press, self._pointer).normalized())

    def _in_pane(self, point: QPointF, pane_at: QPointF | None = None) -> Point:
        last = self._panes[-1]
        pane = last if last.contains(point if pane_at is None else pane_at) else self._panes[0]
        local = point - pane.topLeft()
        return local.x(), local.y()

    def _face_at(self, point: QPointF) -> Face | None:
        """The smallest face under the pointer, so that one inside another's box can be reached."""
        at = self._panes[0].topLeft() + QPointF(*self._in_pane(point))
        slack = (-_CLICK, -_CLICK, _CLICK, _CLICK)
        under = [m.face for m in self._marks if self._rect_of(m.face.box).adjusted(*slack).contains(at)]
        return min(under, key=lambda face: face.box[2] * face.box[3], default=None)

    def _on_divider(self, point: QPointF) -> bool:
        return self.view == "split" and abs(point.x() - self._split_x) <= _GRIP

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.before is None:
            return
        if event.button() != Qt.MouseButton.RightButton:
            self._press = self._pointer = event.position()
        elif face := self._face_at(event.position()):
            self.face_clicked.emit(face)
            self.menu_wanted.emit(event.globalPosition().toPoint())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self._press is None:
            self.setCursor(self._cursor_at(point))
            return
        if self._drag is None:
            if (point - self._press).manhattanLength() <= _CLICK:
                return
            boxing = self.drawing or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._drag = "box" if boxing else "split" if self._on_divider(self._press) else "pan"
        if self._drag == "pan":
            self.viewport.pan(point.x() - self._pointer.x(), point.y() - self._pointer.y())
        elif self._drag == "split":
            visible = self._visible(self._panes[0])
            self._split = min(max((point.x() - visible.left()) / visible.width(), 0), 1)
        self._pointer = point
        self.update()

    def _cursor_at(self, point: QPointF) -> Qt.CursorShape:
        if self.drawing:
            return Qt.CursorShape.CrossCursor
        if self._on_divider(point):
            return Qt.CursorShape.SplitHCursor
        if self._face_at(point):
            return Qt.CursorShape.PointingHandCursor
        return Qt.CursorShape.ArrowCursor if self.viewport.fitted else Qt.CursorShape.OpenHandCursor

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, drag, self._press, self._drag = self._press, self._drag, None, None
        if press is not None and drag == "box":
            self._add_box(self._in_pane(press), self._in_pane(event.position(), press))
        elif press is not None and drag is None and (face := self._face_at(press)):
            self.face_clicked.emit(face)
        self.update()

    def _add_box(self, start: Point, end: Point) -> None:
        box = self.viewport.box_between(start, end)
        if min(box[2:]) >= _LEAST_BOX:
            self.set_drawing(False)
            self.box_drawn.emit(box)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if face := self._face_at(event.position()):
            self.frame(face.box)
        else:
            self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(_WHEEL_ZOOM ** event.angleDelta().y(), self._in_pane(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _ARROWS.get(Qt.Key(event.key())):
            self.viewport.pan(step[0] * _KEY_PAN, step[1] * _KEY_PAN)
            self.update()
        elif self.drawing and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            (width, height), half = self.viewport.pane, min(self.viewport.pane) / 4
            self._add_box((width / 2 - half, height / 2 - half), (width / 2 + half, height / 2 + half))
        else:
            super().keyPressEvent(event)
