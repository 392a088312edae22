"""A design, painted on the canvas for one photo or key frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from guise.core.analysis.analysis import Key
from guise.core.analysis.look import (
    Look,
    bands_of,
    measured_part,
    roughness_of,
    size_of,
    softness_of,
)
from guise.core.analysis.masks import Masks
from guise.core.analysis.sample import Sample, log_colour
from guise.core.caching import face_cache
from guise.core.domain.arrays import Array
from guise.core.geometry.alignment import Alignment
from guise.core.geometry.reference import CELL, FINE
from guise.core.geometry.zones import Zones, blur, grow, on_canvas, ramp, shrink, tinted
from guise.core.mmda.encoding import TO_OPPONENT, TO_RGB
from guise.core.mmda.model import Basis
from guise.core.render.complexion import with_complexion, with_warmth
from guise.core.render.correction import CORRECTION_FILE, load_correction
from guise.core.render.design import Design, sharpened
from guise.core.render.marks import mottling_of, stubble_of
from guise.core.render.shading import SHADING_FILE, load_shading
from guise.core.render.sketch import Likeness
from guise.core.render.tone import held_to_hue, retone, tone_change

_FRAME_MARGIN = 2  # canvas pixels of shadow and blur beside a frame
_DETAIL_GAIN = (0.2, 3.0)  # by which the finest band may be scaled to match the photo
# By band, the finest first. The rest of a photo's finest is noise, which pores and grain stand for.
_OF_BANDS, _OF_CONTRAST = np.array([0.9, 0.95, 1, 0.95]), 0.9  # the rest of its contrast is the person's own
# Any fainter, a new face no longer outweighs the hair and outline for a recogniser. Much bolder than the
# codebook, it looks drawn.
_LEAST_GAIN, _MOST_GAIN = 0.85, 1.1
_SLIGHTEST, _SOFTEST = 0.4, 2.6  # canvas pixels of blur; the bands' gains see to any less
_SQUEEZED, _SMEAR = (0.3, 0.6), (9, 2)  # shares of a cell's width; canvas pixels of blur, across and down
_PORES_SHOW = ((0.25, 0.45), (0.4, 1.0))  # by sharpness; a soft photo's roughness is JPEG's blocks
_MARKS_BLUR = 0.9  # canvas pixels; the softness of a sharp photo, in which all the pores show
_LEAST_PORES = 0.8  # of the photo's roughness; the face model has none on the upper forehead
# A mean of brows has no hairs. Log units below the skin, at least and at most; their roughness over that.
_BROW, _OF_BROW = (0.08, 0.5), 0.11
_LIP_LINES, _HAIRS_SHOW = 0.012, (0.6, 1.2)  # log units; canvas pixels of softness over which both fade
_ROUGHEST = 0.016  # log units; more is stubble, lines or noise
_EDIT_BLUR = 0.6  # canvas pixels; the photo's own finest lines lie elsewhere than the face model's
_OF_EDIT, _BRIGHTEST_EDIT = np.array([1.1, 0.7, 0.7]), 0.16  # of lightness and colours; log units
_RETOUCHED_FEATURES = 0.9  # of a lid's own fold, or of the lips' own edge
_RETOUCHED_SKIN = 0.75  # of an old face's own wrinkles go when it is made young


@dataclass(frozen=True, eq=False)
class Painting:
    """On the canvas, in log opponent colour. `face` lacks the skin's old tone, and holds the key's light.

    Where the share `kept` of the photo stays, `edit` is what is added to it. Both are None if none stays.
    `tone` (3,) is the change of the skin's tone, and `roughness` how much of the codebook's skin was added.
    """

    face: Array
    tone: Array
    edit: Array | None
    kept: Array | None
    roughness: Array


def removed_frames(masks: Masks) -> Array:
    """The canvas mask that takes spectacles off."""
    return blur(grow(ramp(masks.frames, 0, 0.5), _FRAME_MARGIN), 0.8) if masks.frames.any() else masks.frames


@face_cache(8)
def _surroundings(sample: Sample, basis: Basis) -> tuple[Array, Array]:
    """The hole that a new face fills, and the photo around it, less the skin's tone and any spectacles."""
    pixels, hole = sample.pixels, sample.masks.hole(basis.zones)
    if sample.masks.frames.any():
        outside = (removed_frames(sample.masks) > 0.1) & (grow(hole, -3) < 0.99)
        pixels = cv2.inpaint(pixels, outside.astype(np.uint8), 3, cv2.INPAINT_TELEA)
    return hole, tinted(log_colour(pixels), plus=-sample.tone)


def out_of_focus(planes: Array, wanted: float, own: float) -> Array:
    """`planes` with the `wanted` blur in all, given their `own`. Both are in canvas pixels."""
    sigma = np.sqrt(max(wanted**2 - own**2, 0))
    return blur(planes, min(sigma, _SOFTEST)) if sigma > _SLIGHTEST else planes


def _as_photographed(texture: Array, accent: Array | None, look: Look, weights: Array) -> Array:
    """A `texture` with about a photo's contrast at each scale, and edges no sharper. An `accent` counts only
    in the finest bands: the measure of contrast would smooth it away."""
    bands = bands_of(cv2.extractChannel(texture, 0))
    sizes = np.array([size_of(band, weights) for band in bands]) + 1e-5
    gains = (_OF_BANDS * look.contrasts / look.clearness.mean() / sizes + 1e-3) ** _OF_CONTRAST
    gains = np.minimum(gains * max(_LEAST_GAIN / gains[-1], 1), _MOST_GAIN)
    if accent is not None:
        texture = cv2.add(texture, accent)
        bands = bands_of(cv2.extractChannel(texture, 0))
        gains[:2] *= sizes[:2] / [size_of(band, weights) + 1e-5 for band in bands[:2]]
    broad, colour = gains[-1], min(gains[-2], 1)
    texture = tinted(texture, np.array([broad, colour, colour]))
    for gain, band in zip((gains - broad).tolist(), bands, strict=True):
        texture[..., 0] += gain * band
    return out_of_focus(texture, look.softness, softness_of(cv2.extractChannel(texture, 0), weights))


def _foreshortened(texture: Array, alignment: Alignment, zones: Zones) -> Array:
    """A `texture` without the detail that a turn of the head squeezes. Behind the nose, its far side would be
    left as a thin line, like a second nose."""
    widths = np.gradient(alignment.cells[..., 0], CELL, axis=1).astype(np.float32)
    squeezed = on_canvas(blur(1 - ramp(widths, *_SQUEEZED), 0.7)) * (1 - zones.eyes)
    smeared = cv2.GaussianBlur(shrink(texture, 2), (0, 0), _SMEAR[0] / 2, sigmaY=_SMEAR[1] / 2)
    return cv2.blendLinear(on_canvas(smeared), texture, squeezed, 1 - squeezed)


def _veiled(texture: Array, clearness: Array) -> Array:
    """A `texture` behind the photo's haze, which takes most from what is darkest."""
    levels = tinted(cv2.exp(cv2.transform(texture, TO_RGB)), clearness, 1 - clearness)
    return cv2.transform(cv2.log(levels), TO_OPPONENT)


def _shading(key: Key, likeness: Likeness, tone: Array) -> Array:
    changes = {
        name: np.array([*likeness.classes[name].values()]) - sharpened(shares)
        for name, shares in key.traits.apparent.items()
    }
    return key.traits.models.shipped(load_shading, SHADING_FILE).on(key.sample, tone, changes)


def paint(key: Key, likeness: Likeness, tone: Array, basis: Basis) -> Array:
    """A `likeness` in the photo's light and focus, without its skin's tone or marks."""
    sample, look, zones = key.sample, key.traits.look, basis.zones
    texture, weights = likeness.texture(sample.expression), measured_part(sample.masks.visible, zones)
    texture += _shading(key, likeness, tone) * (1 - zones.lips)[..., None]  # lips would turn too pale
    texture = _as_photographed(texture, likeness.accent, look, weights)
    texture = _foreshortened(texture, sample.alignment, zones)
    texture = _veiled(texture, np.minimum(likeness.boldness * look.clearness, 1))
    texture[..., 1:] = held_to_hue(texture[..., 1:], (sample.tone + tone)[1:])
    texture = with_warmth(with_complexion(texture, likeness.accent, sample, basis), sample, look, zones)
    (hole, around), shading = _surroundings(sample, basis), tinted(sample.light, plus=-sample.tone)
    if tone.any():  # the neck and ears follow the face; hair, eyes and background do not
        skin = sample.alignment.on_canvas(sample.head.skin, np.linalg.inv(sample.head.to_head))
        around = around - (1 - skin * (1 - np.maximum(*zones.openings)))[..., None] * tone
        shading += retone(shading, tone) - tone
    face = tinted(texture + on_canvas(shading), np.array([1, look.colour, look.colour]))
    return cv2.blendLinear(face, around, hole, 1 - hole)


def _retouched(design: Design, zones: Zones) -> Array:
    """Where a kept face must give up its texture: no edit added to a beard, a fold or a line removes it."""
    shaved, smoothed = (max(design.gain(*each), 0) for each in (("gender", "female"), ("age", "young")))
    lids, lips = (abs(design.gain("race", name)) for name in ("east-asian", "black"))
    features = _RETOUCHED_FEATURES * np.maximum(lids * zones.lids, lips * blur(grow(zones.lips, 2), 2))
    hair, lines = shaved * np.maximum(zones.beard, zones.brows), _RETOUCHED_SKIN * smoothed * zones.skin
    return np.max([hair, lines, features], axis=0)


def _roughness(face: Array, key: Key, design: Design, zones: Zones) -> Array:
    """What a painted `face` lacks of it at each place: pores, the lines of lips, and the hairs of brows."""
    look, lightness = key.traits.look, cv2.extractChannel(face, 0)
    wanted = min(look.roughness, _ROUGHEST) * (1 - _RETOUCHED_SKIN * max(design.gain("age", "young"), 0) / 2)
    shows = float(np.interp(look.sharpness, *_PORES_SHOW))
    drawn = roughness_of(lightness, key.sample.masks.visible * zones.plain)
    pores = np.sqrt(max((shows * wanted) ** 2 - drawn**2, (_LEAST_PORES * shows * wanted) ** 2))
    coarse = shrink(lightness, 2)
    brows = on_canvas(np.clip(blur(grow(coarse, 3), 1.5) - coarse - _BROW[0], 0, _BROW[1])) * zones.brows
    hairs = _OF_BROW * brows * (1 - zones.eyes) + _LIP_LINES * zones.lips
    return np.float32(pores) + np.float32(1 - ramp(np.asarray(look.softness), *_HAIRS_SHOW)) * hairs


@face_cache(24)
def painting_of(key: Key, design: Design, basis: Basis) -> Painting:
    """Paint the new face, and also the old one for a face of which some is kept."""
    tone = tone_change(design.tone, key.sample.tone, basis.skin_line, key.traits.look.colour)
    face = paint(key, design.new, tone, basis)
    face, edit, kept = tinted(face, plus=tone), None, None
    if design.old:
        edit = blur(face - paint(key, design.old, 0 * tone, basis), _EDIT_BLUR)
        # What is painted is not quite where the photo has it: a lightened crease would be a bright line.
        edit = tinted(edit - tone, _OF_EDIT)
        edit[..., 0] = np.minimum(
            edit[..., 0], _BRIGHTEST_EDIT * np.tanh(np.abs(edit[..., 0]) / _BRIGHTEST_EDIT)
        )
        edit += tone
        kept = design.detail * (1 - _retouched(design, basis.zones))
        if not design.keeps_spectacles:
            kept *= 1 - removed_frames(key.sample.masks)
    roughness = 0 * basis.zones.skin
    if codebook := design.new.codebook:
        # On a new woman's jaw, the old skin's roughness would pass for stubble.
        shaved = 1 - _RETOUCHED_SKIN * max(design.gain("gender", "female"), 0) * basis.zones.beard
        look, roughness = key.traits.look, shaved * _roughness(face, key, design, basis.zones)
        stubble = stubble_of(look, design.new.classes["gender"]["male"], design.seed, codebook, basis.zones)
        marks = shaved[..., None] * mottling_of(key.sample, design.seed, basis) + stubble
        marks[..., 0] += roughness * codebook.coarse_skin
        marks = out_of_focus(marks, look.softness, _MARKS_BLUR)
        marks += key.traits.models.shipped(load_correction, CORRECTION_FILE).on(key, design.new, tone)
        face += key.sample.masks.region[..., None] * marks
    return Painting(face, tone, edit, kept, roughness)


@face_cache(16)
def detail_of(key: Key, design: Design, basis: Basis) -> Array:
    """The log lightness on the fine canvas that a painting lacks: as much of it as the photo has."""
    band, wanted = design.new.band, key.traits.look.detail
    if codebook := design.new.codebook:
        band = band + on_canvas(painting_of(key, design, basis).roughness, FINE) * codebook.skin_band
    size = size_of(band, on_canvas(measured_part(key.sample.masks.visible, basis.zones), FINE))
    return band * np.float32(np.clip(wanted / (size + 1e-6), *_DETAIL_GAIN))
