"""The new face that a recipe asks for, before it is lit and given an expression. Video frames share it."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from guise.core.analysis.traits import Shares, Traits, reader_knows, shares_in
from guise.core.caching import face_cache
from guise.core.detection.attributes import CLASSES
from guise.core.domain.arrays import Array
from guise.core.domain.attempt import Attempt
from guise.core.domain.recipe import ATTRIBUTES, Recipe
from guise.core.mmda import edits
from guise.core.mmda.accents import amounts_for
from guise.core.mmda.model import FaceModel
from guise.core.model_set import Models
from guise.core.render.portraits import flat_portrait
from guise.core.render.sketch import Likeness, relief_of

_KEPT_SIGMA = 1.15  # a kept attribute is drawn a little past its class, or a new identity would drown it
_SIGMA_GIVEN_UP, _SHAPE_ADDED = 0.3, 0.3  # at the check's greatest effort
_SURELY_MALE = 3  # the power of that share by which parts are picked
_BROAD_MODES = 25  # of shape; the rest move no point by a pixel
_FARTHEST_SHAPE = 1.2  # deviations over those, as for a distinctive real face
_OWN_SHAPE = 1.65  # the mesh leans towards the mean face, so it shows only part of what is to be taken away


@dataclass(frozen=True, eq=False)
class Design:
    """The `new` face keeps the share `detail` of the photo, on top of what the face model makes of that:
    the `old` face. `tone` (3,) is the change asked of the skin,
    and `shift` (controls, 3) moves the shape. `seed` decides the grain."""

    new: Likeness
    old: Likeness
    detail: float
    tone: Array
    shift: Array
    keeps_spectacles: bool
    seed: int

    def gain(self, attribute: str, name: str) -> float:
        """How much more of a class the new face has than the old one, from -1 to 1."""
        return self.new.classes[attribute][name] - self.old.classes[attribute][name]


@face_cache(8)
def _identity_vector(model: FaceModel, residual: bytes) -> Array:
    """The slow step, which no slider but identity's needs again."""
    return model.space.displace(np.pad(np.frombuffer(residual), (model.space.residual.start, 0)))


@face_cache(8)
def _relief(model: FaceModel, residual: bytes) -> Array:
    return relief_of(_identity_vector(model, residual), model.basis)


@functools.lru_cache(maxsize=2)
def _shape_spread(model: FaceModel) -> Array:
    """How far drawn people spread along each proportion, where real ones spread by 1."""
    space, basis = model.space, model.basis
    shapes = np.array([basis.proportions.measure(basis.encoding.shape_of(row)) for row in space.components])
    people = (model.people.variety @ space.rotation.T[space.residual] * space.spread) @ shapes
    return np.maximum(np.linalg.norm(people, axis=0), 0.4)


def sharpened(shares: Array) -> Array:
    """The reader's `shares` of one attribute, as they are kept: a face that is painted as doubtful as it was
    read would be read otherwise by the next viewer."""
    return shares**2 / (shares**2).sum()


def _for_picking(classes: Shares) -> Array:
    """A man without stubble still looks like a man. So in doubt, parts are picked as for a woman."""
    male = classes["gender"][CLASSES["gender"].index("male")] ** _SURELY_MALE
    return np.concatenate([*{**classes, "gender": np.array([1 - male, male])}.values()])


def _likeness(model: FaceModel, modes: Array, residual: Array, classes: Shares, own: float) -> Likeness:
    """A face of which the share `own` is the face model's plain drawing, as for someone who keeps their
    identity. The rest is from the codebook, if the model has one."""
    vector, flow, relief = model.space.mean + model.space.displace_modes(modes), None, None
    identity = _identity_vector(model, residual.astype(float).tobytes())
    if model.codebook and own < 1:
        person = model.person_of(residual)
        picked = model.codebook.texture(person, _for_picking(classes), len(vector))
        relief = (1 - own) * _relief(model, residual.astype(float).tobytes())
        identity, flow = own * identity + (1 - own) * picked, (1 - own) * model.codebook.flow(person)
    named = {name: dict(zip(CLASSES[name], shares.tolist(), strict=True)) for name, shares in classes.items()}
    return Likeness(vector + identity, flow, relief, named, model.basis)


def _accented(new: Likeness, model: FaceModel, modes: Array, held: Array, detail: float) -> Likeness:
    """With the accents for its `modes`, less those that the share `detail` of the photo brings itself."""
    if model.codebook is None:
        return new
    wanted, own = (
        amounts_for(
            {name: dict(zip(CLASSES[name], model.space.shares(name, each), strict=True)) for name in CLASSES}
        )
        for each in (modes, held)
    )
    return replace(new, codebook=model.codebook, amounts=np.maximum(wanted - np.float32(detail) * own, 0))


def _classes(old: Shares, models: Models, modes: Array, recipe: Recipe) -> Shares:
    """The reader's classes for the new face. For a class of a user's own, the reader is shown the model's."""
    classes, model = dict(old), models.face_model
    for attribute in recipe.targets:
        if reader_knows(model, attribute):
            classes[attribute] = model.space.likely_shares(attribute, modes)
        else:
            read = shares_in(models.reader.read(flat_portrait(model, modes), model.basis.reference.shape))
            classes[attribute] = sharpened(read[attribute])
    return classes


def _towards(traits: Traits, attempt: Attempt) -> Array | None:
    """The change of person that makes a face more like the old one. None under a user's face model."""
    steering = traits.models.face_model.steering_for(traits.models.built_in.id)
    template = traits.template if attempt.lean is None else np.array(attempt.lean)
    classes = np.concatenate([*traits.apparent.values()])
    return steering.towards(template, classes, edits.effort(attempt)) if steering else None


def _shift(traits: Traits, model: FaceModel, held: Array, residual: Array, identity: Array) -> Array:
    """The moves that give a face, whose attributes are `held`, the shape of a new identity."""
    encoding, proportions = model.basis.encoding, model.basis.proportions
    before = proportions.measure(traits.outline - encoding.shape_of(model.space.displace_modes(held)))
    after = proportions.measure(encoding.shape_of(identity)) / _shape_spread(model)
    after /= max(np.sqrt(np.mean(after[:_BROAD_MODES] ** 2)) / _FARTHEST_SHAPE, 1)
    return proportions.between(_OWN_SHAPE * before, after) + proportions.build(model.person_of(residual))


@face_cache(32)
def design_of(traits: Traits, model: FaceModel, recipe: Recipe, attempt: Attempt) -> Design:
    """Apply a recipe to a face's parameters, and synthesise the result."""
    space, basis, detail = model.space, model.basis, edits.kept_detail(recipe)
    held = np.zeros_like(space.spread)
    for attribute in ATTRIBUTES:
        held = space.with_shares(held, attribute, sharpened(traits.shares(attribute)))
    effort = edits.effort(attempt)
    modes = edits.set_attributes(model, (_KEPT_SIGMA - _SIGMA_GIVEN_UP * effort) * held, recipe)
    residual = edits.new_residual(model, traits.parameters, recipe, attempt, _towards(traits, attempt))
    identity = _identity_vector(model, residual.astype(float).tobytes())
    own = (
        _identity_vector(model, traits.parameters[space.residual].astype(float).tobytes())
        if detail
        else identity
    )

    apparent = {attribute: sharpened(shares) for attribute, shares in traits.apparent.items()}
    classes = _classes(apparent, traits.models, modes, recipe)
    new = _accented(
        _likeness(model, modes, residual, classes, detail), model, modes, _KEPT_SIGMA * held, detail
    )
    old = _likeness(
        model, _KEPT_SIGMA * held, traits.parameters[space.residual] if detail else residual, apparent, 1
    )

    turn = edits.set_attributes(model, held, recipe) - held
    shift = basis.encoding.shape_of(space.displace_modes(turn) + detail * (identity - own))
    shift = shift + (1 - detail) * (1 + _SHAPE_ADDED * effort) * _shift(
        traits, model, held, residual, identity
    )
    # Among the sources, the old and the men are darker. That is no reason to darken anyone.
    race = turn * np.isin(np.arange(len(turn)), np.r_[space.slices["race"]])
    tone, spectacles = (
        basis.encoding.tone_of(space.displace_modes(race)),
        recipe.spectacles == "keep" or detail >= 0.5,
    )
    return Design(
        new,
        old,
        detail,
        tone,
        basis.proportions.held(shift),
        spectacles,
        recipe.seed + attempt.draw,
    )
