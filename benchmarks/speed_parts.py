"""The rows of the speed table. Each part imports what it needs, as it runs in a process of its own."""

import json
import os
import shutil
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import speed_inputs
from benchmarks.peers import BACKENDS, run_deface
from benchmarks.speed_process import Cost, run_guise

Row = tuple[str, ...]
HEADER = ("work", "Guise", "compared with", "ratio", "goal", "met")
_REPEATS = 3
_TRIAL = 12  # one file in this many decides deface's back end
_TRIAL_FRAMES = (2, 8)  # and two short clips do for a video
_FRAMES, _FEW_FRAMES = 300, 150
_PHONE_PHOTOS = 8
_MEMORY_NOISE = 1.1  # a larger sample has a larger worst case, which is not growth
_ROOT = Path(__file__).parents[1]
_RELEASE = "927a520"
_SLIDER = "import benchmarks.window as w, pathlib, sys; print(*w.slider_times(pathlib.Path(sys.argv[1])))"


@dataclass(frozen=True)
class Bench:
    """The measurement data, an empty folder, deface's environment, and its back end if that was given."""

    data: Path
    work: Path
    deface: Path | None
    backend: str | None

    def run(self, source: Path, *options: str) -> tuple[Cost, list[dict[str, Any]]]:
        """The cost of `guise alter`, and the faces in its report."""
        output, report = self.work / "altered" / source.name, self.work / "report.json"
        shutil.rmtree(output.parent, ignore_errors=True)
        output.parent.mkdir()
        report.unlink(missing_ok=True)
        cost = run_guise("alter", source, "-o", output, "--seed", 1, "--report", report, *options)
        return cost, [face for file in json.loads(report.read_bytes())["files"] for face in file["faces"]]

    def alter(self, source: Path, *options: str) -> tuple[Cost, str]:
        """The command's cost and what became of the faces, since covering them all would be quick."""
        cost, faces = self.run(source, *options)
        actions = Counter(face["action"] for face in faces)
        return cost, ", ".join(f"{count} {action}" for action, count in sorted(actions.items()))

    def blur(
        self, files: Sequence[Path], few: Sequence[Path], more: Sequence[Path], steps: float
    ) -> tuple[float, str] | None:
        """deface's seconds and faster back end, for `files` that go past `few` by `steps` times as much as
        `more` does."""
        if (deface := self.deface) is None:
            return None

        def foreseen(backend: str) -> float:
            short, long = (run_deface(deface, trial, backend=backend) for trial in (few, more))
            return short + steps * (long - short)

        backend = self.backend or min(BACKENDS, key=foreseen)
        return run_deface(deface, files, backend=backend), f"deface, {backend}"


def _met(condition: object) -> str:
    return "yes" if condition else "**no**"


def _at_most(ratio: float, goal: float) -> Row:
    return f"{ratio:.2f}", f"at most {goal:g}", _met(ratio <= goal)


def _at_least(ratio: float, goal: float) -> Row:
    return f"{ratio:.2f}", f"at least {goal:g}", _met(ratio >= goal)


def _alone(name: str, ours: str) -> Row:
    return name, ours, "", "", "", ""


def _beside_deface(bench: Bench, kind: str, files: Sequence[Path], goal: float) -> tuple[Row, Cost]:
    cost, faces = bench.alter(files[0].parent)
    name, ours = f"{len(files)} {kind}", f"{cost.seconds:.1f} s ({faces})"
    trial = files[:: min(_TRIAL, len(files) // 2)]
    if not (blurred := bench.blur(files, trial[:1], trial, (len(files) - 1) / (len(trial) - 1))):
        return _alone(name, ours), cost
    theirs, peer = blurred
    return (name, ours, f"{theirs:.1f} s ({peer})", *_at_most(cost.seconds / theirs, goal)), cost


def _tenfold(name: str, few: Cost, many: Cost, *, flat: bool) -> list[Row]:
    time = name, f"{many.seconds:.1f} s", f"{few.seconds:.1f} s", *_at_most(many.seconds / few.seconds, 11)
    memory = "the same, memory", f"{many.megabytes:.0f} MB", f"{few.megabytes:.0f} MB"
    return [time, (*memory, *_at_most(many.megabytes / few.megabytes, _MEMORY_NOISE))] if flat else [time]


def thumbnails(bench: Bench) -> list[Row]:
    files = speed_inputs.portraits(bench.data, bench.work / "small", 100, speed_inputs.THUMBNAIL)
    return [_beside_deface(bench, "portraits of 335 x 410", files, 1)[0]]


def portraits(bench: Bench) -> list[Row]:
    files = speed_inputs.portraits(bench.data, bench.work / "many", 200)
    row, many = _beside_deface(bench, "portraits of 675 x 675", files, 0.4)
    few, _ = bench.alter(speed_inputs.portraits(bench.data, bench.work / "few", 20)[0].parent)
    return [row, *_tenfold("200 of them, against 20", few, many, flat=True)]


def scenes(bench: Bench) -> list[Row]:
    files = speed_inputs.scenes(bench.data, bench.work / "scenes")
    return [_beside_deface(bench, "everyday scenes", files, 0.7)[0]]


def phone(bench: Bench) -> list[Row]:
    files = speed_inputs.phone_photos(bench.data, bench.work / "phone", _PHONE_PHOTOS)
    return [_beside_deface(bench, "photos of 12 megapixels", files, 0.3)[0]]


def _clip(bench: Bench, frames: int) -> Path:
    from benchmarks.video_speed import clip_720p

    return clip_720p(bench.data, bench.work / f"{frames}.mp4", frames)


def video(bench: Bench) -> list[Row]:
    from benchmarks.video_speed import camera_rate

    cost, people = bench.run(clip := _clip(bench, _FRAMES))
    rate, share = _FRAMES / cost.seconds, max(each["frames"]["altered"] for each in people) / _FRAMES
    name, ours = f"{_FRAMES} frames of 720p with one face", f"{rate:.1f} a second ({share:.0%} altered)"
    rows, (few, more) = [_alone(name, ours)], _TRIAL_FRAMES
    if blurred := bench.blur([clip], [_clip(bench, few)], [_clip(bench, more)], _FRAMES / (more - few)):
        theirs, peer = _FRAMES / blurred[0], blurred[1]
        rows = [(name, ours, f"{theirs:.1f} ({peer})", *_at_least(rate / theirs, 8))]
    for name, strict in (("the camera, with gender and age changed", False), ("the same, strict", True)):
        live, share = camera_rate(clip, strict=strict)
        ours = f"{live:.1f} a second ({share:.0%} altered)"
        rows.append((name, ours, f"{rate:.1f} (the file)", *_at_least(live / rate, 1)))
    return rows


def frames(bench: Bench) -> list[Row]:
    few, many = (bench.run(_clip(bench, count))[0] for count in (_FEW_FRAMES, 10 * _FEW_FRAMES))
    return _tenfold(f"{10 * _FEW_FRAMES} frames, against {_FEW_FRAMES}", few, many, flat=True)


def faces(bench: Bench) -> list[Row]:
    few, many = (
        bench.alter(speed_inputs.group_photo(bench.data, bench.work / "a.jpg", (3000, 2400), count, 50))[0]
        for count in (5, 50)
    )
    return _tenfold("50 faces in a photo, against 5", few, many, flat=False)


def large(bench: Bench) -> list[Row]:
    photo = speed_inputs.group_photo(bench.data, bench.work / "a.jpg", (8000, 6000), 20, 20)
    cost, faces = bench.alter(photo)
    ours = f"{cost.megabytes:.0f} MB, {cost.seconds:.1f} s ({faces})"
    return [("48 megapixels with 20 faces", ours, "", "", "under 1500 MB", _met(cost.megabytes < 1500))]


def _slider_median(tree: Path, data: Path) -> float:
    """Milliseconds, by the benchmark that a `tree` of Guise's source has for its own window."""
    command, environment = [sys.executable, "-c", _SLIDER, str(data)], os.environ | {"PYTHONPATH": str(tree)}
    done = subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"the slider's benchmark failed in {tree}: {done.stderr}")
    return statistics.median(map(float, done.stdout.split()))


def slider(bench: Bench) -> list[Row]:
    subprocess.run(["git", "archive", "-o", archive := bench.work / "a.tar", _RELEASE], cwd=_ROOT, check=True)
    shutil.unpack_archive(archive, bench.work / _RELEASE, filter="data")
    ours, theirs = (_slider_median(tree, bench.data) for tree in (_ROOT, bench.work / _RELEASE))
    name = "slider to repainted preview, 12 megapixels"
    return [(name, f"{ours:.0f} ms", f"{theirs:.0f} ms ({_RELEASE})", *_at_most(ours / theirs, 0.5))]


def start(bench: Bench) -> list[Row]:
    from benchmarks.window import launches

    (file,) = speed_inputs.portraits(bench.data, bench.work / "one", 1)
    times = {
        "launch to a usable window": [usable for usable, _ in launches(_REPEATS)],
        "`guise alter`, one portrait": [bench.run(file)[0].seconds for _ in range(_REPEATS)],
    }
    return [_alone(name, f"{statistics.median(seconds):.2f} s") for name, seconds in times.items()]


PARTS: dict[str, Callable[[Bench], list[Row]]] = {
    part.__name__: part
    for part in (thumbnails, portraits, scenes, phone, video, frames, faces, large, slider, start)
}
