"""The figures in docs/measurements.md. Speed and memory are parts of benchmarks.speed.

python -m benchmarks.video filmed | composed | spared | live [CLIP...]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.tables import markdown
from benchmarks.video_clips import SCRIPTS
from benchmarks.video_judge import HEADER, Tally
from benchmarks.video_safety import Examiner

_LIVE_HEADER = ("clip", "faces in frames", "untouched", "untouched in strict mode")
_SPARED_HEADER = ("clip", "the spared, in frames", "left as they were", "others, in frames", "untouched")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("filmed", "composed", "spared", "live"))
    parser.add_argument("clips", nargs="*", help="only these")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--seed", type=int, default=1, help="picks the new faces and the composed people")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the videos here, to look at")
    args = parser.parse_args()
    filmed = sorted(path.name for path in (args.data / "video").iterdir())
    names = args.clips or (filmed if args.part == "filmed" else list(SCRIPTS))
    with tempfile.TemporaryDirectory() as folder:
        work = args.keep or Path(folder)
        work.mkdir(parents=True, exist_ok=True)
        examiner = Examiner(args.data, work, args.seed)
        if args.part == "live":
            counts = {name: examiner.live(name) for name in names}
            rows = [(name, *each) for name, each in counts.items() if any(each[1:])]
            print(markdown(_LIVE_HEADER, [*rows, ("all", *map(sum, zip(*counts.values(), strict=True)))]))
        elif args.part == "spared":
            table = [(name, *examiner.spared(name)) for name in names]
            print(markdown(_SPARED_HEADER, [*table, ("all", *map(sum, list(zip(*table, strict=True))[1:]))]))
        else:
            examine = examiner.filmed if args.part == "filmed" else examiner.composed
            tallies = {name: examine(name) for name in names}
            tallies["all"] = sum(tallies.values(), Tally())
            print(markdown(HEADER, [(name, *tally.cells) for name, tally in tallies.items()]))


if __name__ == "__main__":
    main()
