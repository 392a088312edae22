"""Leaving chosen people unaltered. When unsure, nobody is spared."""

from collections.abc import Collection, Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import InputError
from guise.core.recognition.matcher import Matcher
from guise.core.schemes.appearance import resemblance
from guise.core.schemes.clustering import bar, cluster, fair_bar, members, shoot_effect

# Set on the validation people of benchmarks/who_is_who.py; the first three on the scale of `clustering.bar`.
_SURE, _WORTH_A_LOOK = 0.5, -1.4
_UNKNOWN = -1.6  # for a face without a template, so that it is offered if its clothes are alike
_POOLING = 0.6  # the power of its length that divides a mean template. At 1, more strangers would be spared
_LEAD = 0.05  # similarity by which the best face must beat the next in its picture


def reference_template(
    path: Path, matcher: Matcher, *, detector: str = "auto", pixels: Pixels | None = None
) -> Array:
    """The template of the one person whom a reference photo shows."""
    from guise.core.detection.detect import find_faces
    from guise.core.media.photo.photo import read_photo

    pixels = read_photo(path).pixels if pixels is None else pixels
    faces = [face for face in find_faces(pixels, detector=detector) if not face.doubtful]
    if not faces:
        raise InputError(f"{path}: no face found in this reference photo")
    if not (face := max(faces, key=lambda face: face.area)).stands_out(faces):
        raise InputError(f"{path}: shows {len(faces)} faces; crop it to the one person to be spared")
    if face.problem or face.keypoints is None:
        raise InputError(f"{path}: the face is {face.problem}; choose a clear photo from the front")
    return matcher.embed([(pixels, face.keypoints)])[0]


def spare_bar(matcher: Matcher, shoot: float = 0) -> float:
    """The least similarity to a reference at which a face is spared, given a `shoot_effect`."""
    return max(bar(matcher, _SURE) + shoot, matcher.fair_threshold)


def pooled(templates: Sequence[Array] | Array) -> Array:
    """One reference from several faces of a person. Their mean is more like them than any one is."""
    mean = np.mean(templates, axis=0)
    return mean / np.linalg.norm(mean) ** _POOLING


class Suggestion(NamedTuple):
    """A `face`, by its index. Its `similarity` is the recogniser's alone, and so is whether it is `sure`."""

    face: int
    similarity: float | None
    sure: bool


def _sure(similarities: Array, pictures: Sequence[Hashable], matcher: Matcher) -> set[int]:
    """The faces that surely are the person: far past the threshold, and ahead of their neighbours."""
    ranked = [np.take(faces, np.argsort(-similarities[faces])).tolist() for faces in members(pictures)]
    strangers = ~np.isnan(similarities)
    strangers[[best for best, *_ in ranked if similarities[best] >= matcher.catch_threshold]] = False
    least = spare_bar(matcher, shoot_effect(similarities[strangers], matcher))
    return {
        best
        for best, *others in ranked
        if similarities[best] >= least and not any(similarities[best] - similarities[others] < _LEAD)
    }


def find_spared(
    references: Sequence[Array],
    templates: Sequence[Array] | Array,
    pictures: Sequence[Hashable],
    matcher: Matcher,
) -> set[int]:
    """The faces to spare unasked: at most one a picture for each person whom the references show."""
    people = members(cluster(references, range(len(references)), fair_bar(matcher)))
    spared = set[int]()
    for reference in (pooled([references[photo] for photo in photos]) for photos in people):
        spared |= _sure(np.array([template @ reference for template in templates]), pictures, matcher)
    return spared


def suggest(
    templates: Sequence[Array | None] | Array,
    appearances: Sequence[Array] | Array,
    pictures: Sequence[Hashable],
    confirmed: Collection[int],
    matcher: Matcher,
    *,
    references: Sequence[Array] = (),
) -> list[Suggestion]:
    """Where else a person may be, best first: at most one face of each picture that has no `confirmed` one.

    The confirmed faces and the `references`, which are templates from elsewhere, all show that person.
    """
    known = [*references, *(row for face in confirmed if (row := templates[face]) is not None)]
    reference = pooled(known) if known else None
    found = [None if row is None or reference is None else float(row @ reference) for row in templates]
    similarities = np.array(found, float)
    sure = _sure(similarities, pictures, matcher)
    scores = np.nan_to_num(similarities, nan=bar(matcher, _UNKNOWN))
    if len(confirmed):
        described = np.asarray(appearances)
        scores += resemblance(described, described[list(confirmed)]).max(axis=1)
    settled, suggestions = {pictures[face] for face in confirmed}, []
    for faces in members(pictures):
        best = faces[scores[faces].argmax()]
        if pictures[best] not in settled and scores[best] >= bar(matcher, _WORTH_A_LOOK):
            suggestions.append(Suggestion(best, found[best], best in sure))
    return sorted(suggestions, key=lambda each: (not each.sure, -scores[each.face]))
