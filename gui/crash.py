"""An unexpected error: log it, keep a copy of the work, say so, and carry on."""

import contextlib
import logging
import sys
import threading
import time
import traceback
from collections.abc import Callable
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QMessageBox

from guise import Cancelled, GuiseError, __version__
from guise.gui.dialogs.ask import message_box

_LOG_BYTES = 1_000_000


class CrashReporter(QObject):
    """The log gets an error's kind and place. Its message is only shown, since it could quote a template."""

    _caught = Signal(object)

    def __init__(self, log: Path, keep_work: Callable[[], bool], parent: QObject) -> None:
        super().__init__(parent)
        self._path, self._keep_work = log, keep_work
        self._showing = False
        self._caught.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def install(self) -> None:
        sys.excepthook = lambda _kind, error, _trace: self.report(error)
        threading.excepthook = lambda caught: self.report(caught.exc_value)

    def report(self, error: BaseException | None) -> None:
        """Safe from any thread."""
        if isinstance(error, KeyboardInterrupt):
            QApplication.quit()
        elif error is not None and not isinstance(error, Cancelled):
            self._caught.emit(error)

    def _write(self, error: BaseException) -> None:
        places = "".join(traceback.format_tb(error.__traceback__))
        now = time.strftime("%Y-%m-%d %H:%M:%S")
        text = f"{now} Guise {__version__} on {sys.platform}: {type(error).__name__}\n{places}"
        handler = RotatingFileHandler(
            self._path, maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8", delay=True
        )
        handler.emit(logging.makeLogRecord({"msg": text}))
        handler.close()

    def _show(self, error: BaseException) -> None:
        if not isinstance(error, GuiseError):
            self._write(error)
        if self._showing:  # an error in painting would come again with every dialog
            return
        self._showing = True
        text = str(error)
        if not isinstance(error, GuiseError):
            kept = ""
            with contextlib.suppress(Exception):  # whatever broke may break the saving too
                kept = " A copy of your edits has been kept." if self._keep_work() else ""
            text = (
                f"Something unexpected went wrong. Your work is still open.{kept}\n\n"
                f"{type(error).__name__}: {str(error)[:300]}\n\nThe log is {self._path}"
            )
        message_box(QApplication.activeWindow(), text, QMessageBox.Icon.Critical).exec()
        self._showing = False
