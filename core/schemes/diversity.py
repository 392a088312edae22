"""L-diversity: each face gets one of L stored identities (Sim and Zhang, section V)."""

import numpy as np

from guise.core.domain.errors import UsageError
from guise.core.mmda.model import FaceModel

DEFAULT_L = 10
MAX_L = 1_000_000


def l_diverse(model: FaceModel, count: int, size: int, seed: int) -> list[tuple[float, ...]]:
    """Residuals for `count` faces, from the `size` identities that `seed` stands for.

    They are dealt from shuffled packs: each is equally likely for any face, whoever it is, and all are used
    once there are faces enough.
    """
    if not 2 <= size <= MAX_L:
        raise UsageError(f"L must be from 2 to {MAX_L:,}, not {size}")
    random = np.random.default_rng(abs(seed))
    dealt = [*range(size)] * (count // size) + random.choice(size, count % size, replace=False).tolist()
    random.shuffle(dealt)
    stored = {number: tuple(model.draw_identity(seed, number).tolist()) for number in set(dealt)}
    return [stored[number] for number in dealt]
