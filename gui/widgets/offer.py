"""A strip that offers something, and stays out of the way of the work."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from guise.gui.labels import plain_label


class Offer(QFrame):
    def __init__(self, action: QAction) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.label, self.take, self.decline = (
            plain_label(wrap=True),
            QPushButton("Download"),
            QPushButton("No thanks"),
        )
        row = QHBoxLayout(self)
        row.setContentsMargins(14, 6, 12, 6)
        row.addWidget(self.label, 1)
        for button in (self.take, self.decline):
            button.clicked.connect(self.hide)
            row.addWidget(button)
        self.take.clicked.connect(action.trigger)
        self.hide()

    def make(self, text: str) -> None:
        self.label.setText(text)
        self.setVisible(bool(text))
