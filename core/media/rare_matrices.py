"""YCgCo and ICtCp (ITU-T H.273, ITU-R BT.2100) to RGB. FFmpeg decodes them, but does not convert them."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, ColorTrc

from guise.core.domain.arrays import Array
from guise.core.media.video_hdr import light_table
from guise.core.media.video_yuv import planes_of

YCGCO, ICTCP = MATRICES = 8, 14
_FROM_YCGCO = np.array([[1, -1, 1], [1, 1, 0], [1, -1, -1]])
_TO_LMS = np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096
_TO_ICTCP_PQ = np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) / 4096
_TO_ICTCP_HLG = np.array([[2048, 2048, 0], [3625, -7465, 3840], [9500, -9212, -288]]) / 4096
_TOP = 0xFFFF


def signal_of(frame: av.VideoFrame) -> Array:
    """A planar frame as RGB (height, width, 3) of 16 bits, still on its own transfer curve."""
    bits, size = frame.format.components[0].bits, (frame.width, frame.height)
    planes = planes_of(frame, "<u2" if bits > 8 else "u1")[:3]
    samples = cv2.merge([cv2.resize(plane.astype(np.float32), size) for plane in planes]) / 2 ** (bits - 8)
    full = frame.color_range == ColorRange.JPEG
    samples -= (0 if full else 16, 128, 128)
    samples /= (2**bits - 1) / 2 ** (bits - 8) if full else (219, 224, 224)
    if frame.colorspace == YCGCO:
        return _deep(cv2.transform(samples, _FROM_YCGCO.astype(float)))
    hlg = frame.color_trc == ColorTrc.ARIB_STD_B67
    cones = _deep(cv2.transform(samples, np.linalg.inv(_TO_ICTCP_HLG if hlg else _TO_ICTCP_PQ)))
    curve = light_table(ColorTrc.ARIB_STD_B67) ** (1 / 1.2) if hlg else light_table(ColorTrc.SMPTE2084)
    light = cv2.transform(curve[cones], np.linalg.inv(_TO_LMS))
    return np.minimum(np.searchsorted(curve, light), _TOP).astype(np.uint16)


def _deep(signal: Array) -> Array:
    return np.rint(np.clip(signal, 0, 1) * _TOP).astype(np.uint16)
