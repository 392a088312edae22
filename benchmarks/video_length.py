"""Opening, analysing and scrubbing small clips of one minute and of ten, and a short one at 720p.

python -m benchmarks.video_length
"""

import argparse
import itertools
import multiprocessing
import random
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from pathlib import Path
from unittest import mock

import psutil

from benchmarks.loaded import MODELS
from benchmarks.speed_process import peak_bytes
from benchmarks.tables import markdown
from benchmarks.video_speed import clip_720p
from guise.core.domain.recipe import Recipe
from guise.core.media.video.frame import Frame, VideoFormat
from guise.core.media.video.reader import VideoReader
from guise.core.media.video.writer import write_video
from guise.core.schemes.plan import Options
from guise.core.video import cache
from guise.core.video.analysis import analyse_video
from guise.core.video.edit import Edit
from guise.core.video.rendering import VideoRenderer

_HEADER = ("clip", "open, ms", "analyse, s", "first picture, ms", "exact picture, ms", "peak, MB")
_RATE, _JUMPS = 5, 30
_SIZE, _HEAD = (240, 180), (slice(10, 190), slice(190, 430))  # of sign-sorry.mkv


def _clip(data: Path, path: Path, minutes: int) -> Path:
    if not minutes:
        return clip_720p(data, path, 150)
    with VideoReader(data / "video" / "sign-sorry.mkv") as reader:
        pictures = [frame.pixels[_HEAD].copy() for frame in reader.frames()][::3]
    tick = Fraction(1, _RATE)
    with write_video(path, VideoFormat(_SIZE, 1 / tick, tick)) as writer:
        for number, pixels in zip(range(minutes * 60 * _RATE), itertools.cycle(pictures + pictures[::-1])):
            writer.write(Frame(pixels, number * tick, tick))
    return path


def _measure(path: Path, near: bool) -> tuple[object, ...]:
    """In processor time, over all threads. Unless `near`, no frame is remembered, as after a far jump.

    Jumps give their median and slowest tenth. As in the window, a far one is drafted first.
    """
    began = time.process_time()
    with VideoReader(path, quick=True) as reader:
        reader.frame_at(reader.start)
    opened = time.process_time()
    with (
        mock.patch.object(cache, "folder", lambda: path.parent),
        VideoReader(path) as reader,
        analyse_video(reader, MODELS, keep=True) as video,
    ):
        analysed, firsts, exacts = time.process_time(), [], []
        edit = Edit(Recipe(seed=1), video.tracklets)
        renderer = VideoRenderer(path, video, MODELS, Options(), scrubbing=near)
        renderer.show(edit, 0)
        for frame in random.Random(1).sample(range(len(video)), _JUMPS):
            start = time.process_time()
            (renderer.draft if (far := renderer.is_far(edit, frame)) else renderer.show)(edit, frame)
            firsts.append(1000 * (time.process_time() - start))
            if far:
                renderer.show(edit, frame)
            exacts.append(1000 * (time.process_time() - start))
        renderer.close()
    jumps = (
        f"{statistics.median(each):.0f} / {statistics.quantiles(each, n=10)[-1]:.0f}"
        for each in (firsts, exacts)
    )
    peak = peak_bytes(psutil.Process()) / 1e6
    return round(1000 * (opened - began)), round(analysed - opened), *jumps, round(peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", nargs="*", type=int, default=[1, 10, 0], help="0 is 5 s at 720p")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    args, rows = parser.parse_args(), []
    for minutes, near in [*((each, True) for each in args.minutes), *[(0, False)] * (0 in args.minutes)]:
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        ):
            clip = _clip(args.data, Path(folder) / "clip.mp4", minutes)
            name = f"{minutes} min" if minutes else "5 s at 720p" if near else "the same, far jumps"
            rows.append((name, *pool.submit(_measure, clip, near).result()))
    print(markdown(_HEADER, rows))


if __name__ == "__main__":
    main()
