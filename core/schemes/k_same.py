"""k-same: groups of at least k people share one identity (Sim and Zhang, section V)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.errors import UsageError
from core.schemes.clustering import members

DEFAULT_K = 5


@dataclass(frozen=True)
class Sameness:
    """Each face's group and new residual, and `k`: the fewest people in any group."""

    groups: list[int]
    residuals: list[tuple[float, ...]]
    k: int


def k_same(residuals: Sequence[Array] | Array, people: Sequence[Hashable], k: int) -> Sameness:
    """Give each face the mean residual of its group, in which every person counts once."""
    if k < 2:
        raise UsageError(f"k must be 2 or more, not {k}")
    faces = members(people)
    if len(faces) < k:
        raise UsageError(
            f"k-same with k = {k} needs at least {k} different people whose faces can be altered, "
            f"and these pictures have {len(faces)}; add pictures, or choose a smaller k or another scheme"
        )
    own = np.array([np.mean([residuals[face] for face in person], axis=0) for person in faces])
    groups = _groups(own, k)
    means = [tuple(own[group].mean(axis=0).tolist()) for group in groups]
    group_of = {face: n for n, group in enumerate(groups) for person in group for face in faces[person]}
    chosen = [group_of[face] for face in range(len(people))]
    return Sameness(chosen, [means[n] for n in chosen], min(map(len, groups)))


def _groups(points: Array, k: int) -> list[Array]:
    """floor(n / k) groups of near neighbours, outliers first, so that the last group is not the leftovers."""
    left, groups = np.arange(len(points)), []
    squares = (points**2).sum(axis=1)
    while len(left) >= 2 * k:
        rest = points[left]
        outlier = rest[np.argmax(squares[left] - 2 * rest @ rest.mean(axis=0))]
        order = np.argsort(squares[left] - 2 * rest @ outlier, kind="stable")
        groups.append(left[order[:k]])
        left = left[order[k:]]
    return [*groups, left]
