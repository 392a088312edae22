"""A design, painted on the canvas for one photo or key frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from guise.core.analysis.analysis import Key
from guise.core.analysis.look import measured_part, size_of
from guise.core.analysis.masks import Masks
from guise.core.analysis.sample import Sample, log_colour
from guise.core.caching import face_cache
from guise.core.domain.arrays import Array
from guise.core.geometry.reference import CELL, FINE
from guise.core.geometry.zones import Zones, blur, grow, on_canvas, ramp, shrink, tinted
from guise.core.mmda.model import Basis
from guise.core.render import painter
from guise.core.render.design import Design, Likeness
from guise.core.render.sketch import with_expression
from guise.core.render.tone import held_to_hue, retone, tone_change

_FRAME_MARGIN = 2  # canvas pixels of shadow and blur beside a frame
_DETAIL_GAIN = (0.2, 1.8)  # by which the detailer's work may be scaled to match the photo
_MARK_BLUR, _DEEPEST_MARK = 1.5, 0.02  # cells; log units
_EDIT_BLUR = 0.6  # canvas pixels; two paintings differ in their finest strokes by chance
_RETOUCHED_SKIN = 0.75  # of an old face's own wrinkles go when it is made young


@dataclass(frozen=True, eq=False)
class Painting:
    """On the canvas, in log opponent colour. `face` lacks the skin's old tone, and holds the key's light.

    Where the share `kept` of the photo stays, `edit` is what is added to it. Both are None if none stays.
    `tone` (3,) is the change of the skin's tone.
    """

    face: Array
    tone: Array
    edit: Array | None
    kept: Array | None


def removed_frames(masks: Masks) -> Array:
    """The canvas mask that takes spectacles off."""
    return blur(grow(ramp(masks.frames, 0, 0.5), _FRAME_MARGIN), 0.8) if masks.frames.any() else masks.frames


def _surroundings(sample: Sample, hole: Array) -> Array:
    """The photo, less the skin's tone, and without ends of spectacles that the painter would carry on."""
    pixels = sample.pixels
    if sample.masks.frames.any():
        outside = (removed_frames(sample.masks) > 0.1) & (grow(hole, -3) < 0.99)
        pixels = cv2.inpaint(pixels, outside.astype(np.uint8), 3, cv2.INPAINT_TELEA)
    return tinted(log_colour(pixels), plus=-sample.tone)


def _paint(key: Key, likeness: Likeness, tone: Array, seed: int, basis: Basis) -> Array:
    sample, look = key.sample, key.gist.look
    sketch = with_expression(likeness.sketch, sample.expression, basis)
    hole, shading = sample.masks.hole(basis.zones), tinted(sample.light, plus=-sample.tone)
    around = _surroundings(sample, hole)
    if tone.any():  # the neck and ears follow the face; hair, eyes and background do not
        skin = sample.alignment.on_canvas(sample.head.skin, np.linalg.inv(sample.head.to_head))
        around -= (1 - skin * (1 - np.maximum(*basis.zones.openings)))[..., None] * tone
        shading += retone(shading, tone) - tone
    face = tinted(sketch + on_canvas(shading), np.array([1, look.colour, look.colour]))
    classes = np.concatenate([*likeness.classes.values()])
    conditions = painter.conditions_of(classes, sample, sample.tone + tone, look)
    painting = painter.paint(key.gist.models, face, around, hole, shading[..., 0].copy(), conditions, seed)
    return _corrected(painting, hole, on_canvas(shading)[..., 1:], (sample.tone + tone)[1:], basis.zones)


def _corrected(painting: Array, hole: Array, light: Array, skin: Array, zones: Zones) -> Array:
    """Undo the painter's two habits, given the colours of the `light` and the `skin`. It lets colours stray,
    and it paints a bindi, which is what tells the reader most surely of one class."""
    plain, mark = on_canvas(blur(shrink(painting, CELL), _MARK_BLUR)), cv2.multiply(zones.mid_brow, hole)
    plain[..., 0] = np.maximum(painting[..., 0], plain[..., 0] - _DEEPEST_MARK)
    result: Array = cv2.blendLinear(plain, painting, mark, 1 - mark)
    colours = result[..., 1:] - light
    result[..., 1:] += (hole * hole)[..., None] * (held_to_hue(colours, skin) - colours)
    return result


def _retouched(design: Design, zones: Zones) -> Array:
    """Where a kept face must give up its texture: no edit added to a beard, a brow or a line removes it."""
    shaved, smoothed = (max(design.gain(*each), 0) for each in (("gender", "female"), ("age", "young")))
    return np.maximum(shaved * np.maximum(zones.beard, zones.brows), _RETOUCHED_SKIN * smoothed * zones.skin)


@face_cache(24)
def painting_of(key: Key, design: Design, basis: Basis) -> Painting:
    """Run the painter: twice, for a face of which some is kept."""
    tone = tone_change(design.tone, key.sample.tone, basis.skin_line, key.gist.look.colour)
    face = _paint(key, design.new, tone, design.seed, basis)
    face, edit, kept = tinted(face, plus=tone), None, None
    if design.detail:
        edit = blur(face - _paint(key, design.old, 0 * tone, design.seed, basis), _EDIT_BLUR)
        kept = design.detail * (1 - _retouched(design, basis.zones))
        if not design.keeps_spectacles:
            kept *= 1 - removed_frames(key.sample.masks)
    return Painting(face, tone, edit, kept)


@face_cache(16)
def detail_of(key: Key, design: Design, basis: Basis) -> Array:
    """The log lightness on the fine canvas that a painting lacks: as much of it as the photo has."""
    painting, wanted = painting_of(key, design, basis), key.gist.look.detail
    band = painter.detail(
        key.gist.models,
        tinted(painting.face, plus=-painting.tone),
        design.new.sketch.band,
        wanted,
        design.seed,
    )
    size = size_of(band, on_canvas(measured_part(key.sample.masks.visible, basis.zones), FINE))
    return band * np.float32(np.clip(wanted / (size + 1e-6), *_DETAIL_GAIN))
