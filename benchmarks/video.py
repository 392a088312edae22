"""The figures in docs/video.md.

python -m benchmarks.video filmed | composed | speed | growth
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import video_speed
from benchmarks.peers import BACKENDS, add_deface_option
from benchmarks.video_clips import SCRIPTS
from benchmarks.video_safety import HEADING, Examiner, Tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("filmed", "composed", "speed", "growth"))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument(
        "--seed", type=int, default=1, help="picks the new faces, and the composed clips' people"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the videos here, to look at")
    parser.add_argument("--backend", choices=BACKENDS, default="onnxrt", help="deface's")
    add_deface_option(parser)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = args.keep or Path(folder)
        if args.part == "speed":
            video_speed.speed(args.data, work, args.deface, args.backend)
        elif args.part == "growth":
            video_speed.growth(args.data, work)
        else:
            examiner, total = Examiner(args.data, work, args.seed), Tally()
            filmed = sorted(path.name for path in (args.data / "video").iterdir())
            names, examine = (
                (filmed, examiner.filmed) if args.part == "filmed" else (SCRIPTS, examiner.composed)
            )
            print(HEADING)
            for name in names:
                total += (tally := examine(name))
                print(tally.row(name), flush=True)
            print(total.row("all"))


if __name__ == "__main__":
    main()
