"""The two small networks that turn the face model's sketch into a photograph, on the canvas.

The painter sees the new face under the photo's light, set into the photo's surroundings, and never the old
face. The detailer adds what is finer than the canvas. `training.painter` feeds them in the same way.
"""

import cv2
import numpy as np

from guise.core.analysis.look import Look
from guise.core.analysis.sample import Sample
from guise.core.domain.arrays import Array
from guise.core.geometry.reference import CELLS, FINE, HEIGHT, WIDTH
from guise.core.geometry.zones import on_canvas, shrink, tinted
from guise.core.mmda.encoding import TO_OPPONENT, TO_RGB
from guise.core.model_set import Models

PAINTER_FILE, DETAILER_FILE = "painter.safetensors", "detailer.safetensors"
NOISES = 4  # planes
STROKES = 5
"""Planes that come out: a change of log RGB, the gain of the finest lines, and the depth of pores."""
LINE_GAIN, PORE_DEPTH, PORE_FLOOR = 3.0, 0.15, 0.04
CLASS_TERMS, YAW_TERM, TONE_TERMS, LOOK_TERMS = slice(0, 9), 9, slice(18, 21), slice(21, 24)
CONDITIONS = 24
# Factors and centres that bring each input to about unit size.
SKETCH_GAIN, BAND_GAIN = 2.0, 20.0
TONE_CENTRE, TONE_GAIN = np.array([4.9, 0.3, 0.35], np.float32), np.array([2.5, 6, 5], np.float32)
_LOOK_CENTRE, _LOOK_GAIN = np.array([0.04, 0.35]), np.array([2.5, 3.0])
_HARSHEST = 0.07  # contrast; asked for more, it makes it up with blotches
_DETAIL_CENTRE, _DETAIL_RANGE = (
    0.017,
    (0.009, 0.028),
)  # the range is that of the portraits that it learnt from
_USUAL = 2.5  # it has seen few faces beyond this in any condition, and paints them badly
_FACE = np.s_[24:232, 16:176]  # the part of the canvas that needs detail


def conditions_of(classes: Array, sample: Sample, tone: Array, look: Look) -> Array:
    """All that the painter is told in numbers. `classes` are the shares of the reader's nine."""
    looks = np.log(np.array([min(look.contrast, _HARSHEST), look.sharpness]) / _LOOK_CENTRE) * _LOOK_GAIN
    terms = [[5 * sample.pose.yaw], sample.expression, (tone - TONE_CENTRE) * TONE_GAIN, looks]
    usual = np.clip(np.concatenate([*terms, [1 - look.colour]]), -_USUAL, _USUAL)
    return np.concatenate([2 * classes, usual], dtype=np.float32)


def sharpened(shares: Array) -> Array:
    """The reader's `shares` of one attribute, as the painter is asked to keep them: a face that is painted
    as doubtful as it was read would be read otherwise by the next viewer."""
    return shares**2 / (shares**2).sum(axis=-1, keepdims=True)


def detail_term(detail: Array | float) -> Array:
    """What the detailer is told of how much detail is wanted."""
    return 2 * np.log(np.clip(detail, *_DETAIL_RANGE) / _DETAIL_CENTRE)


def _noise(seed: int, height: int, width: int) -> Array:
    return np.random.default_rng(seed).standard_normal((1, NOISES, height, width), np.float32)


def paint(
    models: Models, face: Array, around: Array, hole: Array, shading: Array, conditions: Array, seed: int
) -> Array:
    """The lit `face`, made photographic and joined to what is `around` its `hole`.

    Textures are in log opponent colour, relative to the skin's tone, and `shading` is the light's lightness.
    """
    sketch = cv2.blendLinear(face, around, hole, 1 - hole)
    planes = [*cv2.split(cv2.transform(sketch, SKETCH_GAIN * TO_RGB)), hole, SKETCH_GAIN * on_canvas(shading)]
    (strokes,) = models.network(PAINTER_FILE, "painter")(
        np.array(planes)[None], _noise(seed, *CELLS), conditions[None, :, None, None]
    )
    *change, gain, depth = strokes[0]
    lightness, pores = (
        cv2.extractChannel(face, 0),
        np.random.default_rng(seed).standard_normal((HEIGHT, WIDTH), "f"),
    )
    lines = lightness - on_canvas(shrink(lightness, 2))
    painting = sketch + on_canvas(cv2.transform(cv2.merge(change), TO_OPPONENT))
    painting[..., 0] += (
        on_canvas(LINE_GAIN * gain) * lines + on_canvas(PORE_DEPTH * (depth + PORE_FLOOR)) * pores
    )
    return painting


def detail(models: Models, painting: Array, band: Array, wanted: float, seed: int) -> Array:
    """The finest band of a `painting`, on the fine canvas, given the face model's own `band`."""
    colours = cv2.split(cv2.transform(tinted(painting[_FACE], SKETCH_GAIN), TO_RGB))
    phases = [BAND_GAIN * band[y::FINE, x::FINE][_FACE] for y in range(FINE) for x in range(FINE)]
    level = np.full_like(phases[0], detail_term(wanted))
    planes = np.array([*colours, *phases, *_noise(seed, *level.shape)[0], level])
    fine, (rows, columns) = np.zeros_like(band), _FACE
    fine[FINE * rows.start : FINE * rows.stop, FINE * columns.start : FINE * columns.stop] = (
        models.network(DETAILER_FILE, "detailer")(planes[None])[0][0, 0] / BAND_GAIN
    )
    return fine
