"""The live path, for cameras. It fails closed: a frame that goes wrong is hidden."""

import contextlib
import logging
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from guise.core.domain.errors import GuiseError
from guise.core.media.capture.camera import Feed
from guise.core.media.video.frame import Frame, VideoFormat
from guise.core.protect.pipeline import Analysis
from guise.core.tracking.offline import missed_by, track_offline
from guise.core.tracking.online import OnlineTracker
from guise.core.video.live_faces import LiveFaces
from guise.core.video.painting import FrameFace, Shown, paint
from guise.core.video.panorama import Seam
from guise.core.video.stages import opencv_on_one_thread

_HIDDEN = 48  # the grey level of a hidden picture
_FOUND_LATE = "found late"
_LOG = logging.getLogger(__name__)
_Plan = tuple[Frame, list[FrameFace] | Exception]


@dataclass(eq=False)
class Live:
    """The recipes in `faces`, and `strict`, may be set from another thread, and count from the next frame
    that is taken from the feed."""

    faces: LiveFaces
    strict: bool = False
    _seam: Seam = field(default_factory=Seam, init=False)
    _logged: str | None = field(default=None, init=False)

    def run(self, feed: Feed) -> Generator[Shown, None, None]:
        """The feed's frames until it ends, but for late ones. One is planned while the last is painted."""
        with (
            opencv_on_one_thread(),
            self._begin(feed.format) as tracker,
            ThreadPoolExecutor(1, "plan") as planning,
        ):

            def plan_next() -> _Plan | None:
                frame = feed.take()
                return self._plan(tracker, frame) if frame else None

            coming = planning.submit(plan_next)
            try:
                while plan := coming.result():
                    coming = planning.submit(plan_next)
                    yield self._paint(*plan)
            finally:
                feed.interrupt()

    def still(self, frame: Frame, video: VideoFormat) -> Shown:
        """One frame by itself."""
        with self._begin(video) as tracker:
            return self._paint(*self._plan(tracker, frame))

    def _begin(self, video: VideoFormat) -> "contextlib.closing[OnlineTracker]":
        self.faces.restart()
        self._seam = Seam(video)
        return contextlib.closing(OnlineTracker(self.faces.models.choice.detector))

    def _plan(self, tracker: OnlineTracker, frame: Frame) -> _Plan:
        try:
            tracked = self._seam.once(tracker.see(self._seam.unroll(frame)))
            pixels, time = tracked.frame.pixels, float(frame.time)
            return frame, self.faces.assign(pixels, tracked.faces, time, cut=bool(tracked.cut))
        except Exception as error:
            return frame, error

    def _paint(self, frame: Frame, faces: list[FrameFace] | Exception) -> Shown:
        if isinstance(faces, Exception):
            return self._hide(frame, faces)
        try:
            return paint(frame, faces, self._seam, strict=self.strict)
        except Exception as error:
            return self._hide(frame, error)

    def looking_back(self, shown: Iterable[Shown]) -> Iterator[Frame]:
        """The frames as they may be kept, each some two seconds after it was shown.

        The originals are tracked again as a file's are, and a face that had not been found is covered.
        """
        waiting: deque[Shown] = deque()
        models = self.faces.models

        def originals() -> Iterator[Frame]:
            for each in shown:
                waiting.append(each)
                yield self._seam.unroll(each.original or each.frame)

        for tracked in track_offline(originals(), models.choice.detector):
            seen, recipe = waiting.popleft(), replace(self.faces.recipe, action="cover")
            handled = [each.analysis.face for each in seen.faces]
            handled += [twin for face in handled for twin in self._seam.twins(face)]
            covers = [
                FrameFace(each.track, None, Analysis(each.face, models, problem=_FOUND_LATE), recipe)
                for each in missed_by(handled, tracked.faces)
            ]
            yield paint(seen.frame, covers, self._seam, strict=False).frame if covers else seen.frame

    def _hide(self, frame: Frame, error: Exception) -> Shown:
        expected = isinstance(error, GuiseError)
        failure = str(error) if expected else f"an unexpected error ({type(error).__name__})"
        if not expected and failure != self._logged:  # once, not thirty times a second
            self._logged = failure
            _LOG.error("A frame could not be altered", exc_info=error)
        return Shown(replace(frame, pixels=np.full_like(frame.pixels, _HIDDEN)), None, failure=failure)
