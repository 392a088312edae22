"""A video file in the window: scrubbing, playing, marking covered spans, and exporting."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from guise.core.domain.errors import Cancelled, GuiseError
from guise.core.export.delivery import remembered
from guise.core.export.gate import Gate
from guise.core.export.job import Job
from guise.core.export.leftovers import Outdated, find_leftovers
from guise.core.export.report import counted
from guise.core.export.single import video_entry
from guise.core.media.camera import play_file
from guise.core.media.files import staged
from guise.core.media.video import VIDEO_SUFFIXES, Frame, VideoReader
from guise.core.media.video_export import VideoExport
from guise.core.video.alter import Progress, alter_video
from guise.core.video.hindsight import track_with_hindsight
from guise.core.video.live import Shown
from guise.core.video.report import Spans, VideoReport
from guise.gui.dialogs import ask
from guise.gui.dialogs.outdated import offer_removal
from guise.gui.dialogs.progress import time_left
from guise.gui.labels import set_role
from guise.gui.video.bars import PROGRESS_STEPS, FileBar
from guise.gui.video.player import Player
from guise.gui.video.timeline import clock
from guise.gui.work.worker import Worker

_POLL = 100  # milliseconds between looks at the background work
_REST = 0.1  # seconds that the survey sleeps at a time while the preview needs the processor
_FILTERS = f"Videos ({' '.join('*' + suffix for suffix in VIDEO_SUFFIXES)})"


class FileMode(QObject):
    message = Signal(str)
    failed = Signal(str)
    unusable = Signal(str)
    """The file cannot be shown at all."""

    def __init__(self, player: Player, files: ask.FileChooser, gate: Callable[..., Gate]) -> None:
        super().__init__(player)
        self.bar = bar = FileBar()
        self.path: Path | None = None
        self.exporting = False
        self._player, self._files, self._gate = player, files, gate
        self._start = self._length = 0.0
        self._has_sound = False
        self._settled: tuple[object, ...] = ()  # the settings as at opening, or at the last export
        self._spans = Spans()
        self._progress = Progress(0, None)
        self._background = Worker("video file", self)
        self._unwanted = threading.Event()
        self._timer = QTimer(self, interval=_POLL)
        self._timer.timeout.connect(self._poll)
        bar.play.clicked.connect(self._play_or_pause)
        bar.timeline.sought.connect(self._seek)
        bar.cancel.clicked.connect(lambda: self._unwanted.set())
        bar.mute.toggled.connect(self._warn_of_voice)

    @property
    def playing(self) -> bool:
        return self.bar.play.isChecked()

    @property
    def unsaved(self) -> bool:
        """Whether settings were changed that no export has used."""
        return self.path is not None and self._settings() != self._settled

    def _settings(self) -> tuple[object, ...]:
        choices = self._player.choices
        return choices.recipe, len(choices.options.references), choices.strict, self.bar.mute.isChecked()

    def open(self, path: Path) -> None:
        self._settled = self._settings()
        self.bar.setEnabled(False)
        unwanted = self._supersede()

        def inspect() -> VideoReader:
            with VideoReader(path, quick=True) as reader:
                return reader

        self._background.submit(
            "file",
            inspect,
            lambda reader: None if unwanted.is_set() else self._opened(reader),
            lambda error: None if unwanted.is_set() else self._give_up(error),
        )

    def close(self) -> None:
        """Cancels an export."""
        self._supersede()
        self._timer.stop()
        self.path, self.exporting = None, False
        self.bar.play.setChecked(False)
        self.bar.show_exporting(False)

    def shutdown(self) -> None:
        self.close()
        self._background.stop()

    def _supersede(self) -> threading.Event:
        self._unwanted.set()
        self._unwanted = threading.Event()
        return self._unwanted

    def _opened(self, reader: VideoReader) -> None:
        self.path, self._start, self._length = reader.path, reader.start, reader.seconds
        self._has_sound = reader.has_sound
        self.bar.setEnabled(True)
        self.bar.mute.setVisible(reader.has_sound)
        self.bar.timeline.reset(reader.seconds, float(reader.format.rate))
        self._warn_of_voice()
        self._seek(0)
        self._survey(reader.path)
        self._timer.start()

    def _give_up(self, error: GuiseError) -> None:
        self.bar.play.setChecked(False)
        self.unusable.emit(str(error))

    def _warn_of_voice(self) -> None:
        speaks = self._has_sound and not self.bar.mute.isChecked()
        self.bar.note.setText("The sound is kept, and a voice identifies a person." if speaks else "")
        set_role(self.bar.note, "warning")

    def _seek(self, seconds: float) -> None:
        self.bar.play.setChecked(False)
        self._show_time()
        if self.path:
            self._player.show_at(self.path, seconds, self._give_up)

    def _play_or_pause(self) -> None:
        if not self.playing or (path := self.path) is None:
            self._player.halt()
            return
        timeline = self.bar.timeline
        at_end = timeline.value() + 2 * timeline.singleStep() >= timeline.maximum()
        since = self._start + (0 if at_end else timeline.seconds)
        self._player.stream(
            lambda: play_file(path, since), lambda: self.bar.play.setChecked(False), self._give_up
        )

    def follow(self, shown: Shown) -> None:
        if self.playing:
            self.bar.timeline.follow(float(shown.frame.time) - self._start)
            self._show_time()

    def _show_time(self) -> None:
        self.bar.time.setText(f"{clock(self.bar.timeline.seconds)} / {clock(self._length)}")

    def _survey(self, path: Path) -> None:
        """Track the whole file in the background, so that the timeline has its marks before any export."""
        unwanted, detector = self._supersede(), self._player.choices.detector
        spans = self._spans = Spans()

        def survey() -> None:
            def frames(reader: VideoReader) -> Iterator[Frame]:
                for frame in reader.frames():
                    while self._player.busy and not unwanted.is_set():
                        time.sleep(_REST)
                    if unwanted.is_set():
                        raise Cancelled
                    yield frame

            with VideoReader(path) as reader:
                for scene in track_with_hindsight(frames(reader), detector):
                    spans.add(scene.frame, (each.face.problem for each in scene.faces))

        def failed(error: GuiseError) -> None:
            if not isinstance(error, Cancelled):
                self.message.emit(str(error))

        self._background.submit("file", survey, lambda _: None, failed)

    def _poll(self) -> None:
        self.bar.timeline.mark(list(self._spans.found), self._spans.seconds)
        fraction, left = self._progress.fraction, self._progress.seconds_left
        self.bar.progress.setValue(round(fraction * PROGRESS_STEPS))
        self.bar.left.setText(f"Exporting: {fraction:.0%}{time_left(left)}")

    def export(self) -> None:
        if self.exporting or (source := self.path) is None:
            return
        self.bar.play.setChecked(False)
        self._player.halt()
        if not self._player.confirm_exposure(self.bar, "Export anyway"):
            return
        suffix = source.suffix.lower() if source.suffix.lower() in VIDEO_SUFFIXES else ".mp4"
        suggestion = source.with_name(f"{source.stem}-altered{suffix}")
        if output := self._files.new_file("export", "Export the video", _FILTERS, suggestion):
            self._export(source, output)

    def _export(self, source: Path, output: Path) -> None:
        unwanted, choices, mute = self._supersede(), self._player.choices, self.bar.mute.isChecked()
        people = self._player.people.copy() if self._player.people else None
        settings, gate = self._settings(), self._gate(source)

        job, outdated = Job(source, output, choices.recipe), list[Outdated]()

        def work() -> VideoReport:
            with staged(gate.admit_one(output)) as stand_in:
                report = alter(stand_in)
            entry = remembered(video_entry(job, report))
            outdated.extend(find_leftovers(output.parent, [entry], [job], whole=False).outdated)
            shown = replace(entry, faces=[f for f in entry.faces if f.action != "covered"], details={})
            return replace(report, notes=[*(f"{concern}." for concern in shown.concerns), *entry.notes])

        def alter(stand_in: Path) -> VideoReport:
            return alter_video(
                source,
                stand_in,
                choices.recipe,
                models=choices.models,
                matcher=choices.models.matcher,
                options=choices.options,
                people=people,
                export=VideoExport(sound="mute" if mute else "keep"),
                strict=choices.strict,
                detector=choices.detector,
                progress=lambda progress: setattr(self, "_progress", progress),
                cancelled=unwanted.is_set,
            )

        def end(outcome: VideoReport | GuiseError) -> None:
            if unwanted is self._unwanted:  # else the file has been closed meanwhile
                if isinstance(outcome, VideoReport) and outcome.written:
                    self._settled = settings
                self._exported(source, output, outcome)
                offer_removal(self.bar, outdated)

        self.exporting, self._progress = True, Progress(0, None)
        self._poll()
        self.bar.show_exporting(True)
        self._background.submit("file", work, end, end)

    def _exported(self, source: Path, output: Path, outcome: VideoReport | GuiseError) -> None:
        self.exporting = False
        self.bar.show_exporting(False)
        if isinstance(outcome, GuiseError):
            (self.message if isinstance(outcome, Cancelled) else self.failed).emit(str(outcome))
            self._survey(source)
            return
        self._spans = outcome.spans
        self._poll()
        if not outcome.written:
            self.failed.emit(f"{source.name}: no face was found in any frame, so nothing was saved")
            return
        spans = len(outcome.spans.found)
        covered = f" A face is covered in {counted(spans, 'span')}, marked on the timeline." if spans else ""
        self.message.emit(" ".join([f"Saved {output.name}.{covered}", *outcome.notes]))
