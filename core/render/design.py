"""The new face that a recipe asks for, before it is lit and given an expression. Video frames share it."""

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
from guise.core.render.person import relief_of, reshaping, shape_of, steered_residual
from guise.core.render.portraits import flat_portrait
from guise.core.render.sketch import Likeness

_KEPT_SIGMA = 1.15  # a kept attribute is drawn a little past its class, or a new identity would drown it
# At the check's greatest effort. A bolder face looks less natural, but it would otherwise be covered.
_SIGMA_GIVEN_UP, _BOLDER = 0.3, 0.45
# A drawn person who suits a class brings the rest of its shape, and more would be a caricature.
_OF_CLASS_SHAPE = {"gender": 0.85, "race": 0.45, "age": 0.45}
_DARKER = 0.3  # of the way to Black, since the sources' dark skin is lit more brightly than real photos'
_SURELY_MALE = 3  # the power of that share by which parts are picked


@dataclass(frozen=True, eq=False)
class Design:
    """The `new` face keeps the share `detail` of the photo, on top of what the face model makes of that:
    the `old` face, if any is kept. The photo `was` of these classes. `tone` (3,) is the change asked of the
    skin, and `shift` (controls, 3) moves the shape. `seed` decides the grain."""

    new: Likeness
    old: Likeness | None
    was: dict[str, dict[str, float]]
    detail: float
    tone: Array
    shift: Array
    keeps_spectacles: bool
    seed: int

    def gain(self, attribute: str, name: str) -> float:
        """How much more of a class the new face has than the old one, from -1 to 1."""
        return self.new.classes[attribute][name] - self.was[attribute][name]


@face_cache(8)
def _identity_vector(model: FaceModel, residual: bytes) -> Array:
    """The slow step, which no slider but identity's needs again."""
    return model.space.displace(np.pad(np.frombuffer(residual), (model.space.residual.start, 0)))


def sharpened(shares: Array) -> Array:
    """The reader's `shares` of one attribute, as they are kept: a face that is painted as doubtful as it was
    read would be read otherwise by the next viewer."""
    return shares**2 / (shares**2).sum()


def _for_picking(classes: Shares) -> Array:
    """A man without stubble still looks like a man. So in doubt, parts are picked as for a woman."""
    male = classes["gender"][CLASSES["gender"].index("male")] ** _SURELY_MALE
    return np.concatenate([*{**classes, "gender": np.array([1 - male, male])}.values()])


def _of(parameters: Array, subspace: slice) -> Array:
    """The `parameters`, with those of every other subspace at 0."""
    return parameters * np.isin(np.arange(len(parameters)), np.r_[subspace])


def _named(classes: Shares) -> dict[str, dict[str, float]]:
    return {name: dict(zip(CLASSES[name], shares.tolist(), strict=True)) for name, shares in classes.items()}


def _likeness(
    model: FaceModel, modes: Array, residual: Array, classes: Shares, own: float, boldness: float = 1
) -> Likeness:
    """A face of which the share `own` is the face model's plain drawing, as for someone who keeps their
    identity. The rest is from the codebook, if the model has one, times a `boldness`."""
    vector: Array = model.space.mean + model.space.displace_modes(modes)
    own, flow = own if model.codebook else 1, None
    if own:
        vector += own * _identity_vector(model, residual.astype(float).tobytes())
    if model.codebook and own < 1:
        person, share = model.person_of(residual), boldness * (1 - own)
        vector += share * model.codebook.texture(person, _for_picking(classes), len(vector))
        flow = share * model.codebook.flow(person)
    return Likeness(vector, flow, None, _named(classes), model.basis, boldness)


def _accented(new: Likeness, model: FaceModel, modes: Array, held: Array, detail: float) -> Likeness:
    """With the accents for its `modes`, less those that the share `detail` of the photo brings itself."""
    if model.codebook is None:
        return new
    wanted, own = (
        amounts_for(_named({name: model.space.shares(name, each) for name in CLASSES}))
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


@face_cache(32)
def design_of(traits: Traits, model: FaceModel, recipe: Recipe, attempt: Attempt) -> Design:
    """Apply a recipe to a face's parameters, and synthesise the result."""
    space, basis, detail = model.space, model.basis, edits.kept_detail(recipe)
    held = np.zeros_like(space.spread)
    for attribute in ATTRIBUTES:
        held = space.with_shares(held, attribute, sharpened(traits.shares(attribute)))
    effort, turn = edits.effort(attempt), edits.set_attributes(model, held, recipe) - held
    modes = edits.set_attributes(model, (_KEPT_SIGMA - _SIGMA_GIVEN_UP * effort) * held, recipe)
    apparent = {attribute: sharpened(shares) for attribute, shares in traits.apparent.items()}
    classes = _classes(apparent, traits.models, modes, recipe)
    residual = steered_residual(traits, recipe, attempt, classes, held, held + turn)

    boldness = 1 + _BOLDER * effort
    new = _likeness(model, modes, residual, classes, detail, boldness)
    new = _accented(new, model, modes, _KEPT_SIGMA * held, detail)
    if model.codebook and detail < 1 and (lean := edits.lean_of(recipe)):
        new = replace(new, relief=(1 - detail) * relief_of(traits, lean))

    shaped = sum(_of(turn, space.slices[name]) * share for name, share in _OF_CLASS_SHAPE.items())
    shift = basis.encoding.shape_of(space.displace_modes(detail * turn + (1 - detail) * shaped))
    shift += (1 - detail) * reshaping(traits, model, held, residual)
    old = None
    if detail:
        own = traits.parameters[space.residual]
        old = _likeness(model, _KEPT_SIGMA * held, own, apparent, 1)
        shift += detail * shape_of(model, residual - own)
    # Among the sources, the old and the men are darker. That is no reason to darken anyone.
    tone = basis.encoding.tone_of(space.displace_modes(_of(turn, space.slices["race"])))
    was = _named(apparent)
    tone *= 1 + _DARKER * max(new.classes["race"]["black"] - was["race"]["black"], 0)
    return Design(
        new,
        old,
        was,
        detail,
        tone,
        boldness * basis.proportions.held(shift),
        recipe.spectacles == "keep" or detail >= 0.5,
        recipe.seed + attempt.draw,
    )
