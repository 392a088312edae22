"""The time and memory of the `guise` command, from its start to its exit."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

_PROGRAM = (sys.executable, str(Path(__file__).parents[1] / "main.py"))
_SAMPLE_SECONDS = 0.2
_FINE = (0, 3)  # exit statuses; 3 is for a picture without a face


@dataclass(frozen=True)
class Cost:
    """`megabytes` adds up the peaks of the command and of its workers, shared libraries counted in each."""

    seconds: float
    megabytes: float
    complaints: str


def peak_bytes(process: psutil.Process) -> int:
    """The system's own high-water mark where it keeps one, so that no peak falls between two samples."""
    if sys.platform == "linux":
        found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        return 1024 * int(found[1]) if found else 0
    memory = process.memory_info()
    return getattr(memory, "peak_wset", memory.rss)


def run_guise(*arguments: object) -> Cost:
    """Run the command with an empty cache. One that fails has no time worth reporting."""
    peaks: dict[int, int] = {}
    ended = threading.Event()

    def watch(process: psutil.Process) -> None:
        while not ended.wait(_SAMPLE_SECONDS):
            with contextlib.suppress(psutil.Error, OSError):  # a process ended meanwhile
                for each in (process, *process.children(recursive=True)):
                    peaks[each.pid] = max(peaks.get(each.pid, 0), peak_bytes(each))

    command = [*_PROGRAM, *map(str, arguments)]
    start = time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as cache,
        subprocess.Popen(
            command,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"XDG_CACHE_HOME": cache},
        ) as process,
    ):
        watcher = threading.Thread(target=watch, args=(psutil.Process(process.pid),), daemon=True)
        watcher.start()
        _, complaints = process.communicate()
    seconds = time.perf_counter() - start
    ended.set()
    watcher.join()
    if process.returncode not in _FINE:
        raise RuntimeError(f"guise ended with status {process.returncode}: {complaints}")
    return Cost(seconds, sum(peaks.values()) / 1e6, complaints)
