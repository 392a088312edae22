"""The current picture's faces, each with what will happen to it and why."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPainterPath, QShowEvent
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from guise.gui.images import from_jpeg
from guise.gui.labels import plain_tooltip
from guise.gui.state.session import Session
from guise.gui.state.wording import IDENTITIES, face_status
from guise.gui.theme import colour

_PORTRAIT = 44  # pixels
_PADDING = 6  # pixels


class _Row(QStyledItemDelegate):
    def __init__(self, session: Session, parent: QListWidget) -> None:
        super().__init__(parent)
        self._session = session

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, max(_PORTRAIT, 2 * option.fontMetrics.height()) + 2 * _PADDING)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        picture = self._session.current
        if picture is None or index.row() >= len(picture.edits):
            return
        edit, cell, metrics = picture.edits[index.row()], option.rect, option.fontMetrics
        status = face_status(picture, edit)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour("tint"))
            painter.drawRoundedRect(cell, 7, 7)
        left = cell.x() + _PORTRAIT + 3 * _PADDING
        line = QRect(
            left, cell.center().y() - metrics.height(), cell.right() - left - _PADDING, metrics.height()
        )
        painter.setPen(colour("muted"))
        painter.drawText(line, Qt.AlignmentFlag.AlignRight, str(index.row() + 1))
        detail = status.detail or IDENTITIES[edit.recipe.identity][0].rstrip("…")
        detail = metrics.elidedText(detail, Qt.TextElideMode.ElideRight, line.width())
        painter.drawText(line.translated(0, line.height() + 1), Qt.AlignmentFlag.AlignLeft, detail)
        font = painter.font()
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        painter.setPen(colour(status.tone))
        painter.drawText(line, Qt.AlignmentFlag.AlignLeft, status.word)
        if facts := picture.facts.get(edit.face):
            place = QRect(cell.x() + _PADDING, cell.y() + _PADDING, _PORTRAIT, _PORTRAIT)
            rounded = QPainterPath()
            rounded.addRoundedRect(place, 6, 6)
            painter.setClipPath(rounded)
            painter.drawImage(place, from_jpeg(facts.portrait))
        painter.restore()


class FaceList(QListWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setAccessibleName("Faces in this picture")
        self.setProperty("role", "flat")
        self.setViewportMargins(8, 8, 8, 8)
        self.setUniformItemSizes(True)
        self.setItemDelegate(_Row(session, self))
        self._refreshing = False
        self.currentRowChanged.connect(self._choose)
        session.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _choose(self, row: int) -> None:
        if not self._refreshing and self._session.current and row >= 0:
            self._session.show(self._session.current, self._session.current.edits[row].face)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        picture, selected = self._session.current, self._session.edit
        texts = [str(face_status(picture, edit)) for edit in picture.edits] if picture else []
        self._refreshing = True
        if self.count() != len(texts):
            self.clear()
            self.addItems(texts)
        for row, text in enumerate(texts):
            self.item(row).setText(f"Face {row + 1}. {text}")
            self.item(row).setToolTip(plain_tooltip(text))
        self.setCurrentRow(picture.edits.index(selected) if picture and selected else -1)
        self._refreshing = False
        self.viewport().update()
