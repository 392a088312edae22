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

from guise.core.domain.arrays import Pixels
from guise.core.domain.errors import OutputError, UsageError
from guise.core.media import video_yuv
from guise.core.media.animation import is_animated
from guise.core.media.files import atomic_output
from guise.core.media.video import VIDEO_SUFFIXES
from guise.core.media.video_frame import CODEC_THREADS, Frame, Projection, VideoFormat
from guise.core.media.video_projection import declare, drop_second_declaration
from guise.core.media.video_sound import Soundtrack

_CONTAINERS = dict(zip(VIDEO_SUFFIXES, ("mp4", "mp4", "mov", "matroska", "webm", "gif"), strict=True))
# Without B-frames, packets leave in the order shown, so each keeps its own duration at a variable rate.
# A fixed quantiser spares the encoder its estimate of each frame's cost, a fifth of its time.
# The three tools put back into the fastest preset cost a fifth more time, and save a fifth of the size.
_X264_TOOLS = "cabac=1:deblock=0,0:8x8dct=1"
_H264 = ("libx264", {"preset": "ultrafast", "qp": "19", "bf": "0", "x264-params": _X264_TOOLS})
_VP9 = ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "7", "crf": "24", "b": "0", "row-mt": "1"})
_ENCODERS = {"webm": _VP9, "gif": ("gif", {})}
_PROMPT = {"libx264": {"tune": "zerolatency"}, "libvpx-vp9": {"lag-in-frames": "0"}}
_TICKS = {"matroska": Fraction(1, 1000), "webm": Fraction(1, 1000), "gif": Fraction(1, 100)}  # seconds
_LEAST_CLOCK = 1000  # ticks a second
_BRIEFEST_GIF_FRAME = 2  # ticks; players show a briefer one for a tenth of a second
_MOST_GIF_REPEATS = 65_535


def check_video_name(path: Path) -> None:
    """Refuse a name whose suffix is not that of a video."""
    if path.suffix.lower() not in _CONTAINERS:
        raise UsageError(f"{path}: a video is saved as one of {', '.join(VIDEO_SUFFIXES)}")


def container_for(path: Path) -> str:
    """FFmpeg's name for the format that a suffix asks for."""
    check_video_name(path)
    return _CONTAINERS[path.suffix.lower()]


def container_options(kind: str, video: VideoFormat) -> dict[str, str]:
    if kind == "gif":  # it counts the repeats, with 0 for ever and -1 for none
        return {"loop": str(min(video.plays - 1, _MOST_GIF_REPEATS) or -1 if video.plays else 0)}
    if kind not in ("mp4", "mov"):
        return {}
    # MP4 states a late start on a clock of its own, which would round it to milliseconds.
    clock = video.tick.denominator * math.ceil(_LEAST_CLOCK / video.tick.denominator)
    # FFmpeg counts the boxes for 360-degree video as unofficial.
    return {"movflags": "+faststart", "movie_timescale": str(clock), "strict": "unofficial"}


class VideoWriter:
    """Encodes frames at their own times. Made by `write_video`. A `prompt` one holds no frame back."""

    def __init__(self, container: OutputContainer, video: VideoFormat, *, prompt: bool = False) -> None:
        self._container, self._colour = container, video.colour
        self.sound: Soundtrack | None = None
        kind = container.format.name
        codec, options = _ENCODERS.get(kind, _H264)
        self._tick = _TICKS.get(kind, video.tick)
        rate = video.rate.limit_denominator(1001)
        stream = container.add_stream(codec, rate, dict(options), time_base=self._tick)
        assert isinstance(stream, VideoStream)
        self._stream = stream
        self._notes: dict[str, None] = {}
        if video.projection != Projection() and kind in ("gif", "mov"):
            self._notes["GIF and MOV cannot say that a video is 360-degree or stereo; MP4 can."] = None
        elif video.projection != Projection():
            declare(stream, video.projection)
            stream.codec_context.framerate = rate
        stream.width, stream.height = video.size
        stream.thread_type, stream.thread_count = "SLICE" if prompt else "AUTO", CODEC_THREADS
        if prompt:
            stream.options.update(_PROMPT.get(codec, {}))
        full_chroma = codec == _H264[0] and bool(stream.width % 2 or stream.height % 2)
        if full_chroma:
            self._notes["The odd size needs 4:4:4 colour, which some players lack; WebM does not."] = None
        self._palette = self._palette_graph(video) if kind == "gif" else None
        if self._palette:
            stream.pix_fmt = "pal8"
        else:
            stream.pix_fmt = "yuv444p" if full_chroma else "yuv420p"
            stream.colorspace, stream.color_range = video.colour.matrix, ColorRange.MPEG
            stream.color_primaries, stream.color_trc = video.colour.primaries, video.colour.transfer
        self._reformatter = VideoReformatter()
        self._durations: dict[int, int] = {}
        self._last: int | None = None

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what the file could not take as it was."""
        return (*self._notes, *(self.sound.notes if self.sound else ()))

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
        end, least = round((frame.time + frame.duration) / self._tick), 1
        if self._palette:
            least = _BRIEFEST_GIF_FRAME
            if self._last is not None and end <= self._last + least:
                self._notes["A GIF plays at most 50 frames a second, so some were left out."] = None
                return
        self._last = pts = pts if self._last is None else max(pts, self._last + least)
        self._durations[pts] = max(least, end - pts)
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
            self.sound.finish()


@contextlib.contextmanager
def write_video(path: Path, video: VideoFormat, *, sound_of: Path | None = None) -> Iterator[VideoWriter]:
    """A writer whose file appears at `path` when the block ends well, and not at all otherwise.

    The suffix picks the format. `sound_of` is a video on the same clock, whose sound is carried over.
    """
    kind = container_for(path)
    options = container_options(kind, video)
    with atomic_output(path) as partial, contextlib.ExitStack() as stack:
        try:
            container = av.open(str(partial.absolute()), "w", format=kind, container_options=options)
            stack.callback(abandon, container)
            writer = VideoWriter(container, video)
            if sound_of is not None and kind != "gif" and not is_animated(sound_of):
                writer.sound = Soundtrack(sound_of, container, stack)
            yield writer
            writer.finish()
            container.close()
            if kind == "mp4" and video.projection != Projection():
                drop_second_declaration(partial)
        except av.FFmpegError as error:
            raise OutputError(f"{path}: cannot be written ({error.strerror})") from None


def abandon(container: OutputContainer) -> None:
    """Release the file. On a full disk that fails too, and must not hide the first error."""
    with contextlib.suppress(av.FFmpegError):
        container.close()
