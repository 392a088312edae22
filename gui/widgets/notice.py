"""Strips across the window, which stay out of the way of the work."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QStatusBar, QWidget

from guise.gui.labels import plain_label
from guise.gui.parts import button, flat_button, named, row


class Notice(QFrame):
    """For a message that would reach the `taken` part of the status bar. It stays until it is closed."""

    def __init__(self, bar: QStatusBar, taken: QWidget) -> None:
        super().__init__()
        self._bar, self._taken = bar, taken
        self.setProperty("role", "notice")
        self.label = plain_label(wrap=True)
        self.close_button = named(flat_button(picture="close"), "Close this message")
        self.close_button.clicked.connect(self.hide)
        row(self.label, self.close_button, on=self, grows=self.label, margins=(9, 9, 9, 9))
        self.hide()
        bar.messageChanged.connect(self._follow)

    def _follow(self, text: str) -> None:
        if text:
            self.label.setText(text.strip())
            too_long = self._bar.fontMetrics().horizontalAdvance(f"{text}  ") > self._taken.x()
            self.setVisible(too_long)
            if too_long:
                self._bar.clearMessage()


class Offer(QFrame):
    """Of a command, until that is used or the offer declined. Without a `text` there is none."""

    def __init__(self, text: str, action: QAction, take: str, decline: str) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        label, self.take = plain_label(text, wrap=True), button(take, step=action.trigger)
        row(label, self.take, button(decline, step=self.hide), on=self, grows=label, margins=(14, 6, 12, 6))
        action.triggered.connect(self.hide)
        if not text:
            self.hide()
