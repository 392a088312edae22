"""The picture under the mouse and the keys: zoom, pan, pick a face, and draw, move or resize a shape."""

from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QWheelEvent

from guise import Face, Region
from guise.gui.state.regions import GRIPS, LEAST_SIDE, WHOLE, Grip, dragged
from guise.gui.state.viewport import Point
from guise.gui.widgets import overlay
from guise.gui.widgets.picture_view import PictureView

BRUSH = 14  # pixels on screen: the radius that the brush starts with

Cursor = Qt.CursorShape
_CLICK = 4  # pixels that the pointer may move in a click
_DIVIDER = 10  # pixels either side of the split line
_WHEEL_ZOOM = 1.0016  # for each eighth of a degree: a fifth for each notch
_KEY_PAN, _KEY_NUDGE = 60, 4  # pixels on screen
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_SHIFT = Qt.KeyboardModifier.ShiftModifier


def _cursor_for(grip: Grip) -> Cursor:
    if all(grip):
        return Cursor.SizeFDiagCursor if grip[0] == grip[1] else Cursor.SizeBDiagCursor
    return Cursor.SizeHorCursor if grip[0] else Cursor.SizeVerCursor if grip[1] else Cursor.SizeAllCursor


class Canvas(PictureView):
    """The `tool` is empty, `face`, or the shape of a region."""

    face_clicked = Signal(object)  # Face, or None
    region_clicked = Signal(int)
    menu_wanted = Signal(object)  # QPoint, on the screen
    box_drawn = Signal(object)  # Box
    region_drawn = Signal(object)  # Region
    region_dragged = Signal(object, object, bool)  # Grip; how far, in the picture; whether by a key
    tool_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.tool, self.brush = "", float(BRUSH)
        self._trail: list[QPointF] = []  # of the pointer since the press
        self._pointer = QPointF()
        self._drag: str | None = None  # a tool, `region`, `split` or `pan`
        self._grip: Grip | None = None

    def set_tool(self, tool: str) -> None:
        if tool != self.tool:
            self.tool, self._trail, self._drag = tool, [], None
            self.setCursor(Cursor.CrossCursor if tool else Cursor.ArrowCursor)
            self.setFocus()
            self.update()
        self.tool_changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        band = QPainterPath()
        if region := self._in_hand():
            on_before = self._pane_at(self._trail[0]).topLeft() - self._panes[-1].topLeft()
            band = overlay.outline_of(region, self._rect_of(region.box).translated(on_before))
        elif self.tool == "brush" and self.underMouse():
            band.addEllipse(self._pointer, self.brush, self.brush)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            overlay.draw_band(painter, band)

    def _pane_at(self, point: QPointF) -> QRectF:
        return self._panes[-1] if self._panes[-1].contains(point) else self._panes[0]

    def _in_pane(self, point: QPointF, pane_at: QPointF | None = None) -> Point:
        local = point - self._pane_at(point if pane_at is None else pane_at).topLeft()
        return local.x(), local.y()

    def _on_result(self, point: QPointF) -> QPointF:
        return self._panes[-1].topLeft() + QPointF(*self._in_pane(point))

    def _face_at(self, point: QPointF) -> Face | None:
        """The smallest face under the pointer, so that one inside another's box can be reached."""
        at, slack = self._on_result(point), (-_CLICK, -_CLICK, _CLICK, _CLICK)
        under = [m.face for m in self._marks if self._rect_of(m.face.box).adjusted(*slack).contains(at)]
        return min(under, key=lambda face: face.area, default=None)

    def _region_at(self, point: QPointF) -> tuple[int, Grip] | None:
        """A grip of the selected region, or else the smallest under the pointer, unless a face is smaller."""
        at = self._on_result(point)
        if self._region is not None:
            rect = self._rect_of(self._regions[self._region].box)
            grip = min(GRIPS, key=lambda grip: (overlay.grip_at(rect, grip) - at).manhattanLength())
            if (overlay.grip_at(rect, grip) - at).manhattanLength() <= 2 * overlay.GRIP:
                return self._region, grip
        under = [
            (region.box[2] * region.box[3], number)
            for number, region in enumerate(self._regions)
            if overlay.outline_of(region, self._rect_of(region.box)).contains(at)
        ]
        face = self._face_at(point)
        if not under or (face and face.area < min(under)[0]):
            return None
        return min(under)[1], WHOLE

    def _on_divider(self, point: QPointF) -> bool:
        return self.view == "split" and abs(point.x() - self._split_x) <= _DIVIDER

    @property
    def _travel(self) -> Point:
        way = (self._trail[-1] - self._trail[0]) / self.viewport.zoom
        return way.x(), way.y()

    def _in_hand(self) -> Region | None:
        """The shape that is being drawn or dragged."""
        if self._drag == "region" and self._region is not None and self._grip:
            region = self._regions[self._region]
            return replace(region, box=dragged(region.box, self._grip, self._travel, self.viewport.picture))
        if self._drag in (None, "region", "split", "pan"):
            return None
        return self._shape(self._drag or "", [self._in_pane(point, self._trail[0]) for point in self._trail])

    def _shape(self, tool: str, points: list[Point]) -> Region | None:
        if tool == "brush":
            stroke = [self.viewport.box_between(point, point)[:2] for point in points]
            return Region.brushed(stroke, self.brush / self.viewport.zoom)
        box = self.viewport.box_between(points[0], points[-1])
        return Region(box, "box" if tool == "face" else tool) if min(box[2:]) >= LEAST_SIDE else None

    def _finish(self, tool: str, region: Region | None) -> None:
        """The brush stays in hand, since one stroke is seldom enough."""
        if region and tool != "brush":
            self.set_tool("")
        if region and tool == "face":
            self.box_drawn.emit(region.box)
        elif region:
            self.region_drawn.emit(region)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, right = event.position(), event.button() == Qt.MouseButton.RightButton
        if self.before is None:
            return
        free = right or not (self.tool or event.modifiers() & _SHIFT or self._on_divider(point))
        number, self._grip = (free and self._region_at(point)) or (None, None)
        if number is not None:
            self.region_clicked.emit(number)
        if not right:
            self._trail, self._drag = [point], "brush" if self.tool == "brush" else None
        elif number is not None or self._click_face(point):
            self.menu_wanted.emit(event.globalPosition().toPoint())

    def _click_face(self, point: QPointF) -> bool:
        if face := self._face_at(point):
            self.face_clicked.emit(face)
        return face is not None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self._pointer = event.position()
        if self.tool == "brush" or self._drag:
            self.update()
        if not self._trail:
            self.setCursor(self._cursor_at(point))
            return
        last = self._trail[-1]
        if self._drag in (None, "brush") and (point - last).manhattanLength() <= _CLICK:
            return
        if self._drag is None:
            tool = self.tool or ("face" if event.modifiers() & _SHIFT else "")
            self._drag = tool or ("region" if self._grip else "split" if self._on_divider(last) else "pan")
        if self._drag == "pan":
            self.viewport.pan(point.x() - last.x(), point.y() - last.y())
        elif self._drag == "split":
            visible = self._visible(self._panes[0])
            self._split = min(max((point.x() - visible.left()) / visible.width(), 0), 1)
        self._trail.append(point)
        self.update()

    def _cursor_at(self, point: QPointF) -> Cursor:
        if self.tool:
            return Cursor.CrossCursor
        if self._on_divider(point):
            return Cursor.SplitHCursor
        if region := self._region_at(point):
            return _cursor_for(region[1])
        if self._face_at(point):
            return Cursor.PointingHandCursor
        return Cursor.ArrowCursor if self.viewport.fitted else Cursor.OpenHandCursor

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._trail:
            return
        self._trail.append(event.position())
        press, drag, shape, travel = self._trail[0], self._drag, self._in_hand(), self._travel
        self._trail, self._drag = [], None
        if drag == "region":
            self.region_dragged.emit(self._grip, travel, False)
        elif drag:
            self._finish(drag, shape)
        elif not (self._grip or self._click_face(press)) and self._region is not None:
            self.face_clicked.emit(None)  # lets go of the region
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.tool:
            self.mousePressEvent(event)
        elif face := self._face_at(event.position()):
            self.frame(face.box)
        else:
            self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(_WHEEL_ZOOM ** event.angleDelta().y(), self._in_pane(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = _ARROWS.get(Qt.Key(event.key()))
        if step and self._region is not None:
            by = tuple(way * _KEY_NUDGE / self.viewport.zoom for way in step)
            self.region_dragged.emit((1, 1) if event.modifiers() & _SHIFT else WHOLE, by, True)
        elif step:
            self.viewport.pan(-step[0] * _KEY_PAN, -step[1] * _KEY_PAN)
            self.update()
        elif self.tool and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            (width, height), half = self.viewport.pane, min(self.viewport.pane) / 4
            corners = [(width / 2 + side * half, height / 2 + side * half) for side in (-1, 1)]
            self._finish(self.tool, self._shape(self.tool, corners))
        else:
            super().keyPressEvent(event)
