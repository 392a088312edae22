"""From photo files to the templates of their largest faces."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from guise.core.detection.detect import find_faces
from guise.core.detection.fitness import UNCLEAR
from guise.core.detection.search import CLEAR, Detector
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import InputError, NoFace
from guise.core.domain.face import Face
from guise.core.media.photo.photo import read_photo
from guise.core.recognition.comparison import View, neighbourhood
from guise.core.recognition.matcher import Matcher

_BATCH = 32  # faces held at once


def view_of(pixels: Pixels, face: Face) -> View | None:
    """None without keypoints to trust: an unclear face that is not upright may be the other way up."""
    turned = face.problem == UNCLEAR and math.cos(face.tilt or 0) < math.cos(math.pi / 4)
    return None if turned or face.keypoints is None else (pixels, face.keypoints)


def is_human(confidence: float) -> bool:
    """False for a face that may be a toy's, an animal's or none."""
    return confidence >= CLEAR


def people_among(faces: Iterable[Face]) -> list[Face]:
    """Largest first."""
    return sorted((face for face in faces if is_human(face.confidence)), key=lambda face: -face.area)


def subject_of(path: Path, detector: Detector) -> tuple[Pixels, Face]:
    """A photo of one person, and their face. Raises NoFace if it has none that is sure."""
    pixels = read_photo(path).pixels
    if not (faces := find_faces(pixels, detector=detector)):
        raise NoFace(f"{path}: no face found")
    face = next(iter(people_among(faces)), None)
    if face is None or any(each.dwarfs(face) for each in faces):  # or a bystander would pass for the subject
        raise NoFace(f"{path}: the largest face is too unclear to be sure that it is a person's")
    return pixels, face


def _largest_face(path: Path, detector: Detector) -> View | InputError:
    try:
        view = view_of(*subject_of(path, detector))
    except InputError as error:
        return error.with_traceback(None)  # which would keep the photo in memory
    return (
        neighbourhood(*view) if view else NoFace(f"{path}: the largest face's eyes and mouth were not found")
    )


def extract(paths: Iterable[Path], matcher: Matcher, detector: Detector) -> Iterator[Array | InputError]:
    """For each path in turn, a template (d,) or the reason why there is none."""
    stream = (_largest_face(path, detector) for path in paths)
    while batch := list(islice(stream, _BATCH)):
        templates = iter(matcher.extract([face for face in batch if not isinstance(face, InputError)]))
        yield from (face if isinstance(face, InputError) else next(templates) for face in batch)
