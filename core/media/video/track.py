"""A file's picture track, decoded by FFmpeg into the frames that a player would show."""

import bisect
import contextlib
import heapq
import itertools
import math
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.video.codeccontext import VideoCodecContext

from guise.core.domain.errors import InputError
from guise.core.media.packets.edits import Edit, length_of, shown_by, wind
from guise.core.media.packets.flaws import Tally
from guise.core.media.packets.source import (
    Tracks,
    kind_of,
    left_out,
    open_container,
    stated_crop,
    stated_timecode,
)
from guise.core.media.packets.timeline import (
    Timeline,
    check_whole,
    is_open_ended,
    packets_of,
    rate_of,
    read_timeline,
    unread_timeline,
)
from guise.core.media.video.animation import check_gif_pictures, gif_outline
from guise.core.media.video.fields import Decoded, deinterlaced, parity_of
from guise.core.media.video.frame import CODEC_THREADS, Frame, VideoFormat, check_size, damaged, moment
from guise.core.media.video.picture import Developer, Layout, Layouts
from guise.core.media.video.projection import projection_of
from guise.core.media.video.timecode import Timecode

_WIDEST_PIXEL = 8  # times its height, or the reverse; the standards go up to 3
_QUICK_SIZE = 100e6  # bytes; a larger file takes more than a moment to survey
_EVERY_KEY = 100  # key frames that are all measured; after them, one a second
_COARSE_TICK = Fraction(1, 1000)  # seconds; a longer tick has no room for a field between two frames
_MAX_INTERLACED_RATE = 31  # frames a second; a higher rate already counts the fields
_SEEK_MARGINS = (0, 3, 15)  # seconds; a seek may land on no key frame, and Xvid's are up to 12 s apart
_FROM_GREY = ("mpeg", "msmpeg", "wmv", "h263", "flv")  # decoders that make up a key frame which they lack
_NEXT_FEW = 0.3  # seconds of frames that are decoded sooner than a file is opened and sought in
_KEPT_FRAMES, _KEPT_BYTES = 250, 300e6  # the usual most from one key frame to the next; 96 frames of 1080p
_REORDERED = 16  # pictures that may be stored after one and shown before it
_EXACT = 1e-5  # seconds within which a time is a frame's own
_FROM_ZERO = ("mov", "matroska")  # what they hold before that time has been cut off
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own pass over WebM's transparency
_SURVEYED: dict[tuple[object, ...], tuple[Timeline, tuple[int, int]]] = {}  # the last file's


class _Decoder:
    """One reading of the picture track."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        self.path, self.container, self.tracks = path, container, Tracks.of(path, container)
        track = self.tracks.picture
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


def _indexed_stamp(packet: av.Packet) -> int:
    index = packet.stream.index_entries
    return index[bisect.bisect_right(index, packet.pos or 0, key=lambda entry: entry.pos) - 1].timestamp


def _in_order(frames: Iterator[tuple[Decoded, bool]]) -> Iterator[tuple[Decoded, bool]]:
    """The frames as they come, with their times sorted."""
    held, times = deque[tuple[Decoded, bool]](), list[Fraction]()
    for each in itertools.chain(frames, [None]):
        if each:
            held.append(each)
            heapq.heappush(times, each[0].time)
        while len(held) > (_REORDERED if each else 0):
            frame, has_time = held.popleft()
            yield replace(frame, time=heapq.heappop(times)), has_time


def survey(path: Path, go_on: Callable[[], object] | None = None) -> tuple[Timeline, tuple[int, int]]:
    """A file's timeline, and the upright size of its largest key frame. `go_on` may raise to stop it."""
    status = path.stat()
    version = (path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if not (found := _SURVEYED.get(version)):
        found = _survey(path, go_on)
        _SURVEYED.clear()
        _SURVEYED[version] = found
    return found


def outline(
    path: Path, container: InputContainer, tracks: Tracks, go_on: Callable[[], object] | None = None
) -> tuple[Timeline, tuple[int, int]]:
    """For a preview: the `survey`, unless the file is large and its header can be believed."""
    believed = not is_open_ended(container) and kind_of(container) != "flv"  # which lists no tracks
    if believed and path.stat().st_size > _QUICK_SIZE:
        return unread_timeline(container, tracks), (0, 0)
    return survey(path, go_on)


def _survey(path: Path, go_on: Callable[[], object] | None) -> tuple[Timeline, tuple[int, int]]:
    with open_container(path) as container:
        if kind_of(container) == "gif":
            check_gif_pictures(path)
        decoder, sizes, due = _Decoder(path, container), [(0, 0)], Fraction(0)

        def measure(packet: av.Packet, time: Fraction) -> None:
            nonlocal due
            if go_on:
                go_on()
            if len(sizes) <= _EVERY_KEY or time >= due:
                due = time + 1
                with contextlib.suppress(av.FFmpegError):  # reading the frames will tell of it
                    pictures = decoder.context.decode(packet) + decoder.drain()
                    sizes.extend(decoder.layout(picture).size for picture in pictures)

        return read_timeline(path, container, decoder.tracks, measure), max(sizes, key=math.prod)


class PictureTrack:
    """What `VideoReader` needs of a source. `stack` gets all that has to be closed."""

    def __init__(
        self,
        path: Path,
        stack: contextlib.ExitStack,
        *,
        quick: bool,
        remember: bool,
        go_on: Callable[[], object] | None,
    ) -> None:
        self._remember, self._passed = remember, dict[float, Decoded]()
        stack.callback(self._passed.clear)
        self._path, self._scrubbing = path, stack.enter_context(contextlib.ExitStack())
        self._near, self._rest = (
            deque[Decoded](),
            iter(list[Decoded]()),
        )  # the frames from `frame_at`'s last on
        decoder = self._open(stack)
        container, tracks = decoder.container, decoder.tracks
        self._index = tracks.picture.index_entries
        self._kind, self._open_ended = kind_of(container), is_open_ended(container)
        self._shown: int | None
        plays, self._shown = gif_outline(path) if self._kind == "gif" else (0, None)
        check_whole(path, container)
        self._timeline, largest = outline(path, container, tracks, go_on) if quick else survey(path, go_on)
        # A GIF's frames are drawn over one another, and a palette may be stored with the first frame alone.
        cumulative = self._kind == "gif" or decoder.context.pix_fmt == "pal8"
        self._seeks = len(self._timeline.joins) == 1 and not cumulative
        # A bare stream that is copied into a container gets its times in the order of storing.
        self._mistimed = self._timeline.ascending and decoder.context.has_b_frames and self._kind != "avi"
        late = self._timeline.late_sounds
        self.has_sound = bool(tracks.sounds or late)
        self._notes = dict.fromkeys([*left_out(container, tracks, late), *self._timeline.notes])
        if self._shown is not None and self._shown < (self._timeline.packets or 0):
            self._notes["Frames after the GIF's end, which viewers do not show, were left out."] = None
        self._rate = rate = rate_of(tracks)
        self._base = Fraction(tracks.picture.time_base or 1 / rate)
        self._tick = self._base / 2 if self._base > _COARSE_TICK else self._base
        self.start = 0.0
        self._edits = tracks.edits.get(tracks.picture.id)
        rest = self._read(decoder)
        if (first := next(rest, None)) is None:
            raise InputError(f"{path}: holds no frames")
        self._unread: Iterator[Decoded] | None = itertools.chain([first], rest)
        self.start = float(first.time)
        size = max(first.layout.size, largest, key=math.prod)
        self._developer = Developer(first.picture, first.layout, size, on_page=self._kind == "gif")
        projection, notes = projection_of(first.picture)
        self._notes |= dict.fromkeys(notes)
        timecode = Timecode.parse(stated_timecode(container, tracks.picture), rate)
        self._lead_in = float(first.duration) if first.parity else 0  # a field draws on the frame before
        if first.parity and rate <= _MAX_INTERLACED_RATE:
            rate *= 2
        colour, stored = self._developer.colour, self._developer.stored
        self.format = VideoFormat(size, rate, self._tick, colour, projection, plays, stored, timecode)
        end = self._timeline.end or (container.duration or 0) / av.time_base
        end = length_of(self._edits, Fraction(end)) if self._edits else end
        self.seconds = max(float(end) - self.start, 0.0)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self._notes, *self._developer.notes)

    def _open(self, stack: contextlib.ExitStack) -> _Decoder:
        return _Decoder(self._path, stack.enter_context(open_container(self._path)))

    def frames(self, since: float | None, *, masters: bool) -> Generator[Frame, None, None]:
        with contextlib.ExitStack() as stack:
            for frame, following in itertools.pairwise(itertools.chain(self._from(since, stack), [None])):
                if frame and (since is None or following is None or float(following.time) > since):
                    yield self._developed(frame, masters=masters)

    def frame_at(self, time: float, go_on: Callable[[], object] | None) -> Frame:
        """Goes on from the last frame that it gave, unless that is further than the key frame before."""
        if passed := self._remembered(time):
            return self._developed(passed, masters=False)

        def pass_on() -> None:
            while len(near) > 1 and near[1].time <= time:
                if go_on:
                    go_on()
                near.popleft()
                near.extend(itertools.islice(self._rest, 1))

        # Broken off in a hurry, it has no place to go on from.
        goes_on, near, self._near = self._goes_on_to(time), self._near, deque()
        if goes_on:
            pass_on()
        else:
            for hurry_until in (time - _NEXT_FEW, -math.inf):  # a frame that stays long may be passed over
                self._scrubbing.close()
                self._rest = self._from(time, self._scrubbing, hurry_until)
                near = deque(itertools.islice(self._rest, 2))
                pass_on()
                if near[0].time >= hurry_until:
                    break
        self._near = near
        return self._developed(near[0], masters=False)

    def way_to(self, time: float) -> float:
        if self._remembered(time):
            return 0
        return time - (float(self._near[0].time) if self._goes_on_to(time) else self._last_key(time))

    def stop_seeking(self) -> bool:
        self._passed.clear()
        self._near.clear()
        sought, self._seeks = self._seeks, False
        return sought

    def _remembered(self, time: float) -> Decoded | None:
        return next((each for start, each in self._passed.items() if 0 <= time - start < _EXACT), None)

    def _goes_on_to(self, time: float) -> bool:
        ahead = bool(self._near) and self._near[0].time <= time
        return ahead and self._last_key(time) <= self._near[0].time + _NEXT_FEW

    def _last_key(self, time: float) -> float:
        """When decoding would begin after a seek, as far as the index tells."""
        if not self._seeks:
            return self.start
        shift, index = self._timeline.joins[0].shift, self._index
        found = -1 if self._edits else index.search_timestamp(int((time - shift) / self._base))
        return time if found < 0 else float(index[found].timestamp * self._base + shift)

    def _from(
        self, since: float | None, stack: contextlib.ExitStack, hurry_until: float = -math.inf
    ) -> Iterator[Decoded]:
        """The frames from some time before `since` on."""
        unread, self._unread = self._unread, None
        if self._seeks and since is not None and since > self.start + _NEXT_FEW:
            unread = self._seek(since - self._lead_in, stack, hurry_until) or unread
        decoded = self._progressive(unread or self._read(self._open(stack)))
        with self._converting():
            for frame in decoded:
                # Fields are woven from their neighbours, which a hurry passes over.
                if self._remember and not (frame.parity and frame.time < hurry_until):
                    self._keep(frame)
                yield frame

    def _keep(self, frame: Decoded) -> None:
        self._passed[float(frame.time)] = frame
        size = sum(plane.buffer_size for plane in frame.picture.planes)
        while len(self._passed) > min(_KEPT_FRAMES, _KEPT_BYTES // size):
            del self._passed[next(iter(self._passed))]

    def _developed(self, frame: Decoded, *, masters: bool) -> Frame:
        with self._converting():
            pixels = self._developer.develop(frame.picture, frame.layout)
        master = self._developer.master(frame.picture, frame.layout) if masters else None
        return Frame(pixels, frame.time, frame.duration, master)

    @contextlib.contextmanager
    def _converting(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError:
            raise InputError(
                f"{self._path}: its colours are stored in a way that cannot be converted"
            ) from None

    def _read(self, decoder: _Decoder, since: Fraction = Fraction(0)) -> Iterator[Decoded]:
        if self._edits is None:
            return self._timed(self._decode(decoder, from_start=True))
        edits = [each.since(since) for each in self._edits if each.end > since]
        return self._timed((frame, True) for edit in edits for frame in self._edited(decoder, edit))

    def _edited(self, decoder: _Decoder, edit: Edit) -> Iterator[Decoded]:
        """The frames that one edit shows, at the times when it does."""
        wind(decoder.container, decoder.tracks.picture, edit.start)
        decoder.context.flush_buffers()
        yield from shown_by(edit, self._timed(self._decode(decoder, from_start=True)))

    def _progressive(self, frames: Iterator[Decoded]) -> Iterator[Decoded]:
        def noted(frame: Decoded) -> Decoded:
            if frame.parity:
                self._notes["It was deinterlaced: each field became a frame."] = None
            return frame

        return deinterlaced(map(noted, frames))

    def _seek(self, time: float, stack: contextlib.ExitStack, hurry_until: float) -> Iterator[Decoded] | None:
        """Frames from before `time` on; None where only reading from the start finds them."""
        if self._edits:  # from a moment earlier, since a frame is held through a gap
            before = [each for each in self._edits if each.time <= time]
            last = before[-1] if before else self._edits[0]
            since = min(Fraction(time), last.end, Fraction(self.start + self.seconds)) - 1
            return self._read(self._open(stack), since)
        shift, tried = self._timeline.joins[0].shift, stack.enter_context(contextlib.ExitStack())
        for margin in _SEEK_MARGINS:
            tried.close()
            decoder = self._open(tried)
            track = decoder.tracks.picture
            if track.start_time is None or time - margin <= self.start:
                return None
            try:
                decoder.container.seek(int((time - margin - shift) / self._base), stream=track)
            except av.FFmpegError:
                return None
            decoded = self._decode(decoder, from_start=False, hurry_until=hurry_until)
            # An index may mark every packet as a key frame, or Xvid's empty ones.
            if self._timeline.all_keys or decoder.context.name.startswith(_FROM_GREY):
                decoded = itertools.dropwhile(
                    lambda each: not each[0].picture.key_frame and each[0].time <= time, decoded
                )
            rest = self._timed(itertools.dropwhile(lambda each: not each[1], decoded))  # until one has a time
            if (first := next(rest, None)) and first.time <= time:
                return itertools.chain([first], rest)
        return None

    def _decode(
        self, decoder: _Decoder, *, from_start: bool, hurry_until: float = -math.inf
    ) -> Iterator[tuple[Decoded, bool]]:
        """Each frame, and whether it has a time. Only at the edge of a recording may a picture be broken.

        Before `hurry_until`, pictures that no other builds on are passed over.
        """
        if not decoder.context.is_open:
            decoder.context.thread_type = "AUTO"
        joins = {join.number: join for join in self._timeline.joins}
        shift, last, duration = joins.pop(0).shift, Fraction(self.start), Fraction(0)
        unready = self._open_ended or not from_start  # whether a recording may begin inside a picture here
        # AVI stores no times of showing, and FFmpeg's guesses are late, or out of order.
        guessed, tally = self._kind == "avi", Tally()
        shift -= decoder.context.reorder_depth * self._base if guessed else 0

        hurried = -math.inf if guessed or self._mistimed else (hurry_until - shift) / self._base  # in ticks

        def take(packet: av.Packet | None, *, at_edge: bool) -> Iterator[tuple[Decoded, bool]]:
            nonlocal unready, last, duration
            try:
                pictures: list[av.VideoFrame | None] = [
                    *(decoder.context.decode(packet) if packet else decoder.drain())
                ]
            except av.FFmpegError:
                pictures = [None]
            for picture in pictures:
                if picture and not picture.is_corrupt:
                    stamp = picture.dts if guessed else picture.pts
                    last, unready = last + duration if stamp is None else stamp * self._base + shift, False
                    duration = picture.duration * self._base or 1 / self._rate
                    tally.get(last)
                    if last + duration > 0 or self._kind not in _FROM_ZERO:
                        layout, parity = decoder.layout(picture), parity_of(picture, decoder.context)
                        yield Decoded(picture, layout, last, duration, parity), stamp is not None
                elif not (unready or at_edge):
                    raise damaged(self._path, f"at {moment(last - self.start)}")
                elif from_start:
                    self._notes["A recording begins or ends inside a picture, which was left out."] = None

        def end_recording(*, at_edge: bool) -> Iterator[tuple[Decoded, bool]]:
            nonlocal tally
            yield from take(None, at_edge=at_edge)
            if from_start and tally.missing > 0 and not unready:
                self._notes[
                    f"Pictures near {moment(tally.when - self.start)} cannot be decoded, and were left out: "
                    "it is damaged there."
                ] = None
            tally = Tally()
            if unready and from_start:
                self._notes[
                    f"A joined recording at {moment(last - self.start)} cannot be read, and was left out."
                ] = None

        number, packets = 0, packets_of(decoder.container, decoder.tracks.picture)
        try:
            for number, packet in enumerate(itertools.islice(packets, self._shown)):
                if not number and packet.has_sidedata("encryption_info"):
                    raise InputError(f"{self._path}: is encrypted (copy-protected), so it cannot be read")
                unready |= not (number or packet.is_keyframe)
                if from_start and number in joins:
                    yield from end_recording(at_edge=True)
                    shift, unready = joins[number].shift, True
                if not (from_start or packet.is_keyframe) and unready and not decoder.context.is_open:
                    continue
                ends = number + 1 in joins or (self._open_ended and number + 1 == self._timeline.packets)
                if packet.is_corrupt and not self._open_ended:
                    raise damaged(self._path, f"at {moment(last - self.start)}")
                if self._kind == "matroska" and last <= self.start and packet.pts is packet.dts is None:
                    packet.pts, packet.duration = -1, 1  # FFmpeg gives no time for one before zero
                if guessed and not from_start:  # after a seek, FFmpeg counts some dropped frames twice
                    packet.dts = _indexed_stamp(packet)
                early = packet.pts is not None and packet.pts + (packet.duration or math.inf) < hurried
                # AV1's decoder would keep for good the setting with which it is opened.
                decoder.context.skip_frame = "NONREF" if early and decoder.context.is_open else "DEFAULT"
                if decoder.context.name == "hevc":
                    tally.put(packet)
                yield from take(packet, at_edge=ends or (self._open_ended and not from_start))
        except (av.FFmpegError, OSError):
            raise damaged(self._path, f"from {moment(last - self.start)} on") from None
        yield from end_recording(at_edge=self._open_ended)

    def _timed(self, frames: Iterator[tuple[Decoded, bool]]) -> Iterator[Decoded]:
        """Each lasts until the next. One with no time, or with its neighbour's, gets a moment of its own."""
        held = None
        for frame, has_time in _in_order(frames) if self._mistimed else frames:
            if held:
                time = max(frame.time, held.time + self._tick) if has_time else held.time + held.duration
                yield replace(held, duration=time - held.time)
                frame = replace(frame, time=time)
            held = frame
        if held:
            yield held
