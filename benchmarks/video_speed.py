"""Frames a second at 720p beside deface, and how time and memory grow with a video's length."""

import itertools
import time
from fractions import Fraction
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.loaded import MODELS
from benchmarks.peers import run_deface
from benchmarks.speed_process import Cost, run_guise
from guise.core.domain.recipe import Recipe, Target
from guise.core.media.camera import play_file
from guise.core.media.video import Frame, VideoFormat, VideoReader
from guise.core.media.video_writer import write_video
from guise.core.video.alter import alter_video
from guise.core.video.live import Live
from guise.core.video.live_faces import LiveFaces

_RATE = 30
_FRAMES = 150
_START_FRAMES = 2  # a clip whose time is all start-up
_EDITED = Recipe(gender=Target(("male",)), age=Target(("old",)), seed=1)
_CROP = (slice(0, 240), slice(90, 517))  # of sign-sorry.mkv; at 720p the face is then about 200 pixels tall


def clip_720p(data: Path, path: Path, frames: int = _FRAMES) -> Path:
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


def _command(source: Path) -> Cost:
    return run_guise("alter", source, "-o", source.with_name("altered.mp4"), "--overwrite", "--seed", 1)


def rates(data: Path, work: Path, deface: Path | None, backend: str) -> dict[str, float]:
    """Frames a second with default settings, and the share of frames `altered` and not covered.

    A `command` counts from its start to its exit, and a `file` leaves out the loading of models.
    """
    threadpool_limits(1, "blas")  # as the program does at its start
    clip, tiny = clip_720p(data, work / "720p.mp4"), clip_720p(data, work / "tiny.mp4", _START_FRAMES)
    recipe = Recipe(seed=1)
    for source in (tiny, clip):  # the first loads the models
        start = time.perf_counter()
        report = alter_video(source, work / "out.mp4", recipe, MODELS)
    found = {"file": _FRAMES / (time.perf_counter() - start)}
    found["altered"] = max(face.details["frames"]["altered"] for face in report.faces) / _FRAMES
    found["command"] = _FRAMES / _command(clip).seconds
    for name, asked, strict in (
        ("live", recipe, False),
        ("strict", recipe, True),
        ("edited", _EDITED, False),
    ):
        live = Live(LiveFaces(asked, MODELS, clip), strict)
        with play_file(clip) as feed:
            moments = [time.perf_counter() for _ in live.run(feed)]
        found[name] = (len(moments) - 1) / (moments[-1] - moments[0])
    if deface:
        starting, whole = (run_deface(deface, [source], backend=backend) for source in (tiny, clip))
        found["deface file"] = (_FRAMES - _START_FRAMES) / (whole - starting)
        found["deface command"] = _FRAMES / whole
    return found


def growth(data: Path, work: Path) -> list[tuple[int, float, float]]:
    """Frames, seconds and peak megabytes of `guise alter`, for the clip and for one ten times as long."""
    rows = []
    for frames in (_FRAMES, 10 * _FRAMES):
        cost = _command(clip_720p(data, work / "long.mp4", frames))
        rows.append((frames, cost.seconds, cost.megabytes))
    return rows
