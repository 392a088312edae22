"""A strip of new faces to choose from, each of which has passed the check."""

from PySide6.QtCore import QRect, QSize, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFrame

from guise.gui.labels import plain_label
from guise.gui.parts import SPRING, button, column, row
from guise.gui.widgets.tiles import PADDING, Tiles, draw_picture
from guise.gui.work.candidates import COUNT, Candidates

_SIDE = 84  # pixels, where there is room
_NUMBER = 18  # pixels


class _Strip(Tiles[int]):
    def __init__(self, source: Candidates) -> None:
        super().__init__("New faces to choose from", "strip")
        self._source = source
        self.setFixedHeight(self.room_for(_SIDE, _SIDE).height() + 8)
        self.setHorizontalScrollBarPolicy(self.verticalScrollBarPolicy())
        self.setUniformItemSizes(False)

    def tile_size(self) -> QSize:
        side = min(_SIDE, self.viewport().width() // COUNT - 2 * PADDING)
        return self.room_for(side, side)

    def describe(self, row: int) -> str:
        return f"Take this face ({row + 1})" if row < len(self._source.found) else "Being drawn and checked"

    def paint_tile(self, painter: QPainter, place: QRect, row: int) -> None:
        found = self._source.found
        square = QRect(place.x(), place.y(), place.width(), place.width())
        draw_picture(painter, square, found[row].portrait if row < len(found) else None, "…")
        if row < len(found):
            draw_picture(painter, QRect(square.x() + 3, square.y() + 3, _NUMBER, _NUMBER), None, str(row + 1))


class CandidateStrip(QFrame):
    picked = Signal(object)  # Candidate

    def __init__(self, source: Candidates) -> None:
        super().__init__()
        self._source = source
        self.strip, self.note = _Strip(source), plain_label(role="muted", wrap=True)
        self.note.setMargin(14)
        self.more, self.done = button("Others", "Draw six more", source.draw_again), button("Done")
        buttons = column(SPRING, self.more, self.done, SPRING)
        line = row(self.strip, self.note, buttons, on=self, grows=self.strip, margins=(0, 0, 12, 0))
        line.setStretchFactor(self.note, 1)
        self.setFixedHeight(self.strip.maximumHeight())
        self.strip.chosen.connect(self._choose)
        source.changed.connect(self._show)

    def take(self, number: int) -> None:
        if self.isVisible() and number < len(self._source.found):
            self.picked.emit(self._source.found[number])

    def _choose(self) -> None:
        if self.strip.picked:
            self.take(self.strip.picked[0])

    def _show(self) -> None:
        source = self._source
        self.strip.show_rows(range(COUNT if source.busy else len(source.found)), source.taken)
        self.strip.setVisible(not source.problem)
        self.note.setVisible(bool(source.problem))
        self.note.setText(source.problem)
