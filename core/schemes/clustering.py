"""Telling which faces of a batch are one person."""

from collections.abc import Hashable, Sequence

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import UsageError
from guise.core.recognition.matcher import Matcher
from guise.core.schemes.appearance import resemblance
from guise.core.schemes.subject import Subject

MAX_FACES = 20_000  # every pair is compared, which takes 5 GB at this size
COPY = 0.97  # similarity from which two faces are the same photograph, perhaps saved again
_USUAL_FACES = 300  # for which the matcher's own threshold does best, on lfw's validation people
_NEVER = -1e12  # a similarity that no average over other pairs can outweigh
# On the scale of `bar`, and set on the validation people of benchmarks/who_is_who.py.
_DOUBT = 0.3  # either side of `same_person_bar`, where the other groups decide
_LEAD = 0.6  # by which two groups must there prefer each other to anyone else
_NOBODY = -1.25  # what "anyone else" scores in a batch too small to have a likely stranger
_WEAK = 0.06  # share of pairs that a recogniser gets wrong, from which weak evidence counts in full
_STRANGER = -1.85  # the mean similarity of strangers from different shoots
_FEW = 4  # pairs of strangers, which chance alone may make alike
_SPREAD = 2.0  # where their mean rises, their most alike rise this much more
# On the same scale. benchmarks/strangers.py works them out from the worst race's pairs of strangers.
_UNEVEN = 0.25  # below `fair_threshold`, where 0.2% of them match, as at the built-in recogniser's threshold
_LOOSEST = -0.25  # for an id, however few the faces: 0.5% of them reach its `fair_bar`


def bar(matcher: Matcher, strictness: float) -> float:
    """A similarity on the matcher's own scale: 0 gives its threshold, and -1 its lower, catching one."""
    return matcher.threshold + strictness * (matcher.threshold - matcher.catch_threshold)


def fair_bar(matcher: Matcher, strictness: float = 0) -> float:
    """`bar`, raised for a recogniser that finds some race's strangers alike in everyday photos.

    It is for taking two faces for one person. The check of an altered face must keep the lower bars.
    """
    return bar(matcher, strictness) + max(matcher.fair_threshold - bar(matcher, _UNEVEN), 0)


def same_person_bar(matcher: Matcher, faces: int, shoot: float = 0) -> float:
    """The mean similarity from which faces get one id. It rises with the number that might be confused, and
    with a `shoot_effect`."""
    strictness = float(np.clip(0.35 * np.log10(max(faces, 1) / _USUAL_FACES), -0.4, 0.5))
    return max(bar(matcher, strictness) + shoot, fair_bar(matcher, max(strictness, _LOOSEST)))


def shoot_effect(strangers: Array, matcher: Matcher) -> float:
    """How far a bar must rise, given these similarities between strangers. Under one light, and among people
    of one age and origin, all faces are more alike than in the photos on which the bars were set."""
    excess = np.minimum(strangers, matcher.threshold) - bar(matcher, _STRANGER)  # one may be a mirror image
    return _SPREAD * max(float(excess.sum()) / (len(strangers) + _FEW), 0)


def cluster(templates: Sequence[Array] | Array, pictures: Sequence[Hashable], least: float) -> list[int]:
    """A person's number for each face, counted from 0 in order of first appearance.

    Groups join while the mean similarity between them is at `least` (average linkage). Faces of one picture
    stay apart, unless one is a copy of the other.
    """
    return _linked(_similarities(templates, pictures), least) if len(pictures) > 1 else [0] * len(pictures)


def cluster_people(
    templates: Sequence[Array] | Array,
    pictures: Sequence[Hashable],
    matcher: Matcher,
    appearances: Sequence[Array] | Array | None = None,
) -> list[int]:
    """The best guess at `cluster`'s numbers, with the help of hair and clothes. It is never sure."""
    if len(pictures) < 2:
        return [0] * len(pictures)
    similarities = _similarities(templates, pictures)
    shoot = shoot_effect(similarities[(similarities >= -1) & (similarities < bar(matcher, -1))], matcher)
    usual = same_person_bar(matcher, len(pictures), shoot)
    need = min((1 - matcher.accuracy) / _WEAK, 1)  # a strong recogniser splits nobody, and could only lose
    if appearances is not None:
        added = resemblance(np.asarray(appearances), np.asarray(appearances))
        added -= np.median(added)  # a uniform tells nothing
        similarities += need * np.maximum(added, 0, out=added)
    step = bar(matcher, 1) - bar(matcher, 0)
    people = np.array(_linked(similarities, usual + _DOUBT * step))
    while True:
        between = _between_groups(similarities, people)
        groups, best = np.arange(len(between)), between.argmax(axis=1)
        top = between[groups, best]
        between[groups, best] = bar(matcher, _NOBODY)
        lead = top - between.max(axis=1)
        joins = (best < groups) & (best[best] == groups) & (top >= usual - need * _DOUBT * step)
        joins &= (lead + lead[best]) / 2 >= _LEAD * step
        if not joins.any():
            return people.tolist()
        people = np.array(numbered(np.where(joins, best, groups)[people].tolist()))


def _similarities(templates: Sequence[Array] | Array, pictures: Sequence[Hashable]) -> Array:
    if len(pictures) > MAX_FACES:
        raise UsageError(f"people can be told apart among {MAX_FACES:,} faces at most; split the batch")
    rows, places = np.asarray(templates, np.float32), np.array(numbered(pictures))
    similarities = rows @ rows.T
    similarities[(places[:, None] == places) & (similarities < COPY)] = _NEVER
    return similarities


def _linked(similarities: Array, least: float) -> list[int]:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    tree = linkage(np.maximum(1 - squareform(similarities, checks=False), 0), "average")
    return numbered(fcluster(tree, 1 - least, "distance").tolist())


def _between_groups(similarities: Array, groups: Array) -> Array:
    """The mean similarity between each two groups of faces."""
    from scipy.sparse import csr_array

    shares = csr_array(((1 / np.bincount(groups).astype(np.float32))[groups], (groups, range(len(groups)))))
    between = shares @ (shares @ similarities).T
    np.fill_diagonal(between, _NEVER)
    return between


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


def confirmed_people(subjects: Sequence[Subject]) -> list[list[int]]:
    """The places of each confirmed person's faces."""
    groups = members([each.person for each in subjects])
    return [faces for faces in groups if subjects[faces[0]].person is not None]
