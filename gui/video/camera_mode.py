"""A camera in the window: choosing it, snapshots, recording, and the virtual camera."""

import contextlib
import signal
import threading
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from guise.core.domain.errors import GuiseError
from guise.core.export.gate import Gate
from guise.core.media.camera import list_cameras, open_feed
from guise.core.media.camera_virtual import VirtualCamera
from guise.core.media.files import Slot, staged
from guise.core.media.photo import Photo, write_photo
from guise.core.media.video import VideoFormat
from guise.core.stopping import on_stop_signal
from guise.core.video.live import Shown
from guise.core.video.recording import Recording
from guise.gui.dialogs import ask
from guise.gui.labels import set_role
from guise.gui.video.bars import CameraBar
from guise.gui.video.player import Player
from guise.gui.video.timeline import clock


class CameraMode(QObject):
    message = Signal(str)
    failed = Signal(str)
    stopped = Signal(str)
    """No more pictures come; with the words to show in their place."""
    _output_failed = Signal(object, str)

    def __init__(self, player: Player, files: ask.FileChooser, gate: Callable[..., Gate]) -> None:
        super().__init__(player)
        self.bar = bar = CameraBar()
        self._player, self._files, self._gate = player, files, gate
        self._on = False
        self._last: Shown | None = None
        self._format: VideoFormat | None = None
        self._outputs = threading.Lock()  # held while the player's thread writes to the two below
        self._recording: Recording | None = None
        self._virtual: VirtualCamera | None = None
        self._virtual_is_new = False
        self._while_recording = contextlib.ExitStack()
        bar.power.clicked.connect(lambda: self.close() if self._on else self.open(bar.cameras.currentData()))
        bar.cameras.activated.connect(lambda: self.open(bar.cameras.currentData()))
        bar.snapshot.clicked.connect(self._snapshot)
        bar.record.clicked.connect(lambda: self._end_recording() if self.recording else self._record())
        bar.virtual.toggled.connect(lambda on: self._start_virtual() if on else self._end_virtual())
        self._output_failed.connect(self._drop_output, Qt.ConnectionType.QueuedConnection)

    @property
    def recording(self) -> bool:
        return self._recording is not None

    def open(self, source: str | None) -> None:
        """`source` is as for `open_feed`; None is the first camera."""
        self.close()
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
        self.stopped.emit("Starting the camera…")
        self._player.stream(lambda: open_feed(wanted), self.close, self._lost, self._tap)

    def close(self) -> None:
        """Release the camera, and keep what was recorded."""
        if self._on:
            self._player.begin(self._player.source)  # nobody who was seen is remembered
            self._on, self._last = False, None
            self.bar.virtual.setChecked(False)
            self._end_recording()
            self.stopped.emit("The camera is off.")

    def _lost(self, error: GuiseError) -> None:
        recording = self._recording
        self.close()
        text = str(error)
        text = f"{text[0].upper()}{text[1:]}." if text.startswith(("the ", "no ")) else f"{text}."
        if recording and recording.path.exists():
            text += f" The recording so far is in {recording.path.name}."
        self.stopped.emit(text)
        self.message.emit(text)

    def accept(self, shown: Shown) -> bool:
        """Take a frame from the player. False for a straggler from a camera that is off by now."""
        if not self._on:
            return False
        first, self._last = self._last is None, shown
        if first:
            self._show_state()
        if self._recording:
            self.bar.note.setText(f"Recording {clock(self._recording.seconds)}")
        return True

    def _show_state(self) -> None:
        self.bar.show_state(on=self._on, running=self._last is not None, recording=self.recording)
        hint = "Live, a newcomer may show for a moment; Strict guards against that." if self._on else ""
        self.bar.note.setText("Recording" if self.recording else hint)
        set_role(self.bar.note, "danger" if self.recording else "muted")

    def _tap(self, shown: Shown, video: VideoFormat) -> None:
        self._format = video
        with self._outputs:
            try:
                if self._recording:
                    self._recording.add(shown)
            except GuiseError as error:
                self._output_failed.emit(self._end_recording, str(error))
            fresh, self._virtual_is_new = self._virtual_is_new, False
            if self._virtual is None or fresh:  # this frame may be from before strict mode came on
                return
            try:
                self._virtual.send(shown.frame.pixels)
            except GuiseError as error:
                self._virtual.close()
                self._virtual = None
                self._output_failed.emit(lambda: self.bar.virtual.setChecked(False), str(error))

    def _drop_output(self, end: Callable[[], object], text: str) -> None:
        end()
        self.failed.emit(text)

    def _ask(self, title: str, filters: str, suffix: str) -> Slot | None:
        if not self._player.confirm_exposure(self.bar, "Save anyway"):
            return None
        name = f"guise-{datetime.now():%Y%m%d-%H%M%S}{suffix}"
        path = self._files.new_file("camera", title, filters, self._files.start("camera") / name)
        source = Path(self.bar.cameras.currentData() or "")
        try:
            return self._gate(*([source] if source.is_file() else [])).admit_one(path) if path else None
        except GuiseError as error:
            self.failed.emit(str(error))
            return None

    def _snapshot(self) -> None:
        shown, live = self._last, self._player.live
        if shown and live and (slot := self._ask("Save the snapshot", "Photos (*.jpg *.png *.webp)", ".jpg")):
            try:
                (frame,) = live.looking_back([shown])
                with staged(slot) as stand_in:
                    write_photo(Photo(frame.pixels), stand_in)
            except GuiseError as error:
                self.failed.emit(str(error))
            else:
                self.message.emit(f"Saved {slot.path.name}.")

    def _record(self) -> None:
        slot = self._ask("Record to", "Videos (*.mp4 *.mov *.mkv *.webm)", ".mp4")
        if slot and self._on and self._format and (live := self._player.live):
            try:
                self._recording = Recording(slot, self._format, live)
                self._while_recording.enter_context(
                    on_stop_signal(lambda number: QTimer.singleShot(0, self, lambda: self._obey(number)))
                )
            except GuiseError as error:
                self.failed.emit(str(error))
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
                    self.message.emit(f"Saved {recording.path.name} ({clock(recording.seconds)}).")
        except GuiseError as error:
            self.failed.emit(str(error))

    def _start_virtual(self) -> None:
        assert self._format is not None
        try:
            virtual = VirtualCamera(self._format)
        except GuiseError as error:
            self.bar.virtual.setChecked(False)
            self.failed.emit(str(error))
            return
        self.bar.strict.setChecked(True)
        with self._outputs:
            self._virtual, self._virtual_is_new = virtual, True
        self.message.emit(f"Choose {virtual.name} as the camera in your video call.")

    def _end_virtual(self) -> None:
        with self._outputs:
            virtual, self._virtual = self._virtual, None
        if virtual:
            virtual.close()
