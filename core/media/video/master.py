"""Laying what was painted in 8 bits into a frame's master, which keeps the source's own samples elsewhere.

A master is (height, width, 3) of 16-bit luma and colour differences, in the limited range.
"""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from guise.core.domain.arrays import Array, Pixels
from guise.core.media.colour.codes import HDR_CURVES
from guise.core.media.colour.hdr import WHITE_LEVEL, expand
from guise.core.media.colour.yuv import from_unit_rgb, planes_of
from guise.core.media.video.frame import Colour

BLACK = (16 << 8, 128 << 8, 128 << 8)
_NEAR = 200  # the frame's height over the distance at which a change counts for a pixel
_CLEAR_CHANGE = 6  # grey levels; from here on, nothing is kept of the source's finer steps
_SHOWN = (14 << 8, 237 << 8)  # luma from black to white, with room for an encoder's noise
_RINGING = 5  # pixels; what passes those at an edge is narrower


def difference(original: Pixels, painted: Pixels) -> Pixels:
    """(height, width): the most that any channel has changed, at or near each pixel.

    Some pixels of a new face equal the old one's by chance. They must not count as unchanged. Nor must the
    larger parts of a faint face that equal its cover, or the change would be a stencil of the face.
    """
    red, green, blue = cv2.split(cv2.absdiff(original, painted))
    change = cv2.dilate(cv2.max(cv2.max(red, green), blue), np.ones(_near(original), np.uint8))
    for outline in cv2.findContours(change, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if (most := int(change[y : y + height, x : x + width].max())) < _CLEAR_CHANGE:
            cv2.fillConvexPoly(change, cv2.convexHull(outline), (most,))
    return change


def _near(picture: Array) -> tuple[int, int]:
    side = 2 * max(min(picture.shape[:2]) // _NEAR, 2) + 1
    return side, side


def clip_unseen(luma: Array) -> bool:
    """Flatten areas beyond black or white, where a face would not be found. Whether there were any."""
    if _SHOWN[0] <= luma.min() and luma.max() <= _SHOWN[1]:
        return False
    shown = luma.clip(*_SHOWN)
    areas = cv2.morphologyEx(
        (luma != shown).view(np.uint8), cv2.MORPH_OPEN, np.ones((_RINGING,) * 2, np.uint8)
    )
    np.copyto(luma, shown, where=areas > 0)
    return bool(areas.any())


def master_of(pixels: Pixels, colour: Colour, brightest: int = 0) -> Array:
    """In HDR, light stops at reference white or at the level `brightest`, or teeth would glare."""
    if colour.transfer in HDR_CURVES:
        signal = expand(np.minimum(pixels, max(brightest, WHITE_LEVEL)), colour.transfer)
    else:
        signal = pixels / np.float32(255)
    return (from_unit_rgb(signal, colour.matrix) * 256 + 0.5).astype(np.uint16)


def lay_in(master: Array, colour: Colour, original: Pixels, painted: Pixels, change: Pixels) -> None:
    """Change `master` as `original` was changed into `painted`, whose `difference` is given.

    Adding the difference would leave the old face in the lowest bits, so the samples are replaced.
    """
    share = np.minimum(change, _CLEAR_CHANGE)
    for outline in cv2.findContours(share, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        area = np.s_[y : y + height, x : x + width]
        new = master_of(painted[area], colour, int(original[area][share[area] > 0].max(initial=0)))
        # Only the rim is blended. A faint face is covered by faint changes, and must go all the same.
        inside = cv2.blur((share[area] > 0).astype(np.float32), _near(master))
        weight = np.maximum(share[area] / np.float32(_CLEAR_CHANGE), inside * (share[area] > 0))[..., None]
        master[area] = new * weight + master[area] * (1 - weight) + 0.5
        share[area] = 0  # rectangles may overlap


def picture_of(master: Array, layout: str, colour: Colour) -> av.VideoFrame:
    """A frame in one of FFmpeg's planar YUV layouts. Samples that were read from that layout come back."""
    picture = av.VideoFrame(master.shape[1], master.shape[0], layout)
    picture.colorspace, picture.color_range = colour.matrix, ColorRange.MPEG
    spare = 16 - picture.format.components[0].bits
    half = (1 << spare) // 2
    for samples, plane in zip(
        cv2.split(master), planes_of(picture, "u1" if spare == 8 else "<u2"), strict=True
    ):
        fitted: Array = cv2.resize(samples, plane.shape[::-1], interpolation=cv2.INTER_AREA)
        plane[:] = (np.minimum(fitted, 0xFFFF - half) + half) >> spare
    return picture
