"""A face as one picture shows it on the canvas: all that the renderer and the face model start from."""

from dataclasses import dataclass

import cv2
import numpy as np

from guise.core.analysis.masks import SURE, Masks, masks_of
from guise.core.detection.parser import Parsing, Part
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry import expression
from guise.core.geometry.alignment import Alignment
from guise.core.geometry.pose import Pose
from guise.core.geometry.topology import CONTROLS
from guise.core.geometry.zones import ramp
from guise.core.mmda.encoding import TO_OPPONENT
from guise.core.mmda.model import Basis

FLARE = 16.0
"""Grey levels added before taking logs, so that noise in the shadows does not pass for contrast."""
_DOUBTED = 0.1  # the say in the light of what the parser doubts, in case it doubts the whole face
_LOGS = np.log(np.arange(256, dtype=np.float32) + FLARE)


def log_colour(pixels: Pixels) -> Array:
    """Log lightness, redness and yellowness, in which a change of light or skin tone is a sum."""
    return cv2.transform(cv2.LUT(pixels, _LOGS), TO_OPPONENT)


@dataclass(frozen=True, eq=False)
class Head:
    """The parser's shares of `skin` (face, ears and neck) and `hair`, on its own crop.
    `to_head` (3, 3) places the crop in the head's frame, so it goes with the head. `spectacles` is their
    area over the face's."""

    skin: Array
    hair: Array
    spectacles: float
    to_head: Array


@dataclass(frozen=True, eq=False)
class Sample:
    """`pixels` are the picture on the canvas. `light` is `Lighting`'s broad one, with the skin's `tone`.
    `shape` is as in `shape_of`, and `expression` as in `expression_of`."""

    pixels: Pixels
    masks: Masks
    head: Head
    light: Array
    tone: Array
    alignment: Alignment
    shape: Array
    expression: Array

    @property
    def pose(self) -> Pose:
        return self.alignment.pose


def expression_of(alignment: Alignment) -> Array:
    """As in `core.geometry.expression.measure`."""
    return expression.measure(alignment.pose.remove(alignment.landmarks), alignment.pose)


def shape_of(alignment: Alignment) -> Array:
    """The control points (controls, 3) from the reference, without the pose."""
    return alignment.pose.remove(alignment.landmarks[CONTROLS]) - alignment.reference.shape[CONTROLS]


def take_sample(pixels: Pixels, alignment: Alignment, parsing: Parsing, basis: Basis) -> Sample:
    """Warp a face to the reference shape, and measure its light."""
    flat = alignment.flatten(pixels)
    masks = masks_of(flat, parsing, alignment, basis.zones)
    to_head = np.linalg.inv(alignment.to_picture()) @ np.vstack([parsing.to_picture, (0, 0, 1)])
    skin = parsing.share(Part.FACE, Part.SKIN, Part.LENS)
    # Where the mesh overrules the parser, it may lie on another head, whose shade is not this face's light.
    sure = np.maximum(ramp(alignment.on_canvas(skin, np.linalg.inv(to_head)), *SURE), _DOUBTED)
    light = basis.lighting.fit(log_colour(flat) - basis.typical, masks.visible * sure, broad=True)
    spectacles = parsing.share(Part.FRAME, Part.LENS).sum() / (parsing.share(Part.FACE).sum() + 1)
    head = Head(skin, parsing.share(Part.HAIR), float(spectacles), to_head)
    tone = basis.lighting.tone_of(light)
    return Sample(flat, masks, head, light, tone, alignment, shape_of(alignment), expression_of(alignment))
