"""Carrying over how a 360-degree, stereo or HDR video is to be shown, as numbers and nothing else."""

import io
import struct
from pathlib import Path

import av
from av.bitstream import BitStreamFilterContext
from av.sidedata.sidedata import Type
from av.video.stream import VideoStream

from guise.core.media.metadata.side_data import side_data_of
from guise.core.media.video.frame import Light, Projection

# FFmpeg's AVSphericalProjection: equirectangular, cube map, a tile or half of an equirectangular frame.
_WHOLE, _CUBE, _TILE, _HALF = range(4)
_QUARTER = 1 << 30  # of the sphere's width
# From FFmpeg's AVStereo3DType, and whether the right eye comes first, to Matroska's StereoMode.
_STEREO_MODES = {(1, 0): 1, (1, 1): 11, (2, 0): 3, (2, 1): 2}
_HEAD = 4096  # bytes; the picture track's description is within the first thousand
_CODECS = {"h264": b"V_MPEG4/ISO/AVC", "vp9": b"V_VP9", "hevc": b"V_MPEGH/ISO/HEVC"}
_CODECS |= {"prores": b"V_PRORES", "ffv1": b"V_FFV1"}
_DISPLAY = (*range(0x55D1, 0x55D9), 0x55DA, 0x55D9)  # the elements for a `Light.display`


def projection_of(frame: av.VideoFrame) -> tuple[Projection, list[str]]:
    """The projection as far as it can be written, and a note if that is not all of it."""
    sphere, eyes = map(side_data_of(frame).get, (Type.SPHERICAL, Type.STEREO3D))
    packing, flags = struct.unpack_from("=2i", eyes) if eyes else (0, 0)
    stereo = _STEREO_MODES.get((packing, flags & 1), 0)
    if not sphere:
        return Projection(stereo=stereo), []
    kind, *angles, left, top, right, bottom, padding = struct.unpack_from("=4i5I", sphere)
    pose = tuple(angle / (1 << 16) for angle in angles)
    if kind == _CUBE:
        return Projection(2, pose, (0, padding), stereo), []
    if kind in (_WHOLE, _TILE, _HALF):
        sides = (_QUARTER, _QUARTER) if kind == _HALF else (left, right)
        return Projection(1, pose, (top, bottom, *sides), stereo), []
    return Projection(stereo=stereo), ["The lens's projection cannot be written; players show it flat."]


def light_of(frame: av.VideoFrame) -> Light:
    display, levels = map(
        side_data_of(frame).get, (Type.MASTERING_DISPLAY_METADATA, Type.CONTENT_LIGHT_LEVEL)
    )
    *ratios, has_primaries, has_luminance = struct.unpack_from("=22i", display or bytes(88))
    whole = has_primaries and has_luminance and all(ratios[1::2])
    return Light(
        tuple(above / below for above, below in zip(ratios[::2], ratios[1::2], strict=True)) if whole else (),
        struct.unpack_from("=2I", levels) if levels else (),
    )


def _element(name: int, *content: bytes | int | float) -> bytes:
    """An element of Matroska's syntax (RFC 8794)."""
    body = b"".join(
        each if isinstance(each, bytes) else struct.pack(">d" if isinstance(each, float) else ">Q", each)
        for each in content
    )
    return name.to_bytes((name.bit_length() + 7) // 8, "big") + struct.pack(">I", 1 << 28 | len(body)) + body


def declare(stream: VideoStream, projection: Projection, light: Light) -> None:
    """Give a new stream its projection and light. This resets its other settings, so it comes first.

    PyAV can set them only by copying them from a stream that it has read. So this makes the header of
    a Matroska file that holds nothing else, and copies from that.
    """
    bounds = struct.pack(f">{1 + len(projection.bounds)}I", 0, *projection.bounds)
    pose = (_element(0x7673 + axis, float(angle)) for axis, angle in enumerate(projection.pose))
    sphere = _element(0x7670, _element(0x7671, projection.kind), _element(0x7672, bounds), *pose)
    display = (_element(*each) for each in zip(_DISPLAY, light.display, strict=False))
    levels = (_element(0x55BC + number, level) for number, level in enumerate(light.levels))
    picture = _element(
        0xE0,
        *(_element(side, 16) for side in (0xB0, 0xBA)),
        _element(0x53B8, projection.stereo) if projection.stereo else b"",
        sphere if projection.kind else b"",
        _element(0x55B0, *levels, _element(0x55D0, *display)) if light != Light() else b"",
    )
    sound = _element(0xE1, _element(0xB5, 8000.0), _element(0x9F, 1), _element(0x6264, 16))
    # FFmpeg opens a file without packets only if the header fully describes one track, as it does for PCM.
    kinds = ((1, _CODECS[stream.codec.canonical_name], picture), (2, b"A_PCM/INT/LIT", sound))
    tracks = (
        _element(0xAE, _element(0xD7, kind), _element(0x83, kind), _element(0x86, codec), settings)
        for kind, codec, settings in kinds
    )
    header = _element(0x1A45DFA3, _element(0x4282, b"matroska"))
    segment = _element(0x18538067, _element(0x1654AE6B, *tracks), _element(0x1F43B675, _element(0xE7, 0)))
    with av.container.open(io.BytesIO(header + segment), "r", format="matroska") as template:
        BitStreamFilterContext("null", template.streams.video[0], stream)


def drop_second_declaration(path: Path) -> None:
    """In a finished MP4 with its index at the front, blank the box in which FFmpeg says the same for Apple's
    players. It lacks the pose and the packing of the eyes, and FFmpeg reads it in place of the full one."""
    with path.open("rb+") as file:
        head = file.read(_HEAD)
        if (at := head.find(b"vexu", 0, head.find(b"stts"))) >= 0:  # the track's description ends there
            file.seek(at)
            file.write(b"free")
