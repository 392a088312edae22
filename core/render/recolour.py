"""Changes of colour that follow the picture, not the canvas: skin and hair."""

from collections.abc import Callable

import cv2
import numpy as np

from guise.core.analysis.analysis import Fit
from guise.core.analysis.look import Look
from guise.core.analysis.sample import FLARE, log_colour
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.reference import fill
from guise.core.geometry.topology import EYES, MOUTH
from guise.core.geometry.zones import blur, grow, ramp
from guise.core.mmda.encoding import TO_RGB
from guise.core.render.tone import toned_levels
from guise.core.render.warp import placed
from guise.core.render.window import Window, scaled

_SURE = (0.2, 0.8)  # the parser's shares between which a pixel comes to count as skin or hair
_CROP_EDGE = 0.07  # of the parser's crop, over which a tint fades out; a neck may go on beyond it
_BEYOND, _SAMPLE = 0.2, (64, 64)  # of the parser's crop; pixels at which colours are compared
_ALIKE = (0.5, 2.0)  # deviations by which a colour is nearer the hair's or skin's than the background's
_LEAST_SPREAD, _FEWEST_SAMPLES = 0.02, 8  # log units; pixels
_WISPS, _WISP_CONTRAST = 12, 5.5  # canvas pixels that they reach; grey levels from which they show
_MATTE_RADIUS = 3  # pixels; the picture is made smaller for the matte until the wisps reach no further
_MATTED = (0.0, 0.9)  # a matte never quite reaches 1
_ROOTS = 5.5  # pixels of the parser's crop; about as far as the scalp shows
_UNIT_FACTOR = 96  # the byte that stands for a factor of 1; bytes warp several times faster than floats
_LEVELS = np.arange(256)[:, None, None]
_DARK_HAIR, _SILVER, _OF_SKIN = 34, (105, 170), 0.95  # hair's mean grey levels; silver's over the skin's
_DARK_SHINE, _SILVER_SHINE = 1.3, 0.85  # powers of its old levels; darker hair has more contrast
_BURNT_OUT = (205, 255)  # grey levels of a backlight or a glint, which dye would turn into a flat patch
_BROWN = np.array([1.2, 0.95, 0.8])


def _from_crop(fit: Fit, scale: float, corner: Array | int = 0) -> Array:
    """The map (2, 3) from the parser's crop to the picture, or to its window at this `corner`."""
    matrix: Array = np.dot(fit.alignment.to_picture(scale), fit.sample.head.to_head)[:2]
    matrix[:, 2] -= corner
    return matrix


def _on_picture(
    fit: Fit, shares: Array, scale: float, shape: tuple[int, ...], others: Array, margin: int
) -> tuple[Window, Array]:
    """The window that some `shares` of the parser's crop and a `margin` fall in, and their mask there."""
    edge = ramp(
        np.minimum(steps := np.linspace(0, 1, len(shares), dtype=np.float32), steps[::-1]), 0, _CROP_EDGE
    )
    mask = cv2.multiply(ramp(shares, *_SURE), np.outer(edge, edge))
    x, y, width, height = cv2.boundingRect((mask > 0).astype(np.uint8))
    to_picture = _from_crop(fit, scale)
    to_picture[:, 2] -= to_picture[:, :2] @ (margin, margin)
    corners = np.array([[across, down] for across in (x - 1, x + width) for down in (y - 1, y + height)])
    window = Window.around(placed(corners, to_picture), shape)
    to_picture[:, 2] -= window.corner
    clear = window.clear_of(others, 8 * fit.sample.pose.scale * scale)
    return window, cv2.warpAffine(mask, to_picture, window.size) * clear


def _openings(fit: Fit, scale: float, window: Window) -> Array:
    points = scaled(fit.landmarks, scale) - window.corner
    openings = fill([points[outline] for outline in (*EYES, MOUTH)], window.size)
    return blur(openings, max(0.5 * fit.sample.pose.scale * scale, 0.3))


def _distances(colours: Array, weights: Array) -> Array:
    """Mahalanobis's, from each of some `colours` (rows, columns, 3) to those that have `weights`."""
    rows = colours.reshape(-1, 3)
    spread = np.cov(rows.T, aweights=weights.ravel()) + _LEAST_SPREAD**2 * np.eye(3)
    off = colours - np.average(rows, axis=0, weights=weights.ravel())
    return np.sqrt((off @ np.linalg.inv(spread) * off).sum(axis=2)).astype(np.float32)


def _followed(picture: Pixels, fit: Fit, shares: Array, scale: float, others: Array) -> tuple[Window, Array]:
    """As `_on_picture`. Hair or skin that runs out of the parser's crop is followed by its colour."""
    margin = round(_BEYOND * len(shares))
    window, reach = _on_picture(fit, np.pad(shares, margin, "edge"), scale, picture.shape, others, margin)
    seen = cv2.warpAffine(ramp(shares, *_SURE), _from_crop(fit, scale, window.corner), window.size)
    small, part, reached = (cv2.resize(each, _SAMPLE) for each in (window.of(picture), seen, reach))
    around = grow((reached - part > 0.5).astype(np.float32), _SAMPLE[0] // 10) * (reached == 0)
    if min(part.sum(), around.sum()) < _FEWEST_SAMPLES:
        return window, np.minimum(seen, reach)
    colours = log_colour(small)
    lead = _distances(colours, around) - _distances(colours, part)
    alike = window.refine(blur(ramp(lead, *_ALIKE), 0.8))
    return window, np.minimum(reach, np.maximum(seen, alike))


def tint_skin(picture: Pixels, fit: Fit, tone: Array, scale: float, others: Array) -> None:
    """Carry a change of `tone` over the face, scalp, ears and neck, but for the eyes and the open mouth."""
    skin = (head := fit.sample.head).skin
    if tone[0] < 0:  # a pale scalp would show through the roots, as under a wig
        skin = skin + head.hair * np.minimum(2 * blur(skin, _ROOTS), 1)
    window, amount = _followed(picture, fit, skin, scale, others)
    amount *= 1 - _openings(fit, scale, window)
    area = window.of(picture)
    area[:] = cv2.blendLinear(cv2.LUT(area, toned_levels(tone)), area, amount, 1 - amount)


def _matted_hair(picture: Pixels, fit: Fit, scale: float, others: Array) -> tuple[Window, Array]:
    """On the skin, the mask follows the picture's own wisps (He et al. 2010). The parser's clean edge would
    make a wig."""
    window, hair = _followed(picture, fit, fit.sample.head.hair, scale, others)
    unit = fit.sample.pose.scale * scale
    area, radius = np.ascontiguousarray(window.of(picture)), max(round(_WISPS * unit), 1)
    smaller = min(max(_MATTE_RADIUS / radius, 2 / min(window.size)), 1)  # without hair, the window is a speck
    matte = cv2.ximgproc.guidedFilter(area, hair, radius, _WISP_CONTRAST**2, scale=smaller)
    skin = cv2.warpAffine(fit.sample.head.skin, _from_crop(fit, scale, window.corner), window.size)
    return window, np.minimum(ramp(matte, *_MATTED), hair + skin * (1 - _openings(fit, scale, window)))


def _dye(
    picture: Pixels, fit: Fit, share: float, scale: float, others: Array, table: Callable[[Array], Array]
) -> None:
    """Give the hair a `share` of new colours: a `table` (256, 1, 3) for its grey levels over their mean."""
    window, hair = _matted_hair(picture, fit, scale, others)
    grey = cv2.cvtColor(area := window.of(picture), cv2.COLOR_RGB2GRAY)
    relative = _LEVELS / (1 + np.vdot(grey, hair) / (hair.sum() + 1))
    levels = np.maximum(table(relative), _LEVELS * ramp(_LEVELS, *_BURNT_OUT))
    dyed = cv2.LUT(cv2.merge([grey] * 3), levels.astype(np.uint8))
    area[:] = cv2.blendLinear(dyed, area, share * hair, 1 - share * hair)


def grey_hair(picture: Pixels, fit: Fit, share: float, scale: float, others: Array) -> None:
    """Drain the hair's colour and lift it towards the brightness of the face, keeping its strands."""
    mean = np.clip(_OF_SKIN * np.exp(fit.sample.tone[0]), *_SILVER)

    def silver(relative: Array) -> Array:
        return np.maximum(255 * np.tanh(mean * relative**_SILVER_SHINE / 255), _LEVELS).repeat(3, axis=2)

    _dye(picture, fit, share, scale, others, silver)


def darken_hair(picture: Pixels, fit: Fit, share: float, scale: float, others: Array) -> None:
    """Turn fair, red or grey hair towards dark brown, keeping its strands."""
    mean = max(_DARK_HAIR, np.exp(fit.sample.tone[0]) * (1 - fit.traits.look.clearness.mean()))  # in haze

    def brown(relative: Array) -> Array:
        return np.minimum(mean * relative**_DARK_SHINE, _LEVELS / _BROWN.max()) * _BROWN

    _dye(picture, fit, share, scale, others, brown)


def hold_to_tones(area: Pixels, changed: Array, look: Look) -> None:
    """Put the `changed` pixels of a grey or toned photo back on its curve of tones."""
    toned = look.tones[cv2.cvtColor(area, cv2.COLOR_RGB2GRAY)[changed]]
    area[changed] = np.clip(toned + look.colour * (area[changed] - toned) + 0.5, 0, 255)


def factors_of(change: Array) -> Array:
    """A change of log colour as RGB factors in bytes."""
    return cv2.convertScaleAbs(cv2.exp(cv2.transform(change, TO_RGB)), alpha=_UNIT_FACTOR)


def multiplied(area: Pixels, factors: Array) -> Pixels:
    """`(area + FLARE) * factors - FLARE`, for factors in bytes."""
    product = cv2.multiply(area, factors, scale=1 / _UNIT_FACTOR, dtype=cv2.CV_16S)
    return cv2.addWeighted(product, 1, factors, FLARE / _UNIT_FACTOR, -FLARE, dtype=cv2.CV_8U)
