"""Frames to a video file that holds nothing else: no tag, cover art, subtitle or data track."""

import contextlib
import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.filter import Graph
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from av.video.stream import VideoStream

from core.arrays import Pixels
from core.errors import OutputError, UsageError
from core.media import video_yuv
from core.media.files import atomic_output
from core.media.video import CODEC_THREADS, VIDEO_SUFFIXES, Frame, VideoFormat
from core.media.video_sound import Soundtrack

_CONTAINERS = dict(zip(VIDEO_SUFFIXES, ("mp4", "mp4", "mov", "matroska", "webm", "gif"), strict=True))
# Without B-frames, packets leave in the order shown, so each keeps its own duration at a variable rate.
# A fixed quantiser spares the encoder its estimate of each frame's cost, a fifth of its time.
# The three tools put back into the fastest preset cost a fifth more time, and save a fifth of the size.
_X264_TOOLS = "cabac=1:deblock=0,0:8x8dct=1"
_H264 = ("libx264", {"preset": "ultrafast", "qp": "19", "bf": "0", "x264-params": _X264_TOOLS})
_VP9 = ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "7", "crf": "24", "b": "0", "row-mt": "1"})
_ENCODERS = {"webm": _VP9, "gif": ("gif", {})}
_TICKS = {"matroska": Fraction(1, 1000), "webm": Fraction(1, 1000), "gif": Fraction(1, 100)}  # seconds
_LEAST_CLOCK = 1000  # ticks a second
_MAX_GIF_RATE = 50  # frames a second; players slow anything faster down to 10


def check_video_name(path: Path) -> None:
    """Refuse a name whose suffix is not that of a video."""
    if path.suffix.lower() not in _CONTAINERS:
        raise UsageError(f"{path}: a video is saved as one of {', '.join(VIDEO_SUFFIXES)}")


class VideoWriter:
    """Encodes frames at their own times. Made by `write_video`."""

    def __init__(self, container: OutputContainer, video: VideoFormat) -> None:
        self._container, self._colour = container, video.colour
        self.sound: Soundtrack | None = None
        kind = container.format.name
        codec, options = _ENCODERS.get(kind, _H264)
        self._tick = _TICKS.get(kind, video.tick)
        rate = video.rate.limit_denominator(1001)
        stream = container.add_stream(codec, rate, dict(options), time_base=self._tick)
        assert isinstance(stream, VideoStream)
        self._stream = stream
        stream.width, stream.height = video.size
        stream.thread_type, stream.thread_count = "AUTO", CODEC_THREADS
        self.full_chroma = codec == _H264[0] and bool(stream.width % 2 or stream.height % 2)
        """Whether an odd size forced 4:4:4 colour, which fewer players read."""
        self._palette = self._palette_graph(video) if kind == "gif" else None
        if self._palette:
            stream.pix_fmt = "pal8"
        else:
            stream.pix_fmt = "yuv444p" if self.full_chroma else "yuv420p"
            stream.colorspace, stream.color_range = video.colour.matrix, ColorRange.MPEG
            stream.color_primaries, stream.color_trc = video.colour.primaries, video.colour.transfer
        self._reformatter = VideoReformatter()
        self._durations: dict[int, int] = {}
        self._last: int | None = None

    def _palette_graph(self, video: VideoFormat) -> Graph:
        """A palette for each frame: one for the whole clip would need the whole clip in memory."""
        graph = Graph()
        source = graph.add_buffer(None, *video.size, av.VideoFormat("rgb24"), time_base=self._tick)
        split = graph.add("split")
        choose = graph.add("palettegen", "stats_mode=single")
        apply = graph.add("paletteuse", "new=1:dither=bayer:bayer_scale=5")  # ordered dither does not crawl
        source.link_to(split)
        split.link_to(apply, 0, 0)
        split.link_to(choose, 1, 0)
        choose.link_to(apply, 0, 1)
        apply.link_to(graph.add("buffersink"))
        graph.configure()
        return graph

    def write(self, frame: Frame) -> None:
        """Add a frame, and the sound up to it."""
        pts = round(frame.time / self._tick)
        self._last = pts = pts if self._last is None else max(pts, self._last + 1)
        self._durations[pts] = max(1, round((frame.time + frame.duration) / self._tick) - pts)
        picture = self._converted(frame.pixels)
        picture.pts, picture.time_base = pts, self._tick
        if self._palette:
            self._palette.vpush(picture)
            self._encode_paletted(self._palette)
        else:
            self._encode(picture)
        if self.sound:
            self.sound.write_until(frame.time)

    def _converted(self, pixels: Pixels) -> av.VideoFrame:
        """As the encoder or the palette takes it."""
        layout, matrix = self._stream.pix_fmt or "", self._colour.matrix
        if video_yuv.handles(layout, matrix, (pixels.shape[1], pixels.shape[0])):
            return video_yuv.from_rgb(pixels, matrix)
        picture = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), "rgb24")
        if self._palette:
            return picture
        picture.colorspace = matrix  # the converted frame inherits it
        return self._reformatter.reformat(
            picture,
            format=layout,
            dst_color_range=ColorRange.MPEG,
            interpolation=Interpolation.AREA,
            threads=1,
        )

    def _encode_paletted(self, graph: Graph) -> None:
        with contextlib.suppress(av.BlockingIOError, av.EOFError):
            while True:
                self._encode(graph.vpull())

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = self._durations.pop(packet.pts or 0, 0)
            self._container.mux(packet)

    def finish(self) -> None:
        if self._palette:
            self._palette.vpush(None)
            self._encode_paletted(self._palette)
        self._encode(None)
        if self.sound:
            self.sound.write_until(None)


@contextlib.contextmanager
def write_video(path: Path, video: VideoFormat, *, sound_of: Path | None = None) -> Iterator[VideoWriter]:
    """A writer whose file appears at `path` when the block ends well, and not at all otherwise.

    The suffix picks the format. `sound_of` is a video on the same clock, whose sound is carried over.
    """
    check_video_name(path)
    kind = _CONTAINERS[path.suffix.lower()]
    if kind == "gif" and video.rate > _MAX_GIF_RATE:
        raise OutputError(f"{path}: a GIF cannot play more than {_MAX_GIF_RATE} frames a second; use .mp4")
    # MP4 states a late start on a clock of its own, which would round it to milliseconds.
    clock = video.tick.denominator * math.ceil(_LEAST_CLOCK / video.tick.denominator)
    options = {"movflags": "+faststart", "movie_timescale": str(clock)} if kind in ("mp4", "mov") else {}
    with atomic_output(path) as partial, contextlib.ExitStack() as stack:
        try:
            container = av.open(str(partial.absolute()), "w", format=kind, container_options=options)
            stack.callback(_abandon, container)
            writer = VideoWriter(container, video)
            if sound_of is not None and kind != "gif":
                writer.sound = stack.enter_context(contextlib.closing(Soundtrack(sound_of, container)))
            yield writer
            writer.finish()
            container.close()
        except av.FFmpegError as error:
            raise OutputError(f"{path}: cannot be written ({error.strerror})") from None


def _abandon(container: OutputContainer) -> None:
    """Release the file. On a full disk that fails too, and must not hide the first error."""
    with contextlib.suppress(av.FFmpegError):
        container.close()
