"""A decoded frame to the picture that a player would show: colour, transparency, crop, shape, rotation."""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from PIL import Image

from guise.core.domain.arrays import Array, Pixels
from guise.core.media.colour import rare_matrices, yuv
from guise.core.media.colour.codes import BT709, BT2020, HDR_CURVES, UNSPECIFIED
from guise.core.media.colour.hdr import tone_map
from guise.core.media.colour.spaces import in_srgb
from guise.core.media.metadata.side_data import side_data_of
from guise.core.media.video.animation import FLATTENED
from guise.core.media.video.frame import CHROMAS, Colour, Storage
from guise.core.media.video.master import BLACK, clip_unseen
from guise.core.media.video.projection import light_of

# swscale's default conversion is faster, but darkens the whole picture and crushes its shadows.
# Repeating the colour samples keeps the writer from blurring them.
_EXACT = Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT | Interpolation.POINT
_MIXED = "It changes between HDR and the standard range; all was brought to the first's."
_RAMP = np.arange(4) * 64
_FLIPS = {(False, False): None, (False, True): 0, (True, False): 1, (True, True): -1}  # OpenCV's codes


@dataclass(frozen=True)
class Layout:
    """The `window` (left, top, right, bottom) of a stored frame that is shown, how it is turned, and its
    upright `size` in square pixels."""

    window: tuple[int, int, int, int]
    transposed: bool
    flip: int | None
    size: tuple[int, int]


class Layouts:
    """Gives the layout of each of one track's frames, which may change at any of them."""

    def __init__(self, crop: tuple[int, ...] = (0, 0, 0, 0)) -> None:
        """`crop` is the pixels hidden at the left, right, top and bottom."""
        self._crop = crop
        self._rotation: int | None = None
        self._matrix = (1, 0, 0, 0, 1)

    def of(self, frame: av.VideoFrame, pixel_shape: Fraction | None = None) -> Layout:
        # A turn that is stated in the pictures' own data holds until the next.
        if frame.rotation != self._rotation and (turn := side_data_of(frame).get(Type.DISPLAYMATRIX)):
            self._matrix = tuple(np.frombuffer(turn, np.int32)[:5].tolist())
        self._rotation = frame.rotation
        # The display matrix takes a stored point (x, y) to (a x + c y, b x + d y).
        a, b, _, c, d = self._matrix
        transposed = abs(b) > abs(a)
        across, down = (c, b) if transposed else (a, d)
        left, top = min(self._crop[0], frame.width - 1), min(self._crop[2], frame.height - 1)
        width, height = max(frame.width - left - self._crop[1], 1), max(frame.height - top - self._crop[3], 1)
        wide = max(round(width * pixel_shape / 2), 1) * 2 if pixel_shape and pixel_shape != 1 else width
        size = (height, wide) if transposed else (wide, height)
        return Layout((left, top, left + width, top + height), transposed, _FLIPS[across < 0, down < 0], size)


def _is_rgb(frame: av.VideoFrame) -> bool:
    """Whether it has no matrix that could be written back."""
    return frame.format.is_rgb or frame.format.has_palette or frame.colorspace in rare_matrices.MATRICES


def _chroma_of(frame: av.VideoFrame) -> tuple[int, int]:
    """Pixels to a colour sample, across and down."""
    many = 8
    return many // frame.format.chroma_width(many), many // frame.format.chroma_height(many)


def _siting_of(frame: av.VideoFrame, layout: Layout) -> str:
    """PyAV does not give the tag, but swscale obeys it: a ramp of colour shows where it puts the samples."""
    small = frame.width <= 8  # it would be its own probe, and be painted over
    if small or _is_rgb(frame) or layout != Layout((0, 0, *layout.size), False, None, layout.size):
        return ""
    with contextlib.suppress(av.FFmpegError):
        _, blue, red = yuv.planes_of(probe := frame.reformat(8, 8, "yuv420p", threads=1))
        blue[:], red[:] = _RAMP, _RAMP[:, None]
        _, *spread = yuv.planes_of(probe.reformat(format="yuv444p", threads=1))
        left, top = (each[4, 4] == _RAMP[2] for each in spread)
        return ("top" if top else "") + ("left" if left else "")
    return ""


class Developer:
    """Turns one track's frames into pixels of one size. A frame of another is fitted in, unstretched."""

    def __init__(
        self, first: av.VideoFrame, layout: Layout, size: tuple[int, int], *, on_page: bool = False
    ) -> None:
        """What is transparent shows white `on_page`, and otherwise a player's black."""
        self.size = size
        self.notes: dict[str, None] = {}
        """What has had to be changed so far, in order."""
        self._backdrop = 255 if on_page else 0
        hdr, extras = first.color_trc in HDR_CURVES, side_data_of(first)
        self._profile = None if hdr else extras.get(Type.ICC_PROFILE)
        codes: tuple[int, ...] = (first.color_primaries, first.color_trc)
        if _is_rgb(first):
            codes = tuple(BT709 if code in (0, UNSPECIFIED) else code for code in codes)
        matrix = first.colorspace or UNSPECIFIED  # some encoders leave it at 0, which is RGB's
        own = Colour((BT2020 if hdr else BT709) if _is_rgb(first) else matrix, *codes)
        self.colour = Colour() if hdr or self._profile else own
        self._codes = None if self._profile else (first.colorspace, first.color_trc)
        bits, (across, down) = max(first.format.components[0].bits, 8), _chroma_of(first)
        chroma = (down, across) if layout.transposed else (across, down)
        full = _is_rgb(first) or first.color_range == ColorRange.JPEG
        siting = _siting_of(first, layout)
        self.stored = Storage(bits, chroma, Colour() if self._profile else own, light_of(first), full, siting)
        self._opaque = True
        if Type.DOVI_METADATA in extras or Type.DYNAMIC_HDR_PLUS in extras:
            self.notes["The metadata of Dolby Vision or HDR10+ was left out."] = None
        if Type.A53_CC in extras:
            self.notes["Closed captions were left out."] = None
        self._reformatter = VideoReformatter()

    def develop(self, frame: av.VideoFrame, layout: Layout) -> Pixels:
        """Upright, square, opaque RGB pixels in standard dynamic range."""
        usual = yuv.handles(frame.format.name, frame.colorspace, (frame.width, frame.height))
        self._opaque = True
        pixels = yuv.to_rgb(frame) if usual and frame.color_trc not in HDR_CURVES else self._rgb(frame)
        if self._profile:
            pixels = in_srgb(Image.fromarray(pixels), self._profile)
        return self._arranged(pixels, layout, (0, 0, 0))

    def master(self, frame: av.VideoFrame, layout: Layout) -> Callable[[], Array] | None:
        """For the frame that was last developed. None where its samples are not what a player shows."""
        same = self._opaque and (frame.colorspace, frame.color_trc) == self._codes
        return functools.partial(self._master, frame, layout) if same else None

    def _master(self, frame: av.VideoFrame, layout: Layout) -> Array:
        frame = rare_matrices.converted(frame)
        frame.colorspace = self.stored.colour.matrix  # from RGB, the converted frame inherits it
        across, down = chroma = _chroma_of(frame) if _chroma_of(frame) in CHROMAS else (1, 1)
        wide = frame.reformat(
            format=f"yuv{CHROMAS[chroma]}p16le",
            dst_color_range=ColorRange.MPEG,
            interpolation=_EXACT,
            threads=1,
        )
        luma, *colours = yuv.planes_of(wide, "<u2")
        if clip_unseen(luma := luma.copy()):
            self.notes["Areas beyond black or white, which players do not show, were flattened."] = None
        # swscale would shift the colour samples to their stated sites, and they would not come back.
        full = (each.repeat(across, 1).repeat(down, 0)[: frame.height, : frame.width] for each in colours)
        return self._arranged(cv2.merge([luma, *full]), layout, BLACK)

    def _arranged(self, pixels: Array, layout: Layout, black: tuple[int, int, int]) -> Array:
        if layout.window != (0, 0, *pixels.shape[1::-1]):
            self.notes["The edges that players crop away were left out."] = None
            left, top, right, bottom = layout.window
            pixels = pixels[top:bottom, left:right].copy()
        if layout.transposed:
            pixels = cv2.transpose(pixels)
        if layout.flip is not None:
            pixels = cv2.flip(pixels, layout.flip)
        return self._fitted(pixels, layout.size, black)

    def _fitted(self, pixels: Array, size: tuple[int, int], black: tuple[int, int, int]) -> Array:
        scale = min(self.size[0] / size[0], self.size[1] / size[1])
        width, height = (max(round(side * scale), 1) for side in size)
        if (height, width) != pixels.shape[:2]:
            method = cv2.INTER_AREA if width * height * 3 < pixels.size else cv2.INTER_CUBIC
            pixels = cv2.resize(pixels, (width, height), interpolation=method)
        if size == self.size:
            return pixels
        self.notes["The picture changes size; each frame was fitted into the largest, unstretched."] = None
        canvas = np.full((self.size[1], self.size[0], 3), black, pixels.dtype)
        left, top = (self.size[0] - width) // 2, (self.size[1] - height) // 2
        canvas[top : top + height, left : left + width] = pixels
        return canvas

    def _rgb(self, frame: av.VideoFrame) -> Pixels:
        hdr = frame.color_trc in HDR_CURVES
        has_alpha = frame.format.has_palette or any(each.is_alpha for each in frame.format.components)
        # Planes, since swscale's exact conversion to interleaved pixels takes over twice as long.
        planar = ("gbrap" if has_alpha else "gbrp") + ("16le" if hdr else "")
        rgb = self._reformatter.reformat(
            rare_matrices.converted(frame), format=planar, interpolation=_EXACT, threads=1
        )
        green, blue, red, *alpha = yuv.planes_of(rgb, "<u2" if hdr else "u1")
        pixels: Array = cv2.merge([red, green, blue])
        if hdr != (self.stored.colour.transfer in HDR_CURVES):
            self.notes[_MIXED] = None
        if hdr:
            pixels = tone_map(pixels, frame.color_trc)
            alpha = [(each >> 8).astype(np.uint8) for each in alpha]
        if alpha and alpha[0].min() < 255:
            self.notes[FLATTENED], self._opaque = None, False
            share = alpha[0].astype(np.float32) / 255
            pixels = cv2.blendLinear(pixels, np.full_like(pixels, self._backdrop), share, 1 - share)
        return pixels
