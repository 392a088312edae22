"""The moving picture, or a few words in its place."""

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from guise.gui.theme import colour

_MARGIN = 12  # pixels around the picture, and around words


class Screen(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.image: QImage | None = None
        self.words = ""
        self.mirrored = False
        self.setAccessibleName("Altered picture")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 160)

    def present(self, image: QImage | None, words: str = "") -> None:
        self.image, self.words = image, words
        self.setAccessibleDescription(words)
        self.update()

    def set_mirrored(self, mirrored: bool) -> None:
        self.mirrored = mirrored
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("canvas"))
            room = self.rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
            if self.image is not None:
                place = QRect(
                    QPoint(), self.image.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
                )
                place.moveCenter(room.center())
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                turned = self.image.flipped(Qt.Orientation.Horizontal) if self.mirrored else self.image
                painter.drawImage(place, turned)
            painter.setPen(colour("text"))
            painter.drawText(room, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.words)
