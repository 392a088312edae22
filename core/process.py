"""Settings for a whole process. They are for Guise's own programs: one that imports Guise keeps its own."""

import atexit
import contextlib
import ctypes
import gc
import os
import re
import sys
import tempfile
import threading
from collections.abc import Iterator

from guise.core.domain.errors import GuiseError

STDERR = 2  # file descriptor
_NATIVE_LOG = re.compile(
    rb"^(INFO: Created TensorFlow|WARNING: All log messages|[IW]0000 ).*\n", re.MULTILINE
)
_REDIRECTING = threading.RLock()

ours = threading.Event()
"""Set as a program or a worker of Guise's starts."""


def debugging() -> bool:
    """Whether to show tracebacks and the libraries' own messages."""
    return bool(os.environ.get("GUISE_DEBUG"))


def check_runtime() -> None:
    """Windows lacks a library that mediapipe and torch need, and their own error does not name it."""
    if sys.platform == "win32":
        try:
            ctypes.WinDLL("msvcp140.dll")
        except OSError:
            command = "winget install Microsoft.VCRedist.2015+.x64"
            raise GuiseError(f"the Visual C++ runtime is missing; run: {command}") from None


def discard(descriptor: int) -> None:
    """Point a file descriptor at nothing."""
    null = os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, descriptor)
    os.close(null)


@contextlib.contextmanager
def quiet_start() -> Iterator[None]:
    """Drop what mediapipe and LiteRT say from C++ as a network starts, which no setting quiets.

    Whatever else is written to standard error meanwhile comes out afterwards.
    """
    with _REDIRECTING, contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # a windowed program on Windows has no streams
            if not (ours.is_set() or debugging()):
                stream = stack.enter_context(os.fdopen(os.dup(STDERR), "wb"))
                held = stack.enter_context(tempfile.TemporaryFile())

                @stack.callback
                def release() -> None:
                    os.dup2(stream.fileno(), STDERR)
                    held.seek(0)
                    stream.write(_NATIVE_LOG.sub(b"", held.read()))

                os.dup2(held.fileno(), STDERR)
        yield


def tune_for_pictures() -> None:
    """Call before numpy is imported.

    A face's matrices are too small to share out: OpenBLAS's threads only spin, and with their number they
    change the last bits of a result. The collector's last search, on the way out, frees nothing that matters.
    """
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    atexit.register(gc.freeze)
