"""Taking back the cover that a track holds before its face shows and after, where the place is plainly empty.

A hold between two sightings is never shortened, and nor is one in which a half of the face can be made out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Box, Face, share_inside
from guise.core.geometry.sampling import sample_affine
from guise.core.tracking.motion import grow, likeness, thumbnail
from guise.core.tracking.track import LOST

_REACH = 0.15  # of a box: how far beyond it a cover is opaque
_FACE, _COVER, _MOST = 20, 28, 96  # pixels across, where they are compared: a face, its cover, and any place
_SAME = 8  # levels; a camera's noise stays under this at that size
_REMAINS = 0.7  # correlation with a half of the face, from which that may still be there
_GONE = 0.5  # likeness; a face that is only darker, or half hidden, keeps more
_STILL = 0.25  # seconds; nobody who has just moved is so still for so long
_PATIENCE = 2.0  # seconds after a hold in which its place may yet be seen uncovered


def _glance(pixels: Pixels, box: Box, step: float) -> Array:
    """What the picture has of a box, at `step` pixels to one."""
    low, high = np.clip([box[:2], np.add(box[:2], box[2:])], 0, pixels.shape[1::-1])
    size = np.maximum(np.ceil((high - low) / step), 1).astype(int)
    return sample_affine(pixels, np.column_stack([np.eye(2) * step, low + step / 2]), tuple(size.tolist()))


class _Place:
    """What one frame's cover would hide."""

    def __init__(self, time: float, pixels: Pixels, face: Face) -> None:
        self.time, self.box = time, grow(face.box, _REACH)
        self.step = max(min(face.box[2:]) / _COVER, max(self.box[2:]) / _MOST)
        self.looks = _glance(pixels, self.box, self.step)

    def is_as_in(self, pixels: Pixels) -> bool:
        return bool(cv2.absdiff(self.looks, _glance(pixels, self.box, self.step)).max() <= _SAME)

    def shows_in(self, pixels: Pixels, faces: Sequence[Face]) -> bool:
        """Whether another frame shows the same, with no cover on it."""
        hidden = any(share_inside(self.box, grow(face.box, _REACH)) for face in faces)
        return not hidden and self.is_as_in(pixels)

    def may_hold(self, portrait: tuple[Array, float]) -> bool:
        """Whether a half of the face is somewhere in it, in any light."""
        face, step = portrait
        face = cv2.resize(face, [max(int(side * step / self.step), 2) for side in face.shape[1::-1]])
        halves = [*np.array_split(face, 2), *np.array_split(face, 2, axis=1)]
        return any(
            cv2.matchTemplate(self.looks, half, cv2.TM_CCOEFF_NORMED).max() >= _REMAINS
            for half in halves
            if np.less_equal(half.shape, self.looks.shape).all()
        )


@dataclass(eq=False)
class _Hold:
    """A track's lost frames at one end, from the outermost on. The first `shown` show uncovered elsewhere.

    It is `sudden` if the face went or came at once, and nothing else moved: an inset does so, and no person.
    """

    portrait: tuple[Array, float] | None = None
    places: list[_Place] = field(default_factory=list)
    shown: int = 0
    sudden: bool = True

    def compare(self, pixels: Pixels, faces: Sequence[Face]) -> None:
        while self.shown < len(self.places) and self.places[self.shown].shows_in(pixels, faces):
            self.shown += 1

    def empty(self) -> int:
        """How many frames need no cover."""
        if not (self.places and self.portrait):
            return 0
        lasting = abs(self.places[0].time - self.places[-1].time) >= _STILL
        count = len(self.places) if self.sudden and lasting else self.shown
        return next((n for n in range(count) if self.places[n].may_hold(self.portrait)), count)


@dataclass(eq=False)
class _Ends:
    """`before` is the frame before the track, and `lost` the first in which it has now been lost."""

    before: tuple[Pixels, Sequence[Face]] | None
    lost: Pixels | None = None
    seen: tuple[Pixels, Face] | None = None
    head: _Hold = field(default_factory=_Hold)
    tail: _Hold = field(default_factory=_Hold)
    clear: bool = False
    last: float = 0.0

    def take(self, time: float, pixels: Pixels, face: Face) -> None:
        head, tail, self.last = self.head, self.tail, time
        if face.problem == LOST:
            place, hold = _Place(time, pixels, face), tail if head.portrait else head
            hold.places.insert(0 if hold is tail else len(hold.places), place)
            self.lost = pixels if self.lost is None else self.lost
            hold.sudden &= place.is_as_in(self.lost) and (not self.seen or _is_gone(*self.seen, pixels))
            self.seen = None
            if self.before:
                head.compare(*self.before)
            return
        if not head.portrait and self.lost is not None:
            head.sudden &= _is_gone(pixels, face, self.lost)
        if not (face.problem and self.clear):
            step = max(face.box[2:]) / _FACE
            tail.portrait = _glance(pixels, face.box, step), step
        if not head.portrait or not (face.problem or self.clear):
            head.portrait = tail.portrait
        self.before, self.lost, self.seen = None, None, (pixels, face)
        self.tail, self.clear = _Hold(tail.portrait), self.clear or not face.problem


def _is_gone(pixels: Pixels, face: Face, later: Pixels) -> bool:
    """Whether a clear face has nothing in common with its place in another frame."""
    return not face.problem and likeness(thumbnail(pixels, face.box), thumbnail(later, face.box)) < _GONE


class Holds:
    """Takes every frame in order."""

    def __init__(self) -> None:
        self._open: dict[int, _Ends] = {}
        self._empty: dict[int, tuple[int, int]] = {}
        self._before: tuple[Pixels, Sequence[Face]] | None = None

    def see(self, time: float, pixels: Pixels, faces: Mapping[int, Face]) -> None:
        shown = pixels, list(faces.values())
        for track, face in faces.items():
            self._open.setdefault(track, _Ends(self._before)).take(time, pixels, face)
        for track, ends in list(self._open.items()):
            if ends.head.places and time - ends.head.places[-1].time <= _PATIENCE:
                ends.head.compare(*shown)
            if track not in faces:
                ends.before = ends.lost = ends.seen = None
                ends.tail.compare(*shown)
                if time - ends.last > _PATIENCE:
                    self._close(track)
        self._before = shown

    def _close(self, track: int) -> None:
        ends = self._open.pop(track)
        self._empty[track] = ends.head.empty(), ends.tail.empty()

    def finish(self) -> dict[int, tuple[int, int]]:
        """For each track, how many frames at its start and at its end need no cover."""
        for track in list(self._open):
            self._close(track)
        return self._empty
