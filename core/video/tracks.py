"""What the analysis pass notes about each face that it follows."""

import math
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from guise.core.analysis.keyframes import HIDDEN, Schedule, measure
from guise.core.detection.fitness import pose_of
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Face
from guise.core.model_set import Models
from guise.core.tracking.motion import likeness, thumbnail
from guise.core.tracking.track import LOST
from guise.core.tracking.tracker import CROSSING
from guise.core.video.clothes import is_worn
from guise.core.video.in_front import Overlaps

_VIEW_EVERY = 0.25  # seconds between templates
CHANGED = 0.7
"""The likeness of two thumbnails, or of two templates, below which something may have come between."""
_NEW_TURN, _NEW_SIZE, _NEW_TEMPLATE = 12, 1.3, 0.8  # degrees, a ratio, a similarity: any makes a new portrait
_PORTRAIT_EVERY = 0.5  # seconds, at the most
_FIRST_PORTRAITS = 5  # are kept however alike they are; a draw that is chosen on one is only lucky there
_EYE_POINTS = np.array([[[159, 386], [33, 362]], [[145, 374], [133, 263]]])  # pairs across lids, and corners
_BLINK = 0.8  # of the usual opening; the mesh never quite closes a small face's eyes
_BLINK_ENDS, _EYES_SETTLE = 0.1, 1.0  # seconds
_RECENT_PORTRAITS = 24  # with which a view is compared
CLEARING = 12
"""Frames in which a hand or a head that has bared most of a face leaves the rest."""


@dataclass(eq=False)
class TrackLog:
    """One face from its `first` frame to its `last`, within one shot. The lists of frames are in order.

    From each of `starts` on it has the matching one of `problems`. At `breaks` it may have become someone
    else. `samples` and `keys` are as in `Schedule`. `views` have the `templates`, and `portraits` a crop.
    It is `worn` if it never showed as anything but a part of someone's clothes. At `overlaps`, another face
    may be before it. Views that are `smeared` by a swing of the camera look like the one before, and say
    no more of who it is.
    """

    first: int
    last: int = -1
    confidence: float = 0.0
    worn: bool = False
    starts: list[int] = field(default_factory=list)
    problems: list[str | None] = field(default_factory=list)
    breaks: list[int] = field(default_factory=list)
    samples: list[int] = field(default_factory=list)
    keys: list[int] = field(default_factory=list)
    views: list[int] = field(default_factory=list)
    smeared: list[int] = field(default_factory=list)
    overlaps: list[int] = field(default_factory=list)
    portraits: list[int] = field(default_factory=list)
    templates: list[Array] = field(default_factory=list, repr=False)

    def runs(self) -> Iterator[tuple[int, int, str | None]]:
        """The first and last frame of each stretch with one problem, or none."""
        lasts = [start - 1 for start in self.starts[1:]]
        return zip(self.starts, [*lasts, self.last], self.problems, strict=True)

    def run_at(self, frame: int) -> tuple[int, str | None]:
        """Where the stretch of a frame starts, and its problem."""
        index = bisect_right(self.starts, frame) - 1
        return self.starts[index], self.problems[index]

    def clearing(self, frame: int) -> range:
        """The first frames of this one's stretch, if in them the face comes out from behind something."""
        index = bisect_right(self.starts, frame) - 1
        if not index or self.problems[index] or self.problems[index - 1] not in (HIDDEN, CROSSING):
            return range(0)
        start = self.starts[index]
        ends = (*self.starts[index + 1 : index + 2], *(each for each in self.breaks if each > start))
        return range(start, min(start + CLEARING, *ends, self.last + 1))

    def cover(self, first: int, last: int, problem: str, *, keep: Collection[str] | None = None) -> None:
        """Give a problem to these frames. They keep any of their own, or only those to `keep`."""
        runs = list(self.runs())
        self.starts, self.problems = [], []
        for start, end, own in runs:
            for at in sorted({start, *(edge for edge in (first, last + 1) if start < edge <= end)}):
                kept = own and (keep is None or own in keep)
                self.note(at, problem if first <= at <= last and not kept else own)

    def shorten(self, at_start: int, at_end: int) -> None:
        """By so many frames, in which it is lost."""
        runs = list(self.runs())
        self.first, self.last, self.starts, self.problems = self.first + at_start, self.last - at_end, [], []
        for start, end, problem in runs:
            if start <= self.last and end >= self.first:
                self.note(max(start, self.first), problem)
        self.breaks = [frame for frame in self.breaks if self.first < frame <= self.last]

    def note(self, frame: int, problem: str | None) -> None:
        if not self.starts or self.problems[-1] != problem:
            self.starts.append(frame)
            self.problems.append(problem)


class TrackLogger:
    """Takes one track's faces, frame by frame."""

    def __init__(self, first: int, models: Models) -> None:
        self.log, self._models = TrackLog(first), models
        self._overlaps = Overlaps(self.log.overlaps)
        self._schedule: Schedule | None = None
        self._viewed: tuple[float, Array] | None = None
        self._hidden = self._seen = False
        self._portraits: list[tuple[Array, float, Array]] = []
        self._portrayed = self._blinked = -math.inf
        self._eyes: tuple[float, float] | None = None

    def place_among(self, frame: int, pixels: Pixels, face: Face, others: Sequence[Face]) -> None:
        """Note whether another may be before it, and whether it has always been on someone's clothes."""
        self._overlaps.see(frame, pixels, face, others)
        if face.problem != LOST and (self.log.worn or not self._seen):
            self.log.worn, self._seen = is_worn(pixels, face, others), True

    def add(self, frame: int, time: float, pixels: Pixels, face: Face, *, jumped: bool, swung: bool) -> bool:
        """Returns whether a portrait is to be kept from this frame, in which the camera may have `swung`."""
        log = self.log
        log.last, log.confidence = frame, max(log.confidence, float(face.confidence))
        if jumped and frame > log.first:
            log.breaks.append(frame)
        if jumped or face.problem:
            self._schedule, self._viewed = None, None
        if face.problem or face.landmarks is None:
            log.note(frame, face.problem)
            return False
        self._schedule = self._schedule or Schedule(self._models.face_model)
        fresh, (sampled, painted) = self._viewed is None, self._schedule.step(frame, pixels, face.landmarks)
        template = self._view(frame, time, pixels, face, due=sampled and not self._hidden, swung=swung)
        log.note(frame, HIDDEN if self._hidden else None)
        if self._hidden:
            self._schedule = None
            return False
        log.samples += [frame] * sampled
        log.keys += [frame] * painted
        if self._blinks(time, face.landmarks):
            return False
        if template is None or not (fresh or time - self._portrayed >= _PORTRAIT_EVERY):
            return False
        seen = np.array(pose_of(face.landmarks)), max(face.box[2:]), template
        if (
            not fresh
            and len(log.portraits) >= _FIRST_PORTRAITS
            and any(_alike(seen, each) for each in self._portraits)
        ):
            return False
        self._portraits, self._portrayed = [*self._portraits[1 - _RECENT_PORTRAITS :], seen], time
        log.portraits.append(frame)
        return True

    def _blinks(self, time: float, landmarks: Array) -> bool:
        """Whether the eyes are much narrower than they have been, or have just been so."""
        lids, corners = np.linalg.norm(np.subtract(*landmarks[_EYE_POINTS, :2]), axis=-1).sum(axis=1)
        openness, (then, usual) = lids / corners, self._eyes or (time, lids / corners)
        self._eyes = time, usual + min((time - then) / _EYES_SETTLE, 1) * (openness - usual)
        self._blinked = time if openness < _BLINK * usual else self._blinked
        return time - self._blinked <= _BLINK_ENDS

    def _view(
        self, frame: int, time: float, pixels: Pixels, face: Face, *, due: bool, swung: bool
    ) -> Array | None:
        """A template, now and then and at once after a change, unless something hides the face."""
        assert face.landmarks is not None and face.keypoints is not None
        log, looks = self.log, thumbnail(pixels, face.box)
        changed = self._viewed is None or likeness(self._viewed[1], looks) < CHANGED
        if self._viewed and not (changed or due) and time - self._viewed[0] < _VIEW_EVERY:
            return None
        self._viewed = time, looks
        template: Array = self._models.matcher.embed([(pixels, face.keypoints)])[0]
        if changed or self._hidden or template @ log.templates[-1] < CHANGED:  # the parser is slow
            self._hidden = measure(frame, pixels, face.landmarks, self._models, key=False) is None
        if self._hidden:
            return None
        log.views.append(frame)
        log.smeared += [frame] * (swung and not changed)
        log.templates.append(template.astype(np.float32))
        return template


def _alike(one: tuple[Array, float, Array], other: tuple[Array, float, Array]) -> bool:
    return bool(
        np.linalg.norm(one[0] - other[0]) < _NEW_TURN
        and 1 / _NEW_SIZE < one[1] / other[1] < _NEW_SIZE
        and one[2] @ other[2] > _NEW_TEMPLATE
    )
