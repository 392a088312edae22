"""Video files to upright frames with their timestamps."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.container import InputContainer
from av.stream import Disposition

from core.arrays import Pixels
from core.errors import InputError
from core.media.video_picture import Colour, Developer

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".gif")
_OTHER_SUFFIXES = (".avi", ".flv", ".m2ts", ".mpeg", ".mpg", ".mts", ".mxf", ".wmv")  # refused as videos
MAX_PIXELS = 8192 * 4608  # a frame; above 8K, the most that cameras record
CODEC_THREADS = min(max(1, (os.cpu_count() or 1) // 2), 16)  # the other cores track and alter meanwhile
_USUAL_RATE = Fraction(30)  # frames a second, for a file that states none
_PHOTO_BRANDS = ("mif1", "heic", "heix", "avif", "crx ")  # HEIC, AVIF and Canon raw share MP4's container
_MATROSKA_HEAD = 4096  # bytes; the segment begins within the first hundred
_GIF_TAIL = 4096  # bytes; room for padding up to a disk block


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture, with when it is shown and for how long, in seconds on its source's clock."""

    pixels: Pixels = field(repr=False)
    time: Fraction
    duration: Fraction


@dataclass(frozen=True)
class VideoFormat:
    """What a writer needs to know: upright size (width, height), frames a second, seconds a tick, colour."""

    size: tuple[int, int]
    rate: Fraction
    tick: Fraction
    colour: Colour = field(default_factory=Colour)


def open_container(path: Path) -> InputContainer:
    """Open a local MP4, MOV, MKV, WebM or GIF file. A playlist, which could name a server, is refused."""
    only = {"format_whitelist": "mov,matroska,gif", "protocol_whitelist": "file"}
    try:
        return av.open(str(path.absolute()), "r", container_options=only, metadata_errors="replace")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except av.FFmpegError:
        raise InputError(f"{path}: not a complete MP4, MOV, MKV, WebM or GIF video") from None


def is_video(path: Path) -> bool:
    """Whether the content is a video or an animated GIF. Where it cannot be read, the suffix decides."""
    try:
        with path.open("rb") as file:
            head = file.read(12)
        if head.startswith((b"\xff\xd8\xff", b"\x89PNG", b"II*", b"MM\0*", b"BM")) or head[8:] == b"WEBP":
            return False
        with open_container(path) as container:
            if container.format.name == "gif":
                return container.streams.video[0].frames > 1
            brands = container.metadata.get("major_brand", "") + container.metadata.get(
                "compatible_brands", ""
            )
            return not any(brand in brands for brand in _PHOTO_BRANDS)
    except (OSError, InputError):
        return path.suffix.lower() in VIDEO_SUFFIXES + _OTHER_SUFFIXES


def _cut_short(path: Path, container: InputContainer) -> bool:
    """Whether the file ends before it should. FFmpeg would play what there is, and report nothing."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if container.format.name == "gif":
            file.seek(max(0, size - _GIF_TAIL))
            return not file.read().rstrip(b"\0\r\n ").endswith(b"\0;")  # an empty block, then the trailer
        if "matroska" in container.format.name:
            head = file.read(_MATROSKA_HEAD)
            start = head.find(b"\x18\x53\x80\x67") + 4  # the segment's id; then its length, self-delimiting
            width = 9 - head[start].bit_length()
            unknown = (1 << 7 * width) - 1  # what a live recorder writes
            length = int.from_bytes(head[start : start + width], "big") & unknown
            return length != unknown and start + width + length > size
    ends = (stream.index_entries[-1] for stream in container.streams if len(stream.index_entries))
    return any(entry.pos + entry.size > size for entry in ends)


class VideoReader:
    """A video file's picture track. Use as a context manager."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._container = open_container(path)
        try:
            self._inspect()
        except BaseException:
            self.close()
            raise

    def _inspect(self) -> None:
        container = self._container
        stills = Disposition.attached_pic | Disposition.timed_thumbnails
        tracks = [stream for stream in container.streams.video if not stream.disposition & stills]
        if not tracks:
            raise InputError(f"{self.path}: holds no picture track")
        if _cut_short(self.path, container):
            raise InputError(f"{self.path}: the file is cut short; copy or download it again")
        self._stream = stream = tracks[0]
        if stream.codec_context is None:
            raise InputError(f"{self.path}: its picture track is in a format that cannot be decoded")
        if stream.width * stream.height > MAX_PIXELS:
            raise InputError(f"{self.path}: {stream.width} x {stream.height} is larger than 8K, the limit")
        stream.thread_type, stream.thread_count = "AUTO", CODEC_THREADS
        self._packets = self._decode()
        self._first = first = next(self._packets, None)
        if first is None:
            raise InputError(f"{self.path}: holds no frames")
        self._developer = Developer(first, stream.sample_aspect_ratio)
        rate = Fraction(stream.average_rate or stream.guessed_rate or _USUAL_RATE)
        tick = Fraction(stream.time_base or 1 / rate)
        self.format = VideoFormat(self._developer.size, rate, tick, self._developer.colour)
        self.tone_mapped = self._developer.tone_maps
        self.has_sound = bool(container.streams.audio)
        self.start = float((first.pts or 0) * tick)
        """The first frame's time, in seconds."""
        self.seconds = self._length()

    def _length(self) -> float:
        if self._stream.duration:
            return float(self._stream.duration * self.format.tick)
        if self._container.duration:  # Matroska gives the time of its end
            return max(self._container.duration / av.time_base - self.start, 0.0)
        with open_container(self.path) as again:  # a browser's recording states no length
            last = max(
                (packet.pts or 0 for packet in again.demux(again.streams[self._stream.index])), default=0
            )
        return float(last * self.format.tick + 1 / self.format.rate) - self.start

    def _decode(self) -> Iterator[av.VideoFrame]:
        damaged = InputError(f"{self.path}: the video is damaged or cut short")
        try:
            for packet in self._container.demux(self._stream):
                if packet.is_corrupt:
                    raise damaged
                yield from packet.decode()
        except av.FFmpegError:
            raise damaged from None

    def frames(self, since: float | None = None) -> Iterator[Frame]:
        """Every frame in order; with `since`, from the one that is on show at that time."""
        tick = self.format.tick
        if since is None and self._first is not None:
            decoded, held = self._packets, self._first
        else:
            try:
                self._container.seek(int(max(since or 0, self.start) / tick), stream=self._stream)
            except av.FFmpegError:
                raise InputError(f"{self.path}: the video is damaged or cut short") from None
            decoded = self._decode()
            if (found := next(decoded, None)) is None:
                return
            held = found
        self._first = None
        time = (held.pts or 0) * tick
        for following in decoded:
            # A frame with no time, or with its neighbour's, still gets a moment of its own.
            then = time + 1 / self.format.rate if following.pts is None else following.pts * tick
            then = max(then, time + tick)
            if since is None or then > since:
                yield Frame(self._develop(held), time, then - time)
            held, time = following, then
        yield Frame(self._develop(held), time, held.duration * tick or 1 / self.format.rate)

    def _develop(self, frame: av.VideoFrame) -> Pixels:
        try:
            return self._developer.develop(frame)
        except av.FFmpegError:
            raise InputError(
                f"{self.path}: its colours are stored in a way that cannot be converted"
            ) from None

    def close(self) -> None:
        self._container.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
