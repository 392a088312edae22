"""An edit, worked out on the reference canvas: what to multiply the photo by, and what to paint over it."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from core.analysis.analysis import Study
from core.analysis.look import sharpness_of
from core.arrays import Array
from core.caching import face_cache
from core.geometry import expression
from core.geometry.reference import WIDTH
from core.geometry.zones import Zones, blur, grow, ramp, tinted
from core.mmda.model import Basis, FaceModel
from core.recipe import Recipe
from core.render.design import NOTHING, Design, design_of
from core.render.light import light_on, shine_on
from core.render.tone import retone, spare_highlights, tone_change, unclipped
from core.render.traits import Traits

# Log odds of spectacles over which rims are painted out even where they look like hair, and arms are removed.
# The second does little harm to a bare face, so it starts where half of the faces wear none.
_RIM_ODDS, _ARM_ODDS = (-1.5, 0.0), (-4.2, -3.4)
_EYES_FOLLOW, _EYE_LIFT = 0.75, (-0.2, 0.3)  # a share, and limits in log units
_RIM = 8  # canvas pixels around dark lenses, for their frame and its shadow


@dataclass(frozen=True, eq=False)
class Surface:
    """In log opponent colour, the result is `photo + gain + tone`, and `paint` where `opacity` is 1.

    `showing` marks where the face is not hidden, `brows` how dense the painted brow hair is, and `eyes` by
    what share the kept eyes brighten. These two, `gain` and `paint` are empty when unused. `unframed` is how
    far spectacles come off, and `unshaded` how far the eyes are painted too, because dark glasses hid the
    photo's. `shift` (controls, 3) moves the shape, in canvas pixels.
    """

    gain: Array
    tone: Array
    paint: Array
    opacity: Array
    showing: Array
    brows: Array
    eyes: Array
    traits: Traits
    unframed: float
    unshaded: float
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


def _painted(study: Study, basis: Basis, design: Design, tone: Array, shaded: Array) -> tuple[Array, Array]:
    """Give the new face the photo's expression and light, and then the attributes' change and `tone`. What is
    `shaded` tells nothing of the light."""
    zones, photo, gist, traits = basis.zones, study.sample.appearance, study.gist, design.traits
    expressed = study.sample.expression.astype(np.float32) @ _expressions(basis)
    face: Array = design.face + tinted(expressed.reshape(design.face.shape), design.contrast)
    bare = zones.skin * study.visible * (1 - shaded) * (1 - traits.shaved * zones.beard)
    frames = gist.spectacles * zones.frames
    faithful = design.detail * (1 - traits.smoothed / 2)
    light = light_on(
        unclipped(photo.texture - face, photo, bare), bare * (1 - 0.8 * frames), basis, faithful=faithful
    )
    shine = shine_on(face + light, photo.texture, bare * (1 - frames))
    light += cv2.merge([shine * share for share in (1, *(-0.9 * photo.tone[1:]))])
    lightness, *colour = cv2.split(cv2.add(_focus(face, gist.look.sharpness), design.change))
    # Whatever the edit, a brow is darker than the skin around it.
    lightness -= zones.brows * np.maximum(lightness - (0.65 * basis.typical[..., 0] + 0.05), 0)
    brows = zones.brows * ramp(blur(lightness, 6) - lightness, -0.03, 0.25)
    face, lit = cv2.merge([lightness, *colour]), tinted(light + retone(light, tone), plus=photo.tone)
    spare_highlights(face, lit)
    return face + lit, brows


def _eye_light(study: Study, paint: Array, opacity: Array, tone: Array, zones: Zones) -> Array:
    """The kept eyes follow the light on their new lids, or eyes from deep sockets would look like holes."""
    photo = study.sample.appearance
    lift = (paint[..., 0] - photo.texture[..., 0] - (photo.tone[0] + tone[0])) * opacity
    sides = zip(np.hsplit(lift, 2), np.hsplit(zones.lids, 2), strict=True)
    lifts = np.clip([_EYES_FOLLOW * np.vdot(side, lids) / lids.sum() for side, lids in sides], *_EYE_LIFT)
    return zones.eyes * np.repeat(np.expm1(lifts), WIDTH // 2).astype(np.float32)


def surface_of(study: Study, model: FaceModel, recipe: Recipe) -> Surface:
    """Fit a recipe's new face to one picture of the old one. Frames that share a texture share the result,
    so it must not be changed."""
    return _surface(study.measured, model, recipe)


@face_cache(24)
def _surface(study: Study, model: FaceModel, recipe: Recipe) -> Surface:
    basis, zones, photo, gist = model.basis, model.basis.zones, study.sample.appearance, study.gist
    design = design_of(gist, model, recipe)
    # A recogniser matches dark glasses to themselves, so they come off. Half off, they would be a ghost.
    dark = float(gist.shades.max())
    unshaded = 0.0 if design.detail else dark
    shaded = blur(grow(gist.shades, _RIM), 2) if unshaded else gist.shades
    rims, unframed = (
        max(float(np.interp(gist.odds, odds, (0, 1)) * (1 - design.detail) * (1 - dark)), unshaded)
        for odds in (_RIM_ODDS, _ARM_ODDS)
    )
    cleared = np.maximum(design.traits.shaved * zones.beard, rims * zones.sockets * (1 - zones.forehead))
    showing = np.maximum(study.visible, cleared)
    showing = (np.maximum(showing, shaded) if unshaded else showing * (1 - shaded)) * zones.face
    tone = tone_change(design.tone, photo.tone, basis.skin_line, gist.look.colour)
    gain = design.gain
    if gain.size:
        gain = gain * cv2.merge([showing] * 3)
        spare_highlights(gain, tinted(photo.texture, plus=photo.tone + tone))
    opacity, paint, brows, eyes = design.opacity * showing, NOTHING, NOTHING, NOTHING
    if design.face.size:
        paint, brows = _painted(study, basis, design, tone, shaded)
        eyes = _eye_light(study, paint, opacity, tone, zones)
    shift = expression.respect(photo.shape, design.shift)
    return Surface(
        gain,
        tone,
        paint,
        opacity,
        showing,
        brows,
        eyes,
        design.traits,
        unframed,
        unshaded,
        recipe.seed,
        shift,
    )
