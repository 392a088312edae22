"""Rebuilds models/refiner.safetensors: `python -m training.refiner [--minutes N]`.

Its examples are drawn by the rest of the renderer, so delete them from the cache after a change to that.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from guise.core.render.refiner import KIND, REFINER_FILE
from guise.training.export import save_network
from guise.training.face_sets import data_parser
from guise.training.refiner.batches import Batches
from guise.training.refiner.examples import gather
from guise.training.refiner.fit import Duel, Losses
from guise.training.timed import timed_steps

_WARM_UP = 0.04  # of the time
_REPORT = 200  # steps


def _repeat(step: Callable[[], Losses], times: Iterable[float], save: Callable[[], None]) -> None:
    recent = defaultdict(list)
    for number, gone in enumerate(times, 1):
        for name, loss in step().items():
            recent[name].append(loss.item())
        if number % _REPORT == 0:
            print(f"{gone:.0%}", *(f"{name} {np.mean(each):.3f}" for name, each in recent.items()), sep=", ")
            recent.clear()
            save()


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--minutes", type=float, default=80)
    args = parser.parse_args()
    if not (stored := args.cache / "refiner-examples.npz").exists():
        np.savez(stored, **gather(args.data, args.cache))
    batches = Batches(dict(np.load(stored)))
    duel, example, seconds = Duel(batches), batches.draw(1)[0], 60 * args.minutes

    def save(folder: Path = args.cache) -> None:
        save_network(duel.averaged, (example.planes, example.numbers), folder / REFINER_FILE, KIND)

    _repeat(duel.warm_up, timed_steps(_WARM_UP * seconds, duel.warming), save)
    duel.begin()
    _repeat(duel.step, timed_steps((1 - _WARM_UP) * seconds, *duel.optimisers), save)
    save(Path("models"))


if __name__ == "__main__":
    main()
