"""The picture, before and after: zoom, pan, compare, pick a face, draw a box."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from core.faces.face import Box, Face
from gui.state.viewport import Point, Viewport
from gui.theme import colour
from gui.widgets import overlay
from gui.widgets.overlay import Mark

VIEWS = ("pair", "split", "result")

_MARGIN = 12  # pixels around and between the panes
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


class Canvas(QWidget):
    """Shows images at whatever size they come, and says through `zoomed` when `scale` may have changed."""

    face_clicked = Signal(object)  # Face
    menu_wanted = Signal(object)  # QPoint, on the screen
    box_drawn = Signal(object)  # Box
    drawing_changed = Signal(bool)
    zoomed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Picture, before and after")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.setMinimumSize(280, 200)
        self.viewport = Viewport()
        self.before: QImage | None = None
        self.after: QImage | None = None
        self.message = ""
        self.view = VIEWS[0]
        self.comparing = self.drawing = self.landmarks = False
        self.outlines = True
        self._marks: Sequence[Mark] = ()
        self._split = 0.5
        self._panes = [QRectF()]
        self._press: QPointF | None = None
        self._pointer = QPointF()
        self._drag: str | None = None

    @property
    def scale(self) -> float:
        """Screen pixels to a picture pixel."""
        return self.viewport.zoom * self.devicePixelRatioF()

    def show_picture(self, size: tuple[int, int] | None) -> None:
        """Begin a new picture, fitted to the view. Its images follow."""
        self.before = self.after = None
        self.viewport = Viewport(size or (1, 1))
        self._arrange()

    def show_images(self, before: QImage, after: QImage | None) -> None:
        self.before, self.after = before, after
        self.update()

    def show_marks(self, marks: Sequence[Mark], message: str) -> None:
        """`message` stands in for the result while there is none."""
        if (marks, message) != (self._marks, self.message):
            self._marks, self.message = marks, message
            self.update()

    def set_view(self, view: str) -> None:
        if view != self.view:
            self.view = view
            self._arrange()

    def set_comparing(self, comparing: bool) -> None:
        self.comparing = comparing
        self.update()

    def set_layers(self, *, outlines: bool, landmarks: bool) -> None:
        if (outlines, landmarks) != (self.outlines, self.landmarks):
            self.outlines, self.landmarks = outlines, landmarks
            self.update()

    def set_drawing(self, drawing: bool) -> None:
        if drawing != self.drawing:
            self.drawing, self._press, self._drag = drawing, None, None
            self.setCursor(Qt.CursorShape.CrossCursor if drawing else Qt.CursorShape.ArrowCursor)
            self.drawing_changed.emit(drawing)
            self.setFocus()
            self.update()

    def zoom_by(self, factor: float, anchor: Point | None = None) -> None:
        self.viewport.zoom_by(factor, anchor)
        self._moved()

    def fit(self) -> None:
        self.viewport.fit()
        self._moved()

    def frame(self, box: Box) -> None:
        self.viewport.frame(box)
        self._moved()

    def to_widget(self, point: Point) -> QPointF:
        """Where a point of the picture lies in the first pane."""
        return self._panes[0].topLeft() + QPointF(*self.viewport.to_pane(point))

    def _moved(self) -> None:
        self.update()
        self.zoomed.emit()

    def _arrange(self) -> None:
        """Put a pair side by side or one above the other, whichever shows it larger."""
        whole = self.rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        self._panes = [QRectF(whole)]
        if self.view == "pair":
            width, height = self.viewport.picture
            half_width, half_height = (whole.width() - _MARGIN) // 2, (whole.height() - _MARGIN) // 2
            if min(half_width / width, whole.height() / height) >= min(
                whole.width() / width, half_height / height
            ):
                first = QRectF(whole.x(), whole.y(), half_width, whole.height())
                self._panes = [first, first.translated(half_width + _MARGIN, 0)]
            else:
                first = QRectF(whole.x(), whole.y(), whole.width(), half_height)
                self._panes = [first, first.translated(0, half_height + _MARGIN)]
        self.viewport.pane = max(1, self._panes[0].width()), max(1, self._panes[0].height())
        self._moved()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:  # the window has moved to another screen
            self._moved()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("canvas"))
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            if self.before is None:
                overlay.draw_message(painter, QRectF(self.rect()), self.message)
                return
            if self.view == "pair":
                self._paint_side(painter, self._panes[0], original=True)
            self._paint_side(painter, self._panes[-1], original=self.comparing)
            if self.view == "split" and not self.comparing:
                self._paint_side(painter, self._panes[0], original=True, up_to=self._split_x)
                overlay.draw_divider(painter, self._split_x, self._visible(self._panes[0]))
            painter.setClipRect(self._panes[0])
            for mark in self._marks if self.outlines else ():
                overlay.draw_mark(painter, mark, self._rect_of(mark.face.box), self._panes[0])
            for mark in self._marks if self.landmarks else ():
                if mark.face.landmarks is not None:
                    points = mark.face.landmarks[:, :2] * self.viewport.zoom
                    overlay.draw_landmarks(painter, points, self.to_widget((0, 0)))
            painter.setClipping(False)
            if self._drag == "box" and self._press is not None:
                overlay.draw_band(painter, QRectF(self._press, self._pointer).normalized())

    def _paint_side(
        self, painter: QPainter, pane: QRectF, *, original: bool, up_to: float | None = None
    ) -> None:
        visible = self._visible(pane)
        if up_to is not None:
            visible.setRight(up_to)
        painter.setClipRect(visible)
        image = self.before if original else self.after
        if image is not None:
            painter.drawImage(self._placed(pane), image)
        else:  # the original must never stand where the result is expected
            painter.fillRect(visible, colour("surface"))
            overlay.draw_message(painter, visible, self.message)
        overlay.draw_caption(painter, visible, original=original)
        painter.setClipping(False)

    def _placed(self, pane: QRectF) -> QRectF:
        """The picture's place, on whole screen pixels so that a fitted image is copied, not resampled."""
        ratio = self.devicePixelRatioF()
        corner = pane.topLeft() + QPointF(*self.viewport.origin)
        width, height = (side * self.viewport.zoom for side in self.viewport.picture)
        return QRectF(*(round(value * ratio) / ratio for value in (corner.x(), corner.y(), width, height)))

    def _visible(self, pane: QRectF) -> QRectF:
        return self._placed(pane).intersected(pane)

    def _rect_of(self, box: Box) -> QRectF:
        return QRectF(self.to_widget(box[:2]), self.to_widget((box[0] + box[2], box[1] + box[3])))

    @property
    def _split_x(self) -> float:
        visible = self._visible(self._panes[0])
        return visible.left() + self._split * visible.width()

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
