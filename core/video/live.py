"""The live path, for cameras and for a file's preview. It fails closed: a frame that goes wrong is hidden."""

import contextlib
import logging
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from core.arrays import Pixels
from core.errors import GuiseError
from core.faces.detect import sight_faces_quickly
from core.faces.mesh import Region, fit_mesh
from core.media.camera import Feed
from core.media.video import Frame
from core.video.casting import Cast, Part
from core.video.hindsight import Scene
from core.video.lookout import Lookout
from core.video.painting import paint_frame
from core.video.stages import opencv_on_one_thread

_HIDDEN = 48  # the grey level of a hidden picture
_LOG = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Shown:
    """A frame as it may be seen, plain grey after a `failure`. `scene` is the original, with its faces."""

    frame: Frame
    scene: Scene | None = field(repr=False)
    parts: Sequence[Part] = ()
    failure: str | None = None


def warm_up() -> None:
    """Load the networks, so that the first frames of a feed are not dropped meanwhile."""
    blank: Pixels = np.zeros((64, 64, 3), np.uint8)
    sight_faces_quickly(blank)
    fit_mesh(blank, Region(32, 32, 64))


@dataclass(eq=False)
class Live:
    """`cast.recipe` and `strict` may be set from another thread, and count from the next frame."""

    cast: Cast
    strict: bool = False
    detector: str = "auto"
    _logged: str | None = field(default=None, init=False)

    def run(self, feed: Feed) -> Generator[Shown, None, None]:
        """The feed's frames until it ends, but for late ones. One is tracked while the last is altered."""
        self.cast.restart()
        with (
            opencv_on_one_thread(),
            contextlib.closing(Lookout(self.detector)) as lookout,
            ThreadPoolExecutor(1, "track") as tracking,
        ):

            def track_next() -> Scene | Shown | None:
                frame = feed.take()
                return self._track(lookout, frame) if frame else None

            coming: Future[Scene | Shown | None] = tracking.submit(track_next)
            try:
                while tracked := coming.result():
                    coming = tracking.submit(track_next)
                    yield self.alter(tracked) if isinstance(tracked, Scene) else tracked
            finally:
                feed.interrupt()

    def still(self, frame: Frame) -> Shown:
        """One frame by itself, as when scrubbing."""
        self.cast.restart()
        with contextlib.closing(Lookout(self.detector)) as lookout:
            tracked = self._track(lookout, frame)
        return self.alter(tracked) if isinstance(tracked, Scene) else tracked

    def _track(self, lookout: Lookout, frame: Frame) -> Scene | Shown:
        try:
            return lookout.see(frame)
        except Exception as error:
            return self._hide(frame, None, error)

    def alter(self, scene: Scene) -> Shown:
        """Alter a tracked frame; it may be the last one again, after a slider has moved."""
        frame = scene.frame
        try:
            parts = self.cast.assign(frame.pixels, scene.faces, float(frame.time), cut=bool(scene.cut))
            pixels = paint_frame(frame.pixels, parts, strict=self.strict)
        except Exception as error:
            return self._hide(frame, scene, error)
        return Shown(replace(frame, pixels=pixels), scene, parts)

    def _hide(self, frame: Frame, scene: Scene | None, error: Exception) -> Shown:
        expected = isinstance(error, GuiseError)
        failure = str(error) if expected else f"an unexpected error ({type(error).__name__})"
        if not expected and failure != self._logged:  # once, not thirty times a second
            self._logged = failure
            _LOG.error("A frame could not be altered", exc_info=error)
        return Shown(replace(frame, pixels=np.full_like(frame.pixels, _HIDDEN)), scene, failure=failure)
