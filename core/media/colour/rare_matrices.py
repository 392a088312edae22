"""The matrices of ITU-T H.273 that FFmpeg decodes, but does not convert to RGB."""

import functools

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, ColorTrc

from guise.core.domain.arrays import Array
from guise.core.media.colour.codes import BT2020, HDR_CURVES, HLG, PQ, YCGCO
from guise.core.media.colour.declared import luminances
from guise.core.media.colour.hdr import light_table
from guise.core.media.colour.yuv import planes_of

_CONSTANT_2020, _YDZDX, _DERIVED, _CONSTANT_DERIVED, _ICTCP, _IPT = range(10, 16)
_REVERSIBLE = {16: 2, 17: 1}  # YCgCo-R, by the bits that it has more than its RGB
MATRICES = (YCGCO, *range(_CONSTANT_2020, _IPT + 1), *_REVERSIBLE)
FROM_YCGCO = np.array([[1.0, -1, 1], [1, 1, 0], [1, -1, -1]])
_PLAIN = {YCGCO: FROM_YCGCO, _YDZDX: np.array([[0.991902, 0, 2], [1, 0, 0], [1 / 0.986566, 2 / 0.986566, 0]])}
_PLAIN |= {matrix: FROM_YCGCO * (1, 0.5, 0.5) * 2**bits for matrix, bits in _REVERSIBLE.items()}
# In 4096ths: from light to the eye's three cones, and from their signals to the samples.
_TO_CONES = {
    _ICTCP: [[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]],
    _IPT: [[1747, 2169, 180], [673, 3029, 394], [50, 207, 3839]],
}
_TO_SAMPLES = {
    _ICTCP: [[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]],
    _IPT: [[1638, 1638, 819], [18248, -19870, 1622], [3300, 1463, -4763]],
}
_TO_ICTCP_HLG = [[2048, 2048, 0], [3625, -7465, 3840], [9500, -9212, -288]]
_TOP = 0xFFFF


def converted(frame: av.VideoFrame) -> av.VideoFrame:
    """A frame that FFmpeg can go on with: the same, or RGB of 16 bits, still on its own transfer curve."""
    if frame.colorspace not in MATRICES or len(frame.planes) < 3 or frame.format.is_rgb:
        return frame
    bits, size = frame.format.components[0].bits, (frame.width, frame.height)
    planes = [
        cv2.resize(plane.astype(np.float32), size) for plane in planes_of(frame, "<u2" if bits > 8 else "u1")
    ]
    samples = cv2.merge(planes[:3]) / 2 ** (bits - 8)
    full = frame.color_range == ColorRange.JPEG or frame.colorspace in _REVERSIBLE
    samples -= (0 if full else 16, 128, 128)
    samples /= (2**bits - 1) / 2 ** (bits - 8) if full else (219, 224, 224)
    signal = np.dstack([_signal(samples, frame), *(_deep(alpha / (2**bits - 1)) for alpha in planes[3:])])
    return av.VideoFrame.from_ndarray(signal, "rgba64le" if planes[3:] else "rgb48le")


def _signal(samples: Array, frame: av.VideoFrame) -> Array:
    matrix, hlg = frame.colorspace, frame.color_trc == HLG
    if matrix in _PLAIN:
        return _deep(cv2.transform(samples, _PLAIN[matrix]))
    curve = _curve(PQ if matrix in _TO_CONES and not hlg else frame.color_trc)
    if matrix in _TO_CONES:
        to_samples = _TO_ICTCP_HLG if matrix == _ICTCP and hlg else _TO_SAMPLES[matrix]
        cones = _deep(cv2.transform(samples, 4096 * np.linalg.inv(to_samples)))
        return _encoded(cv2.transform(curve[cones], 4096 * np.linalg.inv(_TO_CONES[matrix])), curve)
    shares = luminances(BT2020 if matrix == _CONSTANT_2020 else frame.color_primaries)
    if matrix == _DERIVED:  # the same sums as for constant luminance, but of the signal itself
        curve = _curve(ColorTrc.LINEAR)
    luma, signal = samples[..., 0], np.empty(samples.shape, np.uint16)
    green = curve[_deep(luma)]
    for channel, difference in ((2, samples[..., 1]), (0, samples[..., 2])):
        own, rest = _encoded(np.array([shares[channel], 1 - shares[channel]]) * curve[-1], curve) / _TOP
        signal[..., channel] = _deep(luma + 2 * difference * np.where(difference > 0, 1 - own, rest))
        green = green - shares[channel] * curve[signal[..., channel]]
    signal[..., 1] = _encoded(green / shares[1], curve)
    return signal


@functools.cache
def _curve(transfer: int) -> Array:
    """The scene's light for each 16-bit signal value. The standard range is taken to be on BT.709's curve."""
    if transfer in HDR_CURVES:
        return light_table(transfer) ** (1 / 1.2 if transfer == HLG else 1)
    signal = np.linspace(0, 1, _TOP + 1, dtype=np.float32)
    bent = np.where(signal < 0.081, signal / 4.5, ((signal + 0.099) / 1.099) ** (1 / 0.45))
    return signal if transfer == ColorTrc.LINEAR else bent


def _encoded(light: Array, curve: Array) -> Array:
    return np.minimum(np.searchsorted(curve, light), _TOP).astype(np.uint16)


def _deep(signal: Array) -> Array:
    return np.rint(np.clip(signal, 0, 1) * _TOP).astype(np.uint16)
