"""The parts of a recipe that the user sets. The rest follows from them."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from guise import Recipe
from guise.core.domain.recipe import ATTRIBUTES

Settings = Mapping[str, Any]
"""Some of `NAMES`, with their values."""

NAMES = (
    *ATTRIBUTES,
    "identity",
    "identity_strength",
    "action",
    "cover",
    "spectacles",
    "children",
    "cover_area",
)
_UNLESS_COVERED = "alter_unless_covered"  # its value is the cover style of the faces that it alters


def settings_of(recipe: Recipe) -> dict[str, Any]:
    return {name: getattr(recipe, name) for name in NAMES}


def keeping_covers(settings: Settings) -> dict[str, Any]:
    """Settings that leave a covered face covered, in the style that it has."""
    if settings.get("action") != "alter":
        return dict(settings)
    return {
        (_UNLESS_COVERED if name == "cover" else name): value
        for name, value in settings.items()
        if name != "action"
    }


def changed(recipe: Recipe, settings: Settings) -> Recipe:
    """The recipe with new settings, and without what only held for its old identity scheme."""
    fields = dict(settings)
    if (style := fields.pop(_UNLESS_COVERED, None)) and fields.get("action", recipe.action) != "cover":
        fields = {"action": "alter", "cover": style, **fields}
    new = replace(recipe, **fields)
    if new.identity != recipe.identity:
        # A pseudonym's seed would link this face to the person's others.
        seed = secrets.randbits(128) if recipe.identity == "pseudonym" else recipe.seed
        return replace(new, seed=seed, residual=None)
    return new
