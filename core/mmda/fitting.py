"""Fitting a face model to labelled vectors."""

from collections.abc import Mapping, Sequence

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.recipe import ATTRIBUTES
from guise.core.mmda import people, space
from guise.core.mmda.model import Basis, FaceModel

COMPONENTS = 256
_AGES = ("young", "middle", "old")


def _place(name: str) -> tuple[int, str]:
    return (_AGES.index(name) if name in _AGES else len(_AGES)), name


def fit_model(basis: Basis, vectors: Array, labels: Sequence[Mapping[str, str | None]]) -> FaceModel:
    """Fit to `vectors` (N, D). A label of None leaves the face out of the classes."""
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
    patterns = fitted.rotation.T[fitted.residual] * fitted.spread
    variety = people.from_singles(fitted.decompose(vectors), fitted.residual, patterns @ patterns.T)
    return FaceModel(basis, fitted, classes, variety)
