"""How a video is to be exported. Importing this does not load FFmpeg."""

import math
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from guise.core.domain.errors import UsageError

Span = tuple[float, float]
"""A start and an end, in seconds from a video's first frame."""

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".gif")
"""What a video can be saved as."""
CODECS = {
    "h264": (".mp4", ".m4v", ".mov", ".mkv"),
    "hevc": (".mp4", ".m4v", ".mov", ".mkv"),
    "prores": (".mov", ".mkv"),
    "ffv1": (".mkv",),
}
"""The files that can hold each codec; the first is the usual one."""
SOUNDS = ("keep", "mute", "disguise")
DEFAULT_VIDEO_QUALITY = 75
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|[.,]\d+)")


def new_voice() -> int:
    """A secret, from which a disguised voice is drawn."""
    return secrets.randbits(128)


@dataclass(frozen=True)
class VideoExport:
    """Without a `codec`, the output's suffix and the source's depth choose one. `sdr` asks for 8 bits in the
    standard range, whatever the source has. Without `voice_spans`, a disguise is throughout.

    `voice` is never stored or shown, and owes nothing to a seed.
    """

    trim: Span | None = None
    codec: str | None = None
    quality: int | None = None
    sdr: bool = False
    sound: str = "keep"
    voice_spans: tuple[Span, ...] = ()
    matte: Path | None = None
    voice: int = field(default_factory=new_voice, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.codec is not None and self.codec not in CODECS:
            raise UsageError(f"'{self.codec}' is no codec; choose one of {', '.join(CODECS)}")
        if self.sound not in SOUNDS:
            raise UsageError(f"'{self.sound}' cannot be done to sound; choose one of {', '.join(SOUNDS)}")
        if self.quality is not None and not 1 <= self.quality <= 100:
            raise UsageError(f"the quality must be from 1 to 100, not {self.quality}")
        for start, end in (*self.voice_spans, *filter(None, [self.trim])):
            if not 0 <= start < end:
                raise UsageError(f"a part of a video must end after it starts, unlike {start:g} to {end:g} s")
        if self.matte:
            check_video_name(self.matte)

    @property
    def voices(self) -> str:
        """What becomes of them in the part that is kept: one of `SOUNDS`, or `spans` if that varies."""
        if self.sound != "disguise" or not self.voice_spans:
            return self.sound
        since, until = self.trim or (0, math.inf)
        if any(start <= since and until <= end for start, end in self.voice_spans):
            return "disguise"
        return "spans" if any(start < until and since < end for start, end in self.voice_spans) else "keep"


def suffix_for(codec: str | None, suffix: str) -> str:
    """`suffix` itself if such a file can be written with this codec, or else the codec's usual one."""
    fitting = CODECS[codec] if codec else VIDEO_SUFFIXES
    return suffix if suffix.lower() in fitting else fitting[0]


def check_video_name(path: Path, codec: str | None = None) -> None:
    """Refuse a name whose suffix is not that of a video, or of one in this codec."""
    fitting = CODECS[codec] if codec else VIDEO_SUFFIXES
    if path.suffix.lower() not in fitting:
        raise UsageError(f"{path}: {codec or 'a video'} is saved as one of {', '.join(fitting)}")


def parse_span(text: str) -> Span:
    """From `START-END`, each in seconds or as `h:mm:ss.ff`. One that is left out is the video's own."""
    ends = [each.strip() for each in re.split(r"[-\u2013]", text)]
    if len(ends) != 2 or not any(ends):
        raise UsageError(f"'{text}' is not START-END, such as 12-30.5 or 1:02:03-1:04:00")
    return _seconds(ends[0]) if ends[0] else 0.0, _seconds(ends[1]) if ends[1] else math.inf


def _seconds(text: str) -> float:
    if found := _TIME.fullmatch(text):
        hours, minutes, seconds = (float((each or "0").replace(",", ".")) for each in found.groups())
        if (seconds < 60 or not found[2]) and (minutes < 60 or not found[1]):
            return (hours * 60 + minutes) * 60 + seconds
    raise UsageError(f"'{text}' is no time; give seconds, or h:mm:ss.ff with fractions of a second")
