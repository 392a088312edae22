"""Who a new face is: its identity, and the relief and the shape that this stands for."""

import functools

import numpy as np

from guise.core.analysis.relief import RELIEF_FILE, load_relief
from guise.core.analysis.traits import Shares, Traits
from guise.core.domain.arrays import Array
from guise.core.domain.attempt import Attempt
from guise.core.domain.recipe import Recipe
from guise.core.mmda import edits
from guise.core.mmda.model import FaceModel

# Deviations by which a drawn person suits a class that is kept, and further for a whole change of class.
_SUITS_KEPT, _SUITS_CHANGED = 1.0, 3.0
_RELIEF_LEAN = 3.1  # for a lean of 1; the old face's relief is read only in part
_BROAD_MODES = 25  # of shape; the rest move no point by a pixel
_FARTHEST_SHAPE = 1.2  # deviations over those, as for a distinctive real face
_OWN_SHAPE = 1.25  # the mesh leans towards the mean face, so it shows only part of what is to be taken away


def steered_residual(
    traits: Traits, recipe: Recipe, attempt: Attempt, classes: Shares, held: Array, asked: Array
) -> Array:
    """The new identity. Under the shipped model it is steered, and a drawn one suits its `classes`.

    Hair and build still speak for the parameters that were `held`, so a change to those `asked` needs more.
    """
    model, effort = traits.models.face_model, edits.effort(attempt)
    if (steering := model.steering_for(traits.models.built_in.id)) is None:
        return edits.new_residual(model, traits.parameters, recipe, attempt)
    template = traits.template if attempt.lean is None else np.array(attempt.lean)
    towards = steering.towards(template, np.concatenate([*traits.apparent.values()]), effort)
    drawn = edits.is_drawn(recipe) * (1 - edits.kept_detail(recipe))
    residual = edits.new_residual(model, held if drawn == 1 else traits.parameters, recipe, attempt, towards)
    change = [model.space.shares(name, asked) - model.space.shares(name, held) for name in classes]
    suits = _SUITS_KEPT * np.concatenate([*classes.values()]) + _SUITS_CHANGED * np.concatenate(change)
    share = drawn * (1 - effort)
    return residual + share * steering.suiting(model.person_of(residual), suits) @ model.people.variety


def relief_of(traits: Traits, lean: float) -> Array:
    """The opposite of the old face's. A random one would look like stains, and hide little."""
    return traits.models.shipped(load_relief, RELIEF_FILE).drawn(-_RELIEF_LEAN * lean * traits.relief)


@functools.lru_cache(maxsize=2)
def _shapes(model: FaceModel) -> Array:
    """The shape (controls, 3) that each of a residual's numbers stands for."""
    space = model.space
    shapes = np.array([model.basis.encoding.shape_of(row) for row in space.components])
    return np.tensordot(space.rotation.T[space.residual] * space.spread, shapes, 1)


@functools.lru_cache(maxsize=2)
def _shape_spread(model: FaceModel) -> Array:
    """How far drawn people spread along each proportion, where real ones spread by 1."""
    people = model.people.variety @ [*map(model.basis.proportions.measure, _shapes(model))]
    return np.maximum(np.linalg.norm(people, axis=0), 0.4)


def shape_of(model: FaceModel, residual: Array) -> Array:
    return np.tensordot(residual, _shapes(model), 1)


def reshaping(traits: Traits, model: FaceModel, held: Array, residual: Array) -> Array:
    """The moves that give a face, whose attributes are `held`, the shape of a new identity."""
    encoding, proportions = model.basis.encoding, model.basis.proportions
    before = proportions.measure(traits.outline - encoding.shape_of(model.space.displace_modes(held)))
    after = proportions.measure(shape_of(model, residual)) / _shape_spread(model)
    after /= max(np.sqrt(np.mean(after[:_BROAD_MODES] ** 2)) / _FARTHEST_SHAPE, 1)
    return proportions.between(_OWN_SHAPE * before, after) + proportions.build(model.person_of(residual))
