"""Templates with the labels that training and measuring need."""

from dataclasses import dataclass, replace

import numpy as np

from guise.core.domain.arrays import Array


@dataclass(frozen=True)
class Labelled:
    """One row for each photo: its template, whose it is, and whether they are labelled female."""

    templates: Array
    people: Array
    female: Array

    def __len__(self) -> int:
        return len(self.people)

    def __add__(self, other: "Labelled") -> "Labelled":
        return Labelled(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def where(self, rows: Array) -> "Labelled":
        return Labelled(self.templates[rows], self.people[rows], self.female[rows])

    def with_templates(self, templates: Array) -> "Labelled":
        return replace(self, templates=templates)

    @property
    def weights(self) -> Array:
        """Row weights that sum to one and give each gender half."""
        return 0.5 / np.where(self.female, self.female.sum(), (~self.female).sum())

    def folds(self, count: int) -> Array:
        """Each row's fold. People are dealt out whole, by gender and then by their number of photos."""
        _, first, ids, photos = np.unique(self.people, True, True, True)
        order = np.lexsort((np.random.default_rng(0).random(len(first)), -photos, self.female[first]))
        return (np.argsort(order) % count)[ids]

    def thinned(self, limit: int) -> "Labelled":
        """At most `limit` rows, with everybody's first photo taken before anybody's second."""
        if len(self) <= limit:
            return self
        shuffled = self.where(np.random.default_rng(0).permutation(len(self)))
        order = np.argsort(shuffled.people, kind="stable")
        turn = np.empty(len(self), int)
        turn[order] = np.arange(len(self)) - np.searchsorted(shuffled.people[order], shuffled.people[order])
        return shuffled.where(np.argsort(turn, kind="stable")[:limit])
