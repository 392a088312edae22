"""Laying a painting from the canvas on the picture, behind whatever is in front of the face."""

import functools
from collections.abc import Callable, Iterable

import cv2
import numpy as np

from guise.core.analysis.analysis import Fit, Key
from guise.core.analysis.look import DETAILED, grain_of
from guise.core.analysis.sample import FLARE, Sample
from guise.core.caching import face_cache
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.reference import FINE, HEIGHT, WIDTH, fill
from guise.core.geometry.sampling import fetch
from guise.core.geometry.topology import EYES, MOUTH, OVAL
from guise.core.geometry.zones import blur, fading_border, on_canvas, ramp, tinted
from guise.core.mmda.encoding import TO_RGB
from guise.core.mmda.model import Basis
from guise.core.render.design import Design
from guise.core.render.painting import detail_of, out_of_focus, painting_of, removed_frames
from guise.core.render.recolour import factors_of, multiplied
from guise.core.render.warp import MAP_STEP, Field, placed
from guise.core.render.window import Window

_MARGINS = np.array([[-24, -44], [24, -44], [-24, 14], [24, 14]])  # canvas pixels around the mesh's outline
_BORDER = 5  # canvas pixels; beyond the canvas's edge, its last pixels would repeat
# Canvas pixels of blur on the face's edge, and of softness that adds to it; the share where nothing is left.
# Any wider, a recogniser reads the old jaw.
_FEATHER, _SOFTEST_FEATHER, _FADED = 1.5, 2.0, 1 / 3
# Canvas pixels of blur on the edges of eyes and teeth, by the photo's softness. They lie in the shade of lids
# and lips; with any more, a narrow eye would not show its own gaze.
_EDGE = ((0.4, 1.1), (0.55, 1.8))
_PARTED = (0.8, 2.5)  # canvas pixels between the lips, over which the mouth's own inside comes to show
_PIXEL_BLUR = 0.35  # picture pixels; a small face or a preview that is any sharper is jagged
_OVERSAMPLING = 3  # at which linear interpolation loses under a tenth of the finest detail
_LARGE = 2  # picture pixels to a canvas pixel, from which that loss does not show
_TILE, _NOISE_UNIT = 256, 12  # pixels of grain; grey levels


@face_cache(8)
def _opacity(sample: Sample, keeps_spectacles: bool, softness: float) -> Array:
    """The face fades towards its edge, which must be no sharper than the photo, or it looks cut out."""
    masks, feather = sample.masks, _FEATHER * (1 + min(softness, _SOFTEST_FEATHER))
    face = np.clip((blur(masks.region, feather) - _FADED) / (1 - _FADED), 0, masks.region)
    face = face * (1 - masks.frames) if keeps_spectacles else np.maximum(face, removed_frames(masks))
    return face * (1 - masks.things) * fading_border((WIDTH, HEIGHT), _BORDER)


def _mixed(shares: Iterable[tuple[Array, float]]) -> Array:
    """One plane, or two that fade."""
    (plane, share), *fading = shares
    return cv2.addWeighted(plane, share, *fading[0], 0) if fading else plane


@face_cache(8)
def _colours(sample: Sample, paintings: tuple[tuple[Key, Design, float], ...], basis: Basis) -> Pixels:
    """The new face on the canvas, under a `sample`'s light."""
    face = _mixed((painting_of(key, design, basis).face, share) for key, design, share in paintings)
    painted = _mixed((key.sample.light - key.sample.tone, share) for key, _, share in paintings)
    levels = cv2.exp(cv2.transform(cv2.add(face, on_canvas(sample.light - painted)), TO_RGB))
    return cv2.add(levels, (-FLARE,) * 4, dtype=cv2.CV_8U)  # type: ignore[call-overload]


def _keep_openings(opacity: Array, fit: Fit, points: Array, unit: float) -> None:
    """Let the picture's own eyes and the inside of its mouth through, in place: gaze, blinks and speech."""
    gap = np.asarray(np.linalg.norm(points[14] - points[13]) / unit)
    edge = float(np.interp(fit.traits.look.softness, *_EDGE)) * unit
    for outline, share in zip((*EYES, MOUTH), (*fit.sample.masks.eyes, ramp(gap, *_PARTED)), strict=True):
        if share > 0:
            window = Window.around(points[outline], opacity.shape, 2 + 3 * edge)
            opening = blur(fill([points[outline] - window.corner], window.size), max(edge, 0.3))
            window.of(opacity)[:] *= 1 - share * ramp(opening, 0.25, 1)


@functools.cache
def _noise() -> Array:
    """Grain about mid-grey that `grain_of` measures as `_NOISE_UNIT`. Like a camera's, it is a little coarser
    than a pixel."""
    noise = blur(np.random.default_rng(0).standard_normal((_TILE, _TILE), np.float32), 0.5)
    return cv2.convertScaleAbs(
        noise, alpha=_NOISE_UNIT / (1.25 * np.abs(noise - blur(noise, 0.7)).mean()), beta=128
    )


def _grained(face: Pixels, grain: float, seed: int) -> Pixels:
    (height, width), (top, left) = face.shape[:2], divmod(hash((seed,)) % _TILE**2, _TILE)
    noise = cv2.copyMakeBorder(_noise(), 0, height, 0, width, cv2.BORDER_WRAP)[
        top : top + height, left : left + width
    ]
    return cv2.addWeighted(
        face, 1, cv2.cvtColor(noise, cv2.COLOR_GRAY2RGB), grain / _NOISE_UNIT, -128 * grain / _NOISE_UNIT
    )


def interpolation_for(fit: Fit, scale: float) -> int:
    """Linear is four times faster, and its softness does not show in a preview or in motion."""
    return cv2.INTER_LINEAR if scale < 1 or fit.frames else cv2.INTER_CUBIC


def _enlarged(colours: Pixels, where: Array) -> Pixels:
    """A cubic `fetch`, in a third of the time that OpenCV's takes for a large face."""
    finer = on_canvas(colours, _OVERSAMPLING, cv2.INTER_CUBIC)
    return fetch(finer, _OVERSAMPLING * where + np.float32((_OVERSAMPLING - 1) / 2))


def lay(
    picture: Pixels,
    fit: Fit,
    design_of: Callable[[Key], Design],
    field: Field,
    basis: Basis,
    scale: float,
) -> None:
    """Put the new face on a `picture` that has been resized by `scale`, and warped by `field`."""
    alignment, design, look = fit.alignment, design_of(fit.key), fit.traits.look
    to_picture, unit = alignment.to_picture(scale), alignment.pose.scale * scale
    moved = field.moved(alignment.head.remove(fit.landmarks[:, :2]))
    window = Window.around(placed((moved[OVAL, None] + _MARGINS).reshape(-1, 2), to_picture), picture.shape)
    cells, shape = window.cells(MAP_STEP * unit)
    cells = placed(cells, np.linalg.inv(to_picture)).astype(np.float32).reshape(*shape, 2)
    cells = cells + field.back_at(cells)
    where = window.refine(on_face := alignment.to_canvas(cells))
    points, area = placed(moved, to_picture) - window.corner, window.of(picture)

    paintings = tuple((key, design_of(key), share) for key, share in fit.keys)
    colours, quality = _colours(fit.sample, paintings, basis), interpolation_for(fit, scale)
    colours = out_of_focus(colours, _PIXEL_BLUR / unit, look.softness)
    face = (
        _enlarged(colours, where)
        if quality == cv2.INTER_CUBIC and unit > _LARGE
        else fetch(colours, where, quality)
    )
    if unit > DETAILED and look.detail:
        band = _mixed((detail_of(key, each, basis), share) for key, each, share in paintings)
        finely = window.refine(FINE * design.new.unbent(on_face) + np.float32((FINE - 1) / 2))
        gain = cv2.exp(fetch(band, finely, quality))
        face = cv2.multiply(face, cv2.merge([gain] * 3), dtype=cv2.CV_8U)
    if not fit.frames:  # in a video it would flicker, or slide over the skin
        lacking = (look.grain * min(scale, 1)) ** 2 - grain_of(face, points, unit) ** 2
        face = _grained(face, np.sqrt(max(lacking, 0)), design.seed)

    opacity = fetch(_opacity(fit.sample, design.keeps_spectacles, look.softness), where)
    opacity *= window.refine(alignment.unfolded(cells, on_face, fit.sample.alignment))
    _keep_openings(opacity, fit, points, unit)
    if (painting := painting_of(fit.key, design, basis)).kept is not None:
        edits = ((painting_of(key, each, basis).edit, share) for key, each, share in paintings)
        edit = _mixed((plane, share) for plane, share in edits if plane is not None)
        # The picture's skin has its new tone already.
        edited = multiplied(area, fetch(factors_of(tinted(edit, plus=-painting.tone)), where))
        kept = fetch(painting.kept, where)
        face = cv2.blendLinear(edited, face, kept, 1 - kept)
    area[:] = cv2.blendLinear(face, area, opacity, 1 - opacity)
