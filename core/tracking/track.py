"""One face, followed from frame to frame, forwards or backwards in time."""

import math
from dataclasses import replace

import numpy as np

from guise.core.detection import fitness
from guise.core.detection.detect import face_at, face_from_mesh
from guise.core.detection.mesh import Region, fit_mesh
from guise.core.detection.sighting import Sighting
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Box, Face, share_inside
from guise.core.tracking.motion import (
    COMPARABLE,
    centre_of,
    collide,
    enclose,
    flow,
    grow,
    in_picture,
    leap,
    likeness,
    move_box,
    shift,
    thumbnail,
)
from guise.core.tracking.smoothing import carried, steadied

LOST = "lost from view"
CLEAR = 0.5  # a detector's score from which a face is taken to be real; nearly every false one scores less
SURE = 0.75  # and from which it is no hand or toy, so that it may be altered, as in a photo
_VOUCHES = 0.4  # least score that keeps a mesh believed; a hand that the mesh has slid onto scores less
_SLACK = 0.12  # how far past a limit a face that is being altered may go, so that it does not flicker
_UNSETTLED = 0.05  # of the mesh's region: a fit that ends farther than this from its start is repeated
_LEAP = 0.4  # of the region: a fit that ends this far away has found someone else
_ALIKE = 0.75  # likeness to the face as last seen, above which it is taken to be there still
_INTACT = 0.88  # and above which nothing has moved in front of it
_AGEING = ((_ALIKE, 0.95), (0.2, 0.02))  # from such likenesses to the rate at which a hold runs out
_SAME_FRAME_TO_FRAME = 0.6  # likeness below which this may be another person in the same place
_SAME_ACROSS_CUT = 0.92
_DOUBTFUL_HOLD = 0.3  # share of the hold that a face gets if it was never seen clearly
_RECHECK = 0.25  # seconds for which the mesh is believed without a detector's word
_REFIT = 0.07  # seconds for which the flow alone may carry a mesh, if it explains all that changed
_GHOST = 0.45  # seconds without that word after which the mesh is taken to sit on something else
_AGILITY = 0.35  # share of the last step in the velocity
_SHORTEST_STEP = 1 / 120  # seconds; frames stamped closer than this would give a wild velocity
_RETRY = 0.07  # seconds between attempts to fit a mesh to a covered face
_SPREAD, _MOST_SPREAD = 1.0, 0.2  # a lost face's cover widens by this share of itself a second, up to this
# The shares of a sighting's place, larger size and smaller size that a covered face's box takes on.
_CLEAR_PULL, _FAINT_PULL = (0.3, 0.4, 0.04), (0.1, 0.05, 0.0)
_LEAVING = 1.0  # of itself that a face takes out of the picture in a second; a sway takes less
_HEAD = 0.15  # of a face: its ears and hair, which hide another as well
_MOSTLY = 0.7  # of a box
_ROUGH_MARGIN = 0.06  # of the box; the mesh of a profile stops short of the nose


class Track:
    """Where one face is. Three things follow it: the picture's flow, the mesh, and a detector's sightings."""

    def __init__(self, number: int, pixels: Pixels, face: Face, *, looks_back: bool) -> None:
        """If it `looks_back`, a face that turns up elsewhere will be traced from there. So one that goes out
        of the picture takes its cover along, and the cover of one behind another does not spread."""
        self.number, self._looks_back = number, looks_back
        self.confidence = face.confidence
        self.jumped = False
        """Whether the picture changed so much in the last step that this may be another person."""
        self._resemblance = 1.0
        self.velocity = np.zeros(2)
        self._unsighted = self._untried = self._unfitted = self._angle = 0.0
        self._adopt(pixels, face)

    def _adopt(self, pixels: Pixels, face: Face) -> None:
        trusted = face.problem != fitness.UNCLEAR and max(face.box[2:]) >= fitness.LEAST_SIZE * (1 - _SLACK)
        self.face = face if trusted else replace(face, landmarks=None)
        if face.landmarks is not None:
            self._angle = Region.around(face.landmarks).angle
        self._settle(pixels, face.box)

    def _settle(self, pixels: Pixels, box: Box) -> None:
        """The face is certainly here."""
        self.box = self._anchor = box
        self._looks = thumbnail(pixels, box)
        self._unseen, self._haste, self._intact = 0.0, 1.0, False

    @property
    def alterable(self) -> bool:
        return self.face.problem is None

    @property
    def wants_a_look(self) -> bool:
        """Whether a detector should be asked about this place."""
        return not self.alterable or self._unsighted > _RECHECK

    @property
    def place(self) -> Sighting:
        """Where the face is thought to be, in the detectors' terms."""
        return as_sighting(self.box, self._angle)

    @property
    def vanished(self) -> bool:
        """After a cut: whether there is no reason left to think that the face is here."""
        if self.face.problem == LOST:
            return self.jumped
        return not self.alterable and self._resemblance < _SAME_FRAME_TO_FRAME

    def is_behind(self, front: Box) -> bool:
        """Whether this lost face has gone behind another. One that still looks out beside it has not."""
        peeping = self._intact and share_inside(self._anchor, front) < _MOSTLY
        return not peeping and collide(self.face.box, grow(front, _HEAD))

    def expired(self, hold: float) -> bool:
        """Whether it has been missing for `hold` seconds."""
        return self._unseen > hold * (1 if self.confidence >= CLEAR else _DOUBTFUL_HOLD)

    def _motion(self, before: Pixels, after: Pixels, course: Array, pan: Array | None) -> Array:
        """The face may have gone with the whole picture, kept its course, stopped short or set off."""
        reach = max(self.box[2:])
        guesses = [np.clip(course, -reach, reach)]
        if np.abs(course).max() > _UNSETTLED * reach:
            guesses.append(np.zeros(2))
        if pan is not None:
            guesses.insert(0, pan)
        motions = (flow(before, after, self.box, guess) for guess in guesses)
        motion = next((motion for motion in motions if motion is not None), None)
        at_edge = self._unseen == 0 and not in_picture(before, self.box).all()
        may_leap = motion is None and (self.face.landmarks is not None or at_edge)
        if may_leap and (by := leap(before, after, self.box)) is not None:
            motion = flow(before, after, self.box, by)
            guesses = [by] if at_edge else guesses  # there the flow may have too few points to follow
        return shift(guesses[0]) if motion is None else motion

    def _is_leaving(self, pixels: Pixels, seconds: float, pan: Array | None) -> bool:
        """Whether its own course or the camera's takes the face over the picture's edge."""
        course, picture = (
            self.velocity * seconds if pan is None else pan,
            (0, 0, pixels.shape[1], len(pixels)),
        )
        now, then = (
            share_inside(box, picture) for box in (self._anchor, move_box(self._anchor, shift(course)))
        )
        return then <= max(now - _LEAVING * seconds, 0)

    def advance(self, before: Pixels, after: Pixels, seconds: float, *, cut: bool, pan: Array | None) -> None:
        """Step to the next frame, `seconds` away. `pan` is as in `Change`."""
        motion = self._motion(before, after, self.velocity * seconds * (not cut), pan)
        start, looks, inside = centre_of(self.box), self._looks, in_picture(before, self.box)
        self._unsighted += seconds
        self._untried += seconds
        was_seen = self._unseen == 0
        if (face := self._meshed(before, after, motion, seconds, cut=cut)) is None:
            leaving = self._looks_back and self._is_leaving(after, seconds, pan)
            self._coast(after, move_box(self.box, motion), seconds, leaving=leaving)
        else:
            self._adopt(after, face)
            if face.problem:
                self.face = replace(self.face, box=grow(face.box, _ROUGH_MARGIN))
        shown = thumbnail(after, self.box) if face is None else self._looks
        self._resemblance = same = likeness(looks, shown)
        parted = cut and pan is None  # a swing of the camera smears a face, but shows the same scene
        if not parted and COMPARABLE <= (inside := inside & in_picture(after, self.box)).mean() < 1:
            same = likeness(looks[inside], shown[inside])
        self.jumped = same < _SAME_ACROSS_CUT if parted else was_seen and same < _SAME_FRAME_TO_FRAME
        if self.jumped:
            self._unsighted = max(self._unsighted, _GHOST)
        elif pan is None and (was_seen or self._unseen == 0):
            self.velocity = self.velocity + _AGILITY * (
                (centre_of(self.box) - start) / max(seconds, _SHORTEST_STEP) - self.velocity
            )

    def _meshed(
        self, before: Pixels, after: Pixels, motion: Array, seconds: float, *, cut: bool
    ) -> Face | None:
        """The face in the next frame, if the mesh can follow it there."""
        if self.face.landmarks is None or self._unsighted >= _GHOST + seconds:
            return None
        mesh, explained = carried(before, after, self.face.landmarks, motion)
        self._unfitted += seconds
        if cut or not (explained and self.alterable) or self._unfitted > _REFIT:
            if (fitted := _refit(after, mesh)) is None:
                return None
            mesh, self._unfitted = fitted, 0.0
        face = face_from_mesh(after, mesh, self.confidence, slack=_SLACK if self.alterable else 0)
        # The network may dream a face on the blank wall that one has left.
        blank = face.problem == fitness.FAINT
        return (
            None
            if blank and likeness(self._looks, thumbnail(after, face.box)) < _SAME_FRAME_TO_FRAME
            else face
        )

    def _coast(self, pixels: Pixels, box: Box, seconds: float, *, leaving: bool) -> None:
        """Go on without a mesh. The flow may be following a passing hand, so the old place stays covered."""
        self.box = box
        moved, stayed = (likeness(self._looks, thumbnail(pixels, place)) for place in (box, self._anchor))
        self._intact = stayed >= _ALIKE or moved >= _INTACT
        if max(moved, stayed) >= _ALIKE:
            self.box = self._anchor = box if moved >= stayed else self._anchor
            if self._haste == 1 or self._intact:  # else this may be the likeness of the face in front
                seconds *= float(np.interp(max(moved, stayed), *_AGEING))
        elif leaving:
            self._anchor = box
        self._go_unseen(seconds)

    def _go_unseen(self, seconds: float) -> None:
        self._unseen += seconds * self._haste
        roams = self.confidence >= CLEAR and not (self._looks_back and self._haste > 1)
        spread = min(_ROUGH_MARGIN + _SPREAD * self._unseen * roams, _MOST_SPREAD)
        # With a tilt its cover is an oval, which by this margin still holds the corners of both places.
        self.face = Face(grow(enclose(self.box, self._anchor), spread), self.confidence, problem=LOST, tilt=0)

    def pass_behind(self, was: "Track", seconds: float, haste: float) -> None:
        """Undo a step that followed someone else's face, and keep on course.

        `was` is this track before the step. Until it is seen again, its hold runs out `haste` times as fast.
        """
        self._anchor, self._looks = was._anchor, was._looks
        self.velocity, self._unseen = was.velocity, was._unseen
        self.box = move_box(was.box, shift(was.velocity * seconds))
        self._haste = haste
        self._go_unseen(seconds)

    def looks_like(self, was: "Track") -> float:
        """How much the face resembles the one that `was` last saw."""
        return likeness(self._looks, was._looks)

    def could_be(self, sighting: Sighting) -> bool:
        """Whether a sighting is of this face, where it is thought to be or where it was last seen."""
        return sighting.is_same(self.place) or sighting.is_same(as_sighting(self._anchor, self._angle))

    def sighted(self, pixels: Pixels, sighting: Sighting) -> bool:
        """Take a detector's word. True if the face was not where it was thought to be."""
        if self._haste > 1 and sighting.score < SURE:  # it may be a part of the face in front
            return False
        if sighting.score >= _VOUCHES:
            self._unsighted = 0.0
        self.confidence = max(self.confidence, sighting.score)
        astray = share_inside(sighting.box, grow(self.face.box, 0.15)) < _MOSTLY
        if self.alterable and not (astray and sighting.score >= CLEAR):
            return False
        if self.face.landmarks is not None and not astray:
            self.face = replace(self.face, box=enclose(self.face.box, sighting.box))
            return False
        small = max(sighting.box[2:]) < fitness.LEAST_SIZE * (1 - _SLACK)
        if sighting.score >= CLEAR and not small and (self._untried >= _RETRY or self.alterable):
            self._untried = 0.0
            # Without a mesh, one sighting says less about the outline than the track does.
            if (face := face_at(pixels, sighting)) and (astray or face.problem != fitness.UNCLEAR):
                self._adopt(pixels, face)
                return astray
        box = enclose(self.box, sighting.box)
        self.face = Face(box, self.confidence, problem=fitness.TOO_SMALL if small else fitness.UNCLEAR)
        self._angle = sighting.angle if sighting.score >= CLEAR else self._angle
        self._settle(pixels, _nudged(self.box, sighting))
        return astray


def _nudged(box: Box, sighting: Sighting) -> Box:
    """A box moved towards a sighting. Faint ones are often of a part of the face, and would wear it down."""
    pull, growth, shrinkage = _CLEAR_PULL if sighting.score >= CLEAR else _FAINT_PULL
    change = np.subtract(sighting.box[2:], box[2:])
    width, height = box[2:] + change * np.where(change > 0, growth, shrinkage)
    x, y = centre_of(box) + pull * ((sighting.x, sighting.y) - centre_of(box))
    return (x - width / 2, y - height / 2, width, height)


def as_sighting(box: Box, angle: float) -> Sighting:
    x, y, width, height = box
    return Sighting(x + width / 2, y + height / 2, math.sqrt(width * height), angle, 1.0)


def _refit(pixels: Pixels, expected: Array) -> Array | None:
    """The mesh near where it is expected, steadied; None if it is not there or will not hold still."""
    first = region = Region.around(expected)
    for _ in range(3):
        if (measured := fit_mesh(pixels, region, passes=1)) is None:
            return None
        start, region = region, Region.around(measured)
        if _distance(first, region) > _LEAP:
            return None
        if _distance(start, region) < _UNSETTLED:
            return steadied(expected, measured)
    return None


def _distance(one: Region, other: Region) -> float:
    return float(np.linalg.norm([one.x - other.x, one.y - other.y, (one.side - other.side) / 2])) / one.side
