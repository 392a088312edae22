"""The 720p clip that the speed benchmark times, and the camera's frame rate on it."""

import itertools
import time
from fractions import Fraction
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.loaded import MODELS
from guise.core.domain.recipe import Recipe, Target
from guise.core.media.capture.camera import Feed
from guise.core.media.video.frame import Frame, VideoFormat
from guise.core.media.video.reader import VideoReader
from guise.core.media.video.writer import write_video
from guise.core.process import ours
from guise.core.video.live import Live
from guise.core.video.live_faces import LiveFaces

_RATE = 30
_EDITED = Recipe(gender=Target(("male",)), age=Target(("old",)), seed=1)
_CROP = (slice(0, 240), slice(90, 517))  # of sign-sorry.mkv; at 720p the face is then about 200 pixels tall


def clip_720p(data: Path, path: Path, frames: int) -> Path:
    """Someone signing, played forwards and backwards to fill the length."""
    with VideoReader(data / "video" / "sign-sorry.mkv") as reader:
        crops = [frame.pixels[_CROP] for frame in reader.frames()]
    tick = Fraction(1, _RATE)
    with write_video(path, VideoFormat((1280, 720), 1 / tick, tick)) as writer:
        for number, crop in enumerate(itertools.islice(itertools.cycle(crops + crops[::-1]), frames)):
            writer.write(
                Frame(cv2.resize(crop, (1280, 720), interpolation=cv2.INTER_CUBIC), number * tick, tick)
            )
    return path


class _EagerFeed(Feed):
    """A camera that has the next frame as soon as it is asked, so that its own rate is no limit."""

    def __init__(self, reader: VideoReader) -> None:
        self.format, self._frames = reader.format, reader.frames()

    def take(self) -> Frame | None:
        return next(self._frames, None)

    def interrupt(self) -> None:
        """Nothing waits."""


def camera_rate(clip: Path, *, strict: bool) -> tuple[float, float]:
    """Frames a second from the first one shown, with gender and age changed, and the share altered."""
    threadpool_limits(1, "blas")  # as the program does at its start
    ours.set()
    with VideoReader(clip, quick=True) as reader:
        moments, altered = zip(
            *(
                (time.perf_counter(), any(each.outcome.action == "altered" for each in shown.faces))
                for shown in Live(LiveFaces(_EDITED, MODELS, clip), strict).run(_EagerFeed(reader))
            ),
            strict=True,
        )
    return (len(moments) - 1) / (moments[-1] - moments[0]), sum(altered) / len(altered)
