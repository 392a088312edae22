"""The threads behind an open video. One shows frames. The other analyses, and then settles each person."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from guise import Cancelled, GuiseError
from guise.core.caching import forget_faces
from guise.core.media.video.reader import VideoReader
from guise.core.model_set import Models
from guise.core.video.analysis import VideoAnalysis, analyse_video
from guise.core.video.live import Live
from guise.core.video.live_faces import LiveFaces
from guise.core.video.painting import Shown
from guise.core.video.rendering import VideoRenderer
from guise.gui.state.video import VideoSession, VideoState
from guise.gui.video.speaker import sounding
from guise.gui.work.worker import Worker

_REST = 250  # milliseconds that the sliders rest before faces are checked


class Preview(QObject):
    """It follows the session. Until the analysis is done, a frame is a draft, made from that frame alone.

    After a far jump, too, a draft comes first, and the next jump breaks off the wait for the frame.
    """

    opened = Signal()
    shown = Signal(object, int)  # Shown, and the frame's number
    settled = Signal()
    stopped = Signal()
    message = Signal(str)
    failed = Signal(str)
    _arrived = Signal()

    def __init__(self, session: VideoSession, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.models = Models()
        self.reader: VideoReader | None = None
        self.renderer: VideoRenderer | None = None
        self.progress: tuple[float, float] = 0.0, 0.0
        """The fraction that is analysed, and when that began."""
        self.unsettled: list[int] = []
        self._settler: VideoRenderer | None = None
        self._pictures, self._background = Worker("video", self), Worker("video analysis", self)
        self._closed, self._halted = threading.Event(), threading.Event()
        self._halted.set()
        self._newest: tuple[threading.Event, Shown, int] | None = None
        self._state: VideoState | None = None
        self._resting = QTimer(self, singleShot=True, interval=_REST)
        self._resting.timeout.connect(self._settle)
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        session.changed.connect(self._follow)

    @property
    def playing(self) -> bool:
        return not self._halted.is_set()

    @property
    def busy(self) -> bool:
        return self._pictures.busy or self._background.busy or bool(self.unsettled)

    def open(self, path: Path, models: Models) -> None:
        self.close()
        self.models, self.progress = models, (0.0, time.monotonic())
        closed = self._closed

        def step(fraction: float = 0.0) -> None:
            if closed.is_set():
                raise Cancelled
            self.progress = fraction, self.progress[1]

        def analyse() -> VideoAnalysis:
            with VideoReader(path, go_on=step) as reader:
                return analyse_video(reader, models, keep=True, progress=step)

        def inspected(reader: VideoReader) -> None:
            if closed.is_set():
                reader.close()
                return
            self.reader = reader
            self.opened.emit()
            self.show()
            self._background.submit("analysis", analyse, analysed, self._failure())

        def analysed(video: VideoAnalysis) -> None:
            if closed.is_set() or self.reader is None:
                video.close()
                return
            session = self._session
            self.renderer = renderer = VideoRenderer(path, video, models, session.schemes)
            self._settler = replace(renderer)
            session.attempts = lambda: {n: known[0] for n, known in dict(renderer.latest).items() if known}
            session.frame = video.frame_at(self.reader.start + float(session.frame / self.reader.format.rate))
            try:
                session.analysed(video, models.matcher)
            except GuiseError as error:
                self.failed.emit(f"{path.name}: {error}")
                return
            self.opened.emit()

        self._pictures.submit("open", lambda: VideoReader(path, quick=True), inspected, self._failure())

    def _failure(self) -> Callable[[GuiseError], None]:
        closed = self._closed

        def tell(error: GuiseError) -> None:
            if not (closed.is_set() or isinstance(error, Cancelled)):
                self.failed.emit(str(error))

        return tell

    def close(self) -> None:
        self.pause()
        self._closed.set()
        held = [each for each in (self.reader, self.renderer, self.renderer and self.renderer.video) if each]
        self._closed, self.unsettled = threading.Event(), []
        self.reader = self.renderer = self._settler = self._state = self._newest = None

        def release() -> None:
            for each in held:
                each.close()
            forget_faces()

        if held:  # once neither thread can be using them
            name = f"close {id(held)}"
            self._pictures.submit(
                name, lambda: self._background.submit(name, release, lambda _: None), lambda _: None
            )

    def shutdown(self) -> None:
        self.close()
        self._pictures.stop()
        self._background.stop()

    def _follow(self) -> None:
        session, before = self._session, self._state
        stale = self.renderer is not None and vars(self.renderer.options) != vars(session.schemes)
        if self.reader is None or (session.state is before and not stale):
            return
        self._state = session.state
        if self.renderer and self._settler and (stale or before is None or before.edit is not session.edit):
            self.renderer.options = self._settler.options = session.schemes
            self.renderer.exposures.clear()
            stretches = self.renderer.stretches(session.edit)
            wanted = (
                each for each in stretches if not (each.tracklet.dismissed or each.outcome.action == "spared")
            )
            self.unsettled = list(dict.fromkeys(each.tracklet.person for each in wanted))
            self._resting.start(_REST if session.history.in_gesture else 0)
        if self.playing and before and before.export is not session.state.export:
            self.play()
        self.show()

    def _settle(self) -> None:
        """One person at a time, those in view first."""
        session, settler = self._session, self._settler
        if not (settler and self.unsettled):
            return
        edit, closed = session.edit, self._closed
        person = min(
            self.unsettled, key=lambda n: not any(t.first <= session.frame <= t.last for t in edit.lanes[n])
        )

        def work() -> bool:
            assert settler is not None
            before = settler.latest.get(person)
            settler.sweep()
            if not closed.is_set():
                settler.person(edit, person)
            return before != settler.latest.get(person)

        def done(changed: bool) -> None:
            if edit is session.edit and person in self.unsettled and not closed.is_set():
                self.unsettled.remove(person)
                if changed or not self.unsettled:
                    self.show()
                    self.settled.emit()
                self._settle()

        self._background.submit("settle", work, done, self._failure())

    def show(self) -> None:
        """The session's frame, unless the video is playing."""
        session, reader, renderer, closed = self._session, self.reader, self.renderer, self._closed
        if reader is None or self.playing or (renderer and session.video is None):
            return
        state, number, options = session.state, session.frame, session.schemes

        def go_on() -> None:
            if closed.is_set() or session.frame != number:
                raise Cancelled

        def work() -> None:
            if closed.is_set():
                return
            if renderer:
                if far := renderer.is_far(state.edit, number):
                    self._post(closed, renderer.draft(state.edit, number, strict=state.strict), number)
                renderer.go_on = go_on if far else None
                shown = renderer.show(state.edit, number, strict=state.strict, hurried=True)
            else:
                faces = LiveFaces(state.edit.recipe, self.models, reader.path, options, checked=False)
                frame = reader.frame_at(reader.start + float(number / reader.format.rate))
                shown = Live(faces, state.strict).still(frame, reader.format)
                # It stays on show for a moment after the analysis, which numbers people in its own way.
                shown = replace(shown, faces=[replace(each, person=None) for each in shown.faces])
            self._post(closed, shown, number)

        self._pictures.submit("frame", work, lambda _: None, self._failure())

    def play(self) -> None:
        """Frames that would be late are skipped, so that the picture keeps up with the sound."""
        self.pause()
        session, reader, renderer, closed = self._session, self.reader, self.renderer, self._closed
        if not (reader and renderer and session.video):
            return
        halted = self._halted = threading.Event()
        video, export = renderer.video, session.state.export
        first = 0 if session.frame >= len(video) - 1 else session.frame

        def work() -> None:
            def show(number: int) -> None:
                with contextlib.suppress(KeyError):  # the session has gone on to another video
                    state = session.state
                    self._post(
                        halted, renderer.show(state.edit, number, strict=state.strict, hurried=True), number
                    )

            renderer.go_on = None
            show(number := first)
            with sounding(reader, float(video.times[first]), export, self.message.emit):
                zero = time.monotonic() - video.times[first]
                while number < len(video) - 1 and not halted.wait(
                    zero + video.times[number + 1] - time.monotonic()
                ):
                    show(number := max(number + 1, video.frame_at(time.monotonic() - zero)))

        def ended(_: object) -> None:
            if not (halted.is_set() or closed.is_set()):
                self._deliver()
                self.pause()
                self.show()

        self._pictures.submit("frame", work, ended, self._failure())

    def pause(self) -> None:
        if self.playing:
            self._halted.set()
            self.stopped.emit()

    def _post(self, unwanted: threading.Event, shown: Shown, number: int) -> None:
        self._newest = unwanted, shown, number
        self._arrived.emit()

    def _deliver(self) -> None:
        newest, self._newest = self._newest, None
        if newest and not newest[0].is_set():
            self.shown.emit(*newest[1:])
