"""Starting the window."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import platformdirs
from PySide6.QtCore import (
    QByteArray,
    QEvent,
    QMessageLogContext,
    QSize,
    Qt,
    QTimer,
    QtMsgType,
    Signal,
    qInstallMessageHandler,
)
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from guise import Recipe
from guise.gui import wiring
from guise.gui.crash import CrashReporter
from guise.gui.icons import application_icon
from guise.gui.preferences import Preferences
from guise.gui.qt_environment import forget_opencv_paths
from guise.gui.theme import THEMES, apply_theme
from guise.gui.window import MainWindow

_SIZE = QSize(1440, 880)  # at first, where the screen allows


class _Application(QApplication):
    """macOS passes on "Open with" as events, which on a cold start come before there is a window."""

    files_waiting = Signal()

    def __init__(self, arguments: list[str]) -> None:
        self._waiting: list[Path] = []
        super().__init__(arguments)

    def take_files(self) -> list[Path]:
        files, self._waiting = self._waiting, []
        return files

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._waiting.append(Path(event.file()))
            self.files_waiting.emit()
        return super().event(event)


def _pass_on(kind: QtMsgType, _context: QMessageLogContext, text: str) -> None:
    """The command line silences native libraries, but why Qt cannot start must still be seen."""
    starting = QApplication.instance() is None or not QApplication.screens()
    if sys.stderr and (starting or kind in (QtMsgType.QtCriticalMsg, QtMsgType.QtFatalMsg)):
        print(f"guise: {text}", file=sys.stderr, flush=True)
    if starting and kind == QtMsgType.QtFatalMsg:
        os._exit(1)  # Qt would abort, and dump core, over a missing display or library


def make_application() -> _Application:
    forget_opencv_paths()
    qInstallMessageHandler(_pass_on)
    application = _Application(sys.argv[:1])
    application.setApplicationName("Guise")
    application.setDesktopFileName("guise")
    application.setStyle("Fusion")
    application.setWindowIcon(application_icon())
    return application


def open_window(preferences: Preferences) -> MainWindow:
    """Show the window. The models begin to load once it has been painted."""
    apply_theme(preferences.choice("theme", THEMES))
    wiring.connect(window := MainWindow(preferences))
    window.resize(_SIZE.boundedTo(window.screen().availableSize()))
    remembered = window.restoreGeometry(QByteArray.fromHex(preferences.get("geometry").encode()))
    if not remembered and window.size() != _SIZE:  # its title bar would push the status bar off the screen
        window.setWindowState(Qt.WindowState.WindowMaximized)
    window.show()
    QApplication.processEvents()
    window.tools.load_model(None)
    return window


def main(files: Sequence[Path] = (), *, camera: str | None = None, recipe: Recipe | None = None) -> int:
    """Run until the window closes. `camera` opens that source at once, with the sliders at `recipe`."""
    application = make_application()
    preferences = Preferences(platformdirs.user_state_path("Guise", appauthor=False))
    window = open_window(preferences)
    CrashReporter(preferences.folder / "guise.log", window.keep_work, window).install()
    application.styleHints().colorSchemeChanged.connect(
        lambda: apply_theme(preferences.choice("theme", THEMES))
    )

    def open_waiting() -> None:
        if waiting := application.take_files():
            window.context.guarded(window.opener.open, waiting)

    application.files_waiting.connect(open_waiting, Qt.ConnectionType.QueuedConnection)  # several come as one
    first = (
        partial(window.opener.open, [*files, *application.take_files()])
        if camera is None
        else partial(window.video.show_camera, camera, recipe)
    )
    QTimer.singleShot(0, window, partial(window.context.guarded, first))
    return application.exec()
