"""k-same: groups of at least k people share one identity (Sim and Zhang, section V)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import UsageError
from guise.core.schemes.clustering import members

DEFAULT_K = 5


@dataclass(frozen=True)
class Sameness:
    """Each face's group and new residual, and `k`: a cautious count of the smallest group."""

    groups: list[int]
    residuals: list[tuple[float, ...]]
    k: int
    people: int


def k_same(
    residuals: Sequence[Array] | Array, people: Sequence[Hashable], k: int, alike: Array, credit: Array
) -> Sameness:
    """Give each face the mean residual of its group, in which every person counts once.

    The last two go by the people's order of first appearance. `alike` (people, people) is negative for two
    who seem to be different, and `credit` (people,) is how much each counts towards k: less than 1 for one
    who may be another counted twice.
    """
    if k < 2:
        raise UsageError(f"k must be 2 or more, not {k}")
    faces = members(people)
    if len(faces) < k:
        raise UsageError(
            f"k-same with k = {k} needs at least {k} different people whose faces can be altered, "
            f"and these pictures have {len(faces)}; add pictures, or choose a smaller k or another scheme"
        )
    own = np.array([np.mean([residuals[face] for face in person], axis=0) for person in faces])
    groups, sure = _groups(alike, credit, k)
    means = [tuple(own[group].mean(axis=0).tolist()) for group in groups]
    group_of = {face: n for n, group in enumerate(groups) for person in group for face in faces[person]}
    chosen = [group_of[face] for face in range(len(people))]
    return Sameness(chosen, [means[n] for n in chosen], sure, len(faces))


def _groups(alike: Array, credit: Array, k: int) -> tuple[list[list[int]], int]:
    """Groups of people who look least alike, and the fewest people that one can be trusted to hold.

    A recogniser takes one person for two now and then. Groups of near neighbours would put those two
    together, and so hold fewer people than they claim.
    """
    free, groups = np.ones(len(alike), bool), list[list[int]]()
    for first in np.argsort(-(alike >= 0).sum(axis=1), kind="stable").tolist():  # the hardest to place
        if not free[first]:
            continue
        group, likeness = [first], np.where(free, alike[first], np.inf)
        likeness[first] = np.inf
        while credit[group].sum() < k and likeness.min() < 0:
            group.append(other := int(likeness.argmin()))
            likeness = np.maximum(likeness, alike[other])
            likeness[other] = np.inf
        if credit[group].sum() >= k:
            free[group] = False
            groups.append(group)
    if not groups:  # they were counted as k people or more, though not surely
        return [list(range(len(alike)))], k
    sure = [credit[group].sum() for group in groups]
    for person in np.flatnonzero(free).tolist():
        doubts = [bool(alike[person, group].max() >= 0) for group in groups]
        chosen = min(range(len(groups)), key=lambda number: (doubts[number], len(groups[number])))
        groups[chosen].append(person)
        sure[chosen] += 0 if doubts[chosen] else credit[person]
    return groups, int(min(sure))
