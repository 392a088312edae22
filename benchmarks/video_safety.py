"""Judging saved videos: faces left untouched, SFace's matches, and flicker.

YuNet and SFace only judge here: Guise runs with its built-in detector and recogniser.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from unittest import mock

import cv2
import numpy as np

from benchmarks import video_clips
from core.arrays import Array, Pixels
from core.media.video import Frame, VideoFormat, VideoReader
from core.media.video_writer import write_video
from core.pipeline import load_face_model
from core.recipe import Recipe
from core.templates.matcher import load_matcher
from core.templates.sface import SFace
from core.video.alter import alter_video
from core.video.casting import Part
from core.video.report import VideoReport

_LEAST_SCORE = 0.6  # YuNet's, for a face in an original
_LEAST_SHOWING = 40  # pixels of eyes, nose and mouth
_TOUCHED = 1.5  # a face is touched where it changes this many times as much as by encoding alone
_NOT_A_FACE = {"sign-again.mkv": 170}  # below this row there is only a skull printed on a shirt


@dataclass
class Tally:
    """Counts of faces over frames. `flicker` has (altered, original) for each pair of altered frames."""

    faces: int = 0
    untouched: int = 0
    altered: int = 0
    judged: int = 0
    matched: int = 0
    compared: int = 0
    steady: int = 0
    original_steady: int = 0
    flicker: list[tuple[float, float]] = field(default_factory=list)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    def row(self, name: str) -> str:
        def share(part: int, whole: int) -> str:
            return f"{part / whole:.1%}" if whole else "-"

        flicker = "{:.2f} / {:.2f}".format(*np.mean(self.flicker, axis=0)) if self.flicker else "-"
        cells = (
            name,
            self.faces,
            self.untouched,
            share(self.altered, self.faces),
            f"{self.matched} of {self.judged}",
            f"{share(self.steady, self.compared)} / {share(self.original_steady, self.compared)}",
            flicker,
        )
        return f"| {' | '.join(map(str, cells))} |"


HEADING = (
    "| clip | faces in frames | untouched | altered | match the original | match themselves, new / original "
    "| flicker, new / original |\n|---|---|---|---|---|---|---|"
)


class Examiner:
    def __init__(self, data: Path, work: Path, seed: int) -> None:
        self._data, self._work, self._seed = data, work, seed
        models = data / "test-models"
        self._sface = SFace(models / "face_recognition_sface_2021dec_int8bq.onnx")
        self._yunet = cv2.FaceDetectorYN.create(
            str(models / "face_detection_yunet_2023mar.onnx"), "", (1, 1), _LEAST_SCORE
        )

    def filmed(self, name: str) -> Tally:
        """One of the data folder's clips, in which YuNet says where the faces are."""
        source = self._data / "video" / name
        truths = []
        for pixels in _pictures(source):
            found = [row for row in self._detect(pixels) if row[1] < _NOT_A_FACE.get(name, np.inf)]
            showing = np.zeros(pixels.shape[:2], np.uint8)
            # Nobody changes places in these clips, so people are numbered from the left.
            for person, (x, y, width, height, *_) in enumerate(sorted(found, key=lambda row: row[0]), 1):
                oval = ((x + width / 2, y + 0.55 * height), (0.65 * width, 0.6 * height), 0)
                cv2.ellipse(showing, oval, (person,), -1)
            truths.append(showing)
        return self._examine(source, truths)

    def composed(self, name: str) -> Tally:
        source, tick, truths = self._work / f"{name}.mp4", Fraction(1, video_clips.RATE), []
        with write_video(source, VideoFormat(video_clips.SIZE, 1 / tick, tick)) as writer:
            for number, (pixels, showing) in enumerate(video_clips.compose(self._data, name, self._seed)):
                writer.write(Frame(pixels, number * tick, tick))
                truths.append(showing)
        return self._examine(source, truths)

    def _detect(self, pixels: Pixels) -> Array:
        """Rows of box, five points and score. Small pictures are doubled, for the smallest faces."""
        zoom = 2 if pixels.shape[1] < 600 else 1
        picture = cv2.resize(pixels[..., ::-1], None, fx=zoom, fy=zoom)
        self._yunet.setInputSize(picture.shape[1::-1])
        found = self._yunet.detect(picture)[1]
        return np.zeros((0, 15)) if found is None else found.astype(float) / zoom

    def _alter(self, source: Path, output: Path) -> list[list[Part]]:
        """Default settings, the check included. Returns each frame's parts."""
        with mock.patch.object(VideoReport, "add", autospec=True, side_effect=VideoReport.add) as add:
            model, matcher = load_face_model(), load_matcher()
            recipe = Recipe(seed=self._seed).reseeded(output.name)
            alter_video(
                source, output, recipe, model=model, matcher=matcher, detector="built-in", copy_faceless=True
            )
        return [call.args[2] for call in add.call_args_list]

    def _examine(self, source: Path, truths: list[Array]) -> Tally:
        plain, output = self._work / "plain.mp4", self._work / f"{source.stem}-altered.mp4"
        with VideoReader(source) as reader, write_video(plain, reader.format) as writer:
            for frame in reader.frames():
                writer.write(frame)
        tally, templates = Tally(), defaultdict(list)
        before: dict[int, tuple[Array, ...]] = {}
        frames = zip(
            *map(_pictures, (source, plain, output)), truths, self._alter(source, output), strict=True
        )
        for original, encoded, result, showing, parts in frames:
            found, now = self._detect(original), {}
            for person in range(1, showing.max() + 1):
                rows, columns = np.nonzero(showing == person)
                if len(rows) < _LEAST_SHOWING:
                    continue
                centre = (columns.mean(), rows.mean())
                altered = {part.action for part in parts if _holds(part.analysis.face.box, centre)} == {
                    "altered"
                }
                tally.faces += 1
                tally.altered += altered
                tally.untouched += _untouched(original, encoded, result, rows, columns)
                if (row := next((row for row in found if _holds(row, centre)), None)) is None:
                    continue
                points = row[4:14].reshape(5, 2)
                old, new = self._sface.embed([(original, points), (result, points)])
                tally.judged += 1
                tally.matched += bool(old @ new >= self._sface.threshold)
                if altered:
                    templates[person].append((new, old))
                    now[person] = (original, encoded, result, row[:4])
                    if person in before:
                        tally.flicker.append(_flicker(before[person], now[person]))
            before = now
        for views in templates.values():
            pairs = np.array(views)
            middle = len(pairs) // 2
            alike = (np.delete(pairs, middle, axis=0) * pairs[middle]).sum(axis=2) >= self._sface.threshold
            tally.compared += len(alike)
            tally.steady += int(alike[:, 0].sum())
            tally.original_steady += int(alike[:, 1].sum())
        return tally


def _pictures(path: Path) -> Iterator[Pixels]:
    with VideoReader(path) as reader:
        yield from (frame.pixels for frame in reader.frames())


def _holds(box: Array | tuple[float, ...], point: tuple[float, float]) -> bool:
    return bool(box[0] <= point[0] <= box[0] + box[2] and box[1] <= point[1] <= box[1] + box[3])


def _untouched(original: Array, encoded: Array, result: Array, rows: Array, columns: Array) -> bool:
    """Whether any half of the features (left, right, upper or lower) changed no more than by encoding."""
    by_codec, by_guise = (
        cv2.absdiff(each, original)[rows, columns].mean(axis=1) for each in (encoded, result)
    )
    upper, left = rows <= np.median(rows), columns <= np.median(columns)
    halves = [half for half in (upper, ~upper, left, ~left) if half.any()]
    return any(by_guise[half].mean() <= _TOUCHED * by_codec[half].mean() for half in halves)


def _flicker(before: tuple[Array, ...], after: tuple[Array, ...]) -> tuple[float, float]:
    """Mean change of grey level in the face between two frames, once the original's motion is taken out."""
    x, y, width, height = np.maximum(after[3], 0).astype(int)
    around = np.s_[max(0, y - height // 2) : y + 3 * height // 2, max(0, x - width // 2) : x + 3 * width // 2]
    old, new = (
        [cv2.cvtColor(each[around], cv2.COLOR_RGB2GRAY) for each in frame[:3]] for frame in (before, after)
    )
    flow = cv2.calcOpticalFlowFarneback(new[0], old[0], np.zeros(0), 0.5, 4, 15, 3, 5, 1.1, 0)
    where = (flow + np.indices(flow.shape[:2])[::-1].transpose(1, 2, 0)).astype(np.float32)
    face = np.s_[y - around[0].start :, x - around[1].start :]
    changes = (
        cv2.absdiff(cv2.remap(old[n], where[..., 0], where[..., 1], cv2.INTER_LINEAR), new[n]) for n in (2, 1)
    )
    result, encoded = (float(change[face][:height, :width].mean()) for change in changes)
    return result, encoded
