"""What the window shows while nothing is open."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QSizePolicy

from guise.gui.actions import Actions
from guise.gui.icons import application_icon
from guise.gui.labels import plain_label, set_role
from guise.gui.parts import SPRING, button, column, frame, row


class Welcome(QFrame):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.setProperty("role", "stage")
        # In a stack of pages its width would also be asked for between the side panels.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        picture = QLabel()
        picture.setPixmap(application_icon().pixmap(104, 104))
        first, camera = _button("Open…", actions.open), _button("Use the webcam", actions.camera)
        self.sample_button = _button("Try the sample", actions.sample)
        set_role(first, "primary")
        self.setFocusProxy(first)
        middle = [
            picture,
            plain_label("Drop photos, a folder or a video here", "title"),
            plain_label(
                "Faces are found and replaced. Move the sliders to change them further, then export.", "muted"
            ),
        ]
        promise = plain_label("Nothing leaves this computer, and your originals are never changed.", "muted")
        for label in (*middle, promise):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        start, target = row(SPRING, first, self.sample_button, camera, SPRING), frame("drop")
        column(SPRING, *middle, 12, start, SPRING, promise, 12, on=target, margins=(9, 9, 9, 9), gap=10)
        column(target, on=self, margins=(56, 40, 56, 40))


def _button(text: str, action: QAction) -> QPushButton:
    made = button(text, action.toolTip(), action.trigger)
    made.setStyleSheet("padding: 8px 20px")
    return made
