"""Frames a second at 720p beside deface, and how time and memory grow with a video's length."""

import contextlib
import itertools
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import cv2
import psutil

from benchmarks.peers import run_deface
from core.media.camera import play_file
from core.media.video import Frame, VideoFormat, VideoReader
from core.media.video_writer import write_video
from core.pipeline import load_face_model
from core.recipe import Recipe
from core.templates.matcher import load_matcher
from core.video.alter import alter_video
from core.video.casting import Cast
from core.video.live import Live
from core.video.people import People

_RATE = 30
_FRAMES = 150
_START_FRAMES = 2  # a clip whose time is all start-up
_CROP = (slice(20, 260), slice(96, 523))  # of sign-book.mkv; at 720p her face is then 200 pixels tall
_SAMPLE_EVERY = 0.05  # seconds


def clip_720p(data: Path, path: Path, frames: int = _FRAMES) -> Path:
    """A woman signing, with her hands before her chin, played forwards and backwards to fill the length."""
    with VideoReader(data / "video" / "sign-book.mkv") as reader:
        crops = [frame.pixels[_CROP] for frame in reader.frames()]
    tick = Fraction(1, _RATE)
    with write_video(path, VideoFormat((1280, 720), 1 / tick, tick)) as writer:
        for number, crop in enumerate(itertools.islice(itertools.cycle(crops + crops[::-1]), frames)):
            writer.write(
                Frame(cv2.resize(crop, (1280, 720), interpolation=cv2.INTER_CUBIC), number * tick, tick)
            )
    return path


def _command(source: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of `guise alter`, from its start to its exit."""
    main = Path(__file__).parents[1] / "main.py"
    command = [
        sys.executable,
        main,
        "alter",
        source,
        "-o",
        source.with_name("altered.mp4"),
        "--overwrite",
        "--seed",
        "1",
    ]
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(
                    peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
                )
            time.sleep(_SAMPLE_EVERY)
    if process.returncode:
        raise RuntimeError(f"guise alter ended with status {process.returncode}")
    return time.perf_counter() - start, peak / 1e6


def speed(data: Path, work: Path, deface: Path | None, backend: str) -> None:
    clip, tiny = clip_720p(data, work / "720p.mp4"), clip_720p(data, work / "tiny.mp4", _START_FRAMES)
    model, matcher, recipe = load_face_model(), load_matcher(), Recipe(seed=1)
    for source in (tiny, clip):  # the first loads the models
        start, processor = time.perf_counter(), time.process_time()
        report = alter_video(
            source, work / "out.mp4", recipe, model=model, matcher=matcher, detector="built-in"
        )
    seconds, processor = time.perf_counter() - start, time.process_time() - processor
    altered = sum(face["frames"]["altered"] for face in report.faces)
    print(f"Guise, file: {_FRAMES / seconds:.1f} frames a second ({altered} of {_FRAMES} altered;", end=" ")
    print(f"{1000 * processor / _FRAMES:.0f} ms of processor time a frame)")
    print(f"Guise, whole command with start-up: {_FRAMES / _command(clip)[0]:.1f} frames a second")

    with play_file(clip) as feed:
        live = Live(Cast(recipe, model, People(matcher), clip), detector="built-in")
        moments = [(time.perf_counter(), float(shown.frame.time)) for shown in live.run(feed)][1:]
    print(f"Guise, live, of {_RATE} a second: {(len(moments) - 1) / (moments[-1][0] - moments[0][0]):.1f}")

    if deface:
        starting, whole = (run_deface(deface, [source], backend=backend) for source in (tiny, clip))
        print(
            f"deface ({backend}), file: {(_FRAMES - _START_FRAMES) / (whole - starting):.1f} frames a second"
        )
        print(f"deface ({backend}), whole command with start-up: {_FRAMES / whole:.1f} frames a second")


def growth(data: Path, work: Path) -> None:
    for frames in (_FRAMES, 10 * _FRAMES):
        seconds, megabytes = _command(clip_720p(data, work / "long.mp4", frames))
        print(f"{frames} frames: {seconds:.1f} s, at most {megabytes:.0f} MB")
