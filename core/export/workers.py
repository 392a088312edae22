"""Spreading photos over the machine's cores.

This module must import neither numpy nor OpenCV: a new worker limits their threads before they load.
"""

import itertools
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self, TypeVar

import psutil

from guise.core.process import STDERR, debugging, discard, tune_for_pictures

Item = TypeVar("Item")
Result = TypeVar("Result")

# Measured on two cores of an AMD EPYC, and rounded up.
_WORKER_BYTES = 700 * 2**20  # a process with every model loaded
_PIXEL_BYTES = 20  # the copies of a photo that are alive at its peak
_FILE_PIXELS = 2_000_000  # a file costs as much as this many pixels, however small it is
_PROCESS_PIXELS = 12_000_000  # the work that pays for a process, as they all start side by side
_BACKLOG = 8  # photos handed out for each worker, so that one with a crowd in it does not idle the others
MAX_WORKERS = 61  # the most processes that Python can wait for on Windows
THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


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


def _begin_worker(threads: int) -> None:
    os.environ.update(dict.fromkeys(THREAD_LIMITS, str(threads)))
    tune_for_pictures()
    if not debugging():  # on Windows a worker writes to the console, wherever its parent's stream points
        discard(STDERR)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to act on
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class Workers:
    """Workers that keep their models loaded from one `map` to the next. Use as a context manager."""

    def __init__(self, pixel_counts: Sequence[int], asked: int | None = None) -> None:
        self.staffing = Staffing.for_photos(
            pixel_counts, asked=asked, cores=usable_cores(), free_bytes=psutil.virtual_memory().available
        )
        self._executor: Executor | None = None

    def _submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        count = self.staffing.count
        if self._executor is None and self.staffing.processes:
            # Spawned, because a fork of a process with Qt's or mediapipe's threads can hang.
            spawn = multiprocessing.get_context("spawn")
            self._executor = ProcessPoolExecutor(
                count, spawn, _begin_worker, (max(1, usable_cores() // count),)
            )
        elif self._executor is None:
            self._executor = ThreadPoolExecutor(count)
        try:
            return self._executor.submit(function, item)
        except BrokenExecutor:
            self._finish()
            return self._submit(function, item)

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        *,
        crashed: Callable[[Item], Result],
        cancel: threading.Event,
    ) -> Iterator[Result]:
        """Results in the items' order. After `cancel` is set, only work that had begun is finished.

        A process that dies takes all work in hand with it. That is tried again one item at a time, and
        `crashed` stands in for the result of an item that kills a process by itself.
        """
        waiting = iter(items)
        in_hand: deque[tuple[Item, Future[Result]]] = deque()
        while True:
            if cancel.is_set():
                in_hand = deque((item, future) for item, future in in_hand if not future.cancel())
            else:
                for item in itertools.islice(waiting, _BACKLOG * self.staffing.count - len(in_hand)):
                    in_hand.append((item, self._submit(function, item)))
            if not in_hand:
                return
            if not isinstance(in_hand[0][1].exception(), BrokenExecutor):
                yield in_hand.popleft()[1].result()
                continue
            self._finish()
            while in_hand:
                item, future = in_hand.popleft()
                if isinstance(future.exception(), BrokenExecutor):
                    if cancel.is_set():
                        continue
                    future = self._submit(function, item)
                yield crashed(item) if isinstance(future.exception(), BrokenExecutor) else future.result()

    def _finish(self, *, cancel: bool = False) -> None:
        if self._executor is not None:
            self._executor.shutdown(cancel_futures=cancel)
            self._executor = None

    def close(self) -> None:
        """Wait for the photos that are being worked on, and drop the rest."""
        self._finish(cancel=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
