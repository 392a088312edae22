"""What a recipe does to a face's parameters (the paper's sections III-B.2 and V)."""

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.errors import UsageError
from guise.core.domain.recipe import RANDOM, Recipe, Target
from guise.core.mmda.model import FaceModel
from guise.core.recognition.verification import unit

# Hair, outline, eyes and light stay the person's own, and a recogniser reads them. So a drawn person also
# leans away from the old one, by this share of a draw's length. More leaves less to chance, which helps an
# attacker who has Guise. The paper's schemes get only what the check's boost adds.
_LEAN = {"replace": 0.56, "pseudonym": 0.36}
_MOST_LEAN, _BOOST_RATE = 1.8, 0.9
_MOST_DRAWN = 1.5  # deviations
_STEEPNESS = 1.1  # the slider's end is then nearly at the limit
# The most sigma by which a face goes beyond a class. More makes a caricature, and of race soonest.
_PAST_THE_CLASS = {"gender": 1.2, "race": 0.7, "age": 0.55}


def eased(sigma: float, attribute: str) -> float:
    """Sigma itself up to 1, which is the class's mean, and then less and less."""
    room = _PAST_THE_CLASS[attribute]
    return sigma if sigma <= 1 else 1 + room * float(np.tanh(_STEEPNESS * (sigma - 1)))


def target_parameters(model: FaceModel, attribute: str, target: Target, recipe: Recipe) -> Array:
    """Sigma, eased, times the mix of class constants."""
    names, constants = model.classes[attribute], model.space.constants[attribute]
    if target.classes == (RANDOM,):
        return eased(target.intensity, attribute) * constants[recipe.reseeded(attribute).seed % len(names)]
    if not target.classes:
        return np.zeros(constants.shape[1])
    rows = [names.index(name) for name in target.classes]
    return eased(target.intensity, attribute) * np.average(
        constants[rows], axis=0, weights=target.shares or None
    )


def set_attributes(model: FaceModel, parameters: Array, recipe: Recipe) -> Array:
    """A copy of `parameters` with each target set in its own subspace."""
    model.check(recipe)
    edited = parameters.copy()
    for attribute, target in recipe.targets.items():
        edited[model.space.slices[attribute]] = target_parameters(model, attribute, target, recipe)
    return edited


def kept_detail(recipe: Recipe) -> float:
    """The share of the face's own detail, outside the model's span, that stays."""
    if recipe.identity in ("replace", "pseudonym", "noise"):
        return max(1 - recipe.identity_strength, 0.0)
    return {"keep": 1.0, "scale": min(recipe.identity_strength, 1.0)}.get(recipe.identity, 0.0)


def effort(attempt: Attempt) -> float:
    """How far the check's boost trades variety for distance from the old face, from 0 to 1."""
    return float(np.tanh(_BOOST_RATE * attempt.boost))


def is_drawn(recipe: Recipe) -> bool:
    return recipe.identity in _LEAN


def lean_of(recipe: Recipe) -> float:
    """How far the new person leans away from the old one before any boost, in lengths of a draw."""
    return _LEAN.get(recipe.identity, 0.0) * min(recipe.identity_strength, 1)


def _identity(model: FaceModel, own: Array, recipe: Recipe, draw: int) -> Array:
    strength = recipe.identity_strength
    match recipe.identity:
        case "keep":
            return own
        case "scale":
            return strength * own
        case "negate":
            return -strength * own
        case "average":
            return np.zeros_like(own)
        case "k-same" | "l-diverse":
            if recipe.residual is None:
                raise UsageError(f"{recipe.identity} needs the batch's identities to be worked out first")
            return np.array(recipe.residual)
        case "noise":
            noise = model.draw_identity(recipe.seed, draw)
            return own + noise * strength * np.linalg.norm(own) / np.linalg.norm(noise)
    drawn = min(strength, _MOST_DRAWN) * model.draw_identity(recipe.seed, draw)
    return drawn + kept_detail(recipe) * own


def new_residual(
    model: FaceModel,
    parameters: Array,
    recipe: Recipe,
    attempt: Attempt = FIRST,
    towards: Array | None = None,
) -> Array:
    """The identity s that a recipe asks for, given the face's own `parameters`.

    `towards` is the change of person that makes a face more like the old one, where that is known.
    """
    residual, people = _identity(model, parameters[model.space.residual], recipe, attempt.draw), model.people
    lean = lean_of(recipe)
    if not (lean := lean + (_MOST_LEAN - lean) * effort(attempt)):
        return residual
    old = unit(people.read(parameters) if towards is None else towards)
    if is_drawn(recipe) and not kept_detail(recipe):  # a draw may happen to be like the old face
        residual = residual - (model.person_of(residual) @ old) * old @ people.variety
    return residual - lean * np.sqrt(len(old)) * old @ people.variety
