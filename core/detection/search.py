"""Finding faces in two stages: the proposer offers places, and each is weighed by a few closer looks."""

import cmath
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from guise.core import model_files
from guise.core.detection import DETECTORS, judge, proposer, yunet
from guise.core.detection.blazeface import look
from guise.core.detection.faint import exposure_for
from guise.core.detection.sighting import QUARTER, Sighting, distinct, nested
from guise.core.domain.arrays import Pixels
from guise.core.domain.errors import ModelError, UsageError
from guise.core.domain.face import share_inside
from guise.core.networks import Network

FACE, SURE, CLEAR = 0.5, 0.75, 0.8
"""The scores from which a place is reported, is beyond doubt, and may be given a new face."""

# Evidence is in the judge's log odds. models/face-detector.md says on what the numbers were set.
_EVIDENCE, _SCORES = (-6.0, 0.8, 3.5, 5.5, 12.0), (0.0, FACE, SURE, CLEAR, 0.99)
_HOPELESS, _PLAIN = -2.8, 6.0  # past these, another look by the judge seldom changes the verdict
_UNCONVINCED, _WIDER = 1.0, 1.8  # between a beard and a hat, the proposer takes the eyes for the whole face
_PAST_SAVING = -2.2  # and under this, nor does BlazeFace
_PROPOSER_WEIGHT = 0.5  # of its own log odds
_BLAZE_WEIGHT, _BLAZE_EVEN = 5.0, 0.35  # of BlazeFace's score, beyond the one that tells nothing
_YUNET_WEIGHT, _YUNET_EVEN = 10.0, 0.6
_TURNED = 1.5  # against a face that lies another way up than the picture's others
_COMPANY, _ALIKE = 1.2, 0.6  # for one beside a sure face whose size is within about this logarithm of its own
_SPECK, _LONE_SPECK = 24, 3.0  # pixels; and against anything smaller that has no such company
_COLLAR = 2.0  # against what may be a sure face's collar
_BODY = 1.5  # and against what may be its hand or shirt, if BlazeFace sees nothing there
_BODY_SIDE, _BODY_DROP = 1.5, (1.0, 4.0)  # a body's place, in sizes of its face
_CHANCE = 0.3  # how much more is asked with each doubling of the places where a face that size could be
_FEW_PLACES = 1000  # up to which nothing more is asked: faces of 32 pixels in a megapixel

_ASKEW = math.radians(35)  # of tilt; the judge aims badly from further off, and the proposer cannot tell more
_SAME_WAY = QUARTER / 2  # two tilts that lie nearer to each other are one way up
_SURROUND = 3.0  # the side of BlazeFace's look, in sizes of the face
_UPRIGHT = 0.82  # its score that a face seen the wrong way up seldom reaches
_RIVAL, _LEAD = 0.6, 0.08  # the score, and the lead, with which another way up wins
_UPSIDE_DOWN = 0.8  # the score from which a face that lies so is not an upright one in a dark mask
_ALONE = 0.25  # the score under which a place is worth a look only in company
_PART = 0.6  # the score under which what lies in a sure face is its eye or its ear
_TOUCHING = 0.32  # of two sizes together; faces cheek to cheek are 0.4 apart
_GLIMPSED, _BESIDE = 0.15, 2.5  # BlazeFace's least score beside a face; how much that face flatters the place
_CLEAR_OF = 0.9  # of a face's size: from this far off, it no longer fills the judge's look at the place
_VOTERS = 50  # sure faces that count as company, and say which way up the picture is


class Detector:
    """The networks for one of `DETECTORS`. Load it once and share it; it is safe across threads."""

    def __init__(self, name: str = "built-in", device: str = "cpu") -> None:
        if name not in DETECTORS:
            raise UsageError(f"the detector must be one of {', '.join(DETECTORS)}, not '{name}'")
        if name == "yunet" and model_files.optional("yunet") is None:
            raise ModelError("YuNet is not installed; run `guise models get yunet`")
        self.name = name
        self.proposer = Network(model_files.shipped(proposer.PROPOSER_FILE), proposer.KIND, device)
        self.judge = Network(model_files.shipped(judge.JUDGE_FILE), judge.KIND, device)

    def search(self, pixels: Pixels) -> list[Sighting]:
        """The faces, best first."""
        places = proposer.propose(self.proposer, pixels)
        found = self._weigh_all(
            pixels, {each: _PROPOSER_WEIGHT * _log_odds(each.score) for each in places}, []
        )
        if self.name != "built-in" and (weights := model_files.optional("yunet")):  # it may have just come
            places = yunet.survey(pixels, weights, _usual_turns(found))
            priors = {each: _YUNET_WEIGHT * (each.score - _YUNET_EVEN) for each in places}
            # It takes apes for people, so its word can get a face covered but not altered.
            extra = self._weigh_all(pixels, priors, found)
            found += [replace(each, score=min(each.score, SURE)) for each in extra]
        kept: list[Sighting] = []
        for each in distinct(found):
            if each.score >= SURE or not any(_is_part(each, other) for other in kept if other.score >= SURE):
                kept.append(each)
        for number, face in enumerate(kept[:_VOTERS]):
            if face.score >= _PART:
                kept[number], *others = self._with_neighbours(pixels, face, kept)
                kept += others
        return [each for each in kept if not _is_between(each, kept)]

    def weigh(
        self, pixels: Pixels, place: Sighting, evidence: float = 0.0, others: Sequence[Sighting] = ()
    ) -> Sighting:
        """A place as closer looks show it. `evidence` speaks for it so far, and `others` are sure faces."""
        first = judge.opinion_of(self.judge, pixels, place)
        if first.face < _UNCONVINCED and place.score >= _ALONE:
            wider = judge.opinion_of(self.judge, pixels, replace(place, size=_WIDER * place.size))
            first = wider if wider.face >= _PLAIN else first
        if evidence + first.face + _COMPANY * _company(place, others) < _HOPELESS:
            return replace(place, score=0.0, profile=False)
        askew = _apart(first.place.angle, place.angle) > _ASKEW
        last = first
        if askew or evidence + first.face < _PLAIN:
            last = judge.opinion_of(self.judge, pixels, first.place, mirrored=True)
        turns = _usual_turns(others)
        evidence += (first.face + last.face) / 2 + _prior(pixels, last.place, others)
        if evidence < _PAST_SAVING:
            return replace(place, score=0.0, profile=False)
        place, seen, settled = _way_up(pixels, last.place, turns, thorough=evidence > 0)
        if _apart(place.angle, last.place.angle) > _ASKEW:
            last = judge.opinion_of(self.judge, pixels, place)
            # The two have differed. Unless BlazeFace is sure and the judge comes round, either may be right.
            settled &= seen >= _UPRIGHT and _apart(last.place.angle, place.angle) < _ASKEW
            place = replace(last.place, angle=place.angle, view=place.view)
        evidence += _BLAZE_WEIGHT * (seen - _BLAZE_EVEN) - _TURNED * (place.quarter_turns != turns)
        evidence -= _BODY * (seen < _BLAZE_EVEN and any(on_body(place, each) for each in others))
        # A mesh that lay across the face would leave the person recognisable, and mislead the check too.
        score = _score(evidence, settled=settled)
        return replace(place, score=score, profile=last.profile > 0)

    def _with_neighbours(self, pixels: Pixels, face: Sighting, known: Sequence[Sighting]) -> list[Sighting]:
        """The face, and those that BlazeFace saw around it. Cheek to cheek or half behind, two look like one
        to the proposer, and in a crowd it passes over some."""
        rest = [each for each in known if each is not face]
        view = [
            each
            for each in face.view
            if _company(each, [face]) > 0.5 and not any(_is_part(each, other) for other in rest)
        ]
        own, parted, others = next(filter(face.is_same, view), None), face, []
        for place in (each for each in view if each is not own and each.score >= _GLIMPSED):
            touching = abs(_offset(place, face)) < _CLEAR_OF
            if touching and own is None:  # it may be the face itself
                continue
            opinion = judge.opinion_of(self.judge, pixels, place)
            flattered = touching or _on_collar(place, face) or on_body(place, face)
            evidence = opinion.face + _BLAZE_WEIGHT * (place.score - _BLAZE_EVEN) - _BESIDE * flattered
            # Unless BlazeFace is sure of its tilt and place, a mesh could slide onto the first face.
            settled = place.score >= _UPRIGHT
            if (score := _score(evidence, settled=settled)) < FACE:
                continue
            if touching and own:
                parted = replace(face, x=own.x, y=own.y, size=own.size)
            # BlazeFace frames only the front of a profile, which would leave the cheek showing.
            slid = any(map(opinion.place.is_same, [parted, *rest]))
            framed = opinion.place if opinion.profile > 0 and not (settled or slid) else place
            others.append(replace(framed, angle=place.angle, score=score, profile=opinion.profile > 0))
        return [parted, *others]

    def _weigh_all(
        self, pixels: Pixels, places: dict[Sighting, float], known: list[Sighting]
    ) -> list[Sighting]:
        """The faces among places, which come best first with their evidence. A sure one is then let be."""
        found, sure = [], [each for each in known if each.score >= SURE]
        for place, evidence in places.items():
            near = (face for face in sure if abs(face.x - place.x) < max(face.size, place.size))
            if any(face.is_same(place) or (place.score < _PART and _is_part(place, face)) for face in near):
                continue
            if place.score >= _ALONE or _company(place, sure[:_VOTERS]) > 0.5:
                usual = _usual_turns(sure[:_VOTERS]) * QUARTER
                aimed = replace(place, angle=usual) if _apart(place.angle, usual) > _ASKEW else place
                weighed = self.weigh(pixels, aimed, evidence, sure[:_VOTERS])
                found += [weighed] * (weighed.score >= FACE)
                sure += [weighed] * (weighed.score >= SURE)
        return found


def _score(evidence: float, *, settled: bool) -> float:
    """A face whose tilt and place are not `settled` may be sure, but gets no new face."""
    return min(float(np.interp(evidence, _EVIDENCE, _SCORES)), 1 if settled else SURE)


def _prior(pixels: Pixels, place: Sighting, others: Sequence[Sighting]) -> float:
    """People come with people of like size. And false faces must not grow with a camera's megapixels."""
    company = _company(place, others)
    crowding = max(1, pixels.shape[0] * pixels.shape[1] / place.size**2 / _FEW_PLACES)
    against = _LONE_SPECK * (place.size < _SPECK) * (1 - company) + _CHANCE * math.log2(crowding)
    return _COMPANY * company - against - _COLLAR * any(_on_collar(place, each) for each in others)


def _company(place: Sighting, others: Sequence[Sighting]) -> float:
    """From 0 to 1: how like one of the others it is in size."""
    return max((math.exp(-((math.log(place.size / each.size) / _ALIKE) ** 2)) for each in others), default=0)


def _offset(place: Sighting, face: Sighting) -> complex:
    """Beside and below a face, in its sizes."""
    return complex(place.x - face.x, place.y - face.y) / cmath.rect(face.size, face.angle)


def _on_collar(place: Sighting, face: Sighting) -> bool:
    """On a face's chin, or under it and smaller: someone who stood there would be nearer."""
    offset = _offset(place, face)
    return abs(offset - 0.7j) < 0.3 or (place.size < 0.75 * face.size and abs(offset - 1j) < 0.6)


def on_body(place: Sighting, face: Sighting) -> bool:
    offset = _offset(place, face)
    return abs(offset.real) < _BODY_SIDE and _BODY_DROP[0] < offset.imag < _BODY_DROP[1]


def _way_up(pixels: Pixels, place: Sighting, turns: int, *, thorough: bool) -> tuple[Sighting, float, bool]:
    """The place at the tilt at which BlazeFace sees it best, that score, and whether the tilt is settled.

    Upside down, a mask looks like a forehead. So only the usual `turns` has the benefit of the doubt.
    """
    exposure = exposure_for(pixels, place)

    def seen_at(angle: float, grid: int = 2) -> Sighting:
        aimed = replace(place, angle=angle, score=0.0)
        (view,) = look(pixels, [aimed.region(_SURROUND)], grid=grid, exposure=exposure)
        return replace(next(filter(place.is_same, view), aimed), view=view)

    best, own = place, seen_at(place.angle)
    if own.score >= _UPRIGHT and _apart(own.angle, place.angle) < _ASKEW:
        return replace(place, view=own.view), own.score, True
    if (
        _apart(place.angle, turns * QUARTER) > _ASKEW
        and (usual := seen_at(turns * QUARTER)).score >= own.score
    ):
        best = own = usual
    if thorough and own.score < _UPRIGHT:
        rival = max((seen_at(own.angle + n * QUARTER) for n in (1, 2, 3)), key=lambda each: each.score)
        # From a look that was turned, the same face may seem only tilted. That is no other way up.
        same_way = own.score >= _RIVAL and _apart(rival.angle, own.angle) < _SAME_WAY
        if rival.score >= max(_RIVAL, own.score + _LEAD) and not same_way:
            best = own = rival
    place = replace(place, angle=best.angle, view=own.view)
    agreed = _apart(own.angle, place.angle) < _ASKEW
    least = (_BLAZE_EVEN, _RIVAL, _UPSIDE_DOWN, _RIVAL)[(place.quarter_turns - turns) % 4]
    if agreed and _RIVAL <= own.score < least:  # a coarse look's score wavers with its aim
        return place, own.score, seen_at(place.angle, grid=1).score >= _UPRIGHT
    if agreed and thorough and place.quarter_turns == turns and _GLIMPSED <= own.score < least:
        return place, own.score, seen_at(place.angle, grid=1).score >= _RIVAL
    return place, own.score, agreed and own.score >= least


def _is_part(place: Sighting, face: Sighting) -> bool:
    """Whether it is that face's bust or eye or, if faint, its ear."""
    within = math.hypot(place.x - face.x, place.y - face.y) < (face.size + place.size) * _TOUCHING
    return within or ((place.size > face.size or place.score < _PART) and nested(place.box, face.box))


def _is_between(place: Sighting, faces: Sequence[Sighting]) -> bool:
    """Whether it is faint, and mostly the ears of sure faces that are side by side."""
    if place.score >= _PART:
        return False
    shares = [share_inside(place.box, face.box) for face in faces if face.score >= SURE]
    return np.count_nonzero(shares) > 1 and sum(shares) > 0.5


def _apart(one: float, other: float) -> float:
    return abs(math.remainder(one - other, math.tau))


def _usual_turns(faces: Sequence[Sighting]) -> int:
    """The way up that most of a picture's faces lie."""
    return max(range(4), key=Counter(each.quarter_turns for each in faces if each.score >= SURE).__getitem__)


def _log_odds(score: float) -> float:
    return math.log(score / max(1 - score, 1e-3))
