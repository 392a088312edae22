"""Tracking in a file, where frames can wait: a face that is found late is traced back through them."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from guise.core.detection.detect import sight_faces
from guise.core.detection.sighting import Sighting
from guise.core.domain.face import Face, share_inside
from guise.core.media.video.frame import Frame
from guise.core.tracking.changes import Change, ChangeDetector, Cut
from guise.core.tracking.motion import grow
from guise.core.tracking.newcomers import TileSearch
from guise.core.tracking.track import LOST, Track
from guise.core.tracking.tracker import Tracked, Tracker

_HOLD = 1.0  # seconds for which a lost face's place stays covered, after it and before it
_HOLD_BEHIND = 0.4  # seconds; one that comes out from behind another later is traced back anyway
_WAIT = 2.0  # seconds that a frame waits
_WAIT_BYTES = 400e6  # the most that waiting frames take; 2 seconds of 1080p at 30 frames a second
_SEARCHES = 1.5  # full searches while a frame waits


@dataclass(eq=False)
class TrackedFrame:
    """A frame, how it differs from the last, and its faces."""

    frame: Frame
    change: Change
    faces: list[Tracked] = field(default_factory=list)

    @property
    def cut(self) -> Cut:
        return self.change.cut


@dataclass(eq=False)
class Searched:
    """A frame, how it differs from the last, and what a full search saw in it, if it had one."""

    frame: Frame
    change: Change
    sightings: list[Sighting] | None = None


def track_offline(frames: Iterable[Frame], detector: str = "auto") -> Iterator[TrackedFrame]:
    """Every frame with its faces, in order, each some two seconds after it was read."""
    return follow(search_ahead(frames, detector))


def search_ahead(frames: Iterable[Frame], detector: str) -> Iterator[Searched]:
    """The half of tracking that needs no knowledge of earlier faces, and so can have a thread of its own."""
    changes, last = ChangeDetector(), None
    since_search = 0.0  # in shares of a frame's wait

    def searched(step: Searched) -> Searched:
        if step.sightings is None:
            step.sightings = sight_faces(step.frame.pixels, detector=detector)
        return step

    for frame in frames:
        now = Searched(frame, changes.notice(frame.pixels))
        if last:
            yield searched(last) if now.change.cut else last  # someone may have come in just before the cut
            since_search += max(
                float(frame.time - last.frame.time) / _WAIT, frame.pixels.nbytes / _WAIT_BYTES
            )
        if now.change.cut or since_search >= 1 / _SEARCHES:
            since_search = 0.0
            searched(now)
        last = now
    if last:
        yield searched(last)


def follow(searched: Iterable[Searched]) -> Iterator[TrackedFrame]:
    """The other half."""
    tracker, tiles = Tracker(_HOLD, _HOLD_BEHIND, looks_back=True), TileSearch(eager=False)
    waiting: deque[TrackedFrame] = deque()
    for each in searched:
        frame, change = each.frame, each.change
        seconds = float(frame.time - waiting[-1].frame.time) if waiting else 0.0
        tracker.advance(frame.pixels, seconds, cut=bool(change.cut), pan=change.pan)
        waiting.append(TrackedFrame(frame, change))
        if change.cut == Cut.CERTAIN:
            tracker.drop_vanished()
        if each.sightings:
            _trace_back(tracker, tracker.admit(each.sightings), waiting)
        _trace_back(
            tracker, tracker.admit(tiles.search(frame.pixels, change, tracker.boxes_in_view)), waiting
        )
        while len(waiting) > 2 and (
            frame.time - waiting[1].frame.time >= _WAIT or len(waiting) * frame.pixels.nbytes > _WAIT_BYTES
        ):
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def _trace_back(tracker: Tracker, surprises: list[Track], waiting: deque[TrackedFrame]) -> None:
    """Note the newest frame's faces, and add the surprises to earlier frames as far as they can be traced."""
    frames = reversed(waiting)
    later = next(frames)
    later.faces = tracker.faces
    back = tracker.retracing(surprises)
    for earlier in frames:
        if not back.faces:
            return
        # A face that was in view beside the traced ones is not the earlier self of any.
        beside = {each.track for each in later.faces if each.face.problem != LOST}
        beside -= {each.track for each in back.faces}
        selves = [each for each in earlier.faces if each.track not in beside]
        back.advance(
            earlier.frame.pixels,
            float(later.frame.time - earlier.frame.time),
            cut=bool(later.cut),
            pan=None if later.change.pan is None else -later.change.pan,
            others=[each.face for each in earlier.faces if each.track in beside],
        )
        if later.cut == Cut.CERTAIN:
            back.drop_vanished()
        # Going backwards, a jump belongs to the later frame.
        jumps = {each.track for each in back.faces if each.jumped}
        later.faces = [replace(each, jumped=True) if each.track in jumps else each for each in later.faces]
        back.drop([each.track for each in back.faces if _already_hidden(each, selves)])
        taken = {each.track for each in earlier.faces}
        for each in back.faces:
            # A track that had gone astray keeps what it had there, and this place is covered as well.
            problem = each.face.problem or (LOST if each.track in taken else None)
            earlier.faces.append(Tracked(each.track, replace(each.face, problem=problem)))
        later = earlier


def _already_hidden(traced: Tracked, faces: list[Tracked]) -> bool:
    """Whether the trace has met its own earlier self among these faces."""
    box = traced.face.box
    if traced.face.problem == LOST:  # its cover is wide, so ask about the middle
        box = grow(box, -0.3)
    return any(
        each.face.problem != LOST and share_inside(box, grow(each.face.box, 0.15)) > 0.8 for each in faces
    )


def missed_by(handled: Sequence[Face], faces: Iterable[Tracked]) -> list[Tracked]:
    """Those of a frame's `faces` that lie in none of the places which another tracker has dealt with."""

    def dealt_with(face: Face) -> bool:
        box = grow(face.box, -0.3) if face.problem == LOST else face.box
        # A cover ends at its box. A face that is in view takes in what belongs to its head.
        places = (each.box if each.problem == LOST else grow(each.box, 0.15) for each in handled)
        return any(share_inside(box, place) > 0.8 for place in places)

    return [each for each in faces if not dealt_with(each.face)]
