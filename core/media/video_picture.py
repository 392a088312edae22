"""A decoded frame to the picture that a player would show: colour, dynamic range, pixel shape, rotation."""

from dataclasses import dataclass
from fractions import Fraction

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import Interpolation, VideoReformatter

from core.arrays import Array, Pixels
from core.media import video_yuv
from core.media.video_hdr import HDR_CURVES, tone_map

_BT709 = 1  # its number as a matrix, as primaries and as a transfer curve (ITU-T H.273)
# swscale's default conversion is faster, but darkens the whole picture and crushes its shadows.
_EXACT = Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_FLIPS = {(False, False): None, (False, True): 0, (True, False): 1, (True, True): -1}  # OpenCV's codes


@dataclass(frozen=True)
class Colour:
    """How a video's numbers stand for colours, by the codes of ITU-T H.273.

    The source's own are written back, "unspecified" included, so a player reads both files alike.
    """

    matrix: int = _BT709
    primaries: int = _BT709
    transfer: int = _BT709


class Developer:
    """Turns one track's frames into pixels of one size, that of its first frame."""

    def __init__(self, first: av.VideoFrame, pixel_shape: Fraction | None = None) -> None:
        self.tone_maps = first.color_trc in HDR_CURVES
        self.colour = Colour()
        if not (self.tone_maps or first.format.is_rgb or first.format.has_palette) and first.colorspace:
            self.colour = Colour(first.colorspace, first.color_primaries, first.color_trc)
        width = round(first.width * pixel_shape / 2) * 2 if pixel_shape and pixel_shape != 1 else first.width
        self._stored_size = (width, first.height)
        # The display matrix takes a stored point (x, y) to (a x + c y, b x + d y).
        turn = first.side_data.get(Type.DISPLAYMATRIX)
        a, b, _, c, d = np.frombuffer(bytes(turn), np.int32)[:5] if turn else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        across, down = (c, b) if self._transposed else (a, d)
        self._flip = _FLIPS[bool(across < 0), bool(down < 0)]
        self.size = (first.height, width) if self._transposed else self._stored_size
        self._reformatter = VideoReformatter()

    def develop(self, frame: av.VideoFrame) -> Pixels:
        """Upright, square RGB pixels in standard dynamic range."""
        size = (frame.width, frame.height)
        usual = size == self._stored_size and video_yuv.handles(frame.format.name, frame.colorspace, size)
        pixels = (
            video_yuv.to_rgb(frame) if usual and frame.color_trc not in HDR_CURVES else self._converted(frame)
        )
        if self._transposed:
            pixels = cv2.transpose(pixels)
        return pixels if self._flip is None else cv2.flip(pixels, self._flip)

    def _converted(self, frame: av.VideoFrame) -> Pixels:
        hdr = frame.color_trc in HDR_CURVES
        # Planes, since swscale's exact conversion to interleaved pixels takes over twice as long.
        planar, depth = ("gbrp16le", "<u2") if hdr else ("gbrp", "u1")
        # Repeating the colour samples, where nothing is resized, keeps the writer from blurring them.
        resized = (frame.width, frame.height) != self._stored_size
        method = _EXACT | (Interpolation.BICUBIC if resized else Interpolation.POINT)
        rgb = self._reformatter.reformat(frame, *self._stored_size, planar, interpolation=method, threads=1)
        green, blue, red = video_yuv.planes_of(rgb, depth)
        pixels: Array = cv2.merge([red, green, blue])
        return tone_map(pixels, frame.color_trc) if hdr else pixels
