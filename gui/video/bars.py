"""The controls under the picture: one bar for a file, and one for a camera."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QProgressBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from guise.core.export.report import counted
from guise.core.media.capture import virtual_camera
from guise.core.media.video.export import VideoExport
from guise.gui.icons import icon
from guise.gui.labels import plain_label, plain_tooltip
from guise.gui.state.video import VideoState
from guise.gui.video.film_actions import FilmActions
from guise.gui.widgets.drop_down import DropDown

PROGRESS_STEPS = 1000
_END_RECORDING = "End recording"


def _button(text: str, picture: str, tip: str) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setIcon(icon(picture))
    button.setToolTip(plain_tooltip(tip))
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


def sound_menu() -> DropDown:
    sounds = {"keep": "Keep voices", "disguise": "Disguise voices", "mute": "No sound"}
    return DropDown("Sound", sounds, "A voice identifies a person as surely as a face")


def show_sound(menu: DropDown, export: VideoExport) -> None:
    spans = counted(len(export.voice_spans), "span")
    menu.setItemText(menu.findData("disguise"), f"Disguise {spans if export.voice_spans else 'voices'}")
    menu.show_value(export.sound)


def _action_button(action: QAction, style: Qt.ToolButtonStyle) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    button.setToolButtonStyle(style)
    return button


class FileBar(QWidget):
    def __init__(self, actions: FilmActions) -> None:
        super().__init__()
        self._play, self._playing, text = actions.play, False, Qt.ToolButtonStyle.ToolButtonTextOnly
        self.play = _action_button(actions.play, Qt.ToolButtonStyle.ToolButtonIconOnly)
        self.time = plain_label(role="muted")
        self.part = _action_button(actions.part.menuAction(), text)
        self.part.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._editing: list[QWidget] = [
            _action_button(actions.mark_in, text),
            _action_button(actions.mark_out, text),
            self.part,
        ]
        self.progress = QProgressBar()
        self.progress.setRange(0, PROGRESS_STEPS)
        self.progress.setAccessibleName("Analysis")
        self.left = plain_label(role="muted")
        self.sound, self.strict = sound_menu(), _strict_option()
        space = QWidget()
        widgets = (
            self.play,
            self.time,
            *self._editing,
            self.progress,
            self.left,
            space,
            self.sound,
            self.strict,
        )
        self.setLayout(row := _row(*widgets, stretch=space))
        row.setSpacing(4)
        row.setStretchFactor(self.progress, 9)
        row.setContentsMargins(8, 4, 12, 4)

    def show_state(self, state: VideoState, *, playing: bool, analysing: bool, has_sound: bool) -> None:
        if playing != self._playing:
            self._playing = playing
            self._play.setIcon(icon("pause" if playing else "play"))
        shown, hidden = ([self.progress, self.left], self._editing)[:: 1 if analysing else -1]
        for widget in (*hidden, *shown):  # in this order, or the window would grow to hold them all
            widget.setVisible(widget in shown)
        self.sound.setVisible(has_sound)
        show_sound(self.sound, state.export)
        self.strict.setChecked(state.strict)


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
        self.record = _button(_END_RECORDING, "record", "Save the altered picture as a video")
        self.record.setMinimumWidth(self.record.sizeHint().width())
        self.microphones = QComboBox()
        self.microphones.setAccessibleName("Microphone")
        self.microphones.setSizeAdjustPolicy(self.cameras.sizeAdjustPolicy())
        self.microphones.setMinimumContentsLength(10)
        self.disguise = _option("Disguise voice", "A voice identifies a person as surely as a face")
        self.disguise.setChecked(True)
        self.note = plain_label(role="muted", wrap=True)
        self.mirror = _option(
            "Mirror", "Show the preview as in a mirror. What is saved or sent is not mirrored"
        )
        self.strict = _strict_option()
        self._has_virtual = virtual_camera.is_installed()
        tip = "send the altered picture to video calls" if self._has_virtual else virtual_camera.INSTALL_HINT
        self.virtual = _option("Virtual camera", tip[0].upper() + tip[1:])
        column = QVBoxLayout(self)
        column.addLayout(_row(self.cameras, self.power, self.snapshot, stretch=self.cameras))
        column.addLayout(_row(self.microphones, self.disguise, self.record, stretch=self.microphones))
        column.addLayout(_row(self.note, self.mirror, self.strict, self.virtual, stretch=self.note))
        self.show_state(on=False, running=False, recording=False)

    def show_state(self, *, on: bool, running: bool, recording: bool) -> None:
        """The camera is `on` from when it is asked for, and `running` once pictures come."""
        self.power.setText("Stop" if on else "Start")
        self.power.setIcon(icon("stop" if on else "camera"))
        self.record.setText(_END_RECORDING if recording else "Record")
        self.record.setIcon(icon("stop" if recording else "record"))
        self.note.setMinimumHeight(self.note.height() if recording else 0)  # the hint may have had more lines
        for widget in (self.cameras, self.microphones, self.disguise):
            widget.setEnabled(not recording)
        self.snapshot.setEnabled(running)
        self.record.setEnabled(running)
        self.virtual.setEnabled(running and self._has_virtual)
