"""Deinterlacing: each field becomes a frame of its own, so that a moving face has no comb in it."""

import contextlib
import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import av
from av.filter import Graph

from core.media.video_picture import Layout


@dataclass(frozen=True, eq=False)
class Decoded:
    """A frame as it is stored, with its layout, and its time and duration in seconds."""

    picture: av.VideoFrame
    layout: Layout
    time: Fraction
    duration: Fraction


def deinterlaced(frames: Iterable[Decoded]) -> Iterator[Decoded]:
    """Two frames for each interlaced one, and the others as they are."""

    def make_up(frame: Decoded) -> tuple[object, ...] | None:
        picture = frame.picture
        same = (picture.width, picture.height, picture.format.name, picture.colorspace, picture.color_range)
        return same if picture.interlaced_frame else None

    for interlaced, run in itertools.groupby(frames, make_up):
        yield from (_fields if interlaced else iter)(run)


def _fields(run: Iterable[Decoded]) -> Iterator[Decoded]:
    graph, slots = None, deque[Decoded]()
    for number, frame in enumerate(run):
        graph = graph or _graph(frame.picture)
        half = frame.duration / 2
        slots += (replace(frame, duration=half), replace(frame, time=frame.time + half, duration=half))
        frame.picture.pts = number
        graph.vpush(frame.picture)
        yield from _ready(graph, slots)
    if graph:
        graph.vpush(None)
        yield from _ready(graph, slots)


def _ready(graph: Graph, slots: deque[Decoded]) -> Iterator[Decoded]:
    with contextlib.suppress(av.BlockingIOError, av.EOFError):
        while True:
            picture = graph.vpull()
            yield replace(slots.popleft(), picture=picture)


def _graph(picture: av.VideoFrame) -> Graph:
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
    graph.link_nodes(source, graph.add("bwdif", "mode=send_field"), graph.add("buffersink")).configure()
    return graph
