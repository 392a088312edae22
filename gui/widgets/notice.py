"""A strip for a message that the status bar would cut short. It stays until it is closed or replaced."""

from PySide6.QtWidgets import QFrame, QHBoxLayout, QStatusBar, QToolButton, QWidget

from guise.gui.icons import icon
from guise.gui.labels import plain_label


class Notice(QFrame):
    """`taken` is the right part of the status bar, where messages are cut off."""

    def __init__(self, bar: QStatusBar, taken: QWidget) -> None:
        super().__init__()
        self._bar, self._taken = bar, taken
        self.setProperty("role", "notice")
        self.label = plain_label(wrap=True)
        self.close_button = QToolButton()
        self.close_button.setIcon(icon("close"))
        self.close_button.setAccessibleName("Close this message")
        self.close_button.clicked.connect(self.hide)
        row = QHBoxLayout(self)
        row.addWidget(self.label, 1)
        row.addWidget(self.close_button)
        self.hide()
        bar.messageChanged.connect(self._follow)

    def _follow(self, text: str) -> None:
        if text:
            self.label.setText(text.strip())
            too_long = self._bar.fontMetrics().horizontalAdvance(f"{text}  ") > self._taken.x()
            self.setVisible(too_long)
            if too_long:
                self._bar.clearMessage()
