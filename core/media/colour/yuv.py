"""The usual 8-bit 4:2:0 video to RGB and back, three times as fast as swscale's exact conversion."""

import functools

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from guise.core.domain.arrays import Array, Pixels

# The shares of red and blue in luma, by the matrix's code in ITU-T H.273. FFmpeg reads 2, "unspecified", as
# BT.601.
SHARES = dict.fromkeys((2, 5, 6), (0.299, 0.114))
SHARES |= {1: (0.2126, 0.0722), 4: (0.3, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
_ONE = 1024  # OpenCV transforms bytes in fixed point; rounding the same way first keeps greys neutral


def handles(layout: str, matrix: int, size: tuple[int, int]) -> bool:
    """Whether pictures with this pixel format, matrix and size can be converted here."""
    return layout in ("yuv420p", "yuvj420p") and matrix in SHARES and not (size[0] % 2 or size[1] % 2)


def coefficients(matrix: int, full_range: bool) -> tuple[Array, Array]:
    """What takes RGB to YUV, both in 8-bit levels: a (3, 3) matrix, and black."""
    red, blue = SHARES.get(matrix, SHARES[2])
    luma = np.array([red, 1 - red - blue, blue])
    forward = np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])
    if not full_range:
        forward *= np.array([[219], [224], [224]]) / 255
    return forward, np.array([0 if full_range else 16, 128, 128])


def from_unit_rgb(signal: Array, matrix: int) -> Array:
    """RGB from 0 to 1 as YUV in the limited range, in 8-bit levels that are not rounded."""
    forward, zero = coefficients(matrix, False)
    return cv2.transform(signal, np.column_stack([255 * forward, zero]))


@functools.cache
def _transforms(matrix: int, full_range: bool) -> tuple[Array, Array]:
    """From RGB to YUV, and back: (3, 4) each."""
    forward, zero = coefficients(matrix, full_range)
    back, sums = np.round(np.linalg.inv(forward) * _ONE) / _ONE, forward.sum(axis=1)
    forward = np.round(forward * _ONE) / _ONE
    forward[:, 1] += np.round(sums * _ONE) / _ONE - forward.sum(axis=1)
    return np.column_stack([forward, zero]), np.column_stack([back, -back @ zero])


def planes_of(frame: av.VideoFrame, depth: str = "u1") -> list[Array]:
    """Views of a planar frame's samples, without the padding of its rows. Some are stored bottom up."""
    return [
        np.frombuffer(plane, depth).reshape(plane.height, -1)[:: np.sign(plane.line_size), : plane.width]  # type: ignore[call-overload]
        for plane in frame.planes
    ]


def to_rgb(frame: av.VideoFrame) -> Pixels:
    """Each colour sample is repeated for its four pixels, so that `from_rgb` gets it back unblurred."""
    luma, *colours = planes_of(frame)
    wide = [cv2.merge([plane, plane]).reshape(len(plane), -1) for plane in colours]
    packed = np.empty((*luma.shape, 3), np.uint8)
    for parity in (0, 1):
        cv2.merge([luma[parity::2], *wide], packed[parity::2])
    full_range = frame.color_range == ColorRange.JPEG or frame.format.name == "yuvj420p"
    return cv2.transform(packed, _transforms(frame.colorspace, full_range)[1])


def from_rgb(pixels: Pixels, matrix: int) -> av.VideoFrame:
    """A yuv420p frame in the limited range."""
    frame = av.VideoFrame(pixels.shape[1], pixels.shape[0], "yuv420p")
    frame.colorspace, frame.color_range = matrix, ColorRange.MPEG
    luma, *colours = planes_of(frame)
    packed = cv2.transform(pixels, _transforms(matrix, False)[0])
    cv2.extractChannel(packed, 0, luma)
    halved = cv2.resize(packed, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    for channel, plane in enumerate(colours, 1):
        cv2.extractChannel(halved, channel, plane)
    return frame
