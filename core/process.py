"""Settings for a whole process. Only a program's start and a new worker call these."""

import atexit
import gc
import os

STDERR = 2  # file descriptor


def debugging() -> bool:
    """Whether to show tracebacks and the libraries' own messages."""
    return bool(os.environ.get("GUISE_DEBUG"))


def discard(descriptor: int) -> None:
    """Point a file descriptor at nothing."""
    null = os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, descriptor)
    os.close(null)


def tune_for_pictures() -> None:
    """Call before numpy is imported.

    A face's matrices are too small to share out: OpenBLAS's threads only spin, and with their number they
    change the last bits of a result. The collector's last search, on the way out, frees nothing that matters.
    """
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    atexit.register(gc.freeze)
