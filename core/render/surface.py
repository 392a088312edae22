"""An edit, worked out on the reference canvas: what to multiply the photo by, and what to paint over it."""

from dataclasses import dataclass

import cv2
import numpy as np

from core.analysis.analysis import Study
from core.analysis.look import sharpness_of
from core.arrays import Array
from core.geometry import expression
from core.geometry.reference import HEIGHT, WIDTH
from core.geometry.zones import Zones, blur, ramp, shrink
from core.mmda import edits
from core.mmda.model import FaceModel
from core.recipe import Recipe
from core.render.light import light_on, shine_on
from core.render.tone import retone, spare_highlights, tone_change

_COLOUR_LIMIT = np.array([0.7, 0.12, 0.12], np.float32)  # log units by which an attribute may change a spot
_FEATURE_LIMIT = np.array([0.4, 0.1, 0.1], np.float32)
_IDENTITY_COLOUR = np.array([1, 0.5, 0.35], np.float32)  # the training photos' coloured light is not identity


@dataclass(frozen=True, eq=False)
class Surface:
    """In log opponent colour, the result is `photo + gain + tone`, and `paint` where `opacity` is 1.

    `showing` marks where the face is not hidden, and `brows` how dense the painted brow hair is. `lines` and
    `stubble` are amounts of those details, and `shift` (controls, 3) moves the shape, in canvas pixels.
    """

    gain: Array
    tone: Array
    paint: Array
    opacity: Array
    showing: Array
    brows: Array
    lines: float
    stubble: float
    shift: Array


def _lined(oldness: float) -> float:
    return float(np.interp(oldness, (-0.6, 0.2, 1, 2, 3), (0, 0.2, 0.6, 1.25, 1.5)))


def _bearded(maleness: float) -> float:
    return float(np.interp(maleness, (0.2, 1, 2, 3), (0, 0.3, 1, 1.2)))


def _focus(texture: Array, sharpness: float) -> Array:
    """Sharpen or soften a painted face until it is about as crisp as the photo."""
    lightness = texture[..., 0]
    ratio = sharpness / sharpness_of(lightness)
    if ratio < 0.9:
        return blur(texture, float(np.interp(ratio, (0.45, 0.9), (2.2, 0.5))))
    texture[..., 0] += min(1.5 * (ratio - 0.9), 0.9) * (lightness - blur(lightness, 1.1))
    return texture


def _clean_shaven(change: Array, zones: Zones, amount: float) -> Array:
    """Old men's beards are part of the mean of "old". Take that shade out of a change, and leave its lines."""
    broad = cv2.resize(blur(shrink(change, 4), 1.2), (WIDTH, HEIGHT))
    return change - broad * (amount * zones.beard)[..., None]


def surface_of(study: Study, model: FaceModel, recipe: Recipe) -> Surface:
    """Apply a recipe to a face's parameters, and synthesise the difference."""
    basis, space, zones, look = model.basis, model.space, model.basis.zones, study.look
    photo = study.sample.appearance
    own, edit = study.parameters, edits.apply(model, study.parameters, recipe)
    attributes, identity = np.zeros((2, len(own)), np.float32)
    attributes[: space.residual.start] = edit.parameters[: space.residual.start]
    identity[space.residual] = edit.parameters[space.residual]
    step = attributes.copy()
    step[: space.residual.start] -= own[: space.residual.start]
    vectors = space.displace(np.array([step, attributes, identity, edit.parameters - own - step]))
    turn = basis.encoding.decode(vectors[0])
    shapes = [basis.encoding.shape_of(vector) for vector in vectors]
    shift = edit.detail * (shapes[0] + shapes[3]) + (1 - edit.detail) * (
        shapes[1] + shapes[2] - study.outline
    )

    was_old, is_old = (edits.leaning(model, y, "age", "young", "old") for y in (own, attributes))
    was_male, is_male = (edits.leaning(model, y, "gender", "female", "male") for y in (own, attributes))
    # A beard or a wrinkle is one person's detail, so no change of the mean removes it: it is painted out.
    shaved = float(np.clip((was_male - is_male) / 2, 0, 1) * np.clip(0.5 - is_male, 0, 1))
    smoothed = float(np.clip(max(was_old - is_old, 0) / 2.5 + 0.4 * shaved, 0, 0.95))
    lines = _lined(is_old) - edit.detail * min(_lined(was_old), _lined(is_old)) * (
        0.5 if is_old > was_old + 1 else 1
    )
    stubble = _bearded(is_male) - edit.detail * min(_bearded(was_male), _bearded(is_male))

    strength = look.contrast * np.array([1, look.colour, look.colour], np.float32)
    showing = np.maximum(study.visible, shaved * zones.beard) * (1 - study.shades) * zones.face
    change = _COLOUR_LIMIT * np.tanh(turn.texture / _COLOUR_LIMIT)
    change = _clean_shaven(change, zones, float(np.interp(is_male, (-0.5, 1.5), (0.85, 0.25))))
    layer = basis.wrinkles[recipe.seed % len(basis.wrinkles)]
    change[..., 0] += 1.3 * lines * (layer - 0.6 * basis.wrinkles.mean(axis=0)) * zones.skin
    change[..., 0] -= 0.13 * stubble * zones.beard
    change[..., 1:] -= (0.03 * stubble * zones.beard)[..., None]
    change *= strength
    tone = tone_change(turn.tone, photo.tone, basis.skin_line, look.colour)

    gain = change
    if edit.detail and vectors[3].any():
        gain = gain + edit.detail * basis.encoding.decode(vectors[3]).texture * strength * _IDENTITY_COLOUR
    gain = gain * showing[..., None]
    if gain.any():
        spare_highlights(gain, photo.texture + photo.tone + tone)

    retouched = np.maximum(smoothed * zones.skin * (1 - zones.nose), shaved * zones.beard)
    retouched *= 1 - study.spectacles * zones.frames
    opacity = (1 - edit.detail * (1 - retouched)) * showing
    paint = brows = np.zeros(0, np.float32)
    if opacity.any():
        plain = (
            space.mean
            + vectors[1]
            - vectors[0]
            + study.sample.expression.astype(np.float32) @ basis.expressions
        )
        face = basis.encoding.decode(plain).texture
        features = basis.encoding.decode(vectors[2]).texture * _IDENTITY_COLOUR
        face = (
            face + _FEATURE_LIMIT * np.tanh(features / _FEATURE_LIMIT) * zones.identity[..., None]
        ) * strength
        bare = zones.skin * study.visible * (1 - study.shades) * (1 - shaved * zones.beard)
        bare = bare * (1 - 0.8 * study.spectacles * zones.frames)
        light = light_on(
            photo.texture - face, bare, basis.reference.inside, faithful=edit.detail * (1 - smoothed / 2)
        )
        shine = shine_on(face + light, photo.texture, bare * (1 - study.spectacles * zones.frames))
        light += shine[..., None] * np.array([1, *(-0.9 * photo.tone[1:])], np.float32)
        face = _focus(face + change, look.sharpness)
        # Whatever the edit, a brow is darker than the skin around it.
        face[..., 0] -= zones.brows * np.maximum(face[..., 0] - (0.45 * basis.typical[..., 0] + 0.05), 0)
        brows = zones.brows * ramp(blur(face[..., 0], 6) - face[..., 0], -0.03, 0.25)
        lit = photo.tone + light + retone(light, tone)
        spare_highlights(face, lit)
        paint = face + lit
    shift = expression.respect(photo.shape, shift)
    return Surface(
        gain, tone, paint, opacity, showing, brows, lines * look.contrast, stubble * look.contrast, shift
    )
