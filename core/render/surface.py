"""An edit, worked out on the reference canvas: what to multiply the photo by, and what to paint over it."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from core.analysis.analysis import Study
from core.analysis.look import sharpness_of
from core.arrays import Array
from core.geometry import expression
from core.geometry.zones import blur, ramp
from core.mmda.model import Basis, FaceModel
from core.recipe import Recipe
from core.render.design import NOTHING, Design, design_of
from core.render.light import light_on, shine_on
from core.render.tone import retone, spare_highlights, tone_change
from core.render.traits import Traits


@dataclass(frozen=True, eq=False)
class Surface:
    """In log opponent colour, the result is `photo + gain + tone`, and `paint` where `opacity` is 1.

    `showing` marks where the face is not hidden, and `brows` how dense the painted brow hair is. `gain`,
    `paint` and `brows` are empty when unused. `shift` (controls, 3) moves the shape, in canvas pixels.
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


@functools.lru_cache(maxsize=2)
def _expressions(basis: Basis) -> Array:
    """The texture that each expression term adds, flattened."""
    return np.array([basis.encoding.decode(term).texture.ravel() for term in basis.expressions])


def _painted(study: Study, basis: Basis, design: Design, tone: Array) -> tuple[Array, Array]:
    """Give the new face the photo's expression and light, and then the attributes' change and `tone`."""
    zones, photo, gist, traits = basis.zones, study.sample.appearance, study.gist, design.traits
    expressed = study.sample.expression.astype(np.float32) @ _expressions(basis)
    face = design.face + cv2.transform(expressed.reshape(design.face.shape), np.diag(design.contrast))
    bare = zones.skin * study.visible * (1 - gist.shades) * (1 - traits.shaved * zones.beard)
    frames = gist.spectacles * zones.frames
    faithful = design.detail * (1 - traits.smoothed / 2)
    light = light_on(photo.texture - face, bare * (1 - 0.8 * frames), basis, faithful=faithful)
    shine = shine_on(face + light, photo.texture, bare * (1 - frames))
    light += cv2.merge([shine * share for share in (1, *(-0.9 * photo.tone[1:]))])
    lightness, *colour = cv2.split(_focus(face, gist.look.sharpness) + design.change)
    # Whatever the edit, a brow is darker than the skin around it.
    lightness -= zones.brows * np.maximum(lightness - (0.45 * basis.typical[..., 0] + 0.05), 0)
    brows = zones.brows * ramp(blur(lightness, 6) - lightness, -0.03, 0.25)
    face, lit = cv2.merge([lightness, *colour]), photo.tone + light + retone(light, tone)
    spare_highlights(face, lit)
    return face + lit, brows


def surface_of(study: Study, model: FaceModel, recipe: Recipe) -> Surface:
    """Fit a recipe's new face to one picture of the old one."""
    basis, zones, photo, gist = model.basis, model.basis.zones, study.sample.appearance, study.gist
    design = design_of(gist, model, recipe)
    showing = np.maximum(study.visible, design.traits.shaved * zones.beard) * (1 - gist.shades) * zones.face
    tone = tone_change(design.tone, photo.tone, basis.skin_line, gist.look.colour)
    gain = design.gain
    if gain.size:
        gain = gain * cv2.merge([showing] * 3)
        spare_highlights(gain, photo.texture + (photo.tone + tone))
    paint, brows = _painted(study, basis, design, tone) if design.face.size else (NOTHING, NOTHING)
    shift = expression.respect(photo.shape, design.shift)
    return Surface(
        gain, tone, paint, design.opacity * showing, showing, brows, design.traits, recipe.seed, shift
    )
