"""Judging a saved video from its pixels: faces left untouched, SFace's matches, and flicker.

YuNet and SFace only judge here: Guise runs with its built-in detector and recogniser.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from guise.core.detection.mesh import Region, fit_mesh
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Box
from guise.core.geometry.reference import fill
from guise.core.geometry.sampling import sample_affine
from guise.core.geometry.topology import OVAL
from guise.core.recognition.sface import SFace

HEADER = (
    "clip",
    "faces in frames",
    "untouched",
    "altered",
    "match the original",
    "match when left tilted, new / blank",
    "match themselves, new / original",
    "flicker, new / original",
    "frames with only heads changed",
)
_LEAST_SCORE = 0.6  # YuNet's
_LEAST_SHOWING = 40  # pixels of eyes, nose and mouth
_TOUCHED = 1.5  # a face is touched where it changes this many times as much as by encoding alone
_UPRIGHT = 12  # degrees within which YuNet's points are good enough to align by
_CLOSE_UP, _SURROUND = 160, 3.2  # a close look's side, in pixels and in sizes of the features


@dataclass
class Tally:
    """Counts of faces over frames. `flicker` has (altered, original) for each pair of altered frames."""

    frames: int = 0
    stray: int = 0
    faces: int = 0
    untouched: int = 0
    altered: int = 0
    judged: int = 0
    matched: int = 0
    tilted: int = 0
    matched_tilted: int = 0
    matched_blank: int = 0
    compared: int = 0
    steady: float = 0
    original_steady: float = 0
    flicker: list[tuple[float, float]] = field(default_factory=list)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    @property
    def cells(self) -> tuple[object, ...]:
        def share(part: float, whole: int) -> str:
            return f"{part / whole:.1%}" if whole else "-"

        return (
            self.faces,
            self.untouched,
            share(self.altered, self.faces),
            f"{self.matched} of {self.judged}",
            f"{self.matched_tilted} / {self.matched_blank} of {self.tilted}" if self.tilted else "-",
            f"{share(self.steady, self.compared)} / {share(self.original_steady, self.compared)}",
            "{:.2f} / {:.2f}".format(*np.mean(self.flicker, axis=0)) if self.flicker else "-",
            share(self.frames - self.stray, self.frames),
        )


@dataclass(frozen=True, eq=False)
class Evidence:
    """One frame as it was, after `encoded` alone, and as Guise saved it.

    `showing` maps whose features show at each pixel (0 for nobody's). `altered` and `covered` are Guise's
    boxes, and `tilts` the degrees by which people's heads lean.
    """

    original: Pixels
    encoded: Pixels
    result: Pixels
    showing: Array
    altered: Sequence[Box] = ()
    covered: Sequence[Box] = ()
    tilts: Mapping[int, float] = field(default_factory=dict)
    stray: bool = False
    """Whether anything was changed away from the heads."""

    def faces(self) -> Iterator[tuple[int, Array, Array]]:
        """Each person who shows, with the rows and columns of their features."""
        for person in range(1, self.showing.max() + 1):
            rows, columns = np.nonzero(self.showing == person)
            if len(rows) >= _LEAST_SHOWING:
                yield person, rows, columns

    def untouched(self, rows: Array, columns: Array, which: Callable[[Iterable[bool]], bool] = any) -> bool:
        """Whether any half of the features (left, right, upper or lower) changed no more than by encoding."""
        by_codec, by_guise = (
            cv2.absdiff(each[rows, columns], self.original[rows, columns]).mean(axis=1)
            for each in (self.encoded, self.result)
        )
        upper, left = rows <= np.median(rows), columns <= np.median(columns)
        halves = [half for half in (upper, ~upper, left, ~left) if half.any()]
        return which(by_guise[half].mean() <= _TOUCHED * by_codec[half].mean() for half in halves)


class Judge:
    def __init__(self, models: Path) -> None:
        self._sface = SFace(models / "face_recognition_sface_2021dec_int8bq.onnx")
        weights = str(models / "face_detection_yunet_2023mar.onnx")
        self._yunet = cv2.FaceDetectorYN.create(weights, "", (1, 1), _LEAST_SCORE)

    def detect(self, pixels: Pixels, zoom: int = 1) -> Array:
        """YuNet's rows of box, five points and score."""
        picture = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), None, fx=zoom, fy=zoom)
        self._yunet.setInputSize(picture.shape[1::-1])
        found = self._yunet.detect(picture)[1]
        return np.zeros((0, 15)) if found is None else found / [*[zoom] * 14, 1]

    def _keypoints(self, pixels: Pixels, box: Box, tilt: float) -> Array | None:
        """Five points of the face whose features lie in `box`, from a close and upright look."""
        middle = np.full(2, _CLOSE_UP / 2)
        linear = cv2.getRotationMatrix2D((0, 0), tilt, _SURROUND * max(box[2:]) / _CLOSE_UP)[:, :2]
        offset = np.add(box[:2], np.divide(box[2:], 2)) - linear @ middle
        to_picture = np.column_stack([linear, offset])
        view = sample_affine(pixels, to_picture, (_CLOSE_UP, _CLOSE_UP), cv2.BORDER_CONSTANT)
        rows = [row for row in self.detect(view) if _holds(row, middle)]
        return rows[0][4:14].reshape(5, 2) @ linear.T + offset if rows else None

    def _templates(self, frame: Evidence, box: Box, tilt: float) -> Array | None:
        """The original's and the result's. The result is aligned afresh, as an attacker would."""
        if (own := self._keypoints(frame.original, box, tilt)) is None:
            return None
        found = self._keypoints(frame.result, box, tilt)
        return self._sface.embed([(frame.original, own), (frame.result, own if found is None else found)])

    def _left_tilted(self, frame: Evidence, box: Box, mesh: Array) -> Tally:
        """Matches by YuNet's own points: of the result, and of the original with its face blanked out."""
        inside = fill([mesh[OVAL]], frame.original.shape[1::-1]) > 0.5
        blank = frame.original.copy()
        blank[inside] = blank[inside].mean(axis=0)
        new, control = (self._templates(each, box, 0) for each in (frame, replace(frame, result=blank)))
        if new is None or control is None:
            return Tally()
        matched, matched_blank = (int(old @ other >= self._sface.threshold) for old, other in (new, control))
        return Tally(tilted=1, matched_tilted=matched, matched_blank=matched_blank)

    def tally(self, frames: Iterable[Evidence]) -> Tally:
        tally, templates = Tally(), defaultdict(list)
        before: dict[int, Evidence] = {}
        for frame in frames:
            now = {}
            tally.frames, tally.stray = tally.frames + 1, tally.stray + frame.stray
            for person, rows, columns in frame.faces():
                centre = np.array([columns.mean(), rows.mean()])
                inside = [any(_holds(box, centre) for box in each) for each in (frame.altered, frame.covered)]
                altered = inside == [True, False]
                tally.faces += 1
                tally.altered += altered
                tally.untouched += frame.untouched(rows, columns)
                box = (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
                tilt, mesh = _pose(frame.original, box, frame.tilts.get(person, 0))
                if (pair := self._templates(frame, box, tilt)) is None:
                    continue
                old, new = pair
                tally.judged += 1
                tally.matched += bool(old @ new >= self._sface.threshold)
                if abs(tilt) > _UPRIGHT and mesh is not None:
                    tally += self._left_tilted(frame, box, mesh)
                if altered:
                    templates[person].append((new, old))
                    now[person] = frame
                    if person in before:
                        tally.flicker.append(_flicker(before[person], frame, box))
            before = now
        for views in templates.values():
            pairs = np.array(views)
            alike = np.einsum("ikd,jkd->kij", pairs, pairs) >= self._sface.threshold
            earlier, later = np.triu_indices(len(pairs), 1)
            if len(earlier):  # each frame counts by the share of the person's other frames that it matches
                new_share, old_share = alike[:, earlier, later].mean(axis=1)
                tally.compared += len(pairs)
                tally.steady += new_share * len(pairs)
                tally.original_steady += old_share * len(pairs)
        return tally


def _pose(pixels: Pixels, box: Box, guess: float) -> tuple[float, Array | None]:
    """A head's lean in degrees, and its mesh. YuNet's points stay nearly level however it leans."""
    x, y, width, height = box
    region = Region(x + width / 2, y + height / 2, 2.5 * max(width, height), -math.radians(guess))
    landmarks = fit_mesh(pixels, region, passes=3)
    return guess if landmarks is None else -math.degrees(Region.around(landmarks).angle), landmarks


def _holds(box: Array | Box, point: Array) -> bool:
    return bool(box[0] <= point[0] <= box[0] + box[2] and box[1] <= point[1] <= box[1] + box[3])


def _flicker(before: Evidence, after: Evidence, box: Box) -> tuple[float, float]:
    """Mean change of grey level in the features between two frames, less the original's motion."""
    x, y, width, height = map(int, box)
    left, top = max(0, x - width), max(0, y - height)
    around = np.s_[top : y + 2 * height, left : x + 2 * width]
    old, new = (
        [cv2.cvtColor(each[around], cv2.COLOR_RGB2GRAY) for each in (at.original, at.result, at.encoded)]
        for at in (before, after)
    )
    flow = cv2.calcOpticalFlowFarneback(new[0], old[0], np.zeros(0), 0.5, 4, 15, 3, 5, 1.1, 0)
    where = (flow + np.indices(flow.shape[:2])[::-1].transpose(1, 2, 0)).astype(np.float32)
    changes = (
        cv2.absdiff(cv2.remap(old[n], where[..., 0], where[..., 1], cv2.INTER_LINEAR), new[n]) for n in (1, 2)
    )
    result, encoded = (float(each[y - top :, x - left :][:height, :width].mean()) for each in changes)
    return result, encoded
