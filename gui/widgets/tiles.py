"""What every list of faces and pictures is painted from."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QPainter, QPainterPath, QPen, QWheelEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from guise.gui.icons import icon
from guise.gui.images import from_jpeg
from guise.gui.labels import plain_tooltip
from guise.gui.theme import colour

Index = QModelIndex | QPersistentModelIndex
Row = TypeVar("Row")

PADDING = 6  # pixels
_BADGE = 18  # pixels
_MARGINS = 28  # pixels beside a grid, with its scroll bar
_SMALL = 0.88  # of the usual type size


class _Rows(QAbstractListModel):
    def __init__(self, view: "Tiles") -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self._view.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        words: dict[int, Callable[[str], str]] = {
            Qt.ItemDataRole.AccessibleTextRole: str,
            Qt.ItemDataRole.ToolTipRole: plain_tooltip,
        }
        return words[role](self._view.describe(self._view.rows[index.row()])) if role in words else None


class _Painter(QStyledItemDelegate):
    def __init__(self, view: "Tiles") -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.tile_size()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        if selected or option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QPen(colour("accent"), 1))
            painter.setBrush(colour("tint") if selected else Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(option.rect.toRectF().adjusted(1.5, 1.5, -1.5, -1.5), 7, 7)
        inside = option.rect.adjusted(PADDING, PADDING, -PADDING, -PADDING)
        self._view.paint_tile(painter, inside, self._view.rows[index.row()])
        painter.restore()


class Tiles(QListView, Generic[Row]):
    """A list, a `strip` or a `grid` that paints only the rows in sight, so that there can be thousands.

    `chosen` tells of a change of selection that is the user's doing.
    """

    chosen = Signal()

    def __init__(self, name: str, layout: str = "list") -> None:
        super().__init__()
        self.rows: Sequence[Row] = []
        self._showing = False
        self._strip = layout == "strip"
        self._model = _Rows(self)
        self.setAccessibleName(name)
        self.setProperty("role", "flat")
        self.setModel(self._model)
        self.selectionModel().selectionChanged.connect(self._tell)
        self.setItemDelegate(_Painter(self))
        self.setUniformItemSizes(True)
        self.setViewportMargins(6, 4, 6, 0)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        across = self.setVerticalScrollBarPolicy if self._strip else self.setHorizontalScrollBarPolicy
        across(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if layout != "list":
            font = self.font()
            font.setPointSizeF(font.pointSizeF() * _SMALL)
            self.setFont(font)
            self.setFlow(QListView.Flow.LeftToRight)
            self.setWrapping(layout == "grid")
            self.setResizeMode(QListView.ResizeMode.Adjust)

    def tile_size(self) -> QSize:
        raise NotImplementedError

    def paint_tile(self, painter: QPainter, place: QRect, row: Row) -> None:
        raise NotImplementedError

    def describe(self, row: Row) -> str:
        """For the tooltip and a screen reader."""
        raise NotImplementedError

    def room_for(self, width: int, height: int, lines: int = 0) -> QSize:
        """A tile with a picture of this size, and lines of text beneath."""
        text = lines * self.fontMetrics().height() + 3 * bool(lines)
        return QSize(width + 2 * PADDING, height + 2 * PADDING + text)

    def width_for(self, columns: int) -> int:
        return columns * self.tile_size().width() + _MARGINS

    @property
    def picked(self) -> list[Row]:
        """The selected rows; the one that the user is on comes first."""
        numbers = sorted(index.row() for index in self.selectedIndexes())
        return [self.rows[n] for n in sorted(numbers, key=lambda n: n != self.currentIndex().row())]

    def show_rows(self, rows: Sequence[Row], selected: Sequence[int] | None = None) -> None:
        """Selects the rows of these numbers, and scrolls to the first if that is another than before."""
        self._showing, choice = True, self.selectionModel()
        was = self.rows[self.currentIndex().row()] if self.currentIndex().isValid() else None
        if len(rows) != len(self.rows):
            self._model.beginResetModel()
            self.rows = rows
            self._model.endResetModel()
        self.rows = rows
        if selected is not None and set(selected) != {index.row() for index in self.selectedIndexes()}:
            choice.clear()
            for number in selected:
                choice.select(self._model.index(number), choice.SelectionFlag.Select)
            if selected:
                self.setAutoScroll(was is None or not self.same(was, rows[selected[0]]))
                choice.setCurrentIndex(self._model.index(selected[0]), choice.SelectionFlag.NoUpdate)
                self.setAutoScroll(True)
        self._showing = False
        self.viewport().update()

    def _tell(self) -> None:
        if not self._showing:
            self.chosen.emit()

    def same(self, one: Row, other: Row) -> bool:
        return one == other

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands here."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar = self.horizontalScrollBar() if self._strip else self.verticalScrollBar()
        bar.setValue(bar.value() - event.angleDelta().x() - event.angleDelta().y())


def draw_picture(painter: QPainter, place: QRect, jpeg: bytes | None, absent: str = "") -> None:
    """Fitted into `place`, with round corners. `absent` stands in for a picture that is not there."""
    rounded = QPainterPath()
    rounded.addRoundedRect(place, 5, 5)
    painter.save()
    painter.setClipPath(rounded, Qt.ClipOperation.IntersectClip)
    painter.fillRect(place, colour("canvas"))
    if jpeg:
        image = from_jpeg(jpeg)
        target = QRect(place.topLeft(), image.size().scaled(place.size(), Qt.AspectRatioMode.KeepAspectRatio))
        target.moveCenter(place.center())
        painter.drawImage(target, image)
    else:
        painter.setPen(colour("muted"))
        painter.drawText(place, Qt.AlignmentFlag.AlignCenter, absent)
    painter.restore()


def draw_line(
    painter: QPainter,
    below: QRect,
    line: int,
    text: str,
    tone: str,
    *,
    left: bool = False,
    bold: bool = False,
) -> None:
    """One of the lines of text under a rectangle, counted from 0."""
    painter.save()
    if bold:
        font = painter.font()
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
    metrics = painter.fontMetrics()
    place = QRect(below.x(), below.bottom() + 3 + line * metrics.height(), below.width(), metrics.height())
    painter.setPen(colour(tone))
    side = Qt.AlignmentFlag.AlignLeft if left else Qt.AlignmentFlag.AlignHCenter
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, place.width())
    painter.drawText(place, side | Qt.TextFlag.TextSingleLine, text)
    painter.restore()


def fitting(painter: QPainter, width: int, *texts: str) -> str:
    """The first of these that needs no cutting, or else the last."""
    return next((text for text in texts if painter.fontMetrics().horizontalAdvance(text) <= width), texts[-1])


def draw_badge(painter: QPainter, picture: QRect, name: str, number: int = 0) -> None:
    """An icon on a picture's top right corner, or so many places to its left. It says nothing of safety."""
    place = QRect(picture.right() - (number + 1) * (_BADGE + 2), picture.top() + 3, _BADGE, _BADGE)
    painter.setPen(QPen(Qt.GlobalColor.white, 1))
    painter.setBrush(colour("primary"))
    painter.drawEllipse(place)
    icon(name).paint(painter, place.adjusted(3, 3, -3, -3))
