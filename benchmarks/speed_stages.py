"""Where a worker's time goes: the real export, with a clock around each stage."""

import contextlib
import pkgutil
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks import speed_inputs
from benchmarks.loaded import MODELS
from benchmarks.speed_parts import Bench, Row

_STAGES = {
    "reading the file": "guise.core.media.photo.photo.read_photo",
    "finding faces and their landmarks": "guise.core.detection.detect.find_faces",
    "analysing them": "guise.core.protect.pipeline.analyse",
    "choosing and painting the new faces": "guise.core.protect.check.protect",
    "the recogniser": "guise.core.recognition.recogniser.Recogniser.embed",
    "compressing for the check": "guise.core.export.single.as_saved",
    "writing the file": "guise.core.export.single.write_photo",
}
_ALL = "in all"
_PORTRAIT_STEP, _SCENE_STEP = 9, 4  # one file in so many is timed


def _milliseconds(files: Sequence[Path], output: Path) -> dict[str, float]:
    """Processor time a file. A stage's time leaves out the stages that it calls."""
    from guise.core.domain.recipe import Recipe
    from guise.core.export.job import Job, Settings
    from guise.core.export.single import export_photo

    spent: dict[str, float] = defaultdict(float)

    def clocked(name: str, stage: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            start = time.process_time() - sum(spent.values())
            result = stage(*arguments, **options)
            spent[name] += time.process_time() - sum(spent.values()) - start
            return result

        return call

    def export() -> float:
        start = time.process_time()
        for seed, file in enumerate(files):
            entry = export_photo(Job(file, output, Recipe(seed=seed)), settings)
            if entry.error:
                raise RuntimeError(entry.error)
        return time.process_time() - start

    settings = Settings(overwrite=True, models=MODELS.but(device="cpu"))
    export_photo(Job(files[0], output), settings)  # loads the models
    with contextlib.ExitStack() as patches:
        for name, target in _STAGES.items():
            patches.enter_context(mock.patch(target, clocked(name, pkgutil.resolve_name(target))))
        total = export()
    return {name: 1000 * seconds / len(files) for name, seconds in (*spent.items(), (_ALL, total))}


def stages(bench: Bench) -> list[Row]:
    """A table, header first."""
    samples = (
        speed_inputs.portraits(bench.data, bench.work / "portraits", 200)[::_PORTRAIT_STEP],
        speed_inputs.scenes(bench.data, bench.work / "scenes")[::_SCENE_STEP],
    )
    times = [_milliseconds(files, bench.work / "out.jpg") for files in samples]
    rows = [(name, *(f"{each[name]:.0f}" for each in times)) for name in (*_STAGES, _ALL)]
    return [("processor time, in ms", "a portrait", "a scene"), *rows]
