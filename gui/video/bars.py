"""The controls under the picture: one bar for a file, and one for a camera."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QProgressBar,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from guise.core.media import camera_virtual
from guise.gui.icons import icon
from guise.gui.labels import plain_label, plain_tooltip
from guise.gui.video.timeline import Timeline

PROGRESS_STEPS = 1000


def _button(text: str, picture: str, tip: str, *, checkable: bool = False) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setIcon(icon(picture))
    button.setToolTip(plain_tooltip(tip))
    button.setCheckable(checkable)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


def _option(text: str, tip: str) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(plain_tooltip(tip))
    return box


def _strict_option() -> QCheckBox:
    return _option("Strict", "Blur everything but the people being altered, in case a face is found late")


def _row(*widgets: QWidget, stretch: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    row.setContentsMargins(0, 0, 0, 0)
    row.setSpacing(10)
    for widget in widgets:
        row.addWidget(widget, widget is stretch)
    return row


class FileBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.play = _button("Play", "play", "Play or pause (Space). The preview is silent", checkable=True)
        self.play.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        self.play.toggled.connect(lambda playing: self.play.setIcon(icon("pause" if playing else "play")))
        self.timeline = Timeline()
        self.time = plain_label(role="muted")
        self.strict = _strict_option()
        self.mute = _option("Remove sound", "A voice identifies a person as surely as a face")
        self.note = plain_label(role="muted", wrap=True)
        self.progress = QProgressBar()
        self.progress.setRange(0, PROGRESS_STEPS)
        self.progress.setAccessibleName("Export")
        self.left = plain_label()
        self.cancel = QPushButton("Cancel")
        self.exporting = QWidget()
        self.exporting.setLayout(_row(self.progress, self.left, self.cancel, stretch=self.progress))
        self.exporting.hide()
        column = QVBoxLayout(self)
        column.addLayout(_row(self.play, self.timeline, self.time, stretch=self.timeline))
        column.addLayout(_row(self.note, self.strict, self.mute, stretch=self.note))
        column.addWidget(self.exporting)

    def show_exporting(self, exporting: bool) -> None:
        self.exporting.setVisible(exporting)
        for widget in (self.play, self.timeline, self.strict, self.mute):
            widget.setEnabled(not exporting)


class CameraBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.cameras = QComboBox()
        self.cameras.setAccessibleName("Camera")
        self.cameras.setPlaceholderText("No camera")
        self.cameras.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.cameras.setMinimumContentsLength(12)
        self.power = _button("Start", "camera", "Start the camera, or stop and release it")
        self.snapshot = _button("Snapshot", "snapshot", "Save the altered picture as a photo")
        self.record = _button("Record", "record", "Save the altered picture as a video, without sound")
        self.note = plain_label(role="muted", wrap=True)
        self.mirror = _option(
            "Mirror", "Show the preview as in a mirror. What is saved or sent is not mirrored"
        )
        self.strict = _strict_option()
        self._has_virtual = camera_virtual.is_installed()
        tip = "send the altered picture to video calls" if self._has_virtual else camera_virtual.INSTALL_HINT
        self.virtual = _option("Virtual camera", tip[0].upper() + tip[1:])
        column = QVBoxLayout(self)
        column.addLayout(_row(self.cameras, self.power, self.snapshot, self.record, stretch=self.cameras))
        column.addLayout(_row(self.note, self.mirror, self.strict, self.virtual, stretch=self.note))
        self.show_state(on=False, running=False, recording=False)

    def show_state(self, *, on: bool, running: bool, recording: bool) -> None:
        """The camera is `on` from when it is asked for, and `running` once pictures come."""
        self.power.setText("Stop" if on else "Start")
        self.power.setIcon(icon("stop" if on else "camera"))
        self.record.setText("End recording" if recording else "Record")
        self.record.setIcon(icon("stop" if recording else "record"))
        self.cameras.setEnabled(not recording)
        self.snapshot.setEnabled(running)
        self.record.setEnabled(running)
        self.virtual.setEnabled(running and self._has_virtual)
