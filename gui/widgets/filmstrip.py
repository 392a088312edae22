"""The open pictures in a row, as they will be exported, each with the state of its worst face."""

from PySide6.QtCore import QEvent, QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter

from guise.gui.state.picture import Picture
from guise.gui.state.session import Session
from guise.gui.state.wording import picture_status
from guise.gui.widgets.tiles import Tiles, draw_badge, draw_line, draw_picture

_THUMBNAIL = QSize(96, 58)
_FADED = 0.35  # the opacity of an original that stands in for its result
_SCROLL_BAR = 14  # pixels, with the margin above


def _marks(picture: Picture) -> dict[str, str]:
    """Each badge's icon and meaning."""
    reviewed = {"tick": "Reviewed"} if picture.listed and not picture.unreviewed else {}
    return reviewed | ({"exported": "Exported"} if picture.exported else {})


class Filmstrip(Tiles[Picture]):
    removal_wanted = Signal()
    thumbnail_wanted = Signal(object)  # Picture; one that is in sight

    def __init__(self, session: Session) -> None:
        super().__init__("Open pictures", "strip")
        self._session = session
        self.setFixedHeight(self.tile_size().height() + _SCROLL_BAR)
        self.chosen.connect(self._choose)
        session.changed.connect(self._refresh)

    def tile_size(self) -> QSize:
        return self.room_for(_THUMBNAIL.width(), _THUMBNAIL.height(), 2)

    def describe(self, row: Picture) -> str:
        return "\n".join([str(row.relative), str(picture_status(row)), *_marks(row).values()])

    def paint_tile(self, painter: QPainter, place: QRect, row: Picture) -> None:
        place, status = QRect(place.topLeft(), _THUMBNAIL), picture_status(row)
        if row.thumbnail is None and row.waiting:
            self.thumbnail_wanted.emit(row)
        result = row.result and row.result.thumbnail
        painter.setOpacity(1 if result else _FADED)
        draw_picture(painter, place, result or row.thumbnail)
        painter.setOpacity(1)
        draw_line(painter, place, 0, row.path.name, "text")
        draw_line(painter, place, 1, status.word, status.tone)
        for number, name in enumerate(_marks(row)):
            draw_badge(painter, place, name, number)

    def _choose(self) -> None:
        self._session.show(next(iter(self.picked), self._session.current))

    def _refresh(self) -> None:
        pictures, current, was = self._session.pictures, self._session.current, self.currentIndex().row()
        self.show_rows(pictures, [pictures.index(current)] if current else [])
        if was != self.currentIndex().row():
            self.scrollTo(self.currentIndex(), self.ScrollHint.PositionAtCenter)

    def event(self, event: QEvent) -> bool:
        """Here Delete means the picture. Elsewhere it dismisses a face, which would leave that unaltered."""
        if isinstance(event, QKeyEvent) and (
            event.matches(QKeySequence.StandardKey.Delete) or event.key() == Qt.Key.Key_Backspace
        ):
            if event.type() == QEvent.Type.KeyPress:
                self.removal_wanted.emit()
            event.accept()
            return True
        return super().event(event)
