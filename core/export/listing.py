"""The faces in a file, as `guise detect` lists them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Box, Face
from guise.core.export.inputs import is_video
from guise.core.export.marks import READ_AS_CHILD
from guise.core.export.report import Entry
from guise.core.export.single import explain, faces_of
from guise.core.media.files.paths import file_digest
from guise.core.media.photo.photo import Photo, read_photo

if TYPE_CHECKING:
    from guise.core.model_set import Models

_SAMPLE_SECONDS = 1  # between the frames of a video that are searched


@dataclass(frozen=True)
class Detection:
    """A face that was found. `problem` says why it would be covered, and `time` when a video shows it.

    `apparent` has its likeliest gender, race and age; each is None for a face without `landmarks` (478, 3).
    """

    box: Box
    confidence: float
    doubtful: bool
    problem: str | None
    apparent: Mapping[str, str | None]
    child: bool
    time: float | None = None
    landmarks: Array | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """As `detect --json` gives it, and `--boxes` takes it."""
        box = [round(edge) for edge in self.box]
        shown: dict[str, Any] = {"box": box, "confidence": round(self.confidence, 3)}
        shown |= {} if self.time is None else {READ_AS_CHILD: self.child}
        hidden = ("landmarks", *(["time"] if self.time is None else ()))
        return {name: value for name, value in vars(self).items() if name not in hidden} | shown


def _detection(pixels: Pixels, face: Face, models: "Models") -> Detection:
    from guise.core.analysis.analysis import problem_of
    from guise.core.detection.attributes import CLASSES, is_child

    reading = None if face.landmarks is None else models.reader.read(pixels, face.landmarks)
    apparent = {name: reading.likeliest(name) if reading else None for name in CLASSES}
    child = reading is not None and is_child(reading.child)
    found = face.box, float(face.confidence), bool(face.doubtful)
    return Detection(*found, problem_of(pixels, face, models), apparent, child, landmarks=face.landmarks)


def detections(source: Path | Photo, models: "Models") -> Iterator[Detection]:
    """From left to right; in a video, for one frame a second."""
    if isinstance(source, Photo) or not is_video(source):
        photo = source if isinstance(source, Photo) else read_photo(source)
        yield from (_detection(photo.pixels, face, models) for face in faces_of(photo, models))
        return
    from guise.core.media.video.reader import VideoReader

    with VideoReader(source) as video:
        due = float("-inf")
        for frame in video.frames():
            if frame.time >= due:
                due, time = float(frame.time + _SAMPLE_SECONDS), round(float(frame.time), 3)
                yield from (replace(each, time=time) for each in detections(Photo(frame.pixels), models))


@dataclass(frozen=True)
class Listing:
    """One file's faces, or the `error` that kept it from being read. `details` are further fields."""

    input: Path
    faces: Sequence[Detection] = ()
    error: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def failure(cls, path: Path, cause: str) -> "Listing":
        return cls(path, error=Entry.failure(path, cause).error)

    def to_dict(self) -> dict[str, Any]:
        faces = [face.to_dict() for face in self.faces]
        return {"input": str(self.input), "faces": faces, "error": self.error, **self.details}


def _people(path: Path, models: "Models") -> dict[str, Any]:
    from guise.core.media.video.reader import VideoReader
    from guise.core.video.analysis import analyse_video
    from guise.core.video.restoring import listing

    with VideoReader(path) as reader, analyse_video(reader, models, keep=True) as video:
        return listing(video, models)


def list_file(path: Path, models: "Models", *, tracks: bool = False) -> Listing:
    """Whatever goes wrong with this file becomes its error. With `tracks`, a video gives its people."""
    try:
        if tracks and is_video(path):
            return Listing(path, details=_people(path, models))
        return Listing(path, list(detections(path, models)), details={"sha256": file_digest(path).hex()})
    except Exception as error:
        return Listing.failure(path, explain(error))
