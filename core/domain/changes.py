"""How a recipe changes as it is edited, in a photo or a film. A cover outlasts sparing, presets and Reset."""

import dataclasses
import secrets
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from guise.core.domain.recipe import Recipe

Settings = Mapping[str, Any]
"""Some of the parts of a recipe that the user sets, by name."""
Change = Callable[[Recipe], Recipe]

_NAMES = [each.name for each in dataclasses.fields(Recipe) if each.name not in ("seed", "residual")]
_OF_COVERS = ("action", "cover", "cover_area")
_UNLESS_COVERED = "unless_covered"  # its value is the settings that a covered face does not take


def settings_of(recipe: Recipe) -> dict[str, Any]:
    return {name: getattr(recipe, name) for name in _NAMES}


def preset_of(recipe: Recipe) -> dict[str, Any]:
    """All its settings. Unless it covers too, they leave a cover on, in its style and over its area."""
    settings = settings_of(recipe)
    if recipe.action != "alter":
        return settings
    others = {name: value for name, value in settings.items() if name not in _OF_COVERS}
    return others | {_UNLESS_COVERED: {name: settings[name] for name in _OF_COVERS}}


def protecting(recipe: Recipe) -> Recipe:
    """The recipe for newcomers, whom nobody has chosen to leave recognisable."""
    exposes = recipe.recognisable_by_choice
    return changed(recipe, {"identity": "replace", "identity_strength": 1.0}) if exposes else recipe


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


def unsparing(recipe: Recipe) -> Recipe:
    """The change that only ends sparing."""
    return replace(recipe, action="alter") if recipe.action == "spare" else recipe


def edited(recipe: Recipe, change: Change, covered_before: bool) -> tuple[Recipe, bool]:
    """The recipe after a change, and its new `covered_before`: whether it is spared from under a cover.

    A change that ends sparing starts from that cover, and from settings that hide the person: edits to all
    pass over the spared, who may have been left with a Keep that everyone else has lost.
    """
    covered = covered_before if recipe.action == "spare" else recipe.action == "cover"
    new = change(recipe)
    if recipe.action == "spare" and new.action != "spare":
        new = change(replace(protecting(unsparing(recipe)), action="cover" if covered else "alter"))
    return new, covered and new.action == "spare"
