"""The thread that alters frames for the window: a still, a file at play, or a camera."""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from guise.core.caching import forget_faces
from guise.core.domain.errors import GuiseError
from guise.core.domain.recipe import Recipe
from guise.core.media.camera import Feed
from guise.core.media.video import VideoFormat, VideoReader
from guise.core.model_set import Models
from guise.core.schemes.plan import Options
from guise.core.video.casting import Cast
from guise.core.video.live import Live, Shown, warm_up
from guise.core.video.people import People
from guise.gui.dialogs import ask
from guise.gui.work.worker import Worker


@dataclass(frozen=True)
class Choices:
    """Everything that the window has been told to use."""

    recipe: Recipe = field(default_factory=Recipe)
    models: Models = field(default_factory=Models)
    options: Options = field(default_factory=Options)
    detector: str = "auto"
    strict: bool = False


class Player(QObject):
    """Each request ends the one before. `shown` carries only the newest frame: a busy window skips some."""

    shown = Signal(object)
    _arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.choices = Choices()
        self.people: People | None = None
        """Who has been met in this source, with their new faces."""
        self.live: Live | None = None
        self.source = Path()
        self._worker = Worker("video", self)
        self._source = Path()
        self._last: Shown | None = None
        self._newest: tuple[int, Shown] | None = None
        self._begun = self._serving = 0  # counts of sources: the window's, and the one that the thread is on
        self._superseded = threading.Event()
        self._feed: Feed | None = None
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def choose(self, **changes: object) -> None:
        self.choices = replace(self.choices, **changes)  # type: ignore[arg-type]

    def begin(self, source: Path) -> None:
        """Forget everyone, for a new source."""
        self.halt()
        self.source = source
        number = self._begun = self._begun + 1

        def forget() -> None:
            self._source, self.live, self._last, self.people = source, None, None, None
            self._serving, self._newest, self._feed = number, None, None
            forget_faces()

        self._worker.submit(f"source {number}", forget, lambda _: None)

    def halt(self) -> None:
        """End what is running, which releases its camera or file."""
        self._superseded.set()
        if feed := self._feed:
            feed.interrupt()

    def confirm_exposure(self, parent: QWidget, answer: str) -> bool:
        """Whether to go on saving, which the user is asked if the choices leave someone recognisable."""
        exposed = self.choices.recipe.recognisable_by_choice or len(self.choices.options.references)
        warning = "These settings leave people in this video recognisable."
        return not exposed or bool(ask.choose(parent, warning, answer))

    def shutdown(self) -> None:
        self.halt()
        self._worker.stop()

    def show_at(self, path: Path, time: float, failed: Callable[[GuiseError], object]) -> None:
        def work(_: threading.Event) -> None:
            with VideoReader(path, quick=True) as reader:
                frame = next(reader.frames(reader.start + time), None)
            if frame:
                self._post(self._current().still(frame))

        self._request(work, lambda: None, failed)

    def refresh(self, *, check: bool) -> None:
        """Alter the paused frame again, with the present choices."""

        def work() -> None:
            if self._last and self._last.scene:
                live = self._current()
                if check:
                    live.cast.check_next()
                self._post(live.alter(self._last.scene))

        self._worker.submit("refresh", work, lambda _: None, lambda _: None)

    def stream(
        self,
        connect: Callable[[], Feed],
        ended: Callable[[], object],
        failed: Callable[[GuiseError], object],
        tap: Callable[[Shown, VideoFormat], object] = lambda *_: None,
    ) -> None:
        """Alter a feed until it ends. `tap` gets every frame, on the player's thread."""

        def work(superseded: threading.Event) -> None:
            live = self._current()
            warm_up()
            if superseded.is_set():
                return
            with connect() as feed, contextlib.closing(live.run(feed)) as frames:
                self._feed = feed
                for shown in frames:
                    if superseded.is_set():
                        break
                    tap(shown, feed.format)
                    self._post(shown)
                    self._current()

        self._request(work, ended, failed)

    def _request(
        self,
        work: Callable[[threading.Event], None],
        done: Callable[[], object],
        failed: Callable[[GuiseError], object],
    ) -> None:
        self.halt()
        superseded = self._superseded = threading.Event()
        self._worker.submit(
            f"picture of source {self._begun}",  # or it could take the place of one queued earlier
            lambda: None if superseded.is_set() else work(superseded),
            lambda _: superseded.is_set() or done(),
            lambda error: superseded.is_set() or failed(error),
        )

    def _current(self) -> Live:
        """The live path, brought up to date with the choices."""
        choices = self.choices
        models, matcher = choices.models, choices.models.matcher
        cast = self.live.cast if self.live else None
        if not (
            cast
            and cast.models.face_model is models.face_model
            and cast.people.matcher is matcher
            and cast.options is choices.options
        ):
            self.people = People(matcher)
            cast = Cast(choices.recipe, models, self.people, self._source, choices.options)
        live = self.live = self.live or Live(cast)
        live.cast, live.strict, live.detector = cast, choices.strict, choices.detector
        cast.recipe = choices.recipe
        return live

    def _post(self, shown: Shown) -> None:
        self._last, self._newest = shown, (self._serving, shown)
        self._arrived.emit()

    def _deliver(self) -> None:
        newest, self._newest = self._newest, None
        if newest and newest[0] == self._begun:
            self.shown.emit(newest[1])
