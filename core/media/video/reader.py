"""Video files and animated pictures to the frames that a viewer would see, with their timestamps."""

import contextlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path

from guise.core.domain.errors import InputError
from guise.core.media.packets.source import brands_of, kind_of, open_container, picture_tracks
from guise.core.media.photo.ffmpeg import STILLS
from guise.core.media.photo.formats import MOTION_JPEG_SUFFIXES
from guise.core.media.video.animation import BY_PILLOW, Animation, is_animated
from guise.core.media.video.export import VIDEO_SUFFIXES
from guise.core.media.video.frame import Frame, VideoFormat
from guise.core.media.video.track import PictureTrack

READ_SUFFIXES = (
    *VIDEO_SUFFIXES,
    *(".3g2", ".3gp", ".asf", ".avi", ".dv", ".flv", ".h264", ".hevc", ".m2t", ".m2ts", ".mpeg", ".mpg"),
    *(*MOTION_JPEG_SUFFIXES, ".mts", ".mxf", ".ogv", ".ts", ".vob", ".wmv", ".y4m"),
)
"""The usual names of videos. Content decides what is read, whatever its name."""
_ROUNDING = 1e-6  # seconds; a frame's time as a float may fall just before it
_PLAYLIST_SUFFIXES = (".ffconcat", ".m3u8", ".mpd")
# FFmpeg takes a document or a raw file with a JPEG inside for Motion JPEG, and an archive for a stream in it.
_WRAPPED_JPEG = "mjpeg"
_ARCHIVES, _TAR = (b"PK\3\4", b"Rar!", b"7z\xbc\xaf"), 257
_TEXT_KINDS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg draws these as a terminal would
_PHOTO_BRANDS = ("mif1", "heic", "heix", "avif", "crx ")  # HEIC, AVIF and Canon raw share MP4's container


def is_video(path: Path) -> bool:
    """Whether the content is a video or an animated picture. Where it cannot be read, the suffix decides."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(_TAR + 5)
            if is_animated(path) or path.suffix.lower() in MOTION_JPEG_SUFFIXES:
                return True
            if head.startswith(_ARCHIVES) or head[_TAR:] == b"ustar":
                return False
        with open_container(path) as container:
            kind, tracks = kind_of(container), picture_tracks(container)
            if kind == "gif":
                return tracks[0].frames > 1
            brands = brands_of(container)
            if any(brand in brands for brand in _PHOTO_BRANDS):
                return "msf1" in brands and any(track.frames > 1 for track in tracks)  # a sequence
            if kind in (*STILLS, *_TEXT_KINDS, _WRAPPED_JPEG):
                return False
            if kind == "cdg":  # karaoke has no signature, and a short text can pass for it
                return path.suffix.lower() == ".cdg"
            if any(track.codec_context is None or track.width for track in tracks):
                return True
    except (OSError, InputError):
        pass
    return path.suffix.lower() in READ_SUFFIXES + _PLAYLIST_SUFFIXES


class VideoReader(contextlib.AbstractContextManager["VideoReader"]):
    """The moving picture in a file.

    Opening reads through the file once, for damage, joined recordings and the largest frame. A `quick`
    reader, for a preview, leaves that out if the file is large. `go_on` is called meanwhile, and may raise.
    One that is to `remember` keeps the frames that it last decoded, so that `frame_at` goes back cheaply.
    """

    def __init__(
        self,
        path: Path,
        *,
        quick: bool = False,
        remember: bool = False,
        go_on: Callable[[], object] | None = None,
    ) -> None:
        self.path = path
        with contextlib.ExitStack() as stack:
            animated = path.is_file() and is_animated(path, BY_PILLOW)
            self._source = source = (
                Animation(path)
                if animated
                else PictureTrack(path, stack, quick=quick, remember=remember, go_on=go_on)
            )
            self._stack = stack.pop_all()
        self.format: VideoFormat = source.format
        self.has_sound: bool = source.has_sound
        self.start: float = source.start
        """The first frame's time, in seconds."""
        self.seconds: float = source.seconds
        self.span = (self.start, self.start + self.seconds)

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what the file holds that the frames do not. Complete once they have all been read."""
        return self._source.notes

    def frames(self, since: float | None = None, *, masters: bool = False) -> Iterator[Frame]:
        """Every frame in order; with `since`, from the one that is on show at that time."""
        return self._source.frames(since and since + _ROUNDING, masters=masters)

    def frame_at(self, time: float, go_on: Callable[[], object] | None = None) -> Frame:
        """The frame that is on show at this time. It keeps its place, so a step forward is cheap.

        `go_on` is called for each frame on the way, and may raise.
        """
        return self._source.frame_at(time + _ROUNDING, go_on)

    def way_to(self, time: float) -> float:
        """How many pixels `frame_at` would have to decode first, as far as the file's index tells."""
        return self._source.way_to(time + _ROUNDING) * float(self.format.rate) * math.prod(self.format.size)

    def stop_seeking(self) -> bool:
        """Reach every frame by decoding from the start, from now on. False if it already does."""
        return isinstance(self._source, PictureTrack) and self._source.stop_seeking()

    def close(self) -> None:
        self._stack.close()

    def __exit__(self, *_: object) -> None:
        self.close()
