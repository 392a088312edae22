"""The values that readers, cameras and writers of moving pictures speak in, and their limits."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import InputError
from guise.core.media.colour.codes import BT709
from guise.core.media.video.timecode import Timecode

MAX_PIXELS = 8192 * 4608  # a frame; above 8K, the most that cameras record
MAX_SIDE = 16_384  # pixels; the most that the H.264 encoder takes
CODEC_THREADS = min(max(1, (os.cpu_count() or 1) // 2), 16)  # the other cores track and alter meanwhile
CHROMAS = {(1, 1): "444", (2, 1): "422", (2, 2): "420"}  # by pixels to a colour sample, across and down


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture, with when it is shown and for how long, in seconds on its source's clock.

    `master`, where it was asked for and the source has one, gives the same picture at its full depth.
    """

    pixels: Pixels = field(repr=False)
    time: Fraction
    duration: Fraction
    master: Callable[[], Array] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Colour:
    """How a video's numbers stand for colours, by the codes of ITU-T H.273.

    The source's own are written back, "unspecified" included, so a player reads both files alike.
    """

    matrix: int = BT709
    primaries: int = BT709
    transfer: int = BT709


@dataclass(frozen=True)
class Light:
    """HDR10's metadata, or nothing. `display` is x and y of its red, green, blue and white, then its least
    and most cd/m2. `levels` are the brightest pixel's and the brightest frame's."""

    display: tuple[float, ...] = ()
    levels: tuple[int, ...] = ()


@dataclass(frozen=True)
class Storage:
    """What a source holds beyond 8-bit RGB. `chroma` is the pixels to a colour sample, across and down,
    and `siting` FFmpeg's word for where it lies among them, if that is off their centre."""

    bits: int = 8
    chroma: tuple[int, int] = (2, 2)
    colour: Colour = field(default_factory=Colour)
    light: Light = field(default_factory=Light)
    full_range: bool = False
    siting: str = ""


@dataclass(frozen=True)
class Projection:
    """How a frame lies on a sphere, and how it holds two eyes' views, in the terms of Matroska.

    `kind` is 0 for flat, 1 for equirectangular and 2 for a cube map. `pose` is yaw, pitch and roll in
    degrees. `bounds` are the shares of the sphere that are missing at the top, bottom, left and right, in
    units of 2^-32; for a cube map, its layout and padding. `stereo` is 0 for a single view.
    """

    kind: int = 0
    pose: tuple[float, ...] = (0, 0, 0)
    bounds: tuple[int, ...] = ()
    stereo: int = 0

    @property
    def wraps(self) -> bool:
        """Whether the right edge of the frame joins the left."""
        return self.kind == 1 and not any(self.bounds[2:]) and self.stereo not in (1, 11)  # side by side


@dataclass(frozen=True)
class VideoFormat:
    """What a writer needs to know: upright size (width, height), frames a second, seconds a tick, colour.

    `plays` is how often an animated picture is shown; 0 is for ever. `colour` is that of the frames' pixels,
    and `stored` describes their masters.
    """

    size: tuple[int, int]
    rate: Fraction
    tick: Fraction
    colour: Colour = field(default_factory=Colour)
    projection: Projection = field(default_factory=Projection)
    plays: int = 0
    stored: Storage = field(default_factory=Storage)
    timecode: Timecode | None = None


def check_size(path: Path, size: tuple[int, int]) -> None:
    """Refuse a frame that is too large to alter or to write."""
    if size[0] * size[1] > MAX_PIXELS or max(size) > MAX_SIDE:
        raise InputError(
            f"{path}: {size[0]} x {size[1]} is past the limit for video, "
            f"which is 8K ({MAX_PIXELS / 1e6:.0f} megapixels) and {MAX_SIDE:,} pixels a side"
        )


def moment(seconds: float | Fraction) -> str:
    """A time as a player shows it."""
    minutes, tenths = divmod(round(max(seconds, 0) * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}" if minutes else f"{tenths / 10:.1f} s"


def damaged(path: Path, where: str) -> InputError:
    """What to raise for pictures that cannot be read. A smeared face may be missed, and still be known."""
    return InputError(
        f"{path}: the video is damaged {where}; copy it again, or cut that part out in an editor"
    )


def cut_short(path: Path) -> InputError:
    return InputError(f"{path}: the file is cut short; copy or download it again")
