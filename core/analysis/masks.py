"""The parser's verdict on the canvas: where a new face goes, and what stays in front of it."""

from dataclasses import dataclass

import cv2
import numpy as np

from guise.core.detection.parser import Parsing, Part
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.alignment import Alignment
from guise.core.geometry.reference import fill
from guise.core.geometry.zones import Zones, blur, grow, on_canvas, ramp, shrink

SURE = (0.3, 0.7)
"""The parser's shares between which a pixel goes from one part to another."""
_THING_SEEN, _THING_REACH = (0.1, 0.5), 12  # shares; pixels of the parser's crop
_CHEQUER = 1.0  # pixels of the parser's crop; where it is unsure, it answers in a pattern of 2 x 2
_FEATHER, _WISPS = 1.8, 5  # canvas pixels
_MESH_SLACK = 1  # pixels of the parser's crop by which the mesh may lie beyond the face
# Beside a turned head's far cheek, the mesh takes in up to so many of those pixels of sure background.
_MESH_BULGE, _SURELY_BEHIND = 8, (0.5, 0.9)
_EYE_HIDDEN = (0.45, 0.7)  # of an eye's opening
_IRIS_SHARE, _CLOUDED = 0.15, (0.48, 0.62)  # of an opening; its level over the skin's, 0.3 in a clear eye
_FLAT_EYE = (0.11, 0.16)  # between its iris and its white, over the skin's level; 0.4 behind a clear lens
_LEAST_SPECTACLES = 600  # canvas pixels of frames and lenses; fewer are a crease or a lash
_LEAST_LENSES = (1800, 2500)  # likewise; fewer are deep-set eyes, which must keep their gaze
_THIN_FRAME = (10, 24)  # grey levels by which a line beside a lens stands out if it is a frame
_FROM_OUTSIDE, _SURE_THING = 0.1, 0.8  # a patch of beard lies less beyond the face, and is less surely seen


@dataclass(frozen=True, eq=False)
class Masks:
    """Canvas masks. `region` is the face up to its hair and hat, also behind `things` and spectacle
    `frames`. `lenses` are those that glare or a tint hides the eyes behind. `eyes` (2,) is how far each eye
    shows."""

    region: Array
    things: Array
    frames: Array
    lenses: Array
    eyes: Array

    @property
    def visible(self) -> Array:
        """Where the face itself shows."""
        return self.region * (1 - np.maximum(np.maximum(self.things, self.frames), self.lenses))

    def hole(self, zones: Zones) -> Array:
        """What a new face fills: all but the eyes that show, which keep the gaze."""
        return self.region * (1 - self.eyes[0] * zones.openings[0] - self.eyes[1] * zones.openings[1])

    def towards(self, other: "Masks", share: float) -> "Masks":
        """A step to the next video frame's masks. A hand is too quick for that, and is taken as it is."""
        region, frames, lenses, eyes = (
            old + share * (new - old)
            for old, new in (
                (self.region, other.region),
                (self.frames, other.frames),
                (self.lenses, other.lenses),
                (self.eyes, other.eyes),
            )
        )
        return Masks(region, other.things, frames, lenses, eyes)


def _things(parsing: Parsing) -> Array:
    """The parser is shy of this class, and calls a part of each thing background or clothes."""
    seen = ramp(blur(parsing.share(Part.OCCLUDER), _CHEQUER), *_THING_SEEN)
    if not seen.any():
        return seen
    return np.maximum(seen, parsing.share(Part.OCCLUDER, Part.OTHER) * grow(seen, _THING_REACH))


def _from_outside(things: Array, inside: Array) -> Array:
    """The `things` that reach in from beyond the face, or that the parser is sure of."""
    count, labels = cv2.connectedComponents((things > 0.1).astype(np.uint8))
    if count == 1:
        return 0 * things
    areas = np.bincount(labels.ravel())
    beyond, sureness = (
        np.bincount(labels.ravel(), each.ravel()) / np.maximum(areas, 1) for each in (inside == 0, things)
    )
    kept = (beyond >= _FROM_OUTSIDE) | (sureness >= _SURE_THING)
    kept[0] = False  # the faintest traces, which are shadows' edges
    return things * kept[labels]


def _with_thin_frames(frames: Array, spectacles: Array, flat: Pixels, zones: Zones) -> Array:
    """The parser sees a lens more surely than a wire, so wires are looked for around the lenses."""
    if spectacles.sum() < _LEAST_SPECTACLES:
        return 0 * frames
    grey = cv2.cvtColor(flat, cv2.COLOR_RGB2GRAY)
    lines = ramp(cv2.absdiff(grey, cv2.medianBlur(grey, 9)).astype(np.float32), *_THIN_FRAME)
    rim = (grow(spectacles, 7) - grow(spectacles, -2)) * (1 - zones.eyes) * (1 - zones.brows)
    return np.maximum(frames, rim * lines)


def _clouded(flat: Pixels, zones: Zones) -> float:
    """How far glare or a tint has wiped out the eyes. Without the spectacles, they would look blind."""
    grey = cv2.cvtColor(flat, cv2.COLOR_RGB2GRAY)
    levels = [np.quantile(grey[eye > 0.6], (_IRIS_SHARE, 1 - _IRIS_SHARE)) for eye in zones.openings]
    iris, white = np.transpose(levels) / (np.median(grey[zones.plain > 0.8]) + 1)
    return float(max(ramp(iris.max(), *_CLOUDED), 1 - ramp((white - iris).max(), *_FLAT_EYE)))


def masks_of(flat: Pixels, parsing: Parsing, alignment: Alignment, zones: Zones) -> Masks:
    """Whatever lies within the mesh counts as face unless the parser sees something in front of it: real
    skin that is left alone gives the person away."""
    to_crop = cv2.invertAffineTransform(parsing.to_picture)
    points = cv2.transform(alignment.landmarks[None, :, :2], to_crop).astype(np.float32)
    mesh = grow(fill([cv2.convexHull(points)[:, 0]], parsing.shares.shape[1:]), -_MESH_SLACK)
    mesh = np.maximum(grow(mesh, -_MESH_BULGE), mesh * (1 - ramp(parsing.share(Part.OTHER), *_SURELY_BEHIND)))
    planes = [
        np.maximum(parsing.share(Part.FACE), mesh),
        parsing.share(Part.HAIR, Part.HAT),
        _things(parsing),
        parsing.share(Part.FRAME),
    ]
    shares = alignment.on_canvas(cv2.merge(planes), to_crop @ alignment.to_picture())
    face, hair, things, frames = cv2.split(ramp(shares, *SURE))
    hair *= 1 - zones.muzzle  # there, it is a moustache
    things = blur(_from_outside(things, alignment.reference.inside), _FEATHER)
    spectacles = alignment.on_canvas(parsing.share(Part.FRAME, Part.LENS), to_crop @ alignment.to_picture())
    frames = _with_thin_frames(frames, spectacles := ramp(spectacles, *SURE), flat, zones)
    region = ramp(blur(face * (1 - hair), _FEATHER), 0.3, 0.9) * zones.reach
    # A hairline is wisps and their shadows, and a clean edge there would look like a wig's.
    wisps = ramp(on_canvas(blur(shrink(hair, 2), _WISPS / 2)), 0.02, 0.5)
    region *= 1 - wisps * zones.forehead * (1 - zones.brows)
    hidden = np.maximum(np.maximum(hair, things), frames)
    eyes = 1 - ramp(np.array([np.vdot(hidden, eye) / eye.sum() for eye in zones.openings]), *_EYE_HIDDEN)
    lenses = ramp(spectacles.sum(), *_LEAST_LENSES) * frames.any()
    clouded = float(lenses and lenses * _clouded(flat, zones))
    return Masks(region, things, frames, clouded * spectacles, ((1 - clouded) * eyes).astype(np.float32))
