"""A camera's altered picture, or a few words in its place. It is never given the original."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from guise.gui.theme import colour
from guise.gui.widgets.overlay import Mark, draw_outline, draw_tag

_MARGIN = 12  # pixels around the picture, and around words


class Screen(QWidget):
    clicked = Signal(object)  # the place of a mark among them, or None

    def __init__(self) -> None:
        super().__init__()
        self.image: QImage | None = None
        self.marks: Sequence[Mark] = ()
        self.words = ""
        self.mirrored = False
        self.setAccessibleName("Altered picture")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 160)

    def present(self, image: QImage | None, words: str = "", marks: Sequence[Mark] = ()) -> None:
        self.image, self.words, self.marks = image, words, marks
        self.setAccessibleDescription(words)
        self.update()

    def set_mirrored(self, mirrored: bool) -> None:
        self.mirrored = mirrored
        self.update()

    @property
    def _room(self) -> QRect:
        return self.rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)

    def _place(self, image: QImage) -> QRect:
        place = QRect(QPoint(), image.size().scaled(self._room.size(), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(self._room.center())
        return place

    def rect_of(self, mark: Mark) -> QRectF:
        assert self.image is not None
        place, (x, y, width, height) = self._place(self.image), mark.face.box
        scale, x = place.width() / self.image.width(), self.image.width() - x - width if self.mirrored else x
        return QRectF(place.x() + x * scale, place.y() + y * scale, width * scale, height * scale)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("canvas"))
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            if self.image is not None:
                turned = self.image.flipped(Qt.Orientation.Horizontal) if self.mirrored else self.image
                painter.drawImage(self._place(self.image), turned)
                for mark in self.marks:
                    draw_outline(painter, mark, self.rect_of(mark))
                    draw_tag(painter, mark, self.rect_of(mark), QRectF(self._room))
            painter.setPen(colour("text"))
            painter.drawText(self._room, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.words)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        under = [n for n, mark in enumerate(self.marks) if self.rect_of(mark).contains(event.position())]
        self.clicked.emit(min(under, key=lambda n: self.marks[n].face.box[2], default=None))
