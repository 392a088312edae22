"""Ending work in good order when the system, or the user, asks the program to stop."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # each system has some of them


@contextlib.contextmanager
def on_stop_signal(stop: Callable[[int], object]) -> Iterator[None]:
    """Call `stop` with the signal's number, instead of ending the process. One that is ignored, as under
    `nohup`, stays so."""
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name) for name in _NAMES if hasattr(signal, name)):
                if (usual := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                    stack.callback(signal.signal, number, usual)
                    signal.signal(number, lambda received, _: stop(received))
        yield
