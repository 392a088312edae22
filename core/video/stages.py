"""Running the stages of a video's way side by side."""

import contextlib
import ctypes
import queue
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

import cv2

from guise.core.process import ours

_Item = TypeVar("_Item")
_DEPTH = 4  # items waiting between two stages: enough to ride out one slow frame
_RUNS_LOCK = threading.Lock()
_runs: list[int] = []  # for each run under way, OpenCV's number of threads before the first


@contextlib.contextmanager
def opencv_on_one_thread() -> Iterator[None]:
    """For as long as any video runs. Its stages fill the cores, and OpenCV's own threads would only spin."""
    if not ours.is_set():
        yield
        return
    with _RUNS_LOCK:
        _runs.append(_runs[0] if _runs else cv2.getNumThreads())
        cv2.setNumThreads(1)
    try:
        yield
    finally:
        with _RUNS_LOCK:
            usual = _runs.pop()
            if not _runs:
                cv2.setNumThreads(usual)


def release_memory() -> None:
    """Between passes. glibc keeps what a thread has freed for that thread, and the next pass has new ones."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


@contextlib.contextmanager
def ahead(items: Iterable[_Item], *, depth: int = _DEPTH) -> Iterator[Iterator[_Item]]:
    """Produce `items` on another thread, `depth` ahead of their use. An error there is raised here.

    The thread has finished when the block ends.
    """
    waiting: queue.Queue[tuple[_Item] | BaseException | None] = queue.Queue(depth)
    unwanted = threading.Event()

    def produce() -> None:
        try:
            for item in items:
                waiting.put((item,))
                if unwanted.is_set():
                    return
            waiting.put(None)
        except BaseException as error:
            waiting.put(error)

    def consume() -> Iterator[_Item]:
        while (message := waiting.get()) is not None:
            if isinstance(message, BaseException):
                raise message
            yield message[0]

    thread = threading.Thread(target=produce, daemon=True)
    thread.start()
    try:
        yield consume()
    finally:
        unwanted.set()
        with contextlib.suppress(queue.Empty):
            while True:  # makes room for the one item that may still come
                waiting.get_nowait()
        thread.join()
