"""Bringing a surface from the canvas to the picture, with the face still in its own shape."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from core.analysis.analysis import Study
from core.analysis.sample import FLARE
from core.arrays import Array, Pixels
from core.caching import face_cache
from core.geometry.reference import HEIGHT, WIDTH, fill
from core.geometry.spline import Spline
from core.geometry.topology import CONTROLS, EYES, MOUTH
from core.geometry.zones import blur, ramp
from core.mmda.encoding import TO_RGB
from core.mmda.model import Basis
from core.render import detail
from core.render.design import NOTHING
from core.render.recolour import factors_of, grey_hair, multiplied, tint_irises, tint_skin
from core.render.spectacles import remove_arms
from core.render.surface import Surface
from core.render.window import Window, scaled

_GRID_STEP = 3  # canvas pixels between the points at which the spline is worked out, on large faces
_CACHED_SIZE = 700  # pixels across a face; larger ones are painted once, on export, and would fill memory
_MOST_PORES = 0.03  # log units; anything rougher is lines or freckles, which are identity
_EYE_KEPT = 0.82  # the rest is the new face's eye: enough to change its colour, too little to change the gaze
_DRAWN_DEPTH = ((1, 2.5), (1, 0.55))  # by pixels to a canvas pixel: close up, deep lines look drawn
_GRAIN_TILE = 256


@dataclass(frozen=True, eq=False)
class _Frame:
    """For each pixel of `window`: its place on the canvas, and how far it is from the eyes and open mouth."""

    window: Window
    where: Array
    not_open: Array
    paintable: Array


def _openings(points: Array, size: tuple[int, int], unit: float, unshaded: float) -> tuple[Array, Array]:
    """Masks of the eyes and open mouth, and of how much of the photo is kept there."""
    gap = np.linalg.norm(points[14] - points[13]) / unit
    eyes = fill([points[eye] for eye in EYES], size)
    mouth = fill([points[MOUTH]], size) * np.float32(np.clip(gap / 2.5, 0.5, 1))
    eyes_near, mouth_near = blur(eyes, max(1.3 * unit, 0.5)), blur(mouth, max(0.8 * unit, 0.5))
    opening = ramp(np.maximum(eyes_near, mouth_near), 0.25, 0.75)
    # Lashes and the wet rim are kept with an eye, or it would look cut out.
    rim = np.array([0.03, 0.35]) + np.interp(unit, (0.8, 2), (0.3, 0))
    kept = _EYE_KEPT * (1 - unshaded) * ramp(eyes_near, *rim)
    return opening, np.maximum(kept, ramp(mouth_near, 0.15, 0.6))


def _frame(
    study: Study, basis: Basis, scale: float, picture_shape: tuple[int, ...], unshaded: float
) -> _Frame:
    points, unit = scaled(study.landmarks, scale), study.sample.pose.scale * scale
    window = Window.around(points, picture_shape, 2 * unit)
    cells, shape = window.cells(_GRID_STEP * unit * (1.4 if unit < 2 else 1))
    coarse = Spline(points[CONTROLS], cells, smoothing=basis.reference.smoothing(study.sample.pose, 0.004))(
        basis.reference.shape[CONTROLS, :2]
    )
    points = points - window.corner
    inner = Window.around(points[[*EYES[0], *EYES[1], *MOUTH]], window.size[::-1], 4 * unit + 4)
    not_open, not_kept = np.ones((2, window.height, window.width), np.float32)
    inner.of(not_open)[:], inner.of(not_kept)[:] = (
        1 - mask for mask in _openings(points - inner.corner, inner.size, unit, unshaded)
    )
    outline = ramp(
        blur(fill([cv2.convexHull(points.astype(np.float32))[:, 0]], window.size), max(unit, 0.5)), 0.5, 0.95
    )
    return _Frame(window, window.refine(coarse.reshape(*shape, 2)), not_open, not_kept * outline)


_cached_frame = face_cache(12)(_frame)


def _grain(rows: int, columns: int) -> Array:
    tile = _grain_tile()
    if max(rows, columns) > _GRAIN_TILE:
        tile = np.tile(tile, (rows // _GRAIN_TILE + 1, columns // _GRAIN_TILE + 1))
    return tile[:rows, :columns]


@functools.cache
def _grain_tile() -> Array:
    noise = blur(np.random.default_rng(0).standard_normal((_GRAIN_TILE, _GRAIN_TILE), np.float32), 0.55)
    return noise / (noise - blur(noise, 0.8)).std()


def _fetch(canvas: Array, where: Array, interpolation: int) -> Array:
    return cv2.remap(canvas, where, None, interpolation, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def _fine_detail(study: Study, surface: Surface, basis: Basis, unit: float, fineness: int) -> Array:
    """Changes of lightness. Pores and brow hair go only where the photo's own were painted over."""
    patterns, size = detail.patterns(basis, fineness), (WIDTH * fineness, HEIGHT * fineness)
    crispness = float(np.interp(study.gist.look.sharpness, (0.22, 0.4), (0.1, 1)))
    layer: Array = cv2.addWeighted(
        patterns.lines, surface.traits.lines, patterns.stubble, surface.traits.stubble * crispness, 0
    )
    if surface.traits.lines:
        layer += surface.traits.lines * cv2.resize(
            basis.wrinkles[surface.variant % len(basis.wrinkles)], size
        )
    layer *= cv2.resize(surface.showing * np.interp(unit, *_DRAWN_DEPTH), size)
    if surface.paint.size:
        pores = min(study.gist.look.pores, _MOST_PORES * min(unit, 1)) * surface.traits.roughness
        layer += cv2.resize(surface.opacity * pores, size) * patterns.skin
        layer += cv2.resize(surface.opacity * surface.brows * crispness, size) * patterns.hair
    if (soft := max(0.45 / unit, 0.9 * (1 - crispness)) * fineness) > 0.55:
        layer = blur(layer, soft)
    return layer


@dataclass(frozen=True, eq=False)
class _Layers:
    """A surface, ready to be fetched. `factors` and `colour`, with its opacity as a fourth channel, are in
    bytes, or empty. `shades` are the fine detail and the eyes' lift, at `fineness` samples to a canvas
    pixel."""

    factors: Array
    colour: Array
    shades: Array
    fineness: int


@face_cache(8)
def _layers(study: Study, surface: Surface, basis: Basis, scale: float) -> _Layers:
    unit = study.sample.pose.scale * scale
    fineness = 1 if unit < 1.25 else 2 if unit < 3 else detail.FINEST

    def softened(canvas: Array) -> Array:
        return blur(canvas, 0.4 / unit) if unit < 0.75 else canvas

    factors = softened(factors_of(surface.gain)) if surface.gain.size else NOTHING
    colour: Array = NOTHING
    shades = _fine_detail(study, surface, basis, unit, fineness)
    if surface.paint.size:
        linear = cv2.max(cv2.exp(cv2.transform(surface.paint, TO_RGB)), (FLARE,) * 4)  # type: ignore[call-overload]
        colour = cv2.cvtColor(softened(cv2.convertScaleAbs(linear, beta=-FLARE)), cv2.COLOR_RGB2RGBA)
        colour[..., 3] = cv2.convertScaleAbs(surface.opacity, alpha=255)
        shades = cv2.merge([shades, cv2.resize(surface.eyes, shades.shape[::-1])])
    return _Layers(factors, colour, shades, fineness)


def paint(picture: Pixels, study: Study, surface: Surface, basis: Basis, scale: float, others: Array) -> None:
    """Change the colours of one face in place. `others` (m, 4) are the boxes of the faces to keep clear
    of."""
    unit = study.sample.pose.scale * scale
    kept = unit * WIDTH < _CACHED_SIZE
    frame = (_cached_frame if kept else _frame)(study, basis, scale, picture.shape, surface.unshaded)
    layers = (_layers if kept or study.frames else _layers.__wrapped__)(study.measured, surface, basis, scale)
    if surface.unframed > 0.05:
        remove_arms(picture, study, surface.unframed, scale, others)
    if np.abs(surface.tone).max() > 0.004:
        tint_skin(picture, study, surface.tone, frame.window, frame.not_open, scale, others)
    if surface.traits.grey > 0.01:
        grey_hair(picture, study, surface.traits.grey, scale, others)

    if abs(surface.traits.fairness) > 0.05 and not study.gist.shades.any():
        tint_irises(picture, study, surface.traits.fairness, scale)

    quality = cv2.INTER_CUBIC if unit > 3 else cv2.INTER_LINEAR
    result = area = frame.window.of(picture)
    if layers.factors.size:
        result = multiplied(area, _fetch(layers.factors, frame.where, quality))
        result = cv2.blendLinear(result, area, frame.not_open, 1 - frame.not_open)
    finer = frame.where * layers.fineness + (layers.fineness - 1) / 2 if layers.fineness > 1 else frame.where
    fine, *eyes = cv2.split(_fetch(layers.shades, finer, cv2.INTER_LINEAR))
    shade = 1 + fine * (frame.paintable * frame.not_open if surface.unshaded else frame.paintable)
    if layers.colour.size:
        colour = _fetch(layers.colour, frame.where, quality)
        opacity = cv2.multiply(
            cv2.extractChannel(colour, 3), frame.paintable, scale=1 / 255, dtype=cv2.CV_32F
        )
        result = cv2.blendLinear(cv2.cvtColor(colour, cv2.COLOR_RGBA2RGB), result, opacity, 1 - opacity)
        level = float(np.exp(study.sample.appearance.tone[0] + surface.tone[0]))
        shade += eyes[0] * (1 - frame.paintable)
        grain = min(0.6 * study.gist.look.grain, 2 + unit, 5) * surface.traits.roughness
        shade += _grain(*shade.shape) * opacity * (grain * scale / level)
    area[:] = cv2.multiply(result, cv2.merge([shade] * 3), dtype=cv2.CV_8U)
