"""Opening a video file, and telling what a player would play from what else it holds."""

import contextlib
import os
import re
import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from guise.core.domain.errors import InputError
from guise.core.media.packets.edits import GLIMPSE, Edit, read_edits
from guise.core.media.packets.matroska import Header, read_header

UNPLAYED_SOUND = "A sound track that is switched off, or is not the one that plays, was left out."
UNKNOWN_SOUND = "A sound track in an unknown format was left out."
_STILLS = Disposition.attached_pic | Disposition.timed_thumbnails
# What every file says of its own make-up. It is dropped too, but is not worth a word.
_TECHNICAL_TAGS = {
    *("major_brand", "minor_version", "compatible_brands", "handler_name", "vendor_id", "encoder"),
    *("software", "language", "duration", "alpha_mode", "stereo_mode", "timecode"),
}
_ALL = str(2**62)  # bytes, or microseconds
_WHOLE = {"probesize": _ALL, "analyzeduration": _ALL, "scan_all_pmts": "1", "fflags": "nobuffer"}
_WHOLE["fpsprobesize"] = str(2**30)  # frames; in FLV, the search would end with one track of each kind
_LOG_LOCK = threading.Lock()


@contextlib.contextmanager
def open_container(path: Path, *, whole: bool = False) -> Iterator[InputContainer]:
    """Open a file in any format that FFmpeg reads. It looks for tracks at the start, or in the `whole` file.

    FFmpeg gets the content, no name and no protocol. So a playlist cannot reach another file or a server,
    and a suffix cannot make a video of a text.
    """
    with contextlib.ExitStack() as stack:
        try:
            if path.exists() and not path.is_file():
                raise InputError(f"{path}: is a folder or a device, not a video file")
            descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
            file = stack.enter_context(os.fdopen(descriptor, "rb", buffering=0))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        try:
            options = {"protocol_whitelist": "none"} | ({"ignore_editlist": "1"} if read_edits(path) else {})
            options |= _WHOLE if whole else {}
            container = av.container.open(file, "r", container_options=options, metadata_errors="replace")
            if whole and kind_of(container) == "flv":  # MPEG's streams go back by themselves
                container.seek(0, backward=False)
        except (av.FFmpegError, OSError):
            raise InputError(
                f"{path}: not a complete video in a known format "
                "(a playlist, which points at other files, is never followed)"
            ) from None
        yield stack.enter_context(container)


def kind_of(container: InputContainer) -> str:
    """FFmpeg's short name for the format, such as `mov` for all of MP4's family."""
    return container.format.name.partition(",")[0]


def brands_of(container: InputContainer) -> str:
    """The four-letter names of the standards that a file of MP4's family follows, run together."""
    return "".join(container.metadata.get(tag, "") for tag in ("major_brand", "compatible_brands"))


def picture_tracks(container: InputContainer) -> list[VideoStream]:
    """The tracks of moving pictures, those that are switched on first."""
    tracks = [track for track in container.streams.video if not track.disposition & _STILLS]
    if "msf1" in brands_of(container):  # FFmpeg gives a HEIF sequence's stills as tracks of one frame
        tracks = [track for track in tracks if track.frames != 1] or tracks
    return sorted(tracks, key=lambda track: not track.disposition & Disposition.default)


@dataclass(frozen=True)
class Tracks:
    """What a player would play. `edits`, by track id, is empty unless they are still to be followed."""

    picture: VideoStream
    sounds: tuple[AudioStream, ...]
    edits: dict[int, tuple[Edit, ...]]

    @classmethod
    def of(cls, path: Path, container: InputContainer) -> "Tracks":
        # MP4's switch for a track reaches us as FFmpeg's `default` flag.
        header = read_header(path) if kind_of(container) == "matroska" else Header()
        off = {
            track.index
            for kind, number in header.switched_off
            for track in getattr(container.streams, kind)[number : number + 1]
        }
        pictures = sorted(picture_tracks(container), key=lambda track: track.index in off)
        if not pictures:
            raise InputError(f"{path}: holds no picture track")
        if pictures[0].codec_context is None:
            raise InputError(f"{path}: its picture track is in a format that cannot be decoded")
        chapters = _chapters(path, header, Fraction(container.duration or 0, av.time_base))
        edits = {track.id: chapters for track in container.streams} if chapters else read_edits(path)
        return cls(pictures[0], tuple(_heard(container, pictures[0], off)), edits)


def _chapters(path: Path, header: Header, length: Fraction) -> tuple[Edit, ...]:
    """Ordered chapters as edits, unless they play the file from end to end. FFmpeg reads what they skip."""
    edits, time = [], Fraction(0)
    for span in header.playlist:
        if span is None:
            raise InputError(
                f"{path}: its ordered chapters are a playlist, which points at other files; "
                "save it from an editor as a plain video"
            )
        if span[1] > span[0]:
            edits.append(Edit(time, span[1] - span[0], span[0]))
            time = edits[-1].end
    whole = time >= length - GLIMPSE and all(abs(each.start - each.time) <= GLIMPSE for each in edits)
    return () if whole and length else tuple(edits)


def is_decodable(track: AudioStream) -> bool:
    return track.codec_context is not None and bool(track.sample_rate and track.channels)


def _heard(container: InputContainer, picture: VideoStream, off: set[int]) -> list[AudioStream]:
    known = [track for track in container.streams.audio if is_decodable(track) and track.index not in off]
    chosen = [track for track in container.streams.audio if track.disposition & Disposition.default]
    kind = kind_of(container)
    if kind == "mov" and not chosen:  # there, the flag is the track's switch
        return []
    if kind == "mxf":  # each channel is a track
        return known
    own = container.streams.best("audio", picture)
    if any(container.streams.best("audio", other) is not own for other in container.streams.video):
        return [track for track in known if track is own]  # a broadcast of several programmes
    playing = [track for track in chosen if track in known] or known[:1]
    return playing if kind == "mov" else playing[:1]  # elsewhere the flag only offers a choice


def left_out(container: InputContainer, tracks: Tracks, late_sounds: Collection[int]) -> list[str]:
    """A sentence for each kind of thing that the file holds besides these tracks. None quotes the file."""
    streams = container.streams
    moving = picture_tracks(container)
    heard = {*(track.index for track in tracks.sounds), *late_sounds}
    unheard = [bool(track.codec_context) for track in streams.audio if track.index not in heard]
    tags = {name.lower() for part in (container, *streams) for name in part.metadata} - _TECHNICAL_TAGS
    notes = {
        "A further picture track, which players do not show, was left out.": len(moving) > 1,
        "The view for the second eye was left out.": tracks.picture.disposition & Disposition.multilayer,
        "Cover art or thumbnails were left out.": len(streams.video) > len(moving),
        UNPLAYED_SOUND: any(unheard),
        UNKNOWN_SOUND: not all(unheard),
        "Subtitles were left out.": streams.subtitles,
        "Attached files were left out.": streams.attachments,
        "A data track, such as positions, was left out.": any(
            track.type in ("data", "unknown") and "timecode" not in track.metadata for track in streams
        ),
        "It was read as its edits play it; whatever they cut out was left out.": tracks.edits,
        "Chapters were left out.": container.chapters(),
        "Tags, such as date, place, device or title, were left out.": tags,
    }
    return [note for note, applies in notes.items() if applies]


def stated_timecode(container: InputContainer, track: VideoStream) -> str:
    """The first frame's time code as the file gives it, or nothing."""
    own = [each.metadata for each in container.streams.data]
    tags = (tag for part in (track.metadata, container.metadata, *own) for tag in part.items())
    return next((value for name, value in tags if name.lower() == "timecode"), "")


def stated_crop(container: InputContainer, track: VideoStream) -> tuple[int, ...]:
    """The pixels that the container hides at the left, right, top and bottom. Decoders do not apply this."""
    if kind_of(container) not in ("mov", "matroska"):
        return (0, 0, 0, 0)
    own = re.findall(rf"^  Stream #0:{track.index}\b.*\n((?:    .*\n)*)", _described(container), re.MULTILINE)
    crops = re.findall(r"^ +Frame Cropping: (\d+)/(\d+)/(\d+)/(\d+)$", "".join(own), re.MULTILINE)
    return tuple(map(int, crops[-1])) if crops else (0, 0, 0, 0)


def late_tracks(container: InputContainer) -> dict[int, str]:
    """`Video` or `Audio` by index, for tracks that reading has come upon since opening. PyAV skips them."""
    found = re.findall(r"^ +Stream #0:(\d+)\S*: (Video|Audio)", _described(container), re.MULTILINE)
    return {int(index): kind for index, kind in found if int(index) >= len(container.streams)}


def _described(container: InputContainer) -> str:
    """FFmpeg's description of the file, which goes to the log. PyAV tells some things in no other way."""
    with _LOG_LOCK, av.logging.Capture(local=False):  # what other threads log meanwhile is not printed
        level = av.logging.get_level()
        av.logging.set_level(av.logging.INFO)
        try:
            return str(container.dumps_format())  # type: ignore[attr-defined]
        finally:
            av.logging.set_level(level)
