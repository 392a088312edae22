"""The thread that alters a camera's frames for the window."""

import contextlib
import threading
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal

from guise import GuiseError
from guise.core.caching import forget_faces
from guise.core.media.capture.camera import Feed, open_feed
from guise.core.model_set import Models
from guise.core.video.live import Live
from guise.core.video.live_faces import LiveFaces
from guise.core.video.painting import Shown
from guise.gui.state.video import VideoSession
from guise.gui.work.worker import Worker


class Player(QObject):
    """It follows the session. `shown` carries only the newest frame: a busy window skips some."""

    shown = Signal(object)
    _arrived = Signal()

    def __init__(self, session: VideoSession, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.live: Live | None = None
        self._worker = Worker("camera", self)
        self._newest: tuple[threading.Event, Shown] | None = None
        self._halted = threading.Event()
        self._feed: Feed | None = None
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        session.changed.connect(self._follow)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def _follow(self) -> None:
        if live := self.live:
            edit = self._session.edit
            live.faces.options, live.strict = self._session.schemes, self._session.state.strict
            live.faces.own = {number: each.recipe for number, each in edit.people.items() if each.recipe}
            live.faces.recipe = edit.recipe

    def halt(self) -> None:
        """Release the camera, and forget everyone whom it has seen."""
        self._halted.set()
        if feed := self._feed:
            feed.interrupt()
        self.live = self._newest = None

    def shutdown(self) -> None:
        self.halt()
        self._worker.stop()

    def stream(
        self,
        source: str,
        models: Models,
        ended: Callable[[], object],
        failed: Callable[[GuiseError], object],
        tap: Callable[[Shown, Feed], object],
    ) -> None:
        """Alter a feed until it ends. `tap` gets every frame, on the player's thread."""
        self.halt()
        halted = self._halted = threading.Event()
        live = self.live = Live(LiveFaces(self._session.edit.recipe, models, Path(source)))
        self._follow()

        def work() -> None:
            if halted.is_set():
                return
            try:
                with open_feed(source) as feed, contextlib.closing(live.run(feed)) as frames:
                    self._feed = feed
                    for shown in frames:
                        if halted.is_set():
                            break
                        tap(shown, feed)
                        self._newest = halted, shown
                        self._arrived.emit()
            finally:
                self._feed = None
                forget_faces()

        self._worker.submit(
            "stream",
            work,
            lambda _: halted.is_set() or ended(),
            lambda error: halted.is_set() or failed(error),
        )

    def _deliver(self) -> None:
        newest, self._newest = self._newest, None
        if newest and not newest[0].is_set():
            self.shown.emit(newest[1])
