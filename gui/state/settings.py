"""The parts of a recipe that the user sets. The rest follows from them."""

import dataclasses
import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from guise import Recipe

Settings = Mapping[str, Any]
"""Some of `NAMES`, with their values."""

NAMES = [each.name for each in dataclasses.fields(Recipe) if each.name not in ("seed", "residual")]
_OF_COVERS = ("action", "cover", "cover_area")
_UNLESS_COVERED = "unless_covered"  # its value is the settings that a covered face does not take


def settings_of(recipe: Recipe) -> dict[str, Any]:
    return {name: getattr(recipe, name) for name in NAMES}


def keeping_covers(settings: Settings) -> dict[str, Any]:
    """Settings that leave a covered face covered, in the style and over the area that it has."""
    if settings.get("action") != "alter":
        return dict(settings)
    others = {name: value for name, value in settings.items() if name not in _OF_COVERS}
    return others | {_UNLESS_COVERED: {name: settings[name] for name in _OF_COVERS}}


def keeps_covers(settings: Settings) -> bool:
    return _UNLESS_COVERED in settings


def protecting(recipe: Recipe) -> Recipe:
    """The recipe for newcomers, whom nobody has chosen to leave recognisable."""
    exposes = recipe.recognisable_by_choice
    return replace(recipe, identity="replace", identity_strength=1.0) if exposes else recipe


def changed(recipe: Recipe, settings: Settings) -> Recipe:
    """The recipe with new settings, and without what only held for its old identity scheme."""
    fields = dict(settings)
    if (own := fields.pop(_UNLESS_COVERED, None)) and fields.get("action", recipe.action) != "cover":
        fields = own | fields
    new = replace(recipe, **fields)
    if new.identity != recipe.identity:
        # A pseudonym's seed would link this face to the person's others.
        seed = secrets.randbits(128) if recipe.identity == "pseudonym" else recipe.seed
        return replace(new, seed=seed, residual=None)
    return new
