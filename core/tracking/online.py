"""Tracking in a live feed, where no frame can wait: the slow, full search runs beside it."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from guise.core.detection.detect import sight_faces
from guise.core.detection.sighting import Sighting
from guise.core.media.video.frame import Frame
from guise.core.tracking.changes import ChangeDetector
from guise.core.tracking.motion import flow
from guise.core.tracking.newcomers import TileSearch
from guise.core.tracking.offline import TrackedFrame
from guise.core.tracking.tracker import Tracker

_HOLD = 2.0  # seconds for which a lost face's place stays covered; a file can look ahead, and needs less
_HOLD_BEHIND = 1.0  # seconds, for a face that passed behind another
_LONGEST_STEP = 0.2  # seconds; a stall must not use up a hold
_SEARCH_EVERY = 1.5  # seconds from the end of one full search to the start of the next


class OnlineTracker:
    """Gives each frame's faces at once. Close it when done."""

    def __init__(self, detector: str = "auto") -> None:
        self._detector = detector
        self._changes, self._tracker, self._tiles = (
            ChangeDetector(),
            Tracker(_HOLD, _HOLD_BEHIND, looks_back=False),
            TileSearch(eager=True),
        )
        self._searcher = ThreadPoolExecutor(1, "search")
        self._search: tuple[Frame, Future[list[Sighting]]] | None = None
        self._time = self._searched = 0.0
        self._sound = False  # whether the last frame went through without an error

    def see(self, frame: Frame) -> TrackedFrame:
        sound, self._sound = self._sound, False
        now, change = float(frame.time), self._changes.notice(frame.pixels)
        seconds, self._time = min(max(now - self._time, 1e-3), _LONGEST_STEP), now
        self._tracker.advance(frame.pixels, seconds, cut=bool(change.cut), pan=change.pan)
        if change.cut or not sound:  # anyone may be anywhere, so this frame does wait
            self._tracker.admit(sight_faces(frame.pixels, detector=self._detector))
            self._searched = now
        self._keep_searching(frame)
        self._tracker.admit(self._tiles.search(frame.pixels, change, self._tracker.boxes_in_view))
        self._sound = True
        return TrackedFrame(frame, change, self._tracker.faces)

    def _keep_searching(self, frame: Frame) -> None:
        if self._search and self._search[1].done():
            (stale, search), self._search, self._searched = self._search, None, self._time
            self._tracker.admit(filter(None, (_carried(each, stale, frame) for each in search.result())))
        elif not self._search and self._time - self._searched >= _SEARCH_EVERY:
            self._search = frame, self._searcher.submit(sight_faces, frame.pixels, detector=self._detector)

    def close(self) -> None:
        self._searcher.shutdown()


def _carried(sighting: Sighting, then: Frame, now: Frame) -> Sighting | None:
    """A sighting in an earlier frame, moved to where its face is now; None if it is no longer to be found."""
    if (motion := flow(then.pixels, now.pixels, sighting.box, np.zeros(2))) is None:
        return None
    x, y = motion @ (sighting.x, sighting.y, 1)
    return replace(sighting, x=float(x), y=float(y), keypoints=None)
