"""Fitting a face model to labelled vectors."""

from collections.abc import Mapping, Sequence

import numpy as np

from core.arrays import Array
from core.mmda import space
from core.mmda.model import Basis, FaceModel
from core.recipe import ATTRIBUTES

COMPONENTS = 256
_AGES = ("young", "middle", "old")


def _place(name: str) -> tuple[int, str]:
    return (_AGES.index(name) if name in _AGES else len(_AGES)), name


def fit_model(
    basis: Basis, vectors: Array, labels: Sequence[Mapping[str, str | None]], *, donors: Array | None = None
) -> FaceModel:
    """Fit to `vectors` (N, D). A label of None leaves the face out of the classes.

    New identities vary as the faces that `donors` (N,) marks do; by default, as all do.
    """
    classes = {
        attribute: tuple(sorted({name for row in labels if (name := row[attribute])}, key=_place))
        for attribute in ATTRIBUTES
    }
    numbers = {
        attribute: np.array(
            [names.index(name) if (name := row[attribute]) else space.UNLABELLED for row in labels]
        )
        for attribute, names in classes.items()
    }
    fitted = space.fit(vectors, numbers, components=COMPONENTS)
    residuals = fitted.decompose(vectors if donors is None else vectors[donors])[:, fitted.residual]
    _, spread, directions = np.linalg.svd(residuals - residuals.mean(axis=0), full_matrices=False)
    return FaceModel(basis, fitted, classes, spread[:, None] * directions / np.sqrt(len(residuals)))
