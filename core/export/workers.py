"""Spreading photos over the machine's cores.

This module must import neither numpy nor OpenCV: a new worker limits their threads before they load.
"""

import contextlib
import functools
import itertools
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NoReturn, Self, TypeVar, cast

import psutil

from guise.core import devices
from guise.core.process import debugging, discard, ours, tune_for_pictures

Item = TypeVar("Item")
Result = TypeVar("Result")

# Measured on two cores of an AMD EPYC, and rounded up.
_WORKER_BYTES = 700 * 2**20  # a process with every model loaded
_PIXEL_BYTES = 20  # the copies of a photo that are alive at its peak
_FILE_PIXELS = 2_000_000  # a file costs as much as this many pixels, however small it is
_PROCESS_PIXELS = 12_000_000  # the work that pays for a process, as they all start side by side
_BACKLOG = 8  # photos handed out for each worker, so that one with a crowd in it does not idle the others
MAX_WORKERS = 61  # more would only wait for the disk
THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
WORKER_FLAG = "--worker"  # the bundle has no Python to start but itself
_SERVE = f"from {__name__} import serve; serve()"
_STDIN, _STDOUT = 0, 1


def usable_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Staffing:
    """How many photos are in work at once, and whether each has a process of its own or only a thread."""

    count: int
    processes: bool

    @classmethod
    def for_photos(
        cls, pixel_counts: Sequence[int], *, asked: int | None, cores: int, free_bytes: int
    ) -> Self:
        """Processes for a large job. A small one overlaps decoding, altering and encoding on two threads."""
        if asked is not None:
            count = max(1, min(asked, len(pixel_counts)))
            return cls(count, count > 1)
        room = free_bytes // (_WORKER_BYTES + _PIXEL_BYTES * max(pixel_counts, default=0))
        most = max(1, min(cores, room, len(pixel_counts), MAX_WORKERS))
        worthwhile = min(most, (sum(pixel_counts) + _FILE_PIXELS * len(pixel_counts)) // _PROCESS_PIXELS)
        return cls(worthwhile, True) if worthwhile > 1 else cls(min(most, 2), False)


def serve() -> NoReturn:
    """Be a worker: answer each pickled call on standard input with its result or error, and any notices."""
    ours.set()
    tune_for_pictures()
    answers, calls = os.fdopen(os.dup(_STDOUT), "wb"), queue.SimpleQueue[bytes]()
    # Off standard input: on Windows, a library cannot load while a thread waits on that.
    asked = os.fdopen(os.dup(_STDIN), "rb")
    discard(_STDIN)
    discard(_STDOUT)

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(asked))
        finally:  # the parent has done, or was killed
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    answer: tuple[object, Exception | None]
    while True:
        try:
            answer = pickle.loads(calls.get())(), None
        except Exception as error:
            answer = None, error
        pickle.dump((*answer, devices.notices), answers)
        answers.flush()


def _start_worker(threads: int) -> "subprocess.Popen[bytes]":
    """Not by multiprocessing: a fork can hang in Qt or mediapipe, and a spawn reruns the user's script."""
    program = [WORKER_FLAG] if getattr(sys, "frozen", False) else ["-P", "-c", _SERVE]
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(
        [sys.executable, *program],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if debugging() else subprocess.DEVNULL,
        env=os.environ | dict.fromkeys(THREAD_LIMITS, str(threads)) | {"PYTHONPATH": path},
        start_new_session=True,  # Ctrl+C is for the parent to act on
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # the same, on Windows
    )


def _stop_worker(worker: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError):
        worker.communicate()


class Workers:
    """Workers that keep their models loaded from one `map` to the next. Use as a context manager."""

    def __init__(self, pixel_counts: Sequence[int], asked: int | None = None) -> None:
        self.staffing = Staffing.for_photos(
            pixel_counts, asked=asked, cores=usable_cores(), free_bytes=psutil.virtual_memory().available
        )
        self._threads = ThreadPoolExecutor(self.staffing.count)
        self._processes: dict[int, subprocess.Popen[bytes]] = {}  # by the thread that waits for each

    def _call(
        self, function: Callable[[Item], Result], item: Item, crashed: Callable[[Item], Result]
    ) -> Result:
        if not self.staffing.processes:
            return function(item)
        thread, call = threading.get_ident(), pickle.dumps(functools.partial(function, item))
        if thread not in self._processes:
            self._processes[thread] = _start_worker(max(1, usable_cores() // self.staffing.count))
        worker = self._processes[thread]
        assert worker.stdin and worker.stdout
        try:
            pickle.dump(call, worker.stdin)
            worker.stdin.flush()
            result, error, notices = pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            _stop_worker(self._processes.pop(thread))
            return crashed(item)
        for notice in notices:
            devices.give_notice(notice)
        if error:
            raise error
        return cast(Result, result)

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        *,
        crashed: Callable[[Item], Result],
        cancel: threading.Event | None = None,
    ) -> Iterator[Result]:
        """Results in the items' order. After `cancel` is set, only work that had begun is finished.

        `crashed` stands in for the result of an item whose process dies.
        """
        waiting, in_hand = iter(items), deque[Future[Result]]()
        while True:
            if cancel and cancel.is_set():
                in_hand = deque(future for future in in_hand if not future.cancel())
            else:
                for item in itertools.islice(waiting, _BACKLOG * self.staffing.count - len(in_hand)):
                    in_hand.append(self._threads.submit(self._call, function, item, crashed))
            if not in_hand:
                return
            yield in_hand.popleft().result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Wait for the photos that are being worked on, and drop the rest."""
        self._threads.shutdown(cancel_futures=True)
        while self._processes:
            _stop_worker(self._processes.popitem()[1])
