"""Stills that only FFmpeg reads, such as DPX, OpenEXR, Radiance, JPEG-LS and TIFF in floating point."""

import contextlib
from collections.abc import Iterator
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.sidedata.sidedata import Type
from PIL import ExifTags, Image

from guise.core.media.colour import rare_matrices
from guise.core.media.colour.spaces import SRGB_CURVE
from guise.core.media.metadata.side_data import side_data_of
from guise.core.media.photo import extra_channel

# Each holds its picture itself. A list of names also keeps out playlists, which point at other files.
# `image2` takes those that only a suffix tells.
STILLS = {name for name in av.formats_available if name.endswith("_pipe")}
STILLS |= {"alias_pix", "brender_pix", "fits", "ico", "iff", "image2", "image2pipe", "msp", "txd"}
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
_TAG = ExifTags.Base
_WHITE_IS_ZERO = 0  # as TIFF's photometric interpretation
_FLOATS = 3  # as TIFF's sample format
_SAMPLE_FORMATS = {2: "i", _FLOATS: "f"}


@contextlib.contextmanager
def opened(file: BinaryIO, most_pixels: int, *, heif: bool = False) -> Iterator[InputContainer]:
    """Raises ValueError for what is no still, or is damaged."""
    options = {
        "format_whitelist": "mov" if heif else ",".join(STILLS),
        "protocol_whitelist": "none",
        "pattern_type": "none",
        "max_pixels": str(most_pixels),
    }
    file.seek(0)
    try:
        with av.open(file, "r", options=options) as container:
            if not any(each.codec_context and each.width for each in container.streams.video[:1]):
                raise ValueError("no picture")
            yield container
    except av.FFmpegError as error:
        raise ValueError(error.strerror) from error


def _tiff_picture(tiff: bytes, frame: av.VideoFrame) -> Image.Image | None:
    """For deep colour. FFmpeg unpacks the samples, but does not look at their format, or at planes' inks."""
    (tags := Image.Exif()).load(tiff)
    if _TAG.TileWidth in tags:  # it would give a blank picture, and no error
        raise ValueError("its tiles are of a kind that FFmpeg does not read")
    kind, bits = (np.max(tags.get(tag, 1)) for tag in (_TAG.SampleFormat, _TAG.BitsPerSample))
    meaning, planar = tags.get(_TAG.PhotometricInterpretation), frame.format.is_planar
    inks, signed = meaning == extra_channel.INKS, kind in _SAMPLE_FORMATS
    converted = bits not in (16, 32) or frame.format.is_bayer or (inks and bits == 16 and not planar)
    # It converts and inverts samples as if they were unsigned, and knows only its own formats' predictors.
    known = converted or tags.get(_TAG.Predictor, 1) in (1, (bits == 16 and 2) or (kind == _FLOATS and 3))
    inverted = meaning == _WHITE_IS_ZERO
    if not known or (signed and (converted or inverted)) or (inverted and _TAG.ExtraSamples in tags):
        raise ValueError("its samples are of a kind that FFmpeg misreads")
    if converted:
        return None
    count, order = len(frame.format.components), ">" if frame.format.is_big_endian else "<"
    sample = f"{order}{_SAMPLE_FORMATS.get(kind, 'u')}{bits // 8}"
    planes = [np.frombuffer(each, sample).reshape(frame.height, -1) for each in frame.planes]  # type: ignore[call-overload]
    if planar:
        values = np.dstack([planes[each.plane][:, : frame.width] for each in frame.format.components])
    else:
        values = planes[0][:, : frame.width * count].reshape(frame.height, -1, count)
    levels = np.nan_to_num(values) if kind == _FLOATS else values / np.float32(np.iinfo(sample).max)
    mode, size = "CMYK" if inks else ("L", "LA", "RGB", "RGBA")[count - 1], (frame.width, frame.height)
    return Image.frombytes(mode, size, np.rint(255 * levels.clip(0, 1)).astype(np.uint8).tobytes())


def _picture(frame: av.VideoFrame, *, linear: bool) -> Image.Image:
    light = np.linspace(0, 1, _DEEP + 1)
    gamma, scale, offset, slope, knee = SRGB_CURVE
    shown = np.where(light < knee * slope, light / slope, (light ** (1 / gamma) - offset) / scale)
    if frame.format.components[0].bits <= 8:  # swscale would widen these inexactly
        deep = frame.to_ndarray(format="rgba").astype(np.uint16) * np.uint16(_DEEP // 255)
    else:
        deep = np.asarray(frame.to_ndarray(format="rgba64le"), np.uint16)
    values = np.rint(255 * (shown if linear else light)).astype(np.uint8)[deep]
    values[..., 3] = np.rint(255 * light).astype(np.uint8)[deep[..., 3]]
    return Image.fromarray(
        values if any(each.is_alpha for each in frame.format.components) else values[..., :3]
    )


def picture_in(container: InputContainer) -> tuple[Image.Image, int, int]:
    """The first picture with its profile and shape, its EXIF orientation, and how many others follow."""
    stream = container.streams.video[0]
    if stream.name != "tiff":  # where an unknown tag would count as damage, and missing pixels always do
        stream.codec_context.options = {"err_detect": "explode"}
    packets = (packet for packet in container.demux(video=0) if packet.size)
    first = next(packets, None)
    frames = [*first.decode(), *stream.decode(None)] if first else []
    if not (first and frames) or not isinstance(frame := frames[0], av.VideoFrame):
        raise ValueError("no picture")
    linear = stream.name in ("exr", "hdr", "pfm", "phm") or frame.format.is_bayer
    linear |= stream.name == "psd" and "f32" in frame.format.name
    if stream.name == "tiff":
        deep = _tiff_picture(bytes(first), frame)
        image = extra_channel.of_tiff(deep or _picture(frame, linear=linear), bytes(first))
    else:
        image = _picture(rare_matrices.converted(frame), linear=linear)
    extras = side_data_of(frame)
    image.info["icc_profile"] = extras.get(Type.ICC_PROFILE, b"")
    image.info["aspect"] = 1, float(stream.codec_context.sample_aspect_ratio or 1)
    matrix = np.frombuffer(extras.get(Type.DISPLAYMATRIX, bytes(36)), np.int32)
    return image, _ORIENTATIONS.get(tuple(np.sign(matrix[[0, 1, 3, 4]])), 1), sum(1 for _ in packets)
