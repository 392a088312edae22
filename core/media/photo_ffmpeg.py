"""Stills that only FFmpeg reads, such as DPX, OpenEXR, Radiance, JPEG-LS and TIFF in floating point."""

import contextlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.sidedata.sidedata import Type
from PIL import ExifTags, Image

from guise.core.domain.arrays import Array
from guise.core.media import rare_matrices
from guise.core.media.colour import SRGB_CURVE

# Each holds its picture itself. A list of names also keeps out playlists, which point at other files.
_DEMUXERS = ",".join(
    f"{name}_pipe"
    for name in (
        *("bmp", "cri", "dds", "dpx", "exr", "gem", "hdr", "j2k", "jpeg", "jpegls", "pcx", "pfm"),
        *("pgmyuv", "pgx", "phm", "pictor", "psd", "qdraw", "sgi", "sunrast", "tiff", "vbn", "xbm", "xwd"),
    )
)
_OTHER_DEMUXERS = "alias_pix,brender_pix,image2"  # the last takes those that only a suffix tells
_ORIENTATIONS = {  # EXIF's, by the signs in the top left of a display matrix
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
_DEEP = 0xFFFF
_SIGNED, _FLOATS = 2, 3  # TIFF's sample formats
_INKS = 5  # its photometric interpretation for CMYK


@contextlib.contextmanager
def opened(file: BinaryIO, most_pixels: int, *, heif: bool = False) -> Iterator[InputContainer]:
    """Raises ValueError for what is no still, or is damaged."""
    options = {
        "format_whitelist": "mov" if heif else f"{_DEMUXERS},{_OTHER_DEMUXERS}",
        "protocol_whitelist": "none",
        "pattern_type": "none",
        "max_pixels": str(most_pixels),
    }
    file.seek(0)
    try:
        with av.open(file, "r", options=options) as container:
            if not (container.streams.video and container.streams.video[0].width):
                raise ValueError("no picture")
            if heif and len(container.streams.video) > 1:  # which of them is the whole is not told
                raise ValueError("tiles or previews with this colour matrix are not read")
            yield container
    except av.FFmpegError as error:
        raise ValueError(error.strerror) from error


def _tiff_levels(tiff: bytes, layout: str) -> Array:
    """What each 16-bit code of a frame means, from 0 to 1. FFmpeg does not look at the samples' format."""
    (tags := Image.Exif()).load(tiff)
    kind, codes = np.max(tags.get(ExifTags.Base.SampleFormat, 1)), np.arange(_DEEP + 1, dtype=np.uint16)
    inks, half = (
        tags.get(ExifTags.Base.PhotometricInterpretation) == _INKS,
        np.max(tags.get(ExifTags.Base.BitsPerSample, 1)) == 16,
    )
    if half and not inks and kind in (_SIGNED, _FLOATS):
        return np.nan_to_num(
            codes.view(np.float16) if kind == _FLOATS else codes.view(np.int16) / 0x7FFF
        ).clip(0, 1)
    if kind == _SIGNED or (kind == _FLOATS) != ("f32" in layout) or (inks and layout.startswith("gbr")):
        raise ValueError("its samples are of a kind that FFmpeg misreads")
    return codes / _DEEP


def picture_in(container: InputContainer) -> tuple[Image.Image, int, int]:
    """The first picture with its profile, its EXIF orientation, and how many others follow."""
    stream = container.streams.video[0]
    if stream.name != "tiff":  # where an unknown tag would count as damage, and missing pixels always do
        stream.codec_context.options = {"err_detect": "explode"}
    packets = (packet for packet in container.demux(video=0) if packet.size)
    first = next(packets, None)
    frames = [*first.decode(), *stream.decode(None)] if first else []
    if not frames or not isinstance(frame := frames[0], av.VideoFrame):
        raise ValueError("no picture")
    tiff = first and stream.name == "tiff"
    light = (
        _tiff_levels(bytes(first or b""), frame.format.name).astype(float)
        if tiff
        else np.linspace(0, 1, _DEEP + 1)
    )
    gamma, scale, offset, slope, knee = SRGB_CURVE
    shown = np.where(light < knee * slope, light / slope, (light ** (1 / gamma) - offset) / scale)
    linear = stream.name in ("exr", "hdr", "pfm", "phm") or (
        stream.name == "psd" and "f32" in frame.format.name
    )
    if frame.colorspace in rare_matrices.MATRICES:
        deep = rare_matrices.signal_of(frame)
    elif frame.format.components[0].bits <= 8:  # swscale would widen these inexactly
        deep = frame.to_ndarray(format="rgba").astype(np.uint16) * np.uint16(_DEEP // 255)
    else:
        deep = np.asarray(frame.to_ndarray(format="rgba64le"), np.uint16)
    values = np.rint(255 * (shown if linear else light)).astype(np.uint8)[deep]
    values[..., 3:] = np.rint(255 * light).astype(np.uint8)[deep[..., 3:]]
    image = Image.fromarray(
        values if any(each.is_alpha for each in frame.format.components) else values[..., :3]
    )
    extras: Any = frame.side_data
    image.info["icc_profile"] = bytes(extras.get(Type.ICC_PROFILE) or b"")
    matrix = np.frombuffer(bytes(extras.get(Type.DISPLAYMATRIX) or bytes(36)), np.int32)
    return image, _ORIENTATIONS.get(tuple(np.sign(matrix[[0, 1, 3, 4]])), 1), sum(1 for _ in packets)
