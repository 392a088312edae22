"""A thread that takes the newest request and drops the superseded."""

import threading
from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from guise import GuiseError

Result = TypeVar("Result")
_Answer = Callable[[], object]
_Failed = Callable[[GuiseError], object] | None


class Worker(QObject):
    """Runs one job at a time; a request replaces any waiting one on the same `subject`.

    `subjects` are those of the requests that are still to be answered. Answers arrive on the window's thread.
    An error that is not a `GuiseError` is also raised again there, for the unexpected-error dialog.
    """

    _answered = Signal(object)

    def __init__(self, name: str, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._waiting: dict[Hashable, Callable[[], _Answer]] = {}
        self.subjects: list[Hashable] = []
        self.stopped = False
        self._changed = threading.Condition()
        self._answered.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return bool(self.subjects)

    def submit(
        self,
        subject: Hashable,
        work: Callable[[], Result],
        done: Callable[[Result], object],
        failed: _Failed = None,
    ) -> None:
        with self._changed:
            if subject not in self._waiting:
                self.subjects.append(subject)
            self._waiting[subject] = partial(_answer, work, done, failed)
            self._changed.notify()

    def stop(self) -> None:
        """Drop what waits, and wait for the running job: native code must not outlive the interpreter."""
        with self._changed:
            self.stopped = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while request := self._next():
            self._answered.emit(request())
            del request  # it may hold a whole photo

    def _next(self) -> Callable[[], _Answer] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self.stopped)
            return None if self.stopped else self._waiting.pop(next(iter(self._waiting)))

    def _deliver(self, answer: _Answer) -> None:
        del self.subjects[0]
        if not self.stopped:
            answer()


def stop_workers(owner: QObject) -> None:
    """All that belong to it or to its parts. Long jobs watch `stopped`, so all of them end at once."""
    for worker in (workers := owner.findChildren(Worker)):
        worker.stopped = True
    for worker in workers:
        worker.stop()


def _answer(work: Callable[[], Result], done: Callable[[Result], object], failed: _Failed) -> _Answer:
    try:
        return partial(done, work())
    except Exception as error:
        return partial(_fail, failed, error)


def _fail(failed: _Failed, error: Exception) -> None:
    expected = error if isinstance(error, GuiseError) else None
    if failed:
        failed(expected or GuiseError("an unexpected error; see the log"))
    if not (failed and expected):
        raise error
