"""How quickly the window opens, and how quickly its preview follows a slider.

    xvfb-run -a -s "-screen 0 1920x1080x24" python -m benchmarks.window ../shared/data

A slider's time runs from the mouse event to the end of the paint that shows its result. Each move follows
the last one's paint at once, as in a drag, during which a face is painted at most 240 pixels wide and then
enlarged. Without a display Qt paints offscreen.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.speed_inputs import group_photo
from benchmarks.tables import markdown
from guise.gui.app import make_application, open_window
from guise.gui.flows.opening import SAMPLE
from guise.gui.preferences import Preferences
from guise.gui.widgets.slider import Slider
from guise.gui.window import MainWindow

_PHOTO = (4000, 3000)
_WINDOW = (1440, 880)  # as at the first launch
_MOVES = 40  # for each slider
_LAUNCHES = 5
_PATIENCE = 120  # seconds
VIEWS = {"before and after": "pair", "after only": "result", "after only, at full size": "result"}

# The real program, which says when its window answers events, and when it shows an altered face.
_LAUNCH = """
import os
import guise.cli.main, guise.gui.app
from PySide6.QtCore import QTimer

def open_window(preferences, real=guise.gui.app.open_window):
    window = real(preferences)
    QTimer.singleShot(0, lambda: print(flush=True))
    window.preview.rendered.connect(lambda _, after: after is None or print(flush=True) or os._exit(0))
    return window

guise.gui.app.open_window = open_window
guise.cli.main.start()
"""


def _find_a_screen() -> None:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


def launches(count: int = _LAUNCHES) -> list[list[float]]:
    """For each run of `guise sample.jpg`, the seconds to a usable window and to the altered face."""
    _find_a_screen()
    runs = []
    for _ in range(count):
        with tempfile.TemporaryDirectory() as state:
            command, began = [sys.executable, "-c", _LAUNCH, str(SAMPLE)], time.perf_counter()
            environment = {**os.environ, "XDG_STATE_HOME": state}
            with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as program:
                runs.append([time.perf_counter() - began for _ in program.stdout or ()][:2])
        if len(runs[-1]) < 2:
            raise RuntimeError("the window did not get as far as an altered face")
    return runs


def _wait(condition: Callable[[], object]) -> None:
    deadline, loop = time.monotonic() + _PATIENCE, QEventLoop()
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the window did not come to rest")
        QTimer.singleShot(20, loop.quit)
        loop.exec()


class _Stopwatch(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._loop = window, QEventLoop()
        window.editor.canvas.installEventFilter(self)
        self._watchdog = QTimer(self, singleShot=True, interval=1000 * _PATIENCE)
        self._watchdog.timeout.connect(lambda: self._loop.exit(1))

    @property
    def _current(self) -> bool:
        picture = self._window.session.current
        return picture is not None and not picture.waiting and self._window.preview.shown == picture.plan

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and self._current:
            self._loop.quit()  # it ends once this paint is done and flushed to the screen
        return False

    def rest(self) -> None:
        window = self._window
        _wait(lambda: self._current and window.preview.at_rest and window.scores.panel)
        _wait(lambda: window.scores.panel and window.scores.panel.match.isVisible())
        _wait(lambda: window.scores.panel and window.scores.panel.match.isEnabled())
        QTest.qWait(500)

    def drag(self, slider: Slider) -> list[float]:
        """Milliseconds for each move of a drag to the right and back."""

        def at(part: float) -> QPoint:
            return QPoint(round(7 + part * (slider.width() - 14)), slider.height() // 2)

        times, left = [], Qt.MouseButton.LeftButton
        start = (slider.value() - slider.minimum()) / (slider.maximum() - slider.minimum())
        QTest.mousePress(slider, left, pos=at(start))
        for move in range(_MOVES):
            self._watchdog.start()
            old, began = slider.value(), time.perf_counter()
            QTest.mouseMove(slider, at(0.42 + 0.55 * math.sin(math.pi * move / _MOVES)))
            if slider.value() != old:
                if self._loop.exec():
                    raise TimeoutError("the preview did not follow the slider")
                times.append(1000 * (time.perf_counter() - began))
        QTest.mouseRelease(slider, left)
        return times


def slider_runs(data: Path, views: dict[str, str]) -> dict[str, list[float]]:
    """For each view, the milliseconds of every move of the four sliders, on a head-and-shoulders portrait."""
    _find_a_screen()
    application = QApplication.instance() or make_application()
    with tempfile.TemporaryDirectory() as work:
        window = open_window(Preferences(Path(work)))
        window.resize(*_WINDOW)
        window.opener.open([group_photo(data, Path(work) / "portrait.jpg", _PHOTO, 1, 1)])
        watch, runs, canvas = _Stopwatch(window), dict[str, list[float]](), window.editor.canvas
        watch.rest()
        controls = window.sidebar.attributes
        sliders = [each.findChildren(Slider)[0] for each in controls.values()]
        for name, view in views.items():
            window.toolbar.views.buttons[view].click()
            if name.endswith("full size"):
                canvas.zoom_by(1 / canvas.viewport.zoom)
            window.controls.reset()
            for slider in (*sliders, window.sidebar.identity.strength):
                watch.rest()
                runs.setdefault(name, []).extend(watch.drag(slider))
        window.shut_down()
    application.processEvents()
    return runs


def slider_times(data: Path) -> list[float]:
    """Milliseconds for each move, in the view with which the window opens."""
    return slider_runs(data, {"before and after": "pair"})["before and after"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    stages = zip(("a usable window", "the altered sample"), np.transpose(launches()), strict=True)
    rows = [(name, len(times), f"{np.median(times):.2f} s", f"{max(times):.2f} s") for name, times in stages]
    print(markdown(("from launch to", "runs", "median", "slowest"), rows))
    rows = [
        (name, len(times), f"{np.median(times):.0f} ms", f"{np.percentile(times, 95):.0f} ms")
        for name, times in slider_runs(data, VIEWS).items()
    ]
    print(markdown(("slider to repaint, 12 megapixels", "moves", "median", "95th percentile"), rows))
    print(f"Window of {_WINDOW[0]} x {_WINDOW[1]}, on Qt's {QApplication.platformName()} platform.")


if __name__ == "__main__":
    main()
