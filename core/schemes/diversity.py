"""L-diversity: each face gets one of L stored identities (Sim and Zhang, section V)."""

import numpy as np

from guise.core.domain.errors import UsageError
from guise.core.mmda.model import FaceModel

DEFAULT_L = 10
MAX_L = 1_000_000


def _check(size: int) -> None:
    if not 2 <= size <= MAX_L:
        raise UsageError(f"L must be from 2 to {MAX_L:,}, not {size}")


def in_turn(model: FaceModel, turn: int, size: int, seed: int) -> tuple[float, ...]:
    """One of the same identities, for people who come one by one: none comes again until all have come."""
    _check(size)
    return tuple(model.draw_identity(seed, turn % size).tolist())


def l_diverse(model: FaceModel, count: int, size: int, seed: int) -> list[tuple[float, ...]]:
    """Residuals for `count` faces, from the `size` identities that `seed` stands for.

    They are dealt from shuffled packs: each is equally likely for any face, whoever it is, and all are used
    once there are faces enough.
    """
    _check(size)
    random = np.random.default_rng(abs(seed))
    dealt = [*range(size)] * (count // size) + random.choice(size, count % size, replace=False).tolist()
    random.shuffle(dealt)
    stored = {number: in_turn(model, number, size, seed) for number in set(dealt)}
    return [stored[number] for number in dealt]
