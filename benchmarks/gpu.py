"""Whole commands on a GPU beside the CPU, in time and in results: `python -m benchmarks.gpu`.

`guise doctor` does the same for each network.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import speed_inputs
from benchmarks.speed_parts import Bench, Row
from benchmarks.speed_process import Cost, run_guise
from benchmarks.video_speed import clip_720p

_PORTRAITS, _FRAMES = 50, 150
_DECIDED = ("action", "verdict", "frames")

Faces = list[dict[str, Any]]


def _faces_compared(ours: Faces, theirs: Faces) -> str:
    if len(ours) != len(theirs):
        return f"{len(ours)} faces against {len(theirs)}"
    same = sum(all(a.get(key) == b.get(key) for key in _DECIDED) for a, b in zip(ours, theirs, strict=True))
    return f"{same} of {len(ours)} verdicts alike"


def _templates_compared(ours: np.ndarray, theirs: np.ndarray) -> str:
    return f"cosines from {(ours * theirs).sum(1).min():.4f}"


def _row(name: str, run: Callable[[str], tuple[Cost, Any]], compared: Callable[..., str], gpu: str) -> Row:
    costs, results = zip(run("cpu"), run(gpu), strict=True)
    if "GPU" in costs[1].complaints:  # the time would be the CPU's
        raise RuntimeError(costs[1].complaints)
    return (
        name,
        *(f"{each.seconds:.1f} s, {each.megabytes / 1000:.1f} GB" for each in costs),
        compared(*results),
    )


def rows(bench: Bench, gpu: str) -> Iterator[Row]:
    def altering(source: Path) -> Callable[[str], tuple[Cost, Faces]]:
        return lambda device: bench.run(source, "--device", device)

    def templates(device: str) -> tuple[Cost, np.ndarray]:
        file = bench.work / f"{device}.npz"
        cost = run_guise("templates", first.parent, "-o", file, "--include", "template", "--device", device)
        with np.load(file) as stored:
            return cost, stored["template"]

    first, *_ = speed_inputs.portraits(bench.data, bench.work / "portraits", _PORTRAITS)
    scenes = speed_inputs.scenes(bench.data, bench.work / "scenes")
    for name, source in (
        ("one portrait", first),
        (f"{_PORTRAITS} portraits", first.parent),
        (f"{len(scenes)} everyday scenes", scenes[0].parent),
        (f"{_FRAMES} frames of 720p", clip_720p(bench.data, bench.work / "clip.mp4", _FRAMES)),
    ):
        yield _row(name, altering(source), _faces_compared, gpu)
    yield _row(f"templates of {_PORTRAITS} portraits", templates, _templates_compared, gpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--device", choices=("cuda", "mps"), default="cuda")
    args = parser.parse_args()
    print(f"| work | cpu | {args.device} | results |\n{'| --- ' * 4}|", flush=True)
    with tempfile.TemporaryDirectory() as work:
        for row in rows(Bench(args.data.resolve(), Path(work), None, None), args.device):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
