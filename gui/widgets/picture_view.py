"""The picture before and after, laid out and painted at any zoom."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from guise import Box, Region
from guise.gui.state.viewport import Point, Viewport
from guise.gui.theme import colour
from guise.gui.widgets import overlay
from guise.gui.widgets.overlay import Mark

VIEWS = ("pair", "split", "result")

_MARGIN = 12  # pixels around and between the panes
_SKETCH = 0.6  # opacity; its blur must not be taken for a cover


class PictureView(QWidget):
    """Shows images at whatever size they come, and says through `zoomed` when `scale` may have changed."""

    zoomed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Picture, before and after")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(280, 200)
        self.viewport = Viewport()
        self.before: QImage | None = None
        self.after: QImage | None = None
        self.message = ""
        self.sketch: QImage | None = None
        self.view = VIEWS[0]
        self.comparing = self.landmarks = False
        self.outlines = True
        self._marks: Sequence[Mark] = ()
        self._regions: Sequence[Region] = ()
        self._region: int | None = None
        self._split = 0.5
        self._panes = [QRectF()]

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
        only_after = self.before is not None and before.cacheKey() == self.before.cacheKey()
        self.before, self.after = before, after
        self.update(self._visible(self._panes[-1]).toAlignedRect() if only_after else self.rect())

    def show_marks(self, marks: Sequence[Mark], message: str, sketch: QImage | None = None) -> None:
        """`message` stands in for the result while there is none, or `sketch`, a small copy of it."""
        if (marks, message) != (self._marks, self.message) or sketch is not self.sketch:
            self._marks, self.message, self.sketch = marks, message, sketch
            self.update()

    def show_regions(self, regions: Sequence[Region], selected: int | None) -> None:
        if (regions, selected) != (self._regions, self._region):
            self._regions, self._region = regions, selected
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
        """Where a point of the picture lies in the result's pane."""
        return self._panes[-1].topLeft() + QPointF(*self.viewport.to_pane(point))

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
            if self.before is None and self.sketch:
                pane = self._panes[-1]
                size = self.sketch.size().toSizeF().scaled(pane.size(), Qt.AspectRatioMode.KeepAspectRatio)
                (place := QRectF(QPointF(), size)).moveCenter(pane.center())
                painter.setOpacity(_SKETCH)
                painter.drawImage(place, self.sketch)
                return
            if self.before is None:
                overlay.draw_message(painter, QRectF(self.rect()), self.message)
                return
            if self.view == "pair" and self._panes[0].intersects(event.rect()):
                self._paint_side(painter, self._panes[0], original=True)
            self._paint_side(painter, self._panes[-1], original=self.comparing)
            if self.view == "split" and not self.comparing:
                self._paint_side(painter, self._panes[0], original=True, up_to=self._split_x)
                overlay.draw_divider(painter, self._split_x, self._visible(self._panes[0]))
            self._paint_marks(painter)

    def _paint_marks(self, painter: QPainter) -> None:
        """Tags say what became of a face, and so belong on the result. Landmarks belong on the original."""
        pane = QRectF(self._panes[-1])
        if self.view == "split":
            pane.setLeft(self._split_x)
        painter.setClipRect(pane)
        if not self.comparing:
            for number, region in enumerate(self._regions):
                if self.outlines or number == self._region:
                    overlay.draw_region(
                        painter, region, self._rect_of(region.box), selected=number == self._region
                    )
            marks = sorted(self._marks, key=lambda mark: mark.selected) if self.outlines else []
            for mark in marks:
                overlay.draw_outline(painter, mark, self._rect_of(mark.face.box))
            for mark in marks:
                overlay.draw_tag(painter, mark, self._rect_of(mark.face.box), pane)
        painter.setClipRect(self._panes[0])
        for mark in self._marks if self.landmarks else ():
            if mark.face.landmarks is not None:
                points = mark.face.landmarks[:, :2] * self.viewport.zoom
                overlay.draw_landmarks(painter, points, self._placed(self._panes[0]).topLeft())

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
