"""A choice that only changes when one is picked from its open list."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox


class DropDown(QComboBox):
    """Qt's own would take the wheel or a stray letter for a choice, such as N for Negate."""

    chosen = Signal(str)

    def __init__(self, name: str, labels: Mapping[str, str], tip: str = "") -> None:
        super().__init__(maxVisibleItems=len(labels), placeholderText="Mixed")
        self.setAccessibleName(name)
        self.setToolTip(tip)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for value, label in labels.items():
            self.addItem(label, value)
        self.activated.connect(lambda index: self.chosen.emit(self.itemData(index)))

    def show_value(self, value: str | None) -> None:
        self.setCurrentIndex(self.findData(value))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.showPopup()
        else:
            event.ignore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
