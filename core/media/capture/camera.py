"""Cameras by name, and a feed that hands over only the newest frame."""

import errno
import os
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer

from guise.core.domain.errors import InputError
from guise.core.media.capture.linux import captures
from guise.core.media.video.frame import Frame, VideoFormat
from guise.core.media.video.picture import Developer, Layouts
from guise.core.media.video.reader import READ_SUFFIXES, VideoReader

_BACKEND = {"win32": "dshow", "darwin": "avfoundation"}.get(sys.platform, "v4l2")
_HD = {"video_size": "1280x720", "framerate": "30"}
# Asked for in turn. Over USB 2, most cameras reach 720p at 30 frames a second only as Motion JPEG.
_MODES: list[dict[str, str]] = [*([_HD | {"input_format": "mjpeg"}] if _BACKEND == "v4l2" else []), _HD]
_MODES += [{"framerate": "30"}, {}]
_RATE = Fraction(30)  # frames a second, for a camera that states none
_MAX_RATE = 240  # frames a second; a higher figure is the rate of the driver's clock
_TICK = Fraction(1, 1000)  # seconds
_PATIENCE = 5.0  # seconds without a frame after which a camera counts as gone
_POLL = 0.002  # seconds between reads of a camera that has no frame ready
_MISSING = "is not connected"
_DENIED = "may not be used: allow camera access in the system's privacy settings (on Linux, join group video)"
_CAUSES = {
    errno.ENOENT: _MISSING,
    errno.ENODEV: _MISSING,
    errno.ENXIO: _MISSING,
    errno.EBUSY: "is busy: close the other program that uses it",
    errno.EACCES: _DENIED,
    errno.EPERM: _DENIED,
}


@dataclass(frozen=True)
class Camera:
    """A camera's name for people, and the system's address for it."""

    name: str
    address: str


def list_cameras() -> list[Camera]:
    """The connected cameras, in the system's order."""
    try:
        devices = av.enumerate_input_devices(_BACKEND)
    except av.FFmpegError:  # DirectShow's way to say that there are none
        return []
    if _BACKEND == "v4l2":  # listed as the folder happens to hold them; video2 goes before video10
        nodes = sorted(devices, key=lambda device: (len(device.name), device.name))
        devices = [device for device in nodes if captures(device.name)]
    return [
        Camera(device.description or device.name, device.name)
        for device in devices
        if "audio" not in device.media_types or "video" in device.media_types
        if not device.description.startswith("Capture screen")
    ]


def chosen(wanted: str, names: Sequence[str], noun: str, exact: Sequence[int]) -> int:
    """The number of the device that is `wanted`: that number, an `exact` match, or else part of its name."""
    if not names:
        raise InputError(f"no {noun} found: connect one, and check that this user may use it")
    if wanted.isdecimal():
        found: Sequence[int] = range(len(names))[int(wanted) :][:1]
    else:
        found = exact or [number for number, name in enumerate(names) if wanted.casefold() in name.casefold()]
    if len(found) != 1:
        listed = ", ".join(f"{number}: {name}" for number, name in enumerate(names))
        raise InputError(f"'{wanted}' names {'more than one' if found else 'no'} {noun} (there are {listed})")
    return found[0]


def find_camera(wanted: str) -> Camera:
    """A camera by its number in `list_cameras`, its address, a link to it, or part of its name."""
    cameras, address = list_cameras(), os.path.realpath(wanted) if os.path.islink(wanted) else wanted  # noqa: PTH114
    exact = [number for number, each in enumerate(cameras) if address == each.address or wanted == each.name]
    return cameras[chosen(wanted, [camera.name for camera in cameras], "camera", exact)]


class Feed(AbstractContextManager["Feed"]):
    """Frames as they come, read on a thread of their own. One that is not taken in time is dropped.

    `frames` is given the event that ends the feed, and must release its source when it finishes. A source
    that `waits` is not asked for a second frame until the first has been taken.
    """

    def __init__(
        self,
        name: str,
        video: VideoFormat,
        frames: Callable[[threading.Event], Generator[Frame, None, None]],
        patience: float | None = None,
        *,
        waits: bool = False,
    ) -> None:
        self.name, self.format = name, video
        self.dropped = 0
        self.zero = 0.0
        """What `time.monotonic` read when the frames' clock read 0; known from the first frame on."""
        self._patience, self._waits = patience, waits
        self._newest: Frame | None = None
        self._error: Exception | None = None
        self._closing = threading.Event()
        self._ended = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._read, args=(frames(self._closing),), daemon=True)
        self._thread.start()

    def _read(self, frames: Generator[Frame, None, None]) -> None:
        try:
            for frame in frames:
                with self._changed:
                    self.dropped += self._newest is not None
                    self._newest = frame
                    if not self._waits:
                        self.zero = self.zero or time.monotonic() - frame.time
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self.zero or self._ended)
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def take(self) -> Frame | None:
        """Wait for a frame not yet taken. None at the end; InputError if the source fails."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._newest or self._ended, self._patience):
                raise InputError(f"the camera {self.name} has stopped sending pictures")
            frame, self._newest = self._newest, None
            if frame and not self.zero:
                self.zero = time.monotonic() - frame.time
                self._changed.notify_all()
        if frame is None and self._error:
            raise self._error
        return frame

    def interrupt(self) -> None:
        """End the feed from any thread, without waiting."""
        self._closing.set()
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def close(self) -> None:
        """End the feed, and wait until the source is released."""
        self.interrupt()
        self._thread.join(self._patience)

    def __exit__(self, *_: object) -> None:
        self.close()


def open_feed(source: str) -> Feed:
    """A video file played in real time, or else the camera that `source` names."""
    path = Path(source)
    is_file = path.is_file() or path.suffix.lower() in READ_SUFFIXES
    return play_file(path) if is_file else open_camera(find_camera(source))


def play_file(path: Path) -> Feed:
    """A file's frames, each at its own moment, as if from a camera. It starts when the first is taken."""
    reader = VideoReader(path, quick=True)

    def frames(closing: threading.Event) -> Generator[Frame, None, None]:
        with reader:
            zero = None
            for frame in reader.frames():
                if closing.wait(0 if zero is None else zero + frame.time - time.monotonic()):
                    return
                yield frame
                zero = time.monotonic() - frame.time if zero is None else zero

    return Feed(path.name, reader.format, frames, waits=True)


def open_camera(camera: Camera) -> Feed:
    """A camera's frames, timed by their arrival."""
    container = _connect(camera)
    stream = container.streams.video[0]
    size, rate = (stream.width, stream.height), Fraction(stream.average_rate or _RATE)
    rate = rate if rate <= _MAX_RATE else _RATE

    def frames(closing: threading.Event) -> Generator[Frame, None, None]:
        zero, developer, layouts = time.monotonic(), None, Layouts()
        with container:
            while not closing.is_set():
                try:
                    pictures = next(container.demux(stream)).decode()
                except (av.BlockingIOError, av.InvalidDataError):  # none ready, or garbled on the cable
                    closing.wait(_POLL)
                    continue
                except (av.FFmpegError, StopIteration):
                    raise InputError(f"the camera {camera.name} was unplugged or switched off") from None
                for picture in pictures:
                    layout = layouts.of(picture)
                    developer = developer or Developer(picture, layout, size)
                    now = round((time.monotonic() - zero) / _TICK) * _TICK
                    yield Frame(developer.develop(picture, layout), now, 1 / rate)

    return Feed(camera.name, VideoFormat(size, rate, _TICK), frames, _PATIENCE)


def _connect(camera: Camera) -> InputContainer:
    address = f"video={camera.address}" if _BACKEND == "dshow" else camera.address
    cause = ""
    for mode in _MODES:
        try:
            return av.open(address, "r", format=_BACKEND, container_options=mode)
        except av.FFmpegError as error:
            if error.errno in _CAUSES:
                raise InputError(f"the camera {camera.name} {_CAUSES[error.errno]}") from None
            cause = str(error.strerror)
    # Windows and macOS give one error for all of these.
    raise InputError(f"the camera {camera.name} did not start ({cause}): it may be busy, or access denied")
