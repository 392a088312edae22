"""From photo files to the templates of their largest faces."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from guise.core.detection.detect import find_faces
from guise.core.detection.search import Detector
from guise.core.domain.arrays import Array
from guise.core.domain.errors import InputError, NoFace
from guise.core.media.photo import read_photo
from guise.core.recognition.comparison import View, neighbourhood
from guise.core.recognition.matcher import Matcher

_BATCH = 32  # faces held at once


def _largest_face(path: Path, detector: Detector) -> View | InputError:
    try:
        pixels = read_photo(path).pixels
    except InputError as error:
        return error
    faces = find_faces(pixels, detector=detector)
    face = max(faces, key=lambda face: face.box[2] * face.box[3], default=None)
    if face is None:
        return NoFace(f"{path}: no face found")
    if face.keypoints is None:
        return NoFace(f"{path}: the largest face's eyes and mouth were not found")
    return neighbourhood(pixels, face.keypoints)


def extract(paths: Iterable[Path], matcher: Matcher, detector: Detector) -> Iterator[Array | InputError]:
    """For each path in turn, a template (d,) or the reason why there is none."""
    stream = (_largest_face(path, detector) for path in paths)
    while batch := list(islice(stream, _BATCH)):
        templates = iter(matcher.extract([face for face in batch if not isinstance(face, InputError)]))
        yield from (face if isinstance(face, InputError) else next(templates) for face in batch)
