"""Frames to a video file that holds nothing else: no tag, cover art or subtitle."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.filter import Graph
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from av.video.stream import VideoStream

from guise.core.domain.arrays import Array, Pixels
from guise.core.media.audio.soundtrack import Soundtrack
from guise.core.media.colour import yuv
from guise.core.media.files.paths import unwritable
from guise.core.media.files.writing import atomic_output
from guise.core.media.video.encoding import encoding_for
from guise.core.media.video.export import VIDEO_SUFFIXES, VideoExport, check_video_name
from guise.core.media.video.fields import pulled
from guise.core.media.video.frame import CODEC_THREADS, Frame, Light, Projection, VideoFormat
from guise.core.media.video.master import picture_of
from guise.core.media.video.projection import declare, drop_second_declaration

_CONTAINERS = dict(zip(VIDEO_SUFFIXES, ("mp4", "mp4", "mov", "matroska", "webm", "gif"), strict=True))
_PROMPT = {"libx264": {"tune": "zerolatency", "forced-idr": "1"}, "libvpx-vp9": {"lag-in-frames": "0"}}
_TICKS = {"matroska": Fraction(1, 1000), "webm": Fraction(1, 1000), "gif": Fraction(1, 100)}  # seconds
_LEAST_CLOCK = 1000  # ticks a second
BRIEFEST_GIF_FRAME = 2  # ticks; players show a briefer one for a tenth of a second
_MOST_GIF_REPEATS = 65_535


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
    """Encodes frames at their own times. Made by `write_video`.

    A `prompt` one holds no frame back. The packets go to the container, unless another `mux` is given.
    """

    def __init__(
        self,
        container: OutputContainer,
        video: VideoFormat,
        export: VideoExport,
        *,
        prompt: bool = False,
        mux: Callable[[list[av.Packet]], None] | None = None,
    ) -> None:
        self.container, kind = container, container.format.name
        self._mux = mux or container.mux
        self.encoding = encoding = encoding_for(kind, video, export)
        self.sound: Soundtrack | None = None
        self._tick = _TICKS.get(kind, video.tick)
        rate, codec, colour = video.rate.limit_denominator(1001), encoding.encoder, encoding.colour
        stream = container.add_stream(codec, rate, dict(encoding.options), time_base=self._tick)
        assert isinstance(stream, VideoStream)
        self._stream = stream
        self._notes = dict.fromkeys(encoding.notes)
        projection = video.projection
        if projection != Projection() and kind in ("gif", "mov"):
            self._notes["GIF and MOV cannot say that a video is 360-degree or stereo; MP4 can."] = None
            projection = Projection()
        if projection != Projection() or encoding.light != Light():
            declare(stream, projection, encoding.light)
            stream.codec_context.framerate = rate
        if encoding.codec == "hevc" and kind != "matroska":
            stream.codec_context.codec_tag = "hvc1"  # the only kind that Apple's players take
        if encoding.for_editors and video.timecode:
            (stream if kind == "mov" else container).metadata["timecode"] = video.timecode.text(rate)
        stream.width, stream.height = video.size
        stream.thread_type, stream.thread_count = "SLICE" if prompt else "AUTO", CODEC_THREADS
        if prompt:
            stream.options.update(_PROMPT.get(codec, {}))
        self._palette = self._palette_graph(video) if kind == "gif" else None
        stream.pix_fmt = encoding.layout
        if not self._palette:
            stream.colorspace, stream.color_range = colour.matrix, ColorRange.MPEG
            stream.color_primaries, stream.color_trc = colour.primaries, colour.transfer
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

    def write(self, frame: Frame, master: Array | None = None, *, key: bool = False) -> None:
        """Add a frame, from its `master` if it has one, and the sound up to it. A `key` one stands alone."""
        pts = round(frame.time / self._tick)
        end, least = round((frame.time + frame.duration) / self._tick), 1
        if self._palette:
            least = BRIEFEST_GIF_FRAME
            if self._last is not None and end <= self._last + least:
                self._notes["A GIF plays at most 50 frames a second, so some were left out."] = None
                return
        self._last = pts = pts if self._last is None else max(pts, self._last + least)
        self._durations[pts] = max(least, end - pts)
        layout, colour = self.encoding.layout, self.encoding.colour
        picture = self._converted(frame.pixels) if master is None else picture_of(master, layout, colour)
        picture.pts, picture.time_base = pts, self._tick
        picture.pict_type = PictureType.I if key else PictureType.NONE
        if self.encoding.codec == "prores":  # it takes them from each picture
            picture.color_primaries, picture.color_trc = colour.primaries, colour.transfer
        self._encode(picture)
        if self.sound:
            self.sound.write_until(frame.time)

    def _converted(self, pixels: Pixels) -> av.VideoFrame:
        """As the encoder or the palette takes it."""
        layout, matrix = self.encoding.layout, self.encoding.colour.matrix
        if yuv.handles(layout, matrix, (pixels.shape[1], pixels.shape[0])):
            return yuv.from_rgb(pixels, matrix)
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

    def _encode(self, picture: av.VideoFrame | None) -> None:
        """None ends the stream."""
        pictures = [picture]
        if self._palette:
            self._palette.vpush(picture)
            pictures = [*pulled(self._palette), *([None] if picture is None else ())]
        for packet in itertools.chain.from_iterable(map(self._stream.encode, pictures)):
            packet.duration = self._durations.pop(packet.pts or 0, 0)
            self._mux([packet])

    def finish(self) -> None:
        self._encode(None)
        if self.sound:
            self.sound.finish()


@contextlib.contextmanager
def write_video(path: Path, video: VideoFormat, export: VideoExport | None = None) -> Iterator[VideoWriter]:
    """A writer whose file appears at `path` when the block ends well, and not at all otherwise.

    The suffix picks the format, and `export` the encoding.
    """
    kind = container_for(path)
    options = container_options(kind, video)
    with atomic_output(path) as partial, contextlib.ExitStack() as stack:
        try:
            container = av.open(str(partial.absolute()), "w", format=kind, container_options=options)
            stack.callback(abandon, container)
            writer = VideoWriter(container, video, export or VideoExport())
            yield writer
            writer.finish()
            container.close()
            if kind == "mp4" and video.projection != Projection():
                drop_second_declaration(partial)
        except av.FFmpegError as error:
            raise unwritable(path, error) from None


def abandon(container: OutputContainer) -> None:
    """Release the file. On a full disk that fails too, and must not hide the first error."""
    with contextlib.suppress(av.FFmpegError):
        container.close()
