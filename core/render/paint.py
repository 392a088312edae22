"""Bringing a surface from the canvas to the picture, with the face still in its own shape."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from core.analysis.analysis import Study
from core.analysis.sample import FLARE
from core.arrays import Array, Pixels
from core.geometry.reference import HEAD_SIZE, HEIGHT, WIDTH, fill
from core.geometry.spline import Spline
from core.geometry.topology import CONTROLS, EYES, IRISES, MOUTH
from core.geometry.zones import blur, ramp
from core.mmda.encoding import TO_RGB
from core.mmda.model import Basis
from core.render import detail
from core.render.spectacles import remove_arms
from core.render.surface import Surface
from core.render.tone import retone, spare_highlights
from core.render.window import Window

_GRID_STEP = 3  # canvas pixels between the points at which the spline is worked out, on large faces
_CACHED_SIZE = 700  # pixels across a face; larger ones are painted once, on export, and would fill memory
_UNIT_FACTOR = 96  # the byte that stands for a factor of 1; bytes warp several times faster than floats
_MOST_PORES = 0.03  # log units; anything rougher is lines or freckles, which are identity
_EYE_KEPT = 0.82  # the rest is the new face's eye: enough to change its colour, too little to change the gaze
_LIGHT_IRIS, _DARK_IRIS = np.array([88.0, 98, 106]), np.array([42.0, 28, 22])  # RGB, beside well-lit skin
_DRAWN_DEPTH = ((1, 2.5), (1, 0.55))  # by pixels to a canvas pixel: close up, deep lines look drawn
_GRAIN_TILE = 256


@dataclass(frozen=True, eq=False)
class _Frame:
    """For each pixel of `window`: its place on the canvas, and how far it is from the eyes and open mouth."""

    window: Window
    where: Array
    not_open: Array
    paintable: Array


def scaled(points: Array, scale: float) -> Array:
    """Picture points (n, 2 or more) in a copy of the picture resized by `scale`."""
    return (points[:, :2] + 0.5) * scale - 0.5


def _frame(study: Study, basis: Basis, scale: float, picture_shape: tuple[int, ...]) -> _Frame:
    points, unit = scaled(study.landmarks, scale), study.sample.pose.scale * scale
    window = Window.around(points, picture_shape, 2 * unit)
    cells, shape = window.cells(_GRID_STEP * unit * (1.4 if unit < 2 else 1))
    coarse = Spline(points[CONTROLS], cells, smoothing=basis.reference.smoothing(study.sample.pose, 0.004))(
        basis.reference.shape[CONTROLS, :2]
    )
    points = points - window.corner
    gap = np.linalg.norm(points[14] - points[13]) / unit
    eyes = fill([points[eye] for eye in EYES], window.size)
    mouth = fill([points[MOUTH]], window.size) * np.float32(np.clip(gap / 2.5, 0.5, 1))
    eyes_near, mouth_near = blur(eyes, max(1.3 * unit, 0.5)), blur(mouth, max(0.8 * unit, 0.5))
    opening = ramp(np.maximum(eyes_near, mouth_near), 0.25, 0.75)
    # Lashes and the wet rim are kept with an eye, or it would look cut out.
    rim = np.array([0.03, 0.35]) + np.interp(unit, (0.8, 2), (0.3, 0))
    kept = np.maximum(_EYE_KEPT * ramp(eyes_near, *rim), ramp(mouth_near, 0.15, 0.6))
    outline = ramp(
        blur(fill([cv2.convexHull(points.astype(np.float32))[:, 0]], window.size), max(unit, 0.5)), 0.5, 0.95
    )
    return _Frame(window, window.refine(coarse.reshape(*shape, 2)), 1 - opening, (1 - kept) * outline)


_cached_frame = functools.lru_cache(maxsize=12)(_frame)


@functools.cache
def _grain() -> Array:
    noise = blur(np.random.default_rng(0).standard_normal((_GRAIN_TILE, _GRAIN_TILE), np.float32), 0.55)
    return noise / (noise - blur(noise, 0.8)).std()


def _fetch(canvas: Array, where: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    return cv2.remap(canvas, where, None, interpolation, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def _on_picture(
    study: Study, mask: Array, scale: float, shape: tuple[int, ...], others: Array
) -> tuple[Window, Array, Array]:
    """The window that a `mask` of the head crop falls in, the map to it, and the mask there, clear of
    `others`."""
    x, y, width, height = cv2.boundingRect(mask)
    to_picture = study.sample.head.to_picture(scale)
    corners = np.array([[across, down, 1] for across in (x, x + width) for down in (y, y + height)])
    window = Window.around(corners @ to_picture.T, shape)
    to_picture[:, 2] -= window.corner
    amount = cv2.warpAffine(mask, to_picture, window.size) * np.float32(1 / 255)
    return window, to_picture, amount * window.clear_of(others, 8 * study.sample.pose.scale * scale)


def _tint_skin(
    picture: Pixels, study: Study, tone: Array, frame: _Frame, scale: float, others: Array
) -> None:
    """Carry a change of `tone` over the face and all the skin that joins it."""
    window, to_picture, amount = _on_picture(study, study.skin.mask, scale, picture.shape, others)
    change = retone(study.skin.shading, tone)
    spare_highlights(change, study.skin.shading + study.sample.appearance.tone)
    factors = cv2.convertScaleAbs(cv2.exp(cv2.transform(change, TO_RGB)), alpha=_UNIT_FACTOR)
    factors = cv2.warpAffine(cv2.resize(factors, HEAD_SIZE), to_picture, window.size)
    amount *= window.cut(frame.not_open, frame.window, outside=1)
    area = window.of(picture)
    area[:] = cv2.blendLinear(_multiplied(area, factors), area, amount, 1 - amount)


def _grey_hair(picture: Pixels, study: Study, grey: float, scale: float, others: Array) -> None:
    """Drain the hair's colour and lift it towards the brightness of the face, keeping its strands."""
    window, _, amount = _on_picture(study, study.skin.hair, scale, picture.shape, others)
    area, levels = window.of(picture), np.arange(256)
    white = float(np.clip(1.25 * np.exp(study.sample.appearance.tone[0]), 130, 215))
    curve = np.maximum(white * (levels / white) ** 0.5, levels).astype(np.uint8)
    silver = cv2.cvtColor(cv2.LUT(cv2.cvtColor(area, cv2.COLOR_RGB2GRAY), curve), cv2.COLOR_GRAY2RGB)
    area[:] = cv2.blendLinear(silver, area, grey * amount, 1 - grey * amount)


def _tint_irises(picture: Pixels, study: Study, fairness: float, scale: float) -> None:
    """Turn dark irises towards grey-blue, or light ones towards dark brown. Pupils and catchlights stay."""
    points, skin = scaled(study.landmarks, scale), np.exp(study.sample.appearance.tone[0])
    wanted = (_LIGHT_IRIS if fairness > 0 else _DARK_IRIS) * np.clip(skin / 170, 0.6, 1.1)
    wanted += (1 - study.gist.look.colour) * (wanted.mean() - wanted)
    for eye, (centre, *rim) in zip(EYES, IRISES, strict=True):
        window = Window.around(points[eye], picture.shape, 2)
        x, y = np.meshgrid(*map(np.arange, window.size)) - (points[centre] - window.corner)[:, None, None]
        reach = np.hypot(x, y) / np.linalg.norm(points[rim] - points[centre], axis=1).mean()
        opening = fill([points[eye] - window.corner], window.size)
        ring = (
            ramp(reach, 0.25, 0.5)
            * (1 - ramp(reach, 0.75, 1.05))
            * ramp(blur(opening, 0.6 + window.width / 40), 0.5, 0.95)
        )
        if ring.sum() > 1:
            area = window.of(picture)
            own = np.average(area.reshape(-1, 3), axis=0, weights=ring.ravel())
            if (own.mean() < wanted.mean()) == (fairness > 0):
                area[:] = np.clip(area + abs(fairness) * ring[..., None] * (wanted - own), 0, 255)


def _multiplied(area: Pixels, factors: Array) -> Pixels:
    """`(area + FLARE) * factors - FLARE`, for factors in bytes."""
    product = cv2.multiply(area, factors, scale=1 / _UNIT_FACTOR, dtype=cv2.CV_16S)
    return cv2.addWeighted(product, 1, factors, FLARE / _UNIT_FACTOR, -FLARE, dtype=cv2.CV_8U)


def _fine_detail(study: Study, surface: Surface, basis: Basis, frame: _Frame, unit: float) -> Array:
    """A factor for each pixel. Pores and brow hair go only where the photo's own were painted over."""
    fineness = 1 if unit < 1.25 else 2 if unit < 3 else detail.FINEST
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
        layer += (
            cv2.resize(surface.opacity * min(study.gist.look.pores, _MOST_PORES * min(unit, 1)), size)
            * patterns.skin
        )
        layer += cv2.resize(surface.opacity * surface.brows * crispness, size) * patterns.hair
    if (soft := max(0.45 / unit, 0.9 * (1 - crispness)) * fineness) > 0.55:
        layer = blur(layer, soft)
    return 1 + _fetch(layer, frame.where * fineness + (fineness - 1) / 2) * frame.paintable


def paint(picture: Pixels, study: Study, surface: Surface, basis: Basis, scale: float, others: Array) -> None:
    """Change the colours of one face in place. `others` (m, 4) are the boxes of the faces to keep clear
    of."""
    unit = study.sample.pose.scale * scale
    frame = (_cached_frame if unit * WIDTH < _CACHED_SIZE else _frame)(study, basis, scale, picture.shape)
    if surface.unframed > 0.05:
        remove_arms(picture, study, surface.unframed, scale, others)
    if np.abs(surface.tone).max() > 0.004:
        _tint_skin(picture, study, surface.tone, frame, scale, others)
    if surface.traits.grey > 0.01:
        _grey_hair(picture, study, surface.traits.grey, scale, others)

    if abs(surface.traits.fairness) > 0.05 and not study.gist.shades.any():
        _tint_irises(picture, study, surface.traits.fairness, scale)

    def fetch(canvas: Array) -> Array:
        canvas = blur(canvas, 0.4 / unit) if unit < 0.75 else canvas
        return _fetch(canvas, frame.where, cv2.INTER_CUBIC if unit > 3 else cv2.INTER_LINEAR)

    area = frame.window.of(picture)
    result = area
    if surface.gain.size:
        gain = cv2.exp(cv2.transform(surface.gain, TO_RGB))
        result = _multiplied(area, fetch(cv2.convertScaleAbs(gain, alpha=_UNIT_FACTOR)))
        result = cv2.blendLinear(result, area, frame.not_open, 1 - frame.not_open)
    shade = _fine_detail(study, surface, basis, frame, unit)
    if surface.paint.size:
        colour = np.maximum(cv2.exp(cv2.transform(surface.paint, TO_RGB)) - FLARE, 0)
        opacity: Array = _fetch(surface.opacity, frame.where) * frame.paintable
        result = cv2.blendLinear(fetch(cv2.convertScaleAbs(colour)), result, opacity, 1 - opacity)
        rows, columns = shade.shape
        grain = np.tile(_grain(), (rows // _GRAIN_TILE + 1, columns // _GRAIN_TILE + 1))[:rows, :columns]
        level = float(np.exp(study.sample.appearance.tone[0] + surface.tone[0]))
        shade += _fetch(surface.eyes, frame.where) * (1 - frame.paintable)
        shade += grain * opacity * (min(0.6 * study.gist.look.grain, 2 + unit, 5) * scale / level)
    area[:] = cv2.multiply(result, cv2.merge([shade] * 3), dtype=cv2.CV_8U)
