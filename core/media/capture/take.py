"""Writing a recording so that it plays up to the last moment, though its frames come seconds late.

The file ends in drafts: key frames that stand in for those still to come, and that give way to them.
"""

import contextlib
import functools
import io
import itertools
import math
import struct
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer
from PIL import GifImagePlugin, Image

from guise.core.domain.errors import OutputError
from guise.core.media.audio.writer import SoundWriter, lossy_stream
from guise.core.media.capture.growing import GrowingFile
from guise.core.media.files.kinds import Kind
from guise.core.media.files.locks import claimed
from guise.core.media.files.paths import stamp_of, unwritable
from guise.core.media.files.writing import Slot, check_writable, publish
from guise.core.media.video.export import VideoExport
from guise.core.media.video.frame import Frame, VideoFormat
from guise.core.media.video.writer import (
    BRIEFEST_GIF_FRAME,
    VideoWriter,
    abandon,
    container_for,
    container_options,
)

_PIECE = 0.2  # seconds of pictures that reach the disk together
_ROUNDING = 0.002  # seconds by which a container may move a packet
# An MP4 is written in fragments that each have their own index, and becomes an ordinary one when it ends.
_OWN_INDEX = "+empty_moov+default_base_moof"
_FRAGMENTS = {"movflags": f"{_OWN_INDEX}+hybrid_fragmented", "frag_duration": str(round(_PIECE * 1e6))}
_CLUSTERS = {"cluster_time_limit": str(round(_PIECE * 1000))}
_PIECEWISE = {"mp4": _FRAGMENTS, "mov": _FRAGMENTS, "matroska": _CLUSTERS, "webm": _CLUSTERS, "gif": {}}
# The drafts go on with the file's clock, and have no index after them.
_GOING_ON = {"movflags": f"{_OWN_INDEX}+frag_discont+skip_trailer", "avoid_negative_ts": "disabled"}
_DRAFTS = {"mp4": _GOING_ON, "mov": _GOING_ON, "matroska": {"live": "1"}, "webm": {"live": "1"}}
_GIF_HEAD, _GIF_END = struct.Struct("<6sHH3x"), b";"
_PICTURE, _SOUND = 0, 1  # the tracks' numbers


def _filler(kind: str, size: int) -> bytes:
    """MP4's `free` box or Matroska's Void. In a GIF it follows the end, where anything may stand."""
    head = (8 + size).to_bytes(4) + b"free" if kind in ("mp4", "mov") else b"\xec\x01" + size.to_bytes(7)
    return head + bytes(size)


@dataclass(frozen=True)
class _Packet:
    """A packet that can be muxed more than once."""

    track: int
    start: Fraction
    duration: Fraction
    tick: Fraction
    content: bytes

    def mux(self, container: OutputContainer) -> None:
        packet = av.Packet(self.content)
        packet.stream, packet.time_base = container.streams[self.track], self.tick
        packet.pts = packet.dts = round(self.start / self.tick)
        packet.duration, packet.is_keyframe = round(self.duration / self.tick), True
        container.mux(packet)


class Take:
    """Made by `write_take`. `write` may have a thread of its own."""

    def __init__(
        self, file: GrowingFile, output: OutputContainer, video: VideoFormat, sound_rate: int
    ) -> None:
        self._file, self._output, self._kind = file, output, output.format.name
        self.path, self.replaces = file.path, True
        """Where it is, and whether it is to replace an earlier file in the end."""
        self.seconds = 0.0
        """How much of the recording is on the disk."""
        self._lock, self._end, self._size = threading.Lock(), 0.0, video.size
        self._last_muxed = Fraction(0)  # when that picture starts
        self._failure: OSError | None = None
        self._drafts: deque[_Packet] = deque()
        self._sounds: deque[_Packet] = deque()  # those that the frames have not reached
        self._writer = VideoWriter(output, video, VideoExport(), prompt=True, mux=self._mux)
        spare = av.container.open(io.BytesIO(), "w", format=self._kind)
        self._drafter = VideoWriter(spare, video, VideoExport(), prompt=True, mux=self._keep)
        self.sound: SoundWriter | None = None
        if sound_rate and self._kind in _DRAFTS:
            stream = lossy_stream(output, sound_rate, "mono")
            self.sound = SoundWriter(stream, self._keep, sound_rate)
        output.start_encoding()
        self._header = file.waiting

    def draft(self, frame: Frame) -> None:
        """Add a frame that stands in for one still to be written, after the sound that goes with it."""
        if self._kind in _DRAFTS:
            self._drafter.write(frame, key=True)
        else:  # FFmpeg's frames of a GIF build on one another
            image = Image.fromarray(frame.pixels).quantize(method=Image.Quantize.FASTOCTREE)
            content = b"".join(GifImagePlugin.getdata(image, include_color_table=True))
            self._drafts.append(_Packet(_PICTURE, frame.time, frame.duration, Fraction(1, 100), content))
        if (end := float(frame.time + frame.duration)) >= self.seconds + _PIECE or not self.seconds:
            self._secure(end)

    def write(self, frame: Frame) -> None:
        """Add a frame that has been drafted. It reaches the disk with a later draft, or at the end."""
        self._writer.write(frame)
        self._end = float(frame.time + frame.duration)

    def _keep(self, packets: list[av.Packet]) -> None:
        with self._lock:
            # An encoder's lead-in would push the whole file's clock, but not the drafts'.
            for each in (packet for packet in packets if packet.pts is not None and packet.pts >= 0):
                times = ((each.pts or 0) * each.time_base, (each.duration or 0) * each.time_base)
                kept = _Packet(each.stream_index, *times, each.time_base, bytes(each))
                self._drafts.append(kept)
                if kept.track == _SOUND:
                    self._sounds.append(kept)

    def _mux(self, packets: list[av.Packet]) -> None:
        with self._lock:
            for packet in packets:
                self._last_muxed = (packet.pts or 0) * packet.time_base
                self._sound_until(self._last_muxed)
                self._output.mux(packet)

    def _sound_until(self, time: float | Fraction) -> None:
        while self._sounds and self._sounds[0].start < time:
            self._sounds.popleft().mux(self._output)

    def _secure(self, seconds: float, *, last: bool = False) -> None:
        with self._lock:
            if self._failure:
                raise self._failure
            try:
                self._file.secure(
                    b"" if last else self._tail() if self._kind in _DRAFTS else self._gif_tail()
                )
            except OSError as error:
                self._failure = error
                raise
            self.seconds = max(self.seconds, seconds)

    def _gif_tail(self) -> bytes:
        """The muxer holds its last picture back, and gives out no header before the first."""
        time, parts = self._last_muxed, [] if self._file.tell() else [_GIF_HEAD.pack(b"GIF89a", *self._size)]
        self._drafts = deque(each for each in self._drafts if each.start + each.duration > time)
        for draft in self._drafts:
            ticks = min(round((draft.start + draft.duration - time) / draft.tick), 0xFFFF)
            if ticks >= BRIEFEST_GIF_FRAME:
                parts += [b"!\xf9\4\4%b\0\0" % ticks.to_bytes(2, "little"), draft.content]
                time += ticks * draft.tick
        return b"".join([*parts, _GIF_END])

    def _tail(self) -> bytes:
        """The drafts that come after what the muxer has given out, which only reading it back can tell."""
        if self._drafts and (new := self._file.waiting.removeprefix(self._header)):
            with av.container.open(io.BytesIO(self._header + new), "r") as written:
                ends = {
                    each.stream_index: (each.pts + (each.duration or 1)) * each.time_base - _ROUNDING
                    for each in written.demux()
                    if each.pts is not None
                }
            self._drafts = deque(each for each in self._drafts if each.start >= ends.get(each.track, 0))
        if not self._drafts:
            return b""
        content = io.BytesIO()
        options = _DRAFTS[self._kind] | {"flush_packets": "1"}
        with av.container.open(content, "w", format=self._kind, container_options=options) as tail:
            for stream in self._output.streams:
                tail.add_stream_from_template(stream, opaque=True).time_base = stream.time_base
            tail.start_encoding()
            header = content.tell()
            for packet in sorted(self._drafts, key=lambda each: each.start):
                packet.mux(tail)
        return content.getvalue()[header:]

    def finish(self) -> None:
        if self._end:
            self._writer.finish()
            self._sound_until(math.inf)
            self._output.close()
            self._secure(self._end, last=True)


@contextlib.contextmanager
def write_take(place: Path | Slot, video: VideoFormat, sound_rate: int = 0) -> Iterator[Take]:
    """However the block ends, the frames so far are kept. With a `sound_rate`, the take has one channel.

    An earlier file gives way only if the block ends well. Until then the take has a name beside it.
    """
    slot = place if isinstance(place, Slot) else Slot.at(place)
    path, kind, take = slot.path, container_for(slot.path), None
    check_writable(path.parent)
    slot.check(Kind.OTHER)
    beside = (path.with_stem(f"{path.stem}-new{f'-{n}' * (n > 1)}") for n in itertools.count(1))
    growing = next(name for name in itertools.chain([path], beside) if not stamp_of(name))
    options = container_options(kind, video) | _PIECEWISE[kind] | {"flush_packets": "1"}
    try:
        with claimed(path), claimed(growing), contextlib.ExitStack() as stack:
            file = GrowingFile(Slot(growing), functools.partial(_filler, kind))
            stack.callback(file.close)
            container = av.container.open(file, "w", format=kind, container_options=options)
            stack.callback(abandon, container)
            take = Take(file, container, video, sound_rate)
            try:
                yield take
            finally:
                take.finish()
            stack.close()  # Windows moves no open file
            if growing != path and take.seconds and take.replaces:
                publish({slot: growing})
                take.path = path
    except (av.FFmpegError, OSError, OutputError) as error:
        problem = str(error if isinstance(error, OutputError) else unwritable(path, error))
        if take and take.seconds and growing.exists():
            problem += f"; its first {take.seconds:.1f} s are kept" + f" in {growing}" * (growing != path)
        raise OutputError(problem) from None
