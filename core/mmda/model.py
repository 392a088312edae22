"""The face model: what is common to all faces, and the MMDA space fitted on top of it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from guise.core.domain.arrays import Array
from guise.core.domain.errors import UsageError
from guise.core.domain.recipe import RANDOM, Recipe
from guise.core.geometry.lighting import Lighting
from guise.core.geometry.proportions import Proportions
from guise.core.geometry.reference import Reference
from guise.core.geometry.zones import Zones
from guise.core.mmda.codebook import Codebook
from guise.core.mmda.encoding import Encoding
from guise.core.mmda.people import People
from guise.core.mmda.space import Space
from guise.core.mmda.steering import Steering


@dataclass(frozen=True, eq=False)
class Basis:
    """What takes thousands of faces to learn. A user's small model borrows it from the shipped one.

    `typical` is the mean texture on the canvas. `expressions` (terms, D) is what each expression term adds to
    a vector. `skin_line` (3,) is how skin's log colour changes with one unit of its lightness, and
    `shape_modes` are the `Proportions`.
    """

    reference: Reference
    typical: Array
    expressions: Array
    skin_line: Array
    shape_modes: Array

    @cached_property
    def lighting(self) -> Lighting:
        return Lighting(self.reference, self.zones)

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding(self.reference)

    @cached_property
    def zones(self) -> Zones:
        return Zones(self.reference)

    @cached_property
    def proportions(self) -> Proportions:
        return Proportions(self.reference, self.shape_modes)


@dataclass(frozen=True, eq=False)
class FaceModel:
    """`classes[attribute]` names the rows of the space's constants. Only the shipped model has a `codebook`
    and a `steering`."""

    basis: Basis
    space: Space
    classes: Mapping[str, tuple[str, ...]]
    people: People
    codebook: Codebook | None = None
    steering: Steering | None = None

    @cached_property
    def id(self) -> str:
        """Tells models apart: a residual means nothing under another one."""
        return hashlib.sha256(self.space.rotation.tobytes() + self.people.variety.tobytes()).hexdigest()[:16]

    def steering_for(self, recogniser: str) -> Steering | None:
        """None unless it was made for the recogniser with this id."""
        return self.steering if self.steering and self.steering.ids[1] == recogniser else None

    def check(self, recipe: Recipe) -> None:
        """Refuse a recipe that this model cannot carry out."""
        for attribute, target in recipe.targets.items():
            known = self.classes[attribute]
            if target.classes != (RANDOM,) and (unknown := set(target.classes) - set(known)):
                choices = ", ".join(("keep", *known, "neutral", RANDOM))
                raise UsageError(f"{attribute} must be one of {choices}, not '{min(unknown)}'")
        if recipe.residual is not None and len(recipe.residual) != self.people.variety.shape[1]:
            raise UsageError("this identity was made with another face model")

    def person_of(self, residual: Array) -> Array:
        """The person whom a residual stands for."""
        return residual @ self.people.reader[self.space.residual]

    def draw_identity(self, seed: int, draw: int = 0) -> Array:
        """The residual s of a person who does not exist. It depends on nothing but the arguments."""
        return self.people.draw(seed, draw) @ self.people.variety
