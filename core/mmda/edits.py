"""What a recipe does to a face's parameters (the paper's sections III-B.2 and V)."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.errors import UsageError
from core.mmda.model import FaceModel
from core.mmda.people import People
from core.recipe import RANDOM, Recipe, Target

# In deviations between people. Hair, outline, eyes and light stay the person's own, and a recogniser reads
# them, so a new face also leans away from the old one: the counterweight. A pseudonym leans less and is more
# distinctive, because its key should decide how it looks. The paper's schemes get only what the check adds.
_DRAWN = {"replace": 1.1, "pseudonym": 2.0}
_COUNTERWEIGHT = {"replace": 1.6, "pseudonym": 1.1}
FIRST_STEER = 0.4  # of the counterweight is steered before any boost
_STEERED = 1.8  # for each unit of it; being nearly square to the counterweight, it adds little distortion


@dataclass(frozen=True, eq=False)
class Edit:
    """The new `parameters`, and the share of the face's `detail`, outside the model's span, that stays."""

    parameters: Array
    detail: float


def target_parameters(model: FaceModel, attribute: str, target: Target, recipe: Recipe) -> Array:
    """Sigma times the mix of class constants."""
    names, constants = model.classes[attribute], model.space.constants[attribute]
    if target.classes == (RANDOM,):
        return target.intensity * constants[recipe.reseeded(attribute).seed % len(names)]
    if not target.classes:
        return np.zeros(constants.shape[1])
    rows = [names.index(name) for name in target.classes]
    return target.intensity * np.average(constants[rows], axis=0, weights=target.shares or None)


def _identity(model: FaceModel, own: Array, recipe: Recipe) -> tuple[Array, float]:
    strength = recipe.identity_strength
    kept = max(1 - strength, 0.0)
    match recipe.identity:
        case "keep":
            return own, 1.0
        case "scale":
            return strength * own, min(strength, 1.0)
        case "negate":
            return -strength * own, 0.0
        case "average":
            return np.zeros_like(own), 0.0
        case "k-same" | "l-diverse":
            if recipe.residual is None:
                raise UsageError(f"{recipe.identity} needs the batch's identities to be worked out first")
            return np.array(recipe.residual), 0.0
        case "noise":
            noise = model.draw_identity(recipe.seed, recipe.draw)
            return own + noise * strength * np.linalg.norm(own) / np.linalg.norm(noise), kept
    return kept * own + strength * _DRAWN[recipe.identity] * model.draw_identity(
        recipe.seed, recipe.draw
    ), kept


def counterweight_of(recipe: Recipe) -> float:
    """How far the new face leans away from the old one."""
    return _COUNTERWEIGHT.get(recipe.identity, 0) * min(recipe.identity_strength, 1) + recipe.boost


def _counterweight(people: People, parameters: Array, recipe: Recipe) -> Array:
    """The residual that does so. Once the check has given the recipe a lean, that takes over a part."""
    if recipe.lean is None or len(recipe.lean) != len(people.variety):  # the user may have changed models
        return counterweight_of(recipe) * people.opposite(parameters)
    steered = FIRST_STEER + recipe.boost
    unsteered = (counterweight_of(recipe) - steered) * people.opposite(parameters)
    return unsteered + _STEERED * steered * people.towards(np.array(recipe.lean))


def apply(model: FaceModel, parameters: Array, recipe: Recipe) -> Edit:
    """Each attribute is set in its own subspace, and identity in the residual."""
    model.check(recipe)
    edited, residual = parameters.copy(), model.space.residual
    for attribute, target in recipe.targets.items():
        edited[model.space.slices[attribute]] = target_parameters(model, attribute, target, recipe)
    edited[residual], detail = _identity(model, parameters[residual], recipe)
    if counterweight_of(recipe):
        edited[residual] += _counterweight(model.people, parameters, recipe)
    return Edit(edited, detail)


def axis(model: FaceModel, attribute: str, low: str, high: str) -> tuple[Array, Array]:
    """The parameters midway between two classes, and the step from there to `high`. Zero if the model lacks
    one."""
    middle, step = np.zeros((2, len(model.space.spread)), np.float32)
    names, part = model.classes[attribute], model.space.slices[attribute]
    if low in names and high in names:
        start, end = model.space.constants[attribute][[names.index(low), names.index(high)]]
        middle[part], step[part] = (start + end) / 2, (end - start) / 2
    return middle, step


def leaning(model: FaceModel, parameters: Array, attribute: str, low: str, high: str) -> float:
    """Where a face lies on that axis: -1 at `low` and 1 at `high`."""
    middle, step = axis(model, attribute, low, high)
    return float((parameters - middle) @ step / max(step @ step, 1e-9))
