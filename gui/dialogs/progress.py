"""Waiting for long work, with a way out."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QDialogButtonBox, QProgressBar, QWidget

from guise import Cancelled
from guise.gui.dialogs.base import Dialog
from guise.gui.labels import plain_label
from guise.gui.parts import named

Result = TypeVar("Result")

_POLL = 50  # milliseconds
_UNSEEN = 300  # milliseconds; work that is done by then needs no dialog
_STEPS = 1000


def time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f", about {math.ceil(seconds / 60)} min left" if seconds > 90 else f", {math.ceil(seconds)} s left"


class ProgressDialog(Dialog):
    """Any thread may set `state`: the words to show, and the fraction done or None."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent, title)
        self.state: tuple[str, float | None] = (f"{title}…", None)
        self.cancel = threading.Event()
        self._label = plain_label(self.state[0])
        self._bar = named(QProgressBar(), title)
        self.buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.add_parts(self._label, self._bar, self.buttons)

    def reject(self) -> None:
        self.cancel.set()
        self.buttons.setEnabled(False)

    def wait_until(self, finished: Callable[[], bool]) -> None:
        """Raises Cancelled if the user stops waiting."""
        self._wait(lambda: finished() or self.cancel.is_set())
        if self.cancel.is_set():
            raise Cancelled

    def work(self, job: Callable[[], Result], *, keep: bool = False) -> Result:
        """Run `job` on its own thread and raise what it raises. To stop early, it must watch `cancel`.

        After Cancel its result is dropped for Cancelled, unless that is to be kept.
        """
        with ThreadPoolExecutor(1) as thread:
            self._wait((future := thread.submit(job)).done)
        result = future.result()
        if self.cancel.is_set() and not keep:
            raise Cancelled
        return result

    def _wait(self, over: Callable[[], bool]) -> None:
        timer, unseen = QTimer(self, interval=_POLL), QEventLoop(self)
        timer.timeout.connect(lambda: self.accept() if over() else self._show())
        timer.start()
        self.accepted.connect(unseen.quit)
        QTimer.singleShot(_UNSEEN, unseen, unseen.quit)
        if not over():
            unseen.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        if not (over() or self.exec()):  # the application is ending
            self.cancel.set()
        timer.stop()
        self.deleteLater()

    def _show(self) -> None:
        text, fraction = self.state
        self._label.setText("Stopping…" if self.cancel.is_set() else text)
        self._bar.setRange(0, 0 if fraction is None else _STEPS)
        self._bar.setValue(round((fraction or 0) * _STEPS))
