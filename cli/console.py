"""What the program shows on a terminal, and the statuses that it ends with."""

import faulthandler
import io
import logging
import os
import sys
import warnings
from collections.abc import Mapping, Sequence

from guise.core.process import STDERR, debugging, discard

OK, FAILED, WRONG_CALL, NO_FACE = 0, 1, 2, 3
INTERRUPTED = 130  # the shells' status for Ctrl+C


def printable(text: object) -> str:
    """Text on one line: control characters, which a file's name may hold, are spelled out."""
    return "".join(
        ascii(char)[1:-1] if char < " " or "\x7f" <= char <= "\x9f" else char for char in str(text)
    )


def say(*lines: str) -> None:
    """Those lines that are not empty, on standard output."""
    for line in filter(None, lines):
        print(printable(line))


def say_list(title: str, items: Sequence[object]) -> None:
    """Nothing, if there are no items."""
    if items:
        say(title, *(f"  {item}" for item in items))


def list_passed_over(passed: Sequence[Mapping[str, str]]) -> None:
    """They are as in a report."""
    say_list(f"Passed over {len(passed)}:", [f"{each['path']}: {each['reason']}" for each in passed])


def complain(message: str) -> None:
    """One line on standard error."""
    print(f"guise: {printable(message)}", file=sys.stderr)


class _Complaints(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


COMPLAINTS = _Complaints(logging.WARNING)


def prepare() -> None:
    """Make this process's streams carry Guise's own lines only, in any terminal's encoding.

    mediapipe, TFLite and the codecs write to descriptor 2 from C++, and no setting quiets them all. So that
    descriptor is pointed at nothing, and `sys.stderr` at the real stream.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.stderr is None or debugging():  # a windowed program on Windows has no streams
        return
    sys.stderr = open(  # noqa: SIM115, PTH123
        os.dup(STDERR), "w", buffering=1, encoding=sys.stderr.encoding, errors="backslashreplace"
    )
    discard(STDERR)
    faulthandler.enable(sys.stderr)
    warnings.simplefilter("ignore")
