"""The tables in docs/measurements.md. Run it on a machine that is doing nothing else.

python -m benchmarks.speed --deface DIR [PART...]
"""

import argparse
import multiprocessing
import os
import platform
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil

from benchmarks.peers import BACKENDS, add_deface_option
from benchmarks.speed_parts import HEADER, PARTS, Bench, Row
from benchmarks.speed_stages import stages
from benchmarks.tables import markdown
from guise.core.export.workers import THREAD_LIMITS, usable_cores
from guise.core.model_files import FOLDER_VARIABLE

_STAGES = "stages"


def _hardware() -> str:
    about = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", about.read_text()) if about.exists() else None
    return (
        f"{usable_cores()} cores of {named[1] if named else platform.processor()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {platform.system()}, "
        f"Python {platform.python_version()}; {psutil.cpu_percent(1):.0f}% busy at the start."
    )


def _apart(part: str, args: argparse.Namespace) -> list[Row]:
    """Run a part in a process and a folder of its own, so that none inherits another's libraries or heat."""
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as work, ProcessPoolExecutor(1, spawn) as process:
        # No optional model is installed there, and the user's list of exports stays as it is.
        os.environ.update(dict.fromkeys((FOLDER_VARIABLE, "XDG_STATE_HOME"), str(Path(work) / "own")))
        (folder := Path(work) / "files").mkdir()
        bench = Bench(args.data.resolve(), folder, args.deface, args.backend)
        return process.submit(stages if part == _STAGES else PARTS[part], bench).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*PARTS, _STAGES]
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(names)} (default: all but the last)"
    )
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--backend", choices=BACKENDS, help="deface's (default: the faster in a trial)")
    add_deface_option(parser)
    args = parser.parse_args()
    if unknown := set(args.parts) - set(names):
        parser.error(f"no part named {unknown.pop()}")
    if not args.data.is_dir():
        parser.error(f"{args.data}: no such folder; --data names the measurement data")
    chosen = args.parts or PARTS
    limits = (*THREAD_LIMITS, "OPENBLAS_NUM_THREADS")
    for name in limits:  # both tools run as they would for a user
        os.environ.pop(name, None)

    print(f"{_hardware()}\n\n{markdown(HEADER, [])}", end="", flush=True)
    for part in filter(chosen.__contains__, PARTS):
        for row in _apart(part, args):
            print(f"| {' | '.join(row)} |", flush=True)
    if _STAGES in chosen:
        os.environ.update(dict.fromkeys(limits, "1"))  # as in a worker
        header, *rows = _apart(_STAGES, args)
        print(f"\n{markdown(header, rows)}")


if __name__ == "__main__":
    main()
