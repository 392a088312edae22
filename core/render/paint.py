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
from core.geometry.topology import CONTROLS, EYES, MOUTH
from core.geometry.zones import blur, ramp
from core.mmda.encoding import TO_RGB
from core.mmda.model import Basis
from core.render import detail
from core.render.surface import Surface
from core.render.window import Window, clear_of

_GRID_STEP = 2.5  # canvas pixels between the points at which the spline is worked out
_CACHED_SIZE = 700  # pixels across a face; larger ones are painted once, on export, and would fill memory
_SHOULDER = 215.0  # grey level above which lightened skin rolls off instead of clipping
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
    cells, shape = window.cells(_GRID_STEP * unit)
    coarse = Spline(points[CONTROLS], cells, smoothing=0.004)(basis.reference.shape[CONTROLS, :2])
    points = points - window.corner
    gap = np.linalg.norm(points[14] - points[13]) / unit
    eyes = fill([points[eye] for eye in EYES], window.size)
    mouth = fill([points[MOUTH]], window.size) * np.float32(np.clip(gap / 2.5, 0.5, 1))
    eyes_near, mouth_near = blur(eyes, max(1.3 * unit, 0.5)), blur(mouth, max(0.8 * unit, 0.5))
    opening = ramp(np.maximum(eyes_near, mouth_near), 0.25, 0.75)
    # Lashes and the wet rim are kept with an eye, or it would look cut out.
    kept = np.maximum(ramp(eyes_near, 0.02, 0.35), ramp(mouth_near, 0.05, 0.5))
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


def _three(plane: Array) -> Array:
    return cv2.merge([plane] * 3)


def _levels(light: Array, before: Array) -> Pixels:
    """Back to grey levels. What an edit pushes into the highlights rolls off, so that it keeps its shading."""
    knee = np.maximum(before, _SHOULDER + FLARE)
    excess = np.maximum(light - knee, 0)
    room = 256 + FLARE - knee
    return cv2.convertScaleAbs(np.maximum(light - excess * excess / (excess + room) - FLARE, 0))


def _tint_skin(
    picture: Pixels, study: Study, surface: Surface, frame: _Frame, scale: float, others: Array
) -> None:
    """Carry the change of tone over the face and all the skin that joins it."""
    to_picture = study.sample.head.pose.matrix * scale
    to_picture[:, 2] += (scale - 1) / 2
    corners = np.array([[x, y, 1] for x in (0, HEAD_SIZE[0]) for y in (0, HEAD_SIZE[1])]) @ to_picture.T
    window = Window.around(corners, picture.shape)
    to_picture[:, 2] -= window.corner
    skin = cv2.warpAffine(study.skin, to_picture, window.size)
    if len(others):
        cells, shape = window.cells(8 * study.sample.pose.scale * scale)
        skin *= window.refine(clear_of(cells, others).reshape(shape))
    face = Window(frame.window.left - window.left, frame.window.top - window.top, *frame.window.size).of(skin)
    painted = _fetch(surface.showing, frame.where)
    face[:] = np.maximum(face, painted) * frame.not_open
    x, y, width, height = cv2.boundingRect((skin > 0.004).astype(np.uint8))
    if width:
        touched = Window(x, y, width, height)
        area = touched.of(window.of(picture))
        before = area.astype(np.float32) + FLARE
        gain = cv2.exp(cv2.transform(touched.of(skin), (TO_RGB @ surface.tone)[:, None]))
        area[:] = _levels(before * gain, before)


def _fine_detail(surface: Surface, basis: Basis, frame: _Frame, unit: float, crispness: float) -> Array:
    """A factor for each pixel. Pores and brow hair go only where the photo's own were painted over."""
    fineness = 1 if unit < 1.25 else 2 if unit < 2.5 else detail.FINEST
    patterns, size = detail.patterns(basis, fineness), (WIDTH * fineness, HEIGHT * fineness)
    layer = surface.lines * patterns.lines + (surface.stubble * crispness) * patterns.stubble
    layer *= cv2.resize(surface.showing, size)
    if surface.paint.size:
        layer += crispness * cv2.resize(surface.opacity, size) * patterns.skin
        layer += crispness * cv2.resize(surface.opacity * surface.brows, size) * patterns.hair
    if (soft := max(0.45 / unit, 1.2 * (1 - crispness)) * fineness) > 0.55:
        layer = blur(layer, soft)
    return 1 + _fetch(layer, frame.where * fineness + (fineness - 1) / 2) * frame.paintable


def paint(picture: Pixels, study: Study, surface: Surface, basis: Basis, scale: float, others: Array) -> None:
    """Change the colours of one face in place. `others` (m, 4) are the boxes of the faces to keep clear of."""
    unit = study.sample.pose.scale * scale
    frame = (_cached_frame if unit * WIDTH < _CACHED_SIZE else _frame)(study, basis, scale, picture.shape)
    if np.abs(surface.tone).max() > 0.004:
        _tint_skin(picture, study, surface, frame, scale, others)

    def fetch(canvas: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
        return _fetch(blur(canvas, 0.4 / unit) if unit < 0.75 else canvas, frame.where, interpolation)

    area = frame.window.of(picture)
    before = area.astype(np.float32) + FLARE
    light = before
    if surface.gain.any():
        gain = fetch(cv2.exp(cv2.transform(surface.gain, TO_RGB)) - 1)
        light = before * (1 + gain * _three(frame.not_open))
    if surface.paint.size:
        colour = fetch(
            cv2.exp(cv2.transform(surface.paint, TO_RGB)), cv2.INTER_CUBIC if unit > 1.5 else cv2.INTER_LINEAR
        )
        rows, columns = area.shape[:2]
        grain = np.tile(_grain(), (rows // _GRAIN_TILE + 1, columns // _GRAIN_TILE + 1))[:rows, :columns]
        colour += _three(grain * np.float32(min(0.7 * study.look.grain, 5) * scale))
        opacity = fetch(surface.opacity) * frame.paintable
        light = cv2.blendLinear(colour, light, opacity, 1 - opacity)
    crispness = float(np.interp(study.look.sharpness, (0.22, 0.4), (0.1, 1)))
    light = light * _three(_fine_detail(surface, basis, frame, unit, crispness))
    area[:] = _levels(light, before)
