"""The open pictures in a row, each with its state."""

from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from guise.gui.images import from_jpeg
from guise.gui.labels import plain_tooltip
from guise.gui.state.picture import Picture
from guise.gui.state.session import Session
from guise.gui.state.wording import picture_status
from guise.gui.theme import colour

Index = QModelIndex | QPersistentModelIndex

_THUMBNAIL = QSize(96, 58)
_PADDING = 6  # pixels


class _Pictures(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.pictures: list[Picture] = []

    def show(self, pictures: list[Picture]) -> None:
        if pictures != self.pictures:
            self.beginResetModel()
            self.pictures = list(pictures)
            self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.pictures)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        picture = self.pictures[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return picture.path.name
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return f"{picture.path.name}. {picture_status(picture)}"
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tooltip(f"{picture.relative}\n{picture_status(picture)}")
        return None


class _Frame(QStyledItemDelegate):
    thumbnail_wanted = Signal(object)  # Picture

    def __init__(self, model: _Pictures) -> None:
        super().__init__(model)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return _THUMBNAIL + QSize(2 * _PADDING, 2 * _PADDING + 2 * option.fontMetrics.height())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        picture, cell, metrics = self._model.pictures[index.row()], option.rect, option.fontMetrics
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(colour("accent"), 1))
            painter.setBrush(colour("tint"))
            painter.drawRoundedRect(cell.toRectF().adjusted(1.5, 1.5, -1.5, -0.5), 6, 6)
        place = QRect(cell.x() + _PADDING, cell.y() + _PADDING, _THUMBNAIL.width(), _THUMBNAIL.height())
        painter.fillRect(place, colour("canvas"))
        if picture.thumbnail is not None:
            image = from_jpeg(picture.thumbnail)
            target = QRect(
                place.topLeft(), image.size().scaled(_THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio)
            )
            target.moveCenter(place.center())
            painter.drawImage(target, image)
        elif picture.waiting:
            self.thumbnail_wanted.emit(picture)
        status = picture_status(picture)
        for row, (text, tone) in enumerate(((picture.path.name, "text"), (status.word, status.tone))):
            line = QRect(
                place.x(), place.bottom() + 3 + row * metrics.height(), place.width(), metrics.height()
            )
            painter.setPen(colour(tone))
            text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, line.width())
            painter.drawText(line, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)
        painter.restore()


class Filmstrip(QListView):
    """Hidden while fewer than two pictures are open."""

    removal_wanted = Signal()
    thumbnail_wanted = Signal(object)  # Picture; one that is in sight

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._model = _Pictures()
        self.setAccessibleName("Open pictures")
        self.setProperty("role", "flat")
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.88)
        self.setFont(font)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setViewportMargins(6, 4, 6, 0)
        self.setFixedHeight(_THUMBNAIL.height() + 2 * _PADDING + 2 * self.fontMetrics().height() + 16)
        self.setModel(self._model)
        self.setItemDelegate(frame := _Frame(self._model))
        frame.thumbnail_wanted.connect(self.thumbnail_wanted)
        self.selectionModel().currentChanged.connect(self._choose)
        session.changed.connect(self._refresh)

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid() and (picture := self._model.pictures[index.row()]) is not self._session.current:
            self._session.show(picture)

    def _refresh(self) -> None:
        pictures, current = self._session.pictures, self._session.current
        self._model.show(pictures)
        self.setVisible(len(pictures) > 1)
        if current and self.currentIndex().row() != pictures.index(current):
            self.setCurrentIndex(self._model.index(pictures.index(current)))
            self.scrollTo(self.currentIndex(), QListView.ScrollHint.PositionAtCenter)
        self.viewport().update()

    def event(self, event: QEvent) -> bool:
        """Here Delete means the picture. Elsewhere it dismisses a face, which would leave that unaltered."""
        if isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Delete):
            if event.type() == QEvent.Type.KeyPress:
                self.removal_wanted.emit()
            event.accept()
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar = self.horizontalScrollBar()
        bar.setValue(bar.value() - event.angleDelta().x() - event.angleDelta().y())
