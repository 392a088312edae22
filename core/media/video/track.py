"""A file's picture track, decoded by FFmpeg into the frames that a player would show."""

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

from guise.core.domain.errors import InputError
from guise.core.media.packets.edits import Edit, length_of, shown_by, wind
from guise.core.media.packets.source import left_out, open_container, stated_timecode
from guise.core.media.packets.timeline import check_whole
from guise.core.media.video.animation import gif_outline
from guise.core.media.video.decoder import Decoder, Shared
from guise.core.media.video.fields import Decoded, deinterlaced
from guise.core.media.video.frame import Frame, VideoFormat
from guise.core.media.video.picture import Developer
from guise.core.media.video.projection import projection_of
from guise.core.media.video.survey import outline, survey
from guise.core.media.video.timecode import Timecode

_COARSE_TICK = Fraction(1, 1000)  # seconds; a longer tick has no room for a field between two frames
_MAX_INTERLACED_RATE = 31  # frames a second; a higher rate already counts the fields
_SEEK_MARGINS = (0, 3, 15)  # seconds; a seek may land on no key frame, and Xvid's are up to 12 s apart
_FROM_GREY = ("mpeg", "msmpeg", "wmv", "h263", "flv")  # decoders that make up a key frame which they lack
_NEXT_FEW = 0.3  # seconds of frames that are decoded sooner than a file is opened and sought in
_KEPT_FRAMES, _KEPT_BYTES = 250, 300e6  # the usual most from one key frame to the next; 96 frames of 1080p
_REORDERED = 16  # pictures that may be stored after one and shown before it
_EXACT = 1e-5  # seconds within which a time is a frame's own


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
        # The frames from `frame_at`'s last on.
        self._near, self._rest = deque[Decoded](), iter(list[Decoded]())
        decoder = self._open(stack)
        container, tracks, kind, rate = decoder.container, decoder.tracks, decoder.kind, decoder.rate
        self._index, self._base = tracks.picture.index_entries, decoder.base
        plays, shown = gif_outline(path) if kind == "gif" else (0, None)
        check_whole(path, container)
        self._timeline, largest = outline(path, container, tracks, go_on) if quick else survey(path, go_on)
        # A GIF's frames are drawn over one another, and a palette may be stored with the first frame alone.
        cumulative = kind == "gif" or decoder.context.pix_fmt == "pal8"
        self._seeks = len(self._timeline.joins) == 1 and not cumulative
        # A bare stream that is copied into a container gets its times in the order of storing.
        self._mistimed = self._timeline.ascending and decoder.context.has_b_frames and kind != "avi"
        late = self._timeline.late_sounds
        self.has_sound = bool(tracks.sounds or late)
        self._notes = dict.fromkeys([*left_out(container, tracks, late), *self._timeline.notes])
        if shown is not None and shown < (self._timeline.packets or 0):
            self._notes["Frames after the GIF's end, which viewers do not show, were left out."] = None
        self._shared = Shared(self._timeline, shown, self._notes)
        self._tick = self._base / 2 if self._base > _COARSE_TICK else self._base
        self._edits = tracks.edits.get(tracks.picture.id)
        rest = self._read(decoder)
        if (first := next(rest, None)) is None:
            raise InputError(f"{path}: holds no frames")
        self._unread: Iterator[Decoded] | None = itertools.chain([first], rest)
        self.start = self._shared.start = float(first.time)
        size = max(first.layout.size, largest, key=math.prod)
        self._developer = Developer(first.picture, first.layout, size, on_page=kind == "gif")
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

    def _open(self, stack: contextlib.ExitStack) -> Decoder:
        return Decoder(self._path, stack.enter_context(open_container(self._path)))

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

    def _read(self, decoder: Decoder, since: Fraction = Fraction(0)) -> Iterator[Decoded]:
        if self._edits is None:
            return self._timed(decoder.frames(self._shared, from_start=True))
        edits = [each.since(since) for each in self._edits if each.end > since]
        return self._timed((frame, True) for edit in edits for frame in self._edited(decoder, edit))

    def _edited(self, decoder: Decoder, edit: Edit) -> Iterator[Decoded]:
        """The frames that one edit shows, at the times when it does."""
        wind(decoder.container, decoder.tracks.picture, edit.start)
        decoder.context.flush_buffers()
        yield from shown_by(edit, self._timed(decoder.frames(self._shared, from_start=True)))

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
        hurry_until = -math.inf if self._mistimed else hurry_until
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
            decoded = decoder.frames(self._shared, from_start=False, hurry_until=hurry_until)
            # An index may mark every packet as a key frame, or Xvid's empty ones.
            if self._timeline.all_keys or decoder.context.name.startswith(_FROM_GREY):
                decoded = itertools.dropwhile(
                    lambda each: not each[0].picture.key_frame and each[0].time <= time, decoded
                )
            rest = self._timed(itertools.dropwhile(lambda each: not each[1], decoded))  # until one has a time
            if (first := next(rest, None)) and first.time <= time:
                return itertools.chain([first], rest)
        return None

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
