"""Leaving chosen people unaltered. When unsure, nobody is spared."""

from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import InputError
from guise.core.recognition.matcher import Matcher
from guise.core.schemes.clustering import bar, members

_DOMINANT = 2.0  # a reference's face must have this many times the area of any other in the photo
_STRICTNESS = 0.5  # on the scale of `clustering.bar`; set on the validation people of benchmarks/schemes.py
_LEAD = 0.05  # similarity by which the best face must beat the next in its picture


def reference_template(path: Path, matcher: Matcher, *, detector: str = "auto") -> Array:
    """The template of the one person whom a reference photo shows."""
    from guise.core.detection.detect import find_faces
    from guise.core.media.photo import read_photo

    pixels = read_photo(path).pixels
    faces = [face for face in find_faces(pixels, detector=detector) if not face.doubtful]
    if not faces:
        raise InputError(f"{path}: no face found in this reference photo")
    face, *others = sorted(faces, key=lambda face: -face.box[2] * face.box[3])
    if others and face.box[2] * face.box[3] < _DOMINANT * others[0].box[2] * others[0].box[3]:
        raise InputError(f"{path}: shows {len(faces)} faces; crop it to the one person to be spared")
    if face.problem or face.keypoints is None:
        raise InputError(f"{path}: the face is {face.problem}; choose a clear photo from the front")
    return matcher.embed([(pixels, face.keypoints)])[0]


def spare_bar(matcher: Matcher) -> float:
    """The least similarity to a reference at which a face is spared."""
    return bar(matcher, _STRICTNESS)


def find_spared(
    references: Sequence[Array],
    templates: Sequence[Array] | Array,
    pictures: Sequence[Hashable],
    least: float,
) -> dict[int, float]:
    """The faces to spare, by index, with their similarity: at most one a picture for each reference."""
    spared: dict[int, float] = {}
    for faces in members(pictures):
        for reference in references:
            similarities = np.array([templates[face] @ reference for face in faces])
            best, *others = np.argsort(-similarities)
            clear = not others or similarities[best] - similarities[others[0]] >= _LEAD
            if clear and similarities[best] >= least:
                spared[faces[best]] = max(float(similarities[best]), spared.get(faces[best], -1.0))
    return spared
