"""A camera in the window: choosing it and its people, snapshots, recording, and the virtual camera."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from guise import GuiseError
from guise.core.media.capture.camera import Feed, list_cameras
from guise.core.media.capture.microphone import list_microphones, open_microphone
from guise.core.media.capture.virtual_camera import VirtualCamera
from guise.core.media.files.writing import Slot, staged
from guise.core.media.photo.photo import Photo, write_photo
from guise.core.stopping import on_stop_signal
from guise.core.video.painting import Shown
from guise.core.video.recording import Recording
from guise.gui.dialogs import ask
from guise.gui.flows.context import Context
from guise.gui.images import to_qimage
from guise.gui.labels import set_role
from guise.gui.state.video import VideoSession
from guise.gui.video.bars import CameraBar
from guise.gui.video.lanes import face_status
from guise.gui.video.player import Player
from guise.gui.video.screen import Screen
from guise.gui.video.timeline import clock
from guise.gui.widgets.overlay import Mark

_PANEL_EVERY = 0.3  # seconds between updates of the side panel
_HINT = "Click a face to choose that person. A newcomer may show for a moment; Strict guards against that."


def _sentence(error: GuiseError) -> str:
    """A file's name at its start stays as it is."""
    text = str(error)
    return f"{text[0].upper()}{text[1:]}." if text.startswith(("the ", "no ", "a ")) else f"{text}."


class CameraView(QWidget):
    """It never shows the original, since the screen may be shared."""

    face_shown = Signal(object, object)  # Shown or None, FrameFace or None
    failed = Signal(str)
    _output_failed = Signal(object, str)

    def __init__(self, context: Context, session: VideoSession) -> None:
        super().__init__()
        self._context, self._session = context, session
        self.picture, self.player = Screen(), Player(session, self)
        self.bar = bar = CameraBar()
        self.shown: Shown | None = None
        self._on, self._panel_due = False, 0.0
        self._feed: Feed | None = None
        self._outputs = threading.Lock()  # held while the player's thread writes to the two below
        self._recording: Recording | None = None
        self._virtual: VirtualCamera | None = None
        self._virtual_is_new = False
        self._while_recording = contextlib.ExitStack()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.picture)
        column.addWidget(bar)
        self.player.shown.connect(self._take)
        self.picture.clicked.connect(self._pick)
        session.changed.connect(lambda: bar.strict.setChecked(session.state.strict))
        bar.strict.clicked.connect(lambda strict: session.commit("strict mode", strict=strict))
        bar.mirror.toggled.connect(self.picture.set_mirrored)
        bar.mirror.setChecked(True)
        bar.power.clicked.connect(lambda: self.close_camera() if self._on else self.restart())
        bar.cameras.activated.connect(self.restart)
        bar.snapshot.clicked.connect(self._snapshot)
        bar.record.clicked.connect(lambda: self._end_recording() if self.recording else self._record())
        bar.virtual.toggled.connect(lambda on: self._start_virtual() if on else self._end_virtual())
        self._output_failed.connect(self._drop_output, Qt.ConnectionType.QueuedConnection)

    @property
    def recording(self) -> bool:
        return self._recording is not None

    def open(self, source: str | None) -> None:
        """`source` is as for `open_feed`; None is the first camera."""
        self.close_camera()
        chooser = self.bar.cameras
        chooser.clear()
        cameras = list_cameras()
        for camera in cameras:
            chooser.addItem(camera.name, camera.address)
        wanted = source or "0"
        if wanted.isdecimal() and int(wanted) < len(cameras):
            wanted = cameras[int(wanted)].address
        elif not wanted.isdecimal() and chooser.findData(wanted) < 0:
            chooser.addItem(Path(wanted).name, wanted)
        chooser.setCurrentIndex(chooser.findData(wanted))
        self._on = True
        self._show_state()
        self._blank("Starting the camera…")
        microphones, chosen = self.bar.microphones, self.bar.microphones.currentText()
        microphones.clear()
        microphones.addItem("No microphone")
        with contextlib.suppress(GuiseError):  # sound cannot be used at all
            for name in list_microphones():
                microphones.addItem(name, name)
        microphones.setCurrentText(chosen)
        self.player.stream(wanted, self._context.tools.models, self.close_camera, self._lost, self._tap)

    def restart(self) -> None:
        self.open(self.bar.cameras.currentData())

    def close_camera(self) -> None:
        """Release the camera, and keep what was recorded. Nobody who was seen or chosen is remembered."""
        if self._on:
            self.player.halt()
            self._on, self.shown, self._feed = False, None, None
            self.bar.virtual.setChecked(False)
            self._end_recording()
            self._session.forget_people()
            self._blank("The camera is off.")

    def _blank(self, words: str) -> None:
        self.picture.present(None, words)
        self.face_shown.emit(None, None)

    def _lost(self, error: GuiseError) -> None:
        if recording := self._recording:
            recording.break_off()
        self.close_camera()
        text = _sentence(error)
        if recording and recording.path.exists():
            text += f" The recording so far is in {recording.path.name}."
        self._blank(text)
        self._context.say(text)

    def _take(self, shown: Shown) -> None:
        first, self.shown, person = self.shown is None, shown, self._session.person
        if first:
            self._show_state()
        if self._recording:
            self.bar.note.setText(f"Recording {clock(self._recording.seconds)}")
        if shown.failure:
            self._blank(f"The picture is hidden: {shown.failure}")
            return
        marks = []
        for face in shown.faces:
            status, place = (
                face_status(face.outcome),
                replace(face.analysis.face, box=shown.outcome_of(face).box),
            )
            marks.append(Mark(place, status.word, status.tone, person is not None and face.person == person))
        self.picture.present(to_qimage(shown.frame.pixels), marks=marks)
        if time.monotonic() >= self._panel_due:
            self._panel_due = time.monotonic() + _PANEL_EVERY
            chosen = (face for face, mark in zip(shown.faces, marks, strict=True) if mark.selected)
            self.face_shown.emit(shown, next(chosen, None))

    def _pick(self, index: int | None) -> None:
        person = None if index is None or self.shown is None else self.shown.faces[index].person
        self._session.select(None if person is None else ("person", person))

    def _show_state(self) -> None:
        self.bar.show_state(on=self._on, running=self.shown is not None, recording=self.recording)
        hint = _HINT if self._on else ""
        self.bar.note.setText("Recording" if self.recording else hint)
        set_role(self.bar.note, "danger" if self.recording else "muted")

    def _tap(self, shown: Shown, feed: Feed) -> None:
        self._feed = feed
        with self._outputs:
            try:
                if self._recording:
                    self._recording.add(shown)
            except GuiseError as error:
                self._output_failed.emit(self._end_recording, _sentence(error))
            fresh, self._virtual_is_new = self._virtual_is_new, False
            if self._virtual is None or fresh:  # this frame may be from before strict mode came on
                return
            try:
                self._virtual.send(shown.frame.pixels)
            except GuiseError as error:
                self._virtual.close()
                self._virtual = None
                self._output_failed.emit(lambda: self.bar.virtual.setChecked(False), _sentence(error))

    def _drop_output(self, end: Callable[[], object], text: str) -> None:
        end()
        self.failed.emit(text)

    def _ask(self, title: str, filters: str, suffix: str) -> Slot | None:
        edit = self._session.edit
        exposed = any(edit.recipe_of(person).recognisable_by_choice for person in (0, *edit.people))
        warning = "These settings leave people in this picture recognisable."
        if (exposed or self._session.state.references) and not ask.choose(self, warning, "Save anyway"):
            return None
        name = f"guise-{datetime.now():%Y%m%d-%H%M%S}{suffix}"
        path = self._context.chooser.new_file(
            "camera", title, filters, self._context.chooser.start("camera") / name
        )
        source = Path(self.bar.cameras.currentData() or "")
        try:
            return (
                self._context.gate(*([source] if source.is_file() else [])).admit_one(path) if path else None
            )
        except GuiseError as error:
            self.failed.emit(_sentence(error))
            return None

    def _snapshot(self) -> None:
        shown, live = self.shown, self.player.live
        if shown and live and (slot := self._ask("Save the snapshot", "Photos (*.jpg *.png *.webp)", ".jpg")):
            try:
                (frame,) = live.looking_back([shown])
                with staged(slot) as stand_in:
                    write_photo(Photo(frame.pixels), stand_in)
            except GuiseError as error:
                self.failed.emit(_sentence(error))
            else:
                self._context.say(f"Saved {slot.path.name}.")

    def _record(self) -> None:
        slot = self._ask("Record to", "Videos (*.mp4 *.mov *.mkv *.webm)", ".mp4")
        if slot and self._on and (feed := self._feed) and (live := self.player.live):
            try:
                name, disguise = self.bar.microphones.currentData(), self.bar.disguise.isChecked()
                microphone = open_microphone(feed, name, disguise=disguise) if name else None
                self._recording = Recording(slot, feed.format, live, microphone=microphone)
                if (beside := self._recording.path) != slot.path:
                    self._context.say(
                        f"Recording to {beside.name}, which replaces {slot.path.name} at the end."
                    )
                self._while_recording.enter_context(
                    on_stop_signal(lambda number: QTimer.singleShot(0, self, lambda: self._obey(number)))
                )
            except GuiseError as error:
                self.failed.emit(_sentence(error))
            self._show_state()

    def _obey(self, number: int) -> None:
        """Complete the recording, and then let a signal take its course."""
        self._end_recording()
        signal.raise_signal(number)

    def _end_recording(self) -> None:
        with self._outputs:
            recording, self._recording = self._recording, None
        self._show_state()
        try:
            with self._while_recording:
                if recording and recording.finish():
                    saved = f"Saved {recording.path.name} ({clock(recording.seconds)})."
                    self._context.say(" ".join([saved, *recording.notes]))
        except GuiseError as error:
            self.failed.emit(_sentence(error))

    def _start_virtual(self) -> None:
        assert self._feed is not None
        try:
            virtual = VirtualCamera(self._feed.format)
        except GuiseError as error:
            self.bar.virtual.setChecked(False)
            self.failed.emit(_sentence(error))
            return
        self._session.commit("strict mode", strict=True)
        with self._outputs:
            self._virtual, self._virtual_is_new = virtual, True
        self._context.say(f"Choose {virtual.name} as the camera in your video call.")

    def _end_virtual(self) -> None:
        with self._outputs:
            virtual, self._virtual = self._virtual, None
        if virtual:
            virtual.close()
