"""The network that retouches a new face towards real photos, once it is laid on the picture.

It sees only the altered picture, so it can tell no more of the old face than that does.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from guise.core.analysis.analysis import Fit
from guise.core.analysis.sample import FLARE, log_colour
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.reference import CELL
from guise.core.geometry.sampling import sample_affine
from guise.core.geometry.zones import blur, fading_border, ramp, shrink, tinted
from guise.core.mmda.encoding import TO_RGB
from guise.core.networks import Network
from guise.core.render.design import Design
from guise.core.render.laying import Laid
from guise.core.render.shading import USUAL_TONE

REFINER_FILE, KIND = "refiner.safetensors", "refiner"
SIZE = (160, 208)
"""The width and height of what it sees. A face is about 125 pixels wide there."""
_TO_HEAD = np.array([[1.2, 0, 0.1], [0, 1.2, 6], [0, 0, 1]])  # from those pixels to the head's frame
BLOCK = 2
"""The network gives its gains in blocks of this side."""
OUTPUT_UNITS = (0.3, 0.06)
"""Of lightness, and of the colours, in which a fault shows sooner."""
_SCALES = (0.3, 2.0)  # picture pixels to a canvas pixel, beyond which it learnt from no face
_MOST_CHANGE = 0.07  # log units, as a root mean square; more looks like stains, above all on old faces
_RIM_BLUR, _INSIDE = 2, (0.6, 0.95)  # cells; shares of face so near, over which the change sets in
_NO_CHANGE = 128  # bytes warp several times faster than floats
_EDGE = 6  # pixels over which the change fades out, for a chin that reaches beyond them
GAINS, FINE_SIDE = np.array([2.0, 5, 4, 10]), 5
"""Of log lightness, redness and yellowness, and of the lightness that a box of this side blurs away."""


@dataclass(frozen=True, eq=False)
class View:
    """The `pixels` around a new face, with the masks of a `Laid`. `numbers` say what it should look like."""

    pixels: Pixels
    region: Array
    painted: Array
    numbers: Array


def view_to_picture(fit: Fit, scale: float) -> Array:
    """The map (3, 3) from a view to the picture resized by `scale`."""
    return fit.alignment.to_picture(scale) @ _TO_HEAD


def _to_window(laid: Laid, fit: Fit, scale: float) -> Array:
    matrix = view_to_picture(fit, scale)[:2]
    matrix[:, 2] -= laid.window.corner
    return matrix


def view_of(picture: Pixels, laid: Laid, fit: Fit, design: Design, scale: float) -> View:
    pixels = sample_affine(picture, view_to_picture(fit, scale)[:2], SIZE)
    region, painted = (
        cv2.warpAffine(
            mask, _to_window(laid, fit, scale), SIZE, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        for mask in (laid.region, laid.painted)
    )
    classes = (share for shares in design.new.classes.values() for share in shares.values())
    size = np.log(np.clip(fit.key.sample.pose.scale * scale, *_SCALES))
    return View(pixels, region * fading_border(SIZE, _EDGE), painted, np.array([*classes, size], np.float32))


def inputs_of(view: View) -> tuple[Array, Array]:
    """The network's planes (rows, columns, 6) and numbers (13,), each with a spread of about 1."""
    colours = log_colour(view.pixels)
    tone = np.array(cv2.mean(colours, (view.painted > 0.5).view(np.uint8))[:3])
    lightness = cv2.extractChannel(colours, 0)
    fine = GAINS[3] * (lightness - cv2.blur(lightness, (FINE_SIDE, FINE_SIDE)))
    planes = cv2.merge([tinted(colours, GAINS[:3], -GAINS[:3] * tone), fine, view.region, view.painted])
    return planes, np.concatenate([2 * view.numbers, 2 * GAINS[:3] * (tone - USUAL_TONE)], dtype="f")


def _inside(region: Array) -> Array:
    """Near the outline the network would shade the head as it was, and a recogniser reads that."""
    return cv2.resize(ramp(blur(shrink(region, CELL), _RIM_BLUR), *_INSIDE), SIZE)


def _changes(view: View, network: Network, strengths: Array) -> Pixels:
    """The grey levels to add to a view, about `_NO_CHANGE`. `strengths` are each pixel's share of them."""
    planes, numbers = inputs_of(view)
    blocks = network(planes.transpose(2, 0, 1)[None], numbers[None, :, None, None])[0][0]
    lightness = blocks[: BLOCK**2].reshape(BLOCK, BLOCK, *blocks.shape[1:]).transpose(2, 0, 3, 1)
    colours = (cv2.resize(each, SIZE) for each in blocks[BLOCK**2 :])
    gains = [view.region * each for each in (lightness.reshape(SIZE[::-1]), *colours)]
    size = OUTPUT_UNITS[0] * cv2.norm(gains[0]) / np.sqrt(view.region.sum() + 1)
    to_rgb = TO_RGB * np.repeat(OUTPUT_UNITS, (1, 2)) / max(size / _MOST_CHANGE, 1)
    factors = cv2.exp(cv2.transform(cv2.merge([strengths * each for each in gains]), to_rgb))
    levels = view.pixels + np.float32(FLARE)
    return cv2.addWeighted(levels * factors, 1, levels, -1, _NO_CHANGE, dtype=cv2.CV_8U)


def refine(picture: Pixels, laid: Laid, fit: Fit, design: Design, scale: float) -> None:
    """Refine a face in place, in a `picture` that has been resized by `scale`. Only the change is brought to
    the picture's size, so a large face keeps its finer detail. What is kept of the photo needs none."""
    if design.detail == 1:
        return
    view, network = view_of(picture, laid, fit, design, scale), fit.traits.models.network(REFINER_FILE, KIND)
    to_view, area = cv2.invertAffineTransform(_to_window(laid, fit, scale)), laid.window.of(picture)
    # It learnt from clear photos, so it is shown the face without its haze.
    clear, skin = fit.traits.look.clearness, np.exp(TO_RGB @ fit.key.sample.tone) - FLARE
    view = replace(view, pixels=tinted(view.pixels, 1 / clear, skin - skin / clear))
    changes = _changes(view, network, (1 - design.detail) * float(clear.mean()) * _inside(view.region))
    area[:] = cv2.addWeighted(area, 1, sample_affine(changes, to_view, laid.window.size), 1, -_NO_CHANGE)
