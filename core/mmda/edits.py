"""What a recipe does to a face's parameters (the paper's sections III-B.2 and V)."""

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.errors import UsageError
from guise.core.domain.recipe import RANDOM, Recipe, Target
from guise.core.mmda.model import FaceModel
from guise.core.mmda.steering import towards_old_face

# In deviations between people. A pseudonym is more distinctive, because its key should decide how it looks.
_DRAWN = {"replace": 0.8, "pseudonym": 2.2}
# Hair, outline, eyes and light stay the person's own, and a recogniser reads them. So a drawn face also leans
# away from the old one. The paper's schemes get only what the check's boost adds, which eases off at the most
# that the painter can make a face of.
_LEAN, _MOST_LEAN, _BOOST_RATE = 1.35, 1.65, 1.5
_OUTLIER = 2.7  # deviations that a lean may move any one feature; more makes a caricature
_PAST_THE_CLASS = 0.85  # sigma; the most by which a face goes beyond a class. More makes a caricature.


def eased(sigma: float) -> float:
    """Sigma itself up to 1, which is the class's mean, and then less and less."""
    return sigma if sigma <= 1 else 1 + _PAST_THE_CLASS * float(np.tanh((sigma - 1) / _PAST_THE_CLASS))


def target_parameters(model: FaceModel, attribute: str, target: Target, recipe: Recipe) -> Array:
    """Sigma, eased, times the mix of class constants."""
    names, constants = model.classes[attribute], model.space.constants[attribute]
    if target.classes == (RANDOM,):
        return eased(target.intensity) * constants[recipe.reseeded(attribute).seed % len(names)]
    if not target.classes:
        return np.zeros(constants.shape[1])
    rows = [names.index(name) for name in target.classes]
    return eased(target.intensity) * np.average(constants[rows], axis=0, weights=target.shares or None)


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
    """How far the check's boost trades looks for distance from the old face, from 0 to 1."""
    return float(np.tanh(_BOOST_RATE * attempt.boost))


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
    drawn = eased(strength) * _DRAWN[recipe.identity] * model.draw_identity(recipe.seed, draw)
    return drawn + kept_detail(recipe) * own


def new_residual(model: FaceModel, parameters: Array, recipe: Recipe, attempt: Attempt = FIRST) -> Array:
    """The identity s that a recipe asks for, given the face's own `parameters`."""
    residual, people = _identity(model, parameters[model.space.residual], recipe, attempt.draw), model.people
    lean = _LEAN * min(recipe.identity_strength, 1) if recipe.identity in _DRAWN else 0.0
    if lean := lean + (_MOST_LEAN - lean) * effort(attempt):
        old = towards_old_face(model.steering, model.people.read(parameters), attempt.lean)
        limit = _OUTLIER * (1 + effort(attempt))
        return residual - limit * np.tanh(lean * np.sqrt(len(old)) * old / limit) @ people.variety
    return residual
