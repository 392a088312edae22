"""Changes of colour that follow the picture, not the canvas: skin, hair and irises."""

import cv2
import numpy as np

from core.analysis.analysis import Study
from core.analysis.sample import FLARE
from core.arrays import Array, Pixels
from core.caching import face_cache
from core.geometry.reference import HEAD_SIZE, fill
from core.geometry.topology import EYES, IRISES
from core.geometry.zones import blur, ramp, tinted
from core.mmda.encoding import TO_RGB
from core.render.tone import retone, spare_highlights
from core.render.window import Window, scaled

_UNIT_FACTOR = 96  # the byte that stands for a factor of 1; bytes warp several times faster than floats
_LIGHT_IRIS, _DARK_IRIS = np.array([88.0, 98, 106]), np.array([42.0, 28, 22])  # RGB, beside well-lit skin


def _on_picture(study: Study, mask: Array, scale: float, shape: tuple[int, ...]) -> tuple[Window, Array]:
    """The window that a `mask` of the head crop falls in, and the map to it."""
    x, y, width, height = cv2.boundingRect(mask)
    to_picture = study.sample.head.to_picture(scale)
    corners = np.array([[across, down, 1] for across in (x, x + width) for down in (y, y + height)])
    window = Window.around(corners @ to_picture.T, shape)
    to_picture[:, 2] -= window.corner
    return window, to_picture


@face_cache(4)
def _skin_factors(study: Study, tone: tuple[float, ...]) -> Array:
    """What to multiply the head crop by, in bytes."""
    change = retone(study.skin.shading, np.array(tone, np.float32))
    spare_highlights(change, tinted(study.skin.shading, plus=study.sample.appearance.tone))
    factors, mask = cv2.resize(factors_of(change), HEAD_SIZE), cv2.merge([study.skin.mask] * 3)
    rise = cv2.subtract(factors, (_UNIT_FACTOR,) * 4, dtype=cv2.CV_16S)  # type: ignore[call-overload]
    return cv2.convertScaleAbs(cv2.multiply(rise, mask, scale=1 / 255, dtype=cv2.CV_16S), beta=_UNIT_FACTOR)


def tint_skin(
    picture: Pixels, study: Study, tone: Array, face: Window, not_open: Array, scale: float, others: Array
) -> None:
    """Carry a change of `tone` over the face and all the skin that joins it, but for the eyes and open mouth,
    where `not_open`, in the window `face`, is 0."""
    window, to_picture = _on_picture(study, study.skin.mask, scale, picture.shape)
    factors = _skin_factors(study.measured, tuple(tone.tolist()))
    area, before = window.of(picture), face.of(picture).copy()
    result = multiplied(
        area, cv2.warpAffine(factors, to_picture, window.size, borderValue=(_UNIT_FACTOR,) * 3)
    )
    clear = window.clear_of(others, 8 * study.sample.pose.scale * scale)
    area[:] = result if isinstance(clear, float) else cv2.blendLinear(result, area, clear, 1 - clear)
    face.of(picture)[:] = cv2.blendLinear(face.of(picture), before, not_open, 1 - not_open)


def grey_hair(picture: Pixels, study: Study, grey: float, scale: float, others: Array) -> None:
    """Drain the hair's colour and lift it towards the brightness of the face, keeping its strands."""
    window, to_picture = _on_picture(study, study.skin.hair, scale, picture.shape)
    amount = cv2.warpAffine(study.skin.hair, to_picture, window.size) * np.float32(grey / 255)
    amount *= window.clear_of(others, 8 * study.sample.pose.scale * scale)
    area, levels = window.of(picture), np.arange(256)
    white = float(np.clip(1.25 * np.exp(study.sample.appearance.tone[0]), 130, 215))
    curve = np.maximum(white * (levels / white) ** 0.42, levels).astype(np.uint8)
    silver = cv2.cvtColor(cv2.LUT(cv2.cvtColor(area, cv2.COLOR_RGB2GRAY), curve), cv2.COLOR_GRAY2RGB)
    area[:] = cv2.blendLinear(silver, area, amount, 1 - amount)


def tint_irises(picture: Pixels, study: Study, fairness: float, scale: float) -> None:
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


def factors_of(change: Array) -> Array:
    """A change of log colour as RGB factors in bytes."""
    return cv2.convertScaleAbs(cv2.exp(cv2.transform(change, TO_RGB)), alpha=_UNIT_FACTOR)


def multiplied(area: Pixels, factors: Array) -> Pixels:
    """`(area + FLARE) * factors - FLARE`, for factors in bytes."""
    product = cv2.multiply(area, factors, scale=1 / _UNIT_FACTOR, dtype=cv2.CV_16S)
    return cv2.addWeighted(product, 1, factors, FLARE / _UNIT_FACTOR, -FLARE, dtype=cv2.CV_8U)
