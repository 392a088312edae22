"""The attribute reader on people that it never saw: `python -m benchmarks.reader DATA`."""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.loaded import MODELS
from benchmarks.tables import markdown, rate
from guise.core.detection.attributes import AGE_BANDS, CLASSES, Reading, is_child
from guise.core.domain.arrays import Array, Pixels
from guise.training.fairface import Portrait, load_portraits
from guise.training.head_sets import age_bands, load_minors
from guise.training.reader_children import as_thumbnail

CONDITIONS: dict[str, Callable[[Pixels], Pixels]] = {
    "as published": lambda pixels: pixels,
    "blurred, sigma 3 of 224 pixels": lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 3),
    "48 pixels, JPEG": as_thumbnail,
    "grey": lambda pixels: np.asarray(Image.fromarray(pixels).convert("L").convert("RGB")),
    "warm cast": lambda pixels: (pixels * (1, 0.88, 0.7)).astype(np.uint8),
}


def milliseconds(job: Callable[[Pixels, Array], object], portrait: Portrait) -> float:
    """The median processor time of one call, on one thread."""
    cv2.setNumThreads(1)
    pixels, times = portrait.pixels, []
    for _ in range(101):
        start = time.thread_time()
        job(pixels, portrait.landmarks)
        times.append(time.thread_time() - start)
    return 1000 * statistics.median(times)


def _right(pairs: list[tuple[Portrait, Reading]], attribute: str) -> Array:
    return np.array([r.likeliest(attribute) == p.labels[attribute] for p, r in pairs if p.labels[attribute]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=("tuning", "test"), default="test")
    parser.add_argument("--cache", type=Path, default=Path(".cache"))
    options = parser.parse_args()
    reader, adults = MODELS.reader, load_portraits(options.data, options.part, options.cache)
    readings = {
        name: [(p, reader.read(change(p.pixels), p.landmarks)) for p in adults]
        for name, change in CONDITIONS.items()
    }
    rows = [(name, *(rate(_right(pairs, a)) for a in CLASSES)) for name, pairs in readings.items()]
    print(markdown([f"{len(adults)} adults", *CLASSES], rows))

    plain = readings["as published"]
    recalls = [
        (name, rate(_right([(p, r) for p, r in plain if p.labels[attribute] == name], attribute)))
        for attribute, names in CLASSES.items()
        for name in names
    ]
    print(markdown(["labelled", "read as that"], recalls))
    groups = {race: [(p, r) for p, r in plain if p.race == race] for race in sorted({p.race for p in adults})}
    rows = [
        (race, rate(_right(pairs, "gender")), rate(_right(pairs, "age"))) for race, pairs in groups.items()
    ]
    print(markdown(["FairFace's race", "gender", "age"], rows))

    bands = age_bands(options.data)
    minors = [
        (p, reader.read(p.pixels, p.landmarks)) for p in load_minors(options.data, options.cache, test=True)
    ]
    rows = [
        (band, rate(np.array([is_child(r.child) for p, r in minors if bands[p.path] in among])))
        for band, among in {"under 10": AGE_BANDS[:2], "10 to 19": AGE_BANDS[2:3]}.items()
    ]
    rows += [
        (f"{race} adults", rate(np.array([is_child(r.child) for _, r in pairs])))
        for race, pairs in groups.items()
    ]
    print(markdown(["labelled", "taken for a child"], rows))
    print(f"{milliseconds(reader.read, adults[0]):.1f} ms a face")


if __name__ == "__main__":
    main()
