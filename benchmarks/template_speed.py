"""Milliseconds for each template, in batches and alone: `python -m benchmarks.template_speed`."""

import argparse
import statistics
import timeit
from functools import partial

import numpy as np

from core.templates.crops import INNER_POINTS
from core.templates.matcher import DEVICES, load_matcher
from core.templates.suppressor import Suppressor
from core.templates.variants import VARIANTS

_BATCH = 100  # as in the PFRNet paper


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=DEVICES, default="auto")
    device = parser.parse_args().device
    recogniser = load_matcher("built-in", device)
    pictures = np.random.default_rng(0).integers(0, 256, (_BATCH, 128, 128, 3), np.uint8)
    faces = [(pixels, INNER_POINTS + 16) for pixels in pictures]
    templates = recogniser.embed(faces)
    jobs = [
        (
            "recogniser, with alignment",
            partial(recogniser.embed, faces),
            partial(recogniser.embed, faces[:1]),
            9,
        )
    ]
    for variant in VARIANTS:
        split = Suppressor(variant, device).split
        jobs.append((f"PFRNet, {variant}", partial(split, templates), partial(split, templates[:1]), 201))
    print(f"| on {recogniser.device} | in batches of {_BATCH} | alone |")
    for name, batch, single, repeats in jobs:
        together, alone = (
            1000 * statistics.median(timeit.repeat(job, number=1, repeat=repeats)) for job in (batch, single)
        )
        print(f"| {name} | {together / _BATCH:.3f} ms | {alone:.2f} ms |")


if __name__ == "__main__":
    main()
