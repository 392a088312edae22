"""What the window shows while nothing is open."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QPushButton, QSizePolicy, QVBoxLayout

from guise.gui.icons import application_icon
from guise.gui.labels import plain_label, set_role


class Welcome(QFrame):
    def __init__(self, *, open_files: QAction, sample: QAction, camera: QAction, recover: QAction) -> None:
        super().__init__()
        self.setProperty("role", "stage")
        # In a stack of pages its width would also be asked for between the side panels.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        picture = QLabel()
        picture.setPixmap(application_icon().pixmap(104, 104))
        self.open_button = _button("Open…", open_files)
        self.sample_button = _button("Try the sample", sample)
        self.recover_button = _button("Recover unsaved work", recover)
        set_role(self.open_button, "primary")
        self.setFocusProxy(self.open_button)
        self.recover_button.setVisible(recover.isVisible())
        recover.visibleChanged.connect(lambda: self.recover_button.setVisible(recover.isVisible()))
        buttons = QHBoxLayout()
        buttons.addStretch()
        for button in (self.open_button, self.sample_button, _button("Use the webcam", camera)):
            buttons.addWidget(button)
        buttons.addStretch()

        target = QFrame()
        target.setProperty("role", "drop")
        column = QVBoxLayout(target)
        column.setSpacing(10)
        centre = Qt.AlignmentFlag.AlignHCenter
        column.addStretch()
        column.addWidget(picture, 0, centre)
        column.addWidget(plain_label("Drop photos, a folder or a video here", "title"), 0, centre)
        lead = "Faces are found and replaced. Move the sliders to change them further, then export."
        column.addWidget(plain_label(lead, "muted"), 0, centre)
        column.addSpacing(12)
        column.addLayout(buttons)
        column.addWidget(self.recover_button, 0, centre)
        column.addStretch()
        promise = "Nothing leaves this computer, and your originals are never changed."
        column.addWidget(plain_label(promise, "muted"), 0, centre)
        column.addSpacing(12)
        page = QVBoxLayout(self)
        page.setContentsMargins(56, 40, 56, 40)
        page.addWidget(target)


def _button(text: str, action: QAction) -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(action.toolTip())
    button.setStyleSheet("padding: 8px 20px")
    button.clicked.connect(action.trigger)
    return button
