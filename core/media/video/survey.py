"""Looking a video over before it is read: its timeline, and the size of its largest picture."""

import contextlib
import math
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer

from guise.core.media.packets.source import Tracks, kind_of, open_container
from guise.core.media.packets.timeline import Timeline, is_open_ended, read_timeline, unread_timeline
from guise.core.media.video.animation import check_gif_pictures
from guise.core.media.video.decoder import Decoder

_QUICK_SIZE = 100e6  # bytes; a larger file takes more than a moment to survey
_EVERY_KEY = 100  # key frames that are all measured; after them, one a second
_SURVEYED: dict[tuple[object, ...], tuple[Timeline, tuple[int, int]]] = {}  # the last file's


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
        decoder, sizes, due = Decoder(path, container), [(0, 0)], Fraction(0)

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
