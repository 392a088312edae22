"""Counting a batch's people for k-same, cautiously, since a recogniser may take one person for two."""

from collections.abc import Hashable, Sequence

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import UsageError
from guise.core.recognition.matcher import Matcher
from guise.core.schemes.clustering import bar, cluster, confirmed_people, members, numbered
from guise.core.schemes.k_same import Sameness, k_same
from guise.core.schemes.subject import Subject

# On the scale of `clustering.bar`. Low, because one person counted as two would overstate k.
_K_SAME_STRICTNESS = -0.75


def k_same_among(
    subjects: Sequence[Subject], named: Sequence[str | None], k: int, matcher: Matcher
) -> Sameness:
    """k-same for these faces, of which a table has `named` some, all or none."""
    people = _people(subjects, named, matcher)
    if len(set(people)) >= k > len(set(filter(None, named))):
        _refuse_if_likely_too_few(subjects, len(set(people)), k, matcher)
    credit = np.array([1 if isinstance(each, str) else _credit(matcher) for each in dict.fromkeys(people)])
    return k_same(list(map(_residual, subjects)), people, k, _alike(subjects, people, matcher), credit)


def _people(subjects: Sequence[Subject], named: Sequence[str | None], matcher: Matcher) -> list[Hashable]:
    """Who each face is: as the table says, or else as the named faces in its cluster, or else its cluster.

    Clusters with faces of one confirmed person are joined.
    """
    templates, pictures = [each.template for each in subjects], [each.picture for each in subjects]
    clusters = cluster(templates, pictures, bar(matcher, _K_SAME_STRICTNESS))
    for faces in confirmed_people(subjects):
        own = {clusters[face] for face in faces}
        clusters = [min(own) if label in own else label for label in clusters]
    names = {label: name for label, name in zip(clusters, named, strict=True) if name}
    return [name or names.get(label, label) for label, name in zip(clusters, named, strict=True)]


def _alike(subjects: Sequence[Subject], people: Sequence[Hashable], matcher: Matcher) -> Array:
    """As `k_same` takes it. Two names, or two faces of one picture, are surely two people."""
    faces, numbers = members(people), np.array(numbered(people))
    means = np.array(
        [np.mean([subjects[face].template for face in own], axis=0) for own in faces], np.float32
    )
    alike = means @ means.T
    alike -= matcher.catch_threshold
    named = [face for face, person in enumerate(people) if isinstance(person, str)]
    for different in (named, *members([each.picture for each in subjects])):
        apart = np.unique(numbers[different])
        alike[np.ix_(apart, apart)] = -1
    return alike


def _credit(matcher: Matcher) -> float:
    """People for each one that a recogniser counts. One that is right on 92% of pairs finds ten in seven."""
    return max(0.5, round(1 - 4 * (1 - matcher.accuracy), 1))


def _refuse_if_likely_too_few(subjects: Sequence[Subject], counted: int, k: int, matcher: Matcher) -> None:
    """The more photos of a person were only just joined, the more were missed and counted as other people."""
    if counted >= 2 * k:
        return
    templates, pictures = [each.template for each in subjects], [each.picture for each in subjects]
    narrowly_joined = len(set(cluster(templates, pictures, bar(matcher, 1)))) - counted
    if (likely := counted - round((1 - _credit(matcher)) * narrowly_joined)) < k:
        raise UsageError(
            f"k-same with k = {k} needs at least {k} different people, and these pictures seem to have "
            f"about {max(likely, 1)}; add pictures, choose a smaller k, "
            "or name the people in a table (--people)"
        )


def _residual(subject: Subject) -> Array:
    if subject.residual is None:
        raise ValueError("k-same needs each subject's residual")
    return subject.residual
