"""An edit, worked out on the reference canvas: what to multiply the photo by, and what to paint over it."""

from dataclasses import dataclass

import numpy as np

from core.analysis.analysis import Study
from core.analysis.look import sharpness_of
from core.arrays import Array
from core.geometry import expression
from core.geometry.zones import blur, ramp
from core.mmda import edits
from core.mmda.model import Basis, FaceModel
from core.recipe import Recipe
from core.render.light import light_on, shine_on
from core.render.tone import retone, spare_highlights, tone_change
from core.render.traits import Traits

_SHAPE_GAIN = 1.6  # the mesh leans towards the mean face, so it shows only part of a difference in shape
_TONE_GAIN = 1.15  # the training photos' cameras evened out exposure
_FEATURE_LIMIT = np.array([0.4, 0.1, 0.1], np.float32)  # log units by which identity may change a spot
_IDENTITY_COLOUR = np.array([1, 0.5, 0.35], np.float32)  # the training photos' coloured light is not identity
_NOTHING = np.zeros(0, np.float32)


@dataclass(frozen=True, eq=False)
class Surface:
    """In log opponent colour, the result is `photo + gain + tone`, and `paint` where `opacity` is 1.

    `showing` marks where the face is not hidden, and `brows` how dense the painted brow hair is. `paint` and
    `brows` are empty when nothing is painted. `shift` (controls, 3) moves the shape, in canvas pixels.
    """

    gain: Array
    tone: Array
    paint: Array
    opacity: Array
    showing: Array
    brows: Array
    traits: Traits
    variant: int
    shift: Array


def _focus(texture: Array, sharpness: float) -> Array:
    """Sharpen or soften a painted face until it is about as crisp as the photo."""
    lightness = texture[..., 0]
    ratio = sharpness / sharpness_of(lightness)
    if ratio < 0.85:
        return blur(texture, float(np.interp(ratio, (0.45, 0.85), (1.8, 0.5))))
    texture[..., 0] += min(1.8 * (ratio - 0.85), 1.0) * (lightness - blur(lightness, 1.1))
    return texture


def _painted(
    study: Study, basis: Basis, face: Array, change: Array, tone: Array, traits: Traits, detail: float
) -> tuple[Array, Array]:
    """Light a synthesised `face` as the photo is lit, and then apply the attributes' `change` and `tone`."""
    zones, photo = basis.zones, study.sample.appearance
    bare = zones.skin * study.visible * (1 - study.shades) * (1 - traits.shaved * zones.beard)
    frames = study.spectacles * zones.frames
    faithful = detail * (1 - traits.smoothed / 2)
    light = light_on(
        photo.texture - face, bare * (1 - 0.8 * frames), basis.reference.inside, faithful=faithful
    )
    shine = shine_on(face + light, photo.texture, bare * (1 - frames))
    light += shine[..., None] * np.array([1, *(-0.9 * photo.tone[1:])], np.float32)
    face = _focus(face, study.look.sharpness) + change
    # Whatever the edit, a brow is darker than the skin around it.
    face[..., 0] -= zones.brows * np.maximum(face[..., 0] - (0.45 * basis.typical[..., 0] + 0.05), 0)
    brows = zones.brows * ramp(blur(face[..., 0], 6) - face[..., 0], -0.03, 0.25)
    lit = photo.tone + light + retone(light, tone)
    spare_highlights(face, lit)
    return face + lit, brows


def surface_of(study: Study, model: FaceModel, recipe: Recipe) -> Surface:
    """Apply a recipe to a face's parameters, and synthesise the difference."""
    basis, space, zones, look = model.basis, model.space, model.basis.zones, study.look
    photo, own, decode = study.sample.appearance, study.parameters, basis.encoding.decode
    edit = edits.apply(model, own, recipe)
    in_residual = np.arange(len(own)) >= space.residual.start
    traits = Traits.between(model, own, edit.parameters, edit.detail)
    step = edit.parameters - own
    weathering = traits.weathering * edits.axis(model, "age", "young", "old")[1]
    parts = (
        own * ~in_residual,
        step * ~in_residual,
        weathering,
        edit.parameters * in_residual,
        step * in_residual,
    )
    attributes, turn, weathered, identity, swap = space.displace(np.array(parts))
    strength = look.contrast * np.array([1, look.colour, look.colour], np.float32)
    showing = np.maximum(study.visible, traits.shaved * zones.beard) * (1 - study.shades) * zones.face

    turned = decode(turn + weathered)
    change = traits.texture(turned.texture, zones) * (strength / look.contrast**0.5)
    tone = tone_change(_TONE_GAIN * basis.encoding.tone_of(turn), photo.tone, basis.skin_line, look.colour)
    gain = (
        change + edit.detail * decode(swap).texture * strength * _IDENTITY_COLOUR
        if edit.detail and swap.any()
        else change
    )
    gain = gain * showing[..., None]
    spare_highlights(gain, photo.texture + photo.tone + tone)

    retouched = traits.painted_out(zones) * (1 - study.spectacles * zones.sockets)
    opacity = (1 - edit.detail * (1 - retouched)) * showing
    paint = brows = _NOTHING
    if opacity.any():
        plain = decode(
            space.mean + attributes + study.sample.expression.astype(np.float32) @ basis.expressions
        )
        features = _FEATURE_LIMIT * np.tanh(decode(identity).texture * _IDENTITY_COLOUR / _FEATURE_LIMIT)
        face = (plain.texture + features * zones.identity[..., None]) * strength
        paint, brows = _painted(study, basis, face, change, tone, traits, edit.detail)

    shape_of = basis.encoding.shape_of
    reshaped = edit.detail * shape_of(swap) + (1 - edit.detail) * (
        shape_of(attributes + identity) - study.outline
    )
    shift = expression.respect(photo.shape, _SHAPE_GAIN * turned.shape + reshaped)
    return Surface(gain, tone, paint, opacity, showing, brows, traits, recipe.seed, shift)
