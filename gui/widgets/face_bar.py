"""The line under the picture: what the check says of the selected face, and what can be done about it."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QSizePolicy

from guise.gui.labels import plain_label, plain_tooltip, set_role
from guise.gui.state.wording import Status


class FaceBar(QFrame):
    """It shows the actions that are offered. Its height is fixed, so that the picture never jumps."""

    def __init__(self, actions: Sequence[QAction]) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self.verdict = plain_label()
        self.footnote = plain_label(role="muted", wrap=True)
        font = self.footnote.font()
        font.setPointSizeF(font.pointSizeF() * 0.88)
        self.footnote.setFont(font)
        self.footnote.setFixedHeight(2 * self.footnote.fontMetrics().lineSpacing() + 2)
        self.footnote.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.verdict.setAccessibleName("Check of the selected face")
        grid = QGridLayout(self)
        grid.setContentsMargins(14, 7, 12, 4)
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(0, 1)
        for row, label in enumerate((self.verdict, self.footnote)):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            grid.addWidget(label, row, 0)
        self.buttons = {action: QPushButton(action.iconText()) for action in actions}
        for column, (action, button) in enumerate(self.buttons.items(), 1):
            button.setToolTip(action.toolTip())
            button.clicked.connect(action.trigger)
            grid.addWidget(button, 0, column, 2, 1)

    def show_status(self, status: Status, footnote: str, offered: Sequence[QAction]) -> None:
        self.verdict.setText(str(status))
        self.verdict.setToolTip(plain_tooltip(str(status)))
        set_role(self.verdict, status.tone if status.tone != "accent" else None)
        self.footnote.setText(footnote)
        self.footnote.setToolTip(plain_tooltip(footnote))
        for action, button in self.buttons.items():
            button.setVisible(action in offered)
