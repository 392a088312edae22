"""A row of joined buttons, of which one is chosen."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QSizePolicy, QToolButton

from guise.gui.parts import flat_button, named, row


class Segments(QFrame):
    """`choices` maps each value to its label and tooltip."""

    chosen = Signal(str)

    def __init__(self, name: str, choices: Mapping[str, tuple[str, str]]) -> None:
        super().__init__()
        self.setProperty("role", "segments")
        self.setAccessibleName(name)
        self.buttons: dict[str, QToolButton] = {}
        self._group = QButtonGroup(self)
        for value, (label, tip) in choices.items():
            button = self.buttons[value] = named(flat_button(label), f"{name}: {label}", tip)
            button.setCheckable(True)
            button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            button.clicked.connect(lambda _=False, value=value: self.chosen.emit(value))
            self._group.addButton(button)
        row(*self.buttons.values(), on=self, margins=(2, 2, 2, 2), gap=0)

    def show_value(self, value: str | None) -> None:
        if value is not None:
            self.buttons[value].setChecked(True)
        elif down := self._group.checkedButton():
            self._group.setExclusive(False)
            down.setChecked(False)
            self._group.setExclusive(True)
