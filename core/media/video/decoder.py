"""A picture track's packets to its frames as they are stored, and what went wrong on the way."""

import bisect
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.video.codeccontext import VideoCodecContext

from guise.core.domain.errors import InputError
from guise.core.media.packets.flaws import Tally
from guise.core.media.packets.source import Tracks, kind_of, stated_crop
from guise.core.media.packets.timeline import Timeline, is_open_ended, packets_of, rate_of
from guise.core.media.video.fields import Decoded, parity_of
from guise.core.media.video.frame import CODEC_THREADS, check_size, damaged, moment
from guise.core.media.video.picture import Layout, Layouts

_WIDEST_PIXEL = 8  # times its height, or the reverse; the standards go up to 3
_FROM_ZERO = ("mov", "matroska")  # what they hold before that time has been cut off
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own pass over WebM's transparency


@dataclass
class Shared:
    """What all readings of a track have in common, and the `notes` that they add to. No more than the `most`
    packets are read. `start` is the first frame's time, once that is known."""

    timeline: Timeline
    most: int | None
    notes: dict[str, None]
    start: float = 0.0


class Decoder:
    """One reading of the picture track."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        self.path, self.container, self.tracks = path, container, Tracks.of(path, container)
        track = self.tracks.picture
        self.kind, self.open_ended = kind_of(container), is_open_ended(container)
        self.rate = rate_of(self.tracks)
        self.base = Fraction(track.time_base or 1 / self.rate)  # seconds to a unit of its timestamps
        self.context: VideoCodecContext = track.codec_context
        check_size(path, (track.width, track.height))
        self._stated_shape = track.sample_aspect_ratio
        self._shape_may_change = self._stated_shape == self.context.sample_aspect_ratio
        transparent = {name.lower(): value for name, value in track.metadata.items()}.get("alpha_mode") == "1"
        if transparent and (name := _ALPHA_DECODERS.get(self.context.name)):
            context = av.CodecContext.create(name, "r")
            assert isinstance(context, VideoCodecContext)
            self.context, self._shape_may_change = context, False
        self.context.thread_count = CODEC_THREADS
        self._layouts = Layouts(stated_crop(container, track))

    def layout(self, picture: av.VideoFrame) -> Layout:
        shape = (self._shape_may_change and self.context.sample_aspect_ratio) or self._stated_shape
        if shape and max(shape, 1 / shape) > _WIDEST_PIXEL:
            raise InputError(
                f"{self.path}: its pixels are {shape.numerator}:{shape.denominator}, "
                f"past the limit of {_WIDEST_PIXEL}:1"
            )
        layout = self._layouts.of(picture, shape)
        check_size(self.path, layout.size)
        return layout

    def drain(self) -> list[av.VideoFrame]:
        """The frames that the decoder still holds. It can then begin anew."""
        try:
            return self.context.decode(None)
        finally:
            self.context.flush_buffers()

    def frames(
        self, shared: Shared, *, from_start: bool, hurry_until: float = -math.inf
    ) -> Iterator[tuple[Decoded, bool]]:
        """Each frame, and whether it has a time. Only at the edge of a recording may a picture be broken.

        Before `hurry_until`, pictures that no other builds on are passed over.
        """
        if not self.context.is_open:
            self.context.thread_type = "AUTO"
        timeline, note = shared.timeline, shared.notes.setdefault
        joins = {join.number: join for join in timeline.joins}
        shift, last, duration = joins.pop(0).shift, Fraction(shared.start), Fraction(0)
        unready = self.open_ended or not from_start  # whether a recording may begin inside a picture here
        # AVI stores no times of showing, and FFmpeg's guesses are late, or out of order.
        guessed, tally = self.kind == "avi", Tally()
        shift -= self.context.reorder_depth * self.base if guessed else 0
        hurried = -math.inf if guessed else (hurry_until - shift) / self.base  # in ticks

        def when(time: Fraction) -> str:
            return moment(time - shared.start)

        def take(packet: av.Packet | None, *, at_edge: bool) -> Iterator[tuple[Decoded, bool]]:
            nonlocal unready, last, duration
            try:
                pictures: list[av.VideoFrame | None] = [
                    *(self.context.decode(packet) if packet else self.drain())
                ]
            except av.FFmpegError:
                pictures = [None]
            for picture in pictures:
                if picture and not picture.is_corrupt:
                    stamp = picture.dts if guessed else picture.pts
                    last, unready = last + duration if stamp is None else stamp * self.base + shift, False
                    duration = picture.duration * self.base or 1 / self.rate
                    tally.get(last)
                    if last + duration > 0 or self.kind not in _FROM_ZERO:
                        layout, parity = self.layout(picture), parity_of(picture, self.context)
                        yield Decoded(picture, layout, last, duration, parity), stamp is not None
                elif not (unready or at_edge):
                    raise damaged(self.path, f"at {when(last)}")
                elif from_start:
                    note("A recording begins or ends inside a picture, which was left out.")

        def end_recording(*, at_edge: bool) -> Iterator[tuple[Decoded, bool]]:
            nonlocal tally
            yield from take(None, at_edge=at_edge)
            if from_start and tally.missing > 0 and not unready:
                note(
                    f"Pictures near {when(tally.when)} cannot be decoded, and were left out: "
                    "it is damaged there."
                )
            tally = Tally()
            if unready and from_start:
                note(f"A joined recording at {when(last)} cannot be read, and was left out.")

        number, packets = 0, packets_of(self.container, self.tracks.picture)
        try:
            for number, packet in enumerate(itertools.islice(packets, shared.most)):
                if not number and packet.has_sidedata("encryption_info"):
                    raise InputError(f"{self.path}: is encrypted (copy-protected), so it cannot be read")
                unready |= not (number or packet.is_keyframe)
                if from_start and number in joins:
                    yield from end_recording(at_edge=True)
                    shift, unready = joins[number].shift, True
                if not (from_start or packet.is_keyframe) and unready and not self.context.is_open:
                    continue
                ends = number + 1 in joins or (self.open_ended and number + 1 == timeline.packets)
                if packet.is_corrupt and not self.open_ended:
                    raise damaged(self.path, f"at {when(last)}")
                if self.kind == "matroska" and last <= shared.start and packet.pts is packet.dts is None:
                    packet.pts, packet.duration = -1, 1  # FFmpeg gives no time for one before zero
                if guessed and not from_start:  # after a seek, FFmpeg counts some dropped frames twice
                    packet.dts = _indexed_stamp(packet)
                early = packet.pts is not None and packet.pts + (packet.duration or math.inf) < hurried
                # AV1's decoder would keep for good the setting with which it is opened.
                self.context.skip_frame = "NONREF" if early and self.context.is_open else "DEFAULT"
                if self.context.name == "hevc":
                    tally.put(packet)
                yield from take(packet, at_edge=ends or (self.open_ended and not from_start))
        except (av.FFmpegError, OSError):
            raise damaged(self.path, f"from {when(last)} on") from None
        yield from end_recording(at_edge=self.open_ended)


def _indexed_stamp(packet: av.Packet) -> int:
    index = packet.stream.index_entries
    return index[bisect.bisect_right(index, packet.pos or 0, key=lambda entry: entry.pos) - 1].timestamp
