"""Telling which faces of a batch are one person."""

from collections.abc import Hashable, Sequence

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import UsageError
from guise.core.recognition.matcher import Matcher

MAX_FACES = 20_000  # every pair is compared, which takes 4 GB at this size
COPY = 0.97  # similarity from which two faces are the same photograph, perhaps saved again
_USUAL_FACES = 300  # for which the matcher's own threshold does best, on lfw's validation people
_NEVER = 1e12  # a distance that no average over other pairs can outweigh


def bar(matcher: Matcher, strictness: float) -> float:
    """A similarity on the matcher's own scale: 0 gives its threshold, and -1 its lower, catching one."""
    return matcher.threshold + strictness * (matcher.threshold - matcher.catch_threshold)


def same_person_bar(matcher: Matcher, faces: int = _USUAL_FACES) -> float:
    """The mean similarity from which faces get one id. It rises with the number that might be confused."""
    return bar(matcher, float(np.clip(0.35 * np.log10(max(faces, 1) / _USUAL_FACES), -0.4, 0.5)))


def cluster(templates: Sequence[Array] | Array, pictures: Sequence[Hashable], least: float) -> list[int]:
    """A person's number for each face, counted from 0 in order of first appearance.

    Groups join while the mean similarity between them is at `least` (average linkage). Faces of one picture
    stay apart, unless one is a copy of the other.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(pictures) < 2:
        return [0] * len(pictures)
    if len(pictures) > MAX_FACES:
        raise UsageError(f"people can be told apart among {MAX_FACES:,} faces at most; split the batch")
    rows, places = np.asarray(templates, np.float32), np.array(numbered(pictures))
    distances = rows @ -rows.T
    distances += 1
    distances[(places[:, None] == places) & (distances > 1 - COPY)] = _NEVER
    tree = linkage(np.maximum(squareform(distances, checks=False), 0), "average")
    return numbered(fcluster(tree, 1 - least, "distance").tolist())


def numbered(labels: Sequence[Hashable]) -> list[int]:
    """Equal labels as equal numbers, from 0 in order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]


def members(labels: Sequence[Hashable]) -> list[list[int]]:
    """For each label, in order of first appearance, where it occurs."""
    places: dict[Hashable, list[int]] = {}
    for index, label in enumerate(labels):
        places.setdefault(label, []).append(index)
    return list(places.values())
