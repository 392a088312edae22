"""The live path, for cameras and for a file's preview. It fails closed: a frame that goes wrong is hidden."""

import contextlib
import logging
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from guise.core.detection.detect import sight_faces_quickly
from guise.core.detection.mesh import Region, fit_mesh
from guise.core.domain.arrays import Pixels
from guise.core.domain.errors import GuiseError
from guise.core.media.camera import Feed
from guise.core.media.video import Frame
from guise.core.protect.pipeline import analyse
from guise.core.video.casting import Cast, Part
from guise.core.video.hindsight import Scene, missed_by, track_with_hindsight
from guise.core.video.lookout import Lookout
from guise.core.video.painting import paint_frame
from guise.core.video.stages import opencv_on_one_thread

_HIDDEN = 48  # the grey level of a hidden picture
_FOUND_LATE = "found late"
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

    def looking_back(self, shown: Iterable[Shown]) -> Iterator[Frame]:
        """The frames as they may be kept, each some two seconds after it was shown.

        The originals are tracked again as a file's are, and a face that had not been found is covered.
        """
        waiting: deque[Shown] = deque()

        def originals() -> Iterator[Frame]:
            for each in shown:
                waiting.append(each)
                yield each.scene.frame if each.scene else each.frame

        for scene in track_with_hindsight(originals(), self.detector):
            seen, cast, covers = waiting.popleft(), self.cast, []
            for each in missed_by([part.analysis.face for part in seen.parts], scene.faces):
                face = replace(each.face, problem=each.face.problem or _FOUND_LATE)
                analysis = analyse(scene.frame.pixels, face, cast.models)
                covers.append(Part(each.track, None, analysis, replace(cast.recipe, action="cover")))
            frame = seen.frame
            yield replace(frame, pixels=paint_frame(frame.pixels, covers, strict=False)) if covers else frame

    def _hide(self, frame: Frame, scene: Scene | None, error: Exception) -> Shown:
        expected = isinstance(error, GuiseError)
        failure = str(error) if expected else f"an unexpected error ({type(error).__name__})"
        if not expected and failure != self._logged:  # once, not thirty times a second
            self._logged = failure
            _LOG.error("A frame could not be altered", exc_info=error)
        return Shown(replace(frame, pixels=np.full_like(frame.pixels, _HIDDEN)), scene, failure=failure)
