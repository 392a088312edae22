"""The new face that a recipe asks for, before it is lit and given an expression. Video frames share it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from core.analysis.analysis import Gist
from core.analysis.look import Look
from core.arrays import Array
from core.caching import face_cache
from core.geometry.zones import Zones, blur, tinted
from core.mmda import edits
from core.mmda.accents import Accents, amounts_between
from core.mmda.model import FaceModel
from core.recipe import Recipe
from core.render.traits import Traits

# The mesh leans towards the mean face, so it shows only part of a difference in shape.
_ATTRIBUTE_SHAPE, _IDENTITY_SHAPE = 1.35, 1.3
_OWN_SHAPE = 0.4  # of the face's own shape is also reversed, for each unit of counterweight
# A recogniser aligns on the features. Spreading them shows it the hair and outline, which stay, at another
# scale.
_SPREAD = 0.13
_TONE_GAIN = 1.25  # the training photos' cameras evened out exposure
_LIP_FADE = 0.15  # redness that lips lose as the skin darkens, or they would look painted
_DARKEST, _BRIGHTEST, _MOST_COLOUR = 0.45, 0.3, 0.1  # log units by which identity may change a spot
_IDENTITY_COLOUR = np.array([1, 0.5, 0.35], np.float32)  # the training photos' coloured light is not identity
_PAINTED_ACCENT = 1.35  # a painted face has no fine shading of its own for an accent to build on
_ACCENT_DEPTH = ((1.2, 1.7), (1, 0.65))  # by the face's scale: much enlarged, an accent looks like wax
_CROWDING = 0.3  # several accents at once overdo a face, so each gives way by this power of their sum
_ACCENT_BLUR = ((0.18, 0.3), (1.3, 0.3))  # canvas pixels, by the photo's sharpness
NOTHING = np.zeros(0, np.float32)


@dataclass(frozen=True, eq=False)
class Design:
    """Textures are on the canvas, in log opponent colour, and are `NOTHING` where the recipe has no use for
    them.

    `change` is what the attributes do, and `tone` (3,) what they ask of the skin. `gain` is that with the
    change of identity, for the share `detail` of the photo that stays. `face` is the new identity with the
    old attributes, to be painted with `opacity`. `contrast` (3,) scales a texture to the photo. `shift`
    (controls, 3) moves the shape.
    """

    change: Array
    tone: Array
    gain: Array
    detail: float
    face: Array
    opacity: Array
    contrast: Array
    traits: Traits
    shift: Array


def _features(identity: Array, zones: Zones) -> Array:
    """An identity's texture, held to what reads as features and not as paint."""
    lightness, redness, yellowness = cv2.split(tinted(identity, _IDENTITY_COLOUR))
    lightness -= zones.beard * blur(lightness, 4)  # or anyone might get the shadow of a moustache
    limit = np.where(lightness > 0, np.float32(_BRIGHTEST), np.float32(_DARKEST))
    colour = [_MOST_COLOUR * np.tanh(plane / _MOST_COLOUR) for plane in (redness, yellowness)]
    return cv2.merge([plane * zones.identity for plane in (limit * np.tanh(lightness / limit), *colour)])


def _accent(accents: Accents, amounts: Array, look: Look, detail: float) -> tuple[Array, Array]:
    """The accents' change of texture and of shape, as strong and as crisp as this photo can take."""
    texture, shape = accents.of(amounts / max(amounts.sum(), 1) ** _CROWDING)
    depth = np.interp(detail, (0, 1), (_PAINTED_ACCENT, 1)) * np.interp(look.scale, *_ACCENT_DEPTH)
    texture = blur(texture, float(np.interp(look.sharpness, *_ACCENT_BLUR)))
    return tinted(texture, np.array([depth, look.colour, look.colour])), shape


@face_cache(8)
def _new_identity(gist: Gist, model: FaceModel, recipe: Recipe) -> tuple[Array, Array]:
    """The texture and the shape's moves for a `recipe` without targets: no other slider changes them."""
    space, encoding, proportions = model.space, model.basis.encoding, model.basis.proportions
    edit, lean = edits.apply(model, gist.parameters, recipe), edits.counterweight_of(recipe)
    attributes = space.displace_modes(gist.parameters)
    identity = encoding.decode(space.displace(space.residual_of(edit.parameters)))
    texture = encoding.decode(space.mean + attributes).texture + _features(
        identity.texture, model.basis.zones
    )
    before = proportions.measure(gist.outline - encoding.shape_of(attributes))
    after = _IDENTITY_SHAPE * proportions.measure(identity.shape) - _OWN_SHAPE * lean * before
    shift = (1 - edit.detail) * proportions.between(before, after)
    return texture, shift + _SPREAD * min(lean, 1) * proportions.spread


@face_cache(32)
def design_of(gist: Gist, model: FaceModel, recipe: Recipe) -> Design:
    """Apply a recipe to a face's parameters, and synthesise the difference."""
    space, zones, encoding = model.space, model.basis.zones, model.basis.encoding
    own, look = gist.parameters, gist.look
    edit = edits.apply(model, own, recipe)
    traits = Traits.between(model, own, edit.parameters, edit.detail)
    contrast = look.contrast * np.array([1, look.colour, look.colour], np.float32)

    turn = space.displace_modes(edit.parameters - own)
    weathered = space.displace_modes(traits.weathering * edits.axis(model, "age", "young", "old")[1])
    turned = encoding.decode(turn + weathered)
    change = tinted(traits.texture(turned.texture, zones), contrast / look.contrast**0.5)
    shift = _ATTRIBUTE_SHAPE * turned.shape
    if model.accents is not None and turn.any():
        accent, bend = _accent(model.accents, amounts_between(space, own, edit.parameters), look, edit.detail)
        change, shift = change + accent, shift + bend
    tone = _TONE_GAIN * encoding.tone_of(turn)
    change[..., 1] += _LIP_FADE * look.colour * np.clip(tone[0], -0.7, 0) * zones.lips

    gain = change if edit.detail or turn.any() else NOTHING
    if edit.detail and (swap := space.residual_of(edit.parameters - own)).any():
        swapped = encoding.decode(space.displace(swap))
        gain = change + tinted(swapped.texture, edit.detail * contrast * _IDENTITY_COLOUR)
        shift = shift + edit.detail * swapped.shape

    retouched = traits.painted_out(zones) * (1 - gist.spectacles * zones.sockets)
    opacity, face = 1 - edit.detail * (1 - retouched), NOTHING
    if opacity.any():
        texture, moves = _new_identity(gist, model, replace(recipe, gender=None, race=None, age=None))
        face, shift = tinted(texture, contrast), shift + moves
    shift = model.basis.proportions.held(shift)
    return Design(change, tone, gain, edit.detail, face, opacity, contrast, traits, shift)
