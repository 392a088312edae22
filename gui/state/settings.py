"""The parts of a recipe that the user sets. The rest follows from them."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from core.recipe import ATTRIBUTES, Recipe

Settings = Mapping[str, Any]
"""Some of `NAMES`, with their values."""

NAMES = (*ATTRIBUTES, "identity", "identity_strength", "action", "cover", "spectacles")


def settings_of(recipe: Recipe) -> dict[str, Any]:
    return {name: getattr(recipe, name) for name in NAMES}


def changed(recipe: Recipe, settings: Settings) -> Recipe:
    """The recipe with new settings, and without what only held for its old identity scheme."""
    new = replace(recipe, **settings)
    if new.identity != recipe.identity:
        # A pseudonym's seed would link this face to the person's others.
        seed = secrets.randbits(128) if recipe.identity == "pseudonym" else recipe.seed
        return replace(new, seed=seed, residual=None, draw=0, boost=0.0, lean=None)
    return new if new.identity_strength == recipe.identity_strength else replace(new, boost=0.0, lean=None)
