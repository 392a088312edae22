"""The current picture's faces before and after, each with what became of it, and then its regions."""

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QPainter

from guise.gui.icons import icon
from guise.gui.state import wording
from guise.gui.state.picture import Edit
from guise.gui.state.session import Session
from guise.gui.widgets.face_grid import GAP, draw_pair
from guise.gui.widgets.tiles import PADDING, Tiles, draw_line, draw_picture, fitting

_PORTRAIT = 48  # pixels


class FaceList(Tiles[Edit | int]):
    """A row is a face's edit, or a region's number."""

    def __init__(self, session: Session) -> None:
        super().__init__("Faces in this picture")
        self._session = session
        self.chosen.connect(self._choose)
        session.changed.connect(self._refresh)

    def tile_size(self) -> QSize:
        return self.room_for(0, max(_PORTRAIT, 3 * self.fontMetrics().height()))

    def _about(self, row: Edit | int) -> tuple[str, wording.Status]:
        picture = self._session.current
        assert picture is not None
        if isinstance(row, int):
            return picture.regions[row].shape.title(), wording.REGION
        name = self._session.name_of(row) or f"Face {self.rows.index(row) + 1}"
        return name, wording.face_status(picture, row)

    def describe(self, row: Edit | int) -> str:
        return "{}. {}".format(*self._about(row))

    def paint_tile(self, painter: QPainter, place: QRect, row: Edit | int) -> None:
        if (picture := self._session.current) is None:
            return
        both = QRect(place.x(), place.center().y() - _PORTRAIT // 2, 2 * _PORTRAIT + GAP, _PORTRAIT)
        if isinstance(row, int):
            draw_picture(painter, both, None)
            icon(picture.regions[row].shape).paint(painter, both.adjusted(0, 12, 0, -12))
        else:
            draw_pair(painter, both.topLeft(), _PORTRAIT, picture, row)
        name, status = self._about(row)
        text = place.adjusted(2 * (_PORTRAIT + PADDING), 0, 0, 0)
        reason = status.detail if isinstance(row, int) else picture.outcome(row).reason
        above = QRect(
            text.x(), text.y() - 1 + (not reason) * self.fontMetrics().height() // 2, text.width(), 1
        )
        draw_line(painter, above, 0, name, "text", left=True)
        draw_line(painter, above, 1, status.word, status.tone, left=True, bold=True)
        if reason:
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() * 0.88)
            painter.setFont(font)
            below = above.translated(0, 2 * self.fontMetrics().height() + 1)
            draw_line(painter, below, 0, fitting(painter, text.width(), reason, ""), "muted", left=True)

    def _choose(self) -> None:
        for row in self.picked:
            if isinstance(row, int):
                self._session.show_region(row)
            else:
                self._session.show(self._session.current, row.face)

    def _refresh(self) -> None:
        session, picture = self._session, self._session.current
        rows: list[Edit | int] = [*picture.edits, *range(len(picture.regions))] if picture else []
        chosen = session.edit or session.region
        self.show_rows(rows, [number for number, row in enumerate(rows) if row == chosen])
