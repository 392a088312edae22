"""Animated pictures. Pillow reads PNG, WebP and AVIF; FFmpeg reads a GIF's frames, but not its structure."""

import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

from PIL import Image, ImageSequence

from guise.core.media.metadata.containers import parts_of
from guise.core.media.photo.opening import CODEC_ERRORS
from guise.core.media.photo.photo import photo_of
from guise.core.media.photo.reader import decode_frame
from guise.core.media.video.frame import Frame, Storage, VideoFormat, check_size, cut_short, damaged, moment

FLATTENED = "Transparent parts were filled in, and what they hid was left out."
BY_PILLOW = ("PNG", "WEBP", "AVIF")
_TICK = Fraction(1, 1000)  # seconds
_TOO_BRIEF, _INSTEAD = 10, 100  # milliseconds; browsers show a frame of no more than the one for the other
_LOOPS = (b"NETSCAPE2.0", b"ANIMEXTS1.0")


def is_animated(path: Path, formats: tuple[str, ...] = ("GIF", *BY_PILLOW)) -> bool:
    """Whether a file is a GIF, PNG, WebP or AVIF of more than one frame."""
    try:
        with Image.open(path, formats=formats) as image:
            return bool(getattr(image, "is_animated", False))
    except (*CODEC_ERRORS, Image.DecompressionBombError):
        return False


def _shown_for(milliseconds: float) -> Fraction:
    """The seconds that a browser gives a frame of this stated length."""
    return (length if (length := round(milliseconds)) > _TOO_BRIEF else _INSTEAD) * _TICK


class Animation:
    """An animated PNG, WebP or AVIF, with what `VideoReader` needs of a source."""

    has_sound = False
    start = 0.0

    def __init__(self, path: Path) -> None:
        self._path = path
        self._times, clear = [Fraction(0)], False
        for image in self._images():
            self._times.append(self._times[-1] + _shown_for(image.info.get("duration", 0)))
            clear = clear or image.convert("RGBA").getchannel("A").getextrema() != (255, 255)
            if len(self._times) == 2:
                with path.open("rb") as file:
                    self._parts = parts_of(str(image.format), file)
                first, info = decode_frame(path, image, self._parts), dict(image.info)
                check_size(path, size := first.image.size)
        rate = (len(self._times) - 1) / self._times[-1]
        self.format = VideoFormat(
            size, rate, _TICK, plays=info.get("loop", 0), stored=Storage(chroma=(1, 1), full_range=True)
        )
        self.seconds = float(self._times[-1])
        notes = {
            FLATTENED: clear,
            "A still picture that is no part of the animation was left out.": info.get("default_image"),
            "Tags, such as date, place, device or title, were left out.": any(
                name in ("exif", "xmp") or isinstance(value, str) for name, value in info.items()
            ),
        }
        self.notes = (*first.notes, *(note for note, applies in notes.items() if applies))

    def _images(self) -> Iterator[Image.Image]:
        number = 0
        try:
            with Image.open(self._path, formats=BY_PILLOW) as image:
                check_size(self._path, image.size)
                first = int(bool(image.info.get("default_image")))
                for number in range(getattr(image, "n_frames", 1) - first):
                    image.seek(first + number)
                    image.load()
                    yield image
        except CODEC_ERRORS:
            raise damaged(self._path, f"from {moment(self._times[number])} on") from None

    def frames(
        self, since: float | None, *, masters: bool, go_on: Callable[[], object] | None = None
    ) -> Iterator[Frame]:
        spans = itertools.pairwise(self._times)
        for image, (time, end) in zip(self._images(), spans, strict=False):
            if since is None or end > since or end == self._times[-1]:
                yield Frame(
                    photo_of(decode_frame(self._path, image, self._parts)).pixels.copy(), time, end - time
                )
            elif go_on:
                go_on()

    def frame_at(self, time: float, go_on: Callable[[], object] | None) -> Frame:
        return next(self.frames(time, masters=False, go_on=go_on))

    def way_to(self, time: float) -> float:
        return time


def check_gif_pictures(path: Path) -> None:
    """Raise InputError for a frame whose code is broken. FFmpeg would draw a part of it, and say nothing."""
    time = Fraction(0)
    try:
        with Image.open(path, formats=["GIF"]) as image:
            for frame in ImageSequence.Iterator(image):
                frame.load()
                time += _shown_for(frame.info.get("duration", 0))
    except OSError:
        raise damaged(path, f"at {moment(time)}") from None
    except (*CODEC_ERRORS, Image.DecompressionBombError):  # a layout that Pillow lacks is no damage
        return


def gif_outline(path: Path) -> tuple[int, int]:
    """How often a GIF is shown, with 0 for ever, and how many frames come before its trailer. FFmpeg reads on
    past that. Raises InputError where the chain of blocks breaks, which FFmpeg would skip."""
    content, plays, frames = path.read_bytes(), 1, 0
    time = delay = Fraction(0)

    def past_palette(flags: int) -> int:
        return 3 << (flags & 7) + 1 if flags & 0x80 else 0

    def past_data(at: int) -> int:
        while content[at]:
            at += content[at] + 1
        return at + 1

    try:
        at = 13 + past_palette(content[10])
        while at < len(content) and content[at] != ord(";"):  # some programs leave out the trailer
            if content[at] == ord(","):
                at = past_data(at + 11 + past_palette(content[at + 9]))
                time, frames = time + delay, frames + 1
            elif content[at] == ord("!"):
                if content[at + 1] == 0xF9:
                    delay = _shown_for(10 * int.from_bytes(content[at + 4 : at + 6], "little"))
                elif content[at + 3 : at + 14] in _LOOPS and content[at + 14 : at + 16] == b"\3\1":
                    repeats = int.from_bytes(content[at + 16 : at + 18], "little")
                    plays = repeats and repeats + 1
                at = past_data(at + 2)
            elif content[at : at + 2] in (b"\0,", b"\0!", b"\0;"):  # a stray terminator, as some write
                at += 1
            else:
                raise damaged(path, f"from {moment(time - delay)} on")
    except IndexError:
        raise cut_short(path) from None
    return plays, frames
