"""Deinterlacing: each field becomes a frame of its own, so that a moving face has no comb in it."""

import contextlib
import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import av
from av.filter import Graph
from av.video.codeccontext import VideoCodecContext

from guise.core.media.video.picture import Layout

# These say of each frame whether it is interlaced. For other codecs, only the container may know.
_FLAG_EACH_FRAME = ("h264", "hevc", "mpeg2video", "mpeg4", "vc1", "dvvideo", "prores", "dnxhd", "ffv1")
_PARITIES = {2: "tff", 3: "bff", 4: "tff", 5: "bff"}  # from AVFieldOrder, as FFmpeg's raw decoders read it


@dataclass(frozen=True, eq=False)
class Decoded:
    """A frame as it is stored, with its layout, and its time and duration in seconds. An interlaced one has
    the `parity` of its fields, in the terms of FFmpeg's filters."""

    picture: av.VideoFrame
    layout: Layout
    time: Fraction
    duration: Fraction
    parity: str | None


def parity_of(picture: av.VideoFrame, context: VideoCodecContext) -> str | None:
    if picture.interlaced_frame:
        return "auto"
    return None if context.codec.canonical_name in _FLAG_EACH_FRAME else _PARITIES.get(context.field_order)


def deinterlaced(frames: Iterable[Decoded]) -> Iterator[Decoded]:
    """Two frames for each interlaced one, and the others as they are."""

    def make_up(frame: Decoded) -> tuple[object, ...] | None:
        picture = frame.picture
        same = (picture.width, picture.height, picture.format.name, picture.colorspace, picture.color_range)
        return (*same, frame.parity) if frame.parity else None

    for interlaced, run in itertools.groupby(frames, make_up):
        yield from (_fields if interlaced else iter)(run)


def _fields(run: Iterable[Decoded]) -> Iterator[Decoded]:
    graph, slots = None, deque[Decoded]()
    for number, frame in enumerate(run):
        graph = graph or _graph(frame.picture, frame.parity)
        half = frame.duration / 2
        slots += (replace(frame, duration=half), replace(frame, time=frame.time + half, duration=half))
        frame.picture.pts = number
        graph.vpush(frame.picture)
        yield from _ready(graph, slots)
    if graph:
        graph.vpush(None)
        yield from _ready(graph, slots)


def _ready(graph: Graph, slots: deque[Decoded]) -> Iterator[Decoded]:
    return (replace(slots.popleft(), picture=picture) for picture in pulled(graph))


def pulled(graph: Graph) -> Iterator[av.VideoFrame]:
    """The frames that a filter has ready."""
    with contextlib.suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.vpull()


def _graph(picture: av.VideoFrame, parity: str | None) -> Graph:
    graph = Graph()
    graph.threads = 1
    source = graph.add(
        "buffer",
        video_size=f"{picture.width}x{picture.height}",
        pix_fmt=picture.format.name,
        time_base="1/1",
        colorspace=str(picture.colorspace),
        range=str(picture.color_range),
    )
    fields = graph.add("bwdif", f"mode=send_field:parity={parity}")
    graph.link_nodes(source, fields, graph.add("buffersink")).configure()
    return graph
