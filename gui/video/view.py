"""The picture and its controls, wired to the player."""

import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QVBoxLayout, QWidget

from guise.core.domain.recipe import Recipe
from guise.core.export.gate import Gate
from guise.core.model_set import Models
from guise.core.schemes.plan import Options
from guise.core.video.live import Shown
from guise.gui.dialogs.ask import FileChooser
from guise.gui.images import to_qimage
from guise.gui.video.camera_mode import CameraMode
from guise.gui.video.file_mode import FileMode
from guise.gui.video.player import Player
from guise.gui.video.screen import Screen

_PANEL_EVERY = 0.3  # seconds between updates of the side panel
_SETTLE = 250  # milliseconds that the sliders rest before a paused frame is checked


def _own_gate(*inputs: Path) -> Gate:
    return Gate(inputs, overwrite=True)


class VideoView(QWidget):
    """One recipe serves everyone in the picture; each person gets a seed of their own from it."""

    face_changed = Signal(object, object, object)
    """The original and altered pictures, and the keypoints of their largest altered face."""
    face_lost = Signal(str)
    reading_changed = Signal(object)
    message = Signal(str)
    failed = Signal(str)

    def __init__(self, files: FileChooser, gate: Callable[..., Gate] = _own_gate) -> None:
        """`gate` is given a write's inputs."""
        super().__init__()
        self.picture = Screen()
        self.player = Player(self)
        self.file, self.camera = FileMode(self.player, files, gate), CameraMode(self.player, files, gate)
        self.shown: Shown | None = None
        self._mode: FileMode | CameraMode | None = None
        self._comparing = False
        self._panel_due = 0.0
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE)
        self._settling.timeout.connect(lambda: self._refresh(check=True))

        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.picture)
        for mode in (self.file, self.camera):
            column.addWidget(mode.bar)
            mode.bar.hide()
            mode.message.connect(self.message)
            mode.failed.connect(self.failed)
            mode.bar.strict.toggled.connect(lambda strict: self._choose(strict=strict))
        self.player.shown.connect(self._take)
        self.file.unusable.connect(self._blank)
        self.file.unusable.connect(self.failed)
        self.camera.stopped.connect(self._blank)
        self.camera.bar.mirror.toggled.connect(self.picture.set_mirrored)
        self.camera.bar.mirror.setChecked(True)
        QShortcut(QKeySequence(Qt.Key.Key_Space), self.file.bar, self.file.bar.play.click)

    @property
    def busy(self) -> bool:
        """Whether leaving now would cut an export or a recording short."""
        return self.file.exporting or self.camera.recording

    def open_file(self, path: Path) -> None:
        self._enter(self.file, path)
        self._blank(f"Opening {path.name}…")
        self.file.open(path)

    def open_camera(self, source: str | None = None) -> None:
        self._enter(self.camera, Path(source or "camera"))
        self.camera.open(source)

    def _enter(self, mode: FileMode | CameraMode, source: Path) -> None:
        self.stop()
        self._mode = mode
        mode.bar.show()
        self.picture.set_mirrored(mode is self.camera and self.camera.bar.mirror.isChecked())
        self.player.choose(strict=mode.bar.strict.isChecked())
        self.player.begin(source)

    def export(self) -> None:
        """Save the altered file; from a camera, a snapshot."""
        if self._mode is self.camera:
            self.camera.bar.snapshot.click()
        else:
            self.file.export()

    def stop(self) -> None:
        """Release the file or camera. An export is cancelled, and a recording is kept."""
        if self._mode:
            self._mode.close()
            self._mode.bar.hide()
        self._mode, self.shown = None, None
        self._settling.stop()
        self.player.begin(Path())
        self.picture.present(None)

    def shutdown(self) -> None:
        self.stop()
        self.player.shutdown()
        self.file.shutdown()

    def set_recipe(self, recipe: Recipe) -> None:
        self._choose(recipe=recipe)

    def set_models(self, models: Models) -> None:
        self._choose(models=models)

    def set_options(self, options: Options) -> None:
        """A change gives everyone their face afresh, so equal options are not one."""

        def essence(each: Options) -> tuple[object, ...]:
            return each.key_file, each.diversity, [reference.tobytes() for reference in each.references]

        if essence(options) != essence(self.player.choices.options):
            self._choose(
                options=Options(
                    diversity=options.diversity, references=options.references, key_file=options.key_file
                )
            )

    def set_comparing(self, comparing: bool) -> None:
        """Show a file's original while held. A camera's is never shown: the screen may be shared."""
        self._comparing = comparing
        if self.shown:
            self._present(self.shown)

    def _choose(self, **changes: object) -> None:
        self.player.choose(**changes)
        self._refresh(check=False)
        self._settling.start()

    def _refresh(self, *, check: bool) -> None:
        if self._mode is self.file and not self.file.playing:
            self.player.refresh(check=check)

    def _blank(self, words: str) -> None:
        self.shown = None
        self.picture.present(None, words)
        self.face_lost.emit("No picture.")

    def _take(self, shown: Shown) -> None:
        if self._mode is self.camera and not self.camera.accept(shown):
            return
        self.file.follow(shown)
        self.shown = shown
        self._present(shown)
        moving = self._mode is self.camera or self.file.playing
        if not moving or time.monotonic() >= self._panel_due:
            self._panel_due = time.monotonic() + _PANEL_EVERY
            self._update_panel(shown)

    def _present(self, shown: Shown) -> None:
        if shown.failure:
            self.picture.present(None, f"The picture is hidden: {shown.failure}")
        elif self._comparing and self._mode is self.file and shown.scene:
            self.picture.present(to_qimage(shown.scene.frame.pixels))
        else:
            self.picture.present(to_qimage(shown.frame.pixels))

    def _update_panel(self, shown: Shown) -> None:
        altered = [part.analysis for part in shown.parts if part.action == "altered"]
        if altered and shown.scene:
            largest = max(altered, key=lambda analysis: analysis.face.box[3])
            self.face_changed.emit(shown.scene.frame.pixels, shown.frame.pixels, largest.face.keypoints)
            self.reading_changed.emit(largest.reading)
        elif reason := next((part.reason for part in shown.parts if part.reason), None):
            self.face_lost.emit(f"The face is covered: {reason}.")
        else:
            self.face_lost.emit("No altered face in this frame.")
