"""The rows of the speed table. Each part imports what it needs, as it runs in a process of its own."""

import json
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import speed_inputs
from benchmarks.peers import BACKENDS, run_deface
from benchmarks.speed_process import Cost, run_guise

Row = tuple[str, ...]
HEADER = ("work", "Guise", "deface 1.5.0", "goal", "met")
_REPEATS = 5
_TRIAL = 12  # one file in this many decides deface's back end
_TRIAL_FRAMES, _TRIAL_STEPS = (2, 10), 18  # and two short clips do for the video of 150 frames
_LIVE = {
    "live": "the same, played as a camera at 30 a second",
    "strict": "the camera in strict mode",
    "edited": "the camera with gender and age changed too",
}
_MEMORY_NOISE = 1.1  # a larger sample has a larger worst case, which is not growth


@dataclass(frozen=True)
class Bench:
    """The measurement data, an empty folder, deface's environment, and its back end if that was given."""

    data: Path
    work: Path
    deface: Path | None
    backend: str | None

    def alter(self, source: Path, *options: str) -> tuple[Cost, str]:
        """The command's cost and what became of the faces, since covering them all would be quick."""
        output, report = source.with_stem(f"{source.stem}-altered"), self.work / "report.json"
        fixed = ("--overwrite", "--seed", 1, "--detector", "built-in", "--report", report)
        cost = run_guise("alter", source, "-o", output, *fixed, *options)
        files = json.loads(report.read_bytes())["files"]
        actions = Counter(face["action"] for file in files for face in file["faces"])
        return cost, ", ".join(f"{count} {action}" for action, count in sorted(actions.items()))

    def fastest(self, few: Sequence[Path], more: Sequence[Path], steps: float) -> str:
        """deface's back end for work that goes past `few` by `steps` times as much as `more` does."""

        def foreseen(backend: str) -> float:
            assert self.deface is not None
            short, long = (run_deface(self.deface, files, backend=backend) for files in (few, more))
            return short + steps * (long - short)

        return self.backend or (min(BACKENDS, key=foreseen) if self.deface else BACKENDS[0])


def _met(condition: object) -> str:
    return "yes" if condition else "**no**"


def _beside_deface(bench: Bench, name: str, files: Sequence[Path]) -> tuple[Row, Cost]:
    cost, faces = bench.alter(files[0].parent)
    ours, goal = f"{cost.seconds:.1f} s ({faces})", "no slower"
    if bench.deface is None:
        return (name, ours, "not run", goal, ""), cost
    trial = files[::_TRIAL]
    backend = bench.fastest(trial[:1], trial, (len(files) - 1) / (len(trial) - 1))
    theirs = run_deface(bench.deface, files, backend=backend)
    return (name, ours, f"{theirs:.1f} s ({backend})", goal, _met(cost.seconds <= theirs)), cost


def _tenfold(name: str, few: Cost, many: Cost, *, flat: bool) -> Row:
    ratio = many.seconds / few.seconds
    ours = (
        f"{few.seconds:.1f} to {many.seconds:.1f} s (x {ratio:.1f}); "
        f"{few.megabytes:.0f} to {many.megabytes:.0f} MB"
    )
    holds = ratio <= 11 and (not flat or many.megabytes <= _MEMORY_NOISE * few.megabytes)
    return name, ours, "", "x 11" + ("; no growth" if flat else ""), _met(holds)


def portraits(bench: Bench) -> list[Row]:
    files = speed_inputs.portraits(bench.data, bench.work / "many", 200)
    row, many = _beside_deface(bench, "200 portraits, the check included", files)
    few, _ = bench.alter(speed_inputs.portraits(bench.data, bench.work / "few", 20)[0].parent)
    return [row, _tenfold("from 20 to 200 files", few, many, flat=True)]


def scenes(bench: Bench) -> list[Row]:
    files = speed_inputs.scenes(bench.data, bench.work / "scenes")
    return [_beside_deface(bench, f"{len(files)} everyday scenes, the check included", files)[0]]


def video(bench: Bench) -> list[Row]:
    from benchmarks.video_speed import clip_720p, rates

    short, long = ([clip_720p(bench.data, bench.work / f"{count}.mp4", count)] for count in _TRIAL_FRAMES)
    backend = bench.fastest(short, long, _TRIAL_STEPS)
    found = rates(bench.data, bench.work, bench.deface, backend)

    def row(key: str, name: str, least: int = 0) -> Row:
        ours = f"{found[key]:.1f} ({found['altered']:.0%} of frames altered)"
        goal = "twice deface" + (f"; {least}" if least else "")
        if (theirs := found.get(f"deface {key}")) is None:
            return name, ours, "not run", goal, ""
        return name, ours, f"{theirs:.1f} ({backend})", goal, _met(found[key] >= max(2 * theirs, least))

    return [
        row("file", "720p video with one face, frames a second", 25),
        row("command", "the same 5-second clip, with start-up"),
        *((name, f"{found[key]:.1f}", "", "25", _met(found[key] >= 25)) for key, name in _LIVE.items()),
    ]


def frames(bench: Bench) -> list[Row]:
    from benchmarks.video_speed import growth

    (short, *few), (long, *many) = growth(bench.data, bench.work)
    return [_tenfold(f"from {short} to {long} frames", Cost(*few), Cost(*many), flat=True)]


def slider(bench: Bench) -> list[Row]:
    from benchmarks.window import slider_times

    median, slow = np.percentile(slider_times(bench.data), (50, 95))
    name = "slider to repainted preview, 12 megapixels: median; 95th percentile"
    return [(name, f"{median:.0f}; {slow:.0f} ms", "", "33; 60 ms", _met(median <= 33 and slow <= 60))]


def _within(name: str, times: Sequence[float], goal: float) -> Row:
    seconds = statistics.median(times)
    return name, f"{seconds:.2f} s", "", f"{goal:g} s", _met(seconds <= goal)


def launch(_: Bench) -> list[Row]:
    from benchmarks.window import launch_times

    return [_within("launch to a usable window", launch_times(), 2)]


def start(bench: Bench) -> list[Row]:
    (file,) = speed_inputs.portraits(bench.data, bench.work / "one", 1)
    version = [run_guise("--version").seconds for _ in range(_REPEATS)]
    one = [bench.alter(file, "--no-verify")[0].seconds for _ in range(_REPEATS)]
    return [
        _within("`guise --version`", version, 0.3),
        _within("`guise alter --no-verify`, one portrait", one, 3),
    ]


def large(bench: Bench) -> list[Row]:
    cost, faces = bench.alter(
        speed_inputs.group_photo(bench.data, bench.work / "a.jpg", (8000, 6000), 20, 20)
    )
    ours = f"{cost.megabytes:.0f} MB, {cost.seconds:.1f} s ({faces})"
    return [("48 megapixels with 20 faces", ours, "", "1500 MB", _met(cost.megabytes < 1500))]


def faces(bench: Bench) -> list[Row]:
    few, many = (
        bench.alter(speed_inputs.group_photo(bench.data, bench.work / "a.jpg", (3000, 2400), count, 50))[0]
        for count in (5, 50)
    )
    return [_tenfold("from 5 to 50 faces in one photo", few, many, flat=False)]


def templates(_: Bench) -> list[Row]:
    from benchmarks.template_speed import timings

    device, times = timings()
    return [
        (f"{name}, on {device}: a template in batches; alone", f"{batched:.3f}; {alone:.2f} ms", "", "", "")
        for name, batched, alone in times
    ]


PARTS: dict[str, Callable[[Bench], list[Row]]] = {
    part.__name__: part
    for part in (portraits, scenes, video, frames, slider, launch, start, large, faces, templates)
}
