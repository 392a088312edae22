"""Using the real window as a person would: dropping, clicking, dragging, and answering its dialogs."""

import time

import numpy as np
from PySide6.QtCore import QEventLoop, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLabel, QLineEdit

from guise.gui.dialogs.progress import ProgressDialog
from guise.gui.images import to_pixels

PATIENCE = 120  # seconds; only a failing test waits this long
LEFT = Qt.MouseButton.LeftButton
NO_KEYS = Qt.KeyboardModifier.NoModifier


def words(widget):
    """All the text that a dialog shows in labels."""
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisibleTo(widget))


def press(text):
    """An answer to a dialog: the button whose label starts with `text`."""

    def answer(dialog):
        buttons = [each for each in dialog.findChildren(QAbstractButton) if each.isVisibleTo(dialog)]
        [button] = [each for each in buttons if each.text().replace("&", "").startswith(text)]
        assert button.isEnabled()
        button.click()

    return answer


def pick(path):
    """An answer to a file dialog."""

    def answer(dialog):
        assert isinstance(dialog, QFileDialog), words(dialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    return answer


def export_to(place, *ticks):
    """An answer to the export dialog. `ticks` name its check boxes; the files keep their names without."""

    def answer(dialog):
        dialog.place.setText(str(place))
        dialog.ticks["rename"].setChecked(False)
        for name in ticks:
            dialog.ticks[name].setChecked(True)
        dialog.go.click()

    return answer


class Driver:
    """Each action takes the answers to the dialogs that it opens. `said` has the text of those dialogs."""

    _acting = None  # with two windows, the idle one's driver would close the other's dialogs

    def __init__(self, window):
        self.window, self.session, self.canvas = window, window.session, window.editor.canvas
        self.said = []
        self._answers, self._seen, self._faults = [], [], []
        self._watch = QTimer(window, interval=20)
        self._watch.timeout.connect(self._look)
        self._watch.start()
        Driver._acting = id(self)

    def _look(self):
        dialog = QApplication.activeModalWidget() if Driver._acting == id(self) else None
        if dialog is None or isinstance(dialog, ProgressDialog) or any(dialog is each for each in self._seen):
            return
        self._seen.append(dialog)
        self.said.append(words(dialog))
        QTimer.singleShot(0, lambda: self._answer(dialog))  # an answer may open a dialog of its own

    def _answer(self, dialog):
        try:
            assert self._answers, f"an unexpected dialog: {words(dialog)}"
            self._answers.pop(0)(dialog)
        except Exception as fault:
            self._faults.append(fault)
            dialog.reject()

    def wait(self, condition):
        deadline, loop = time.monotonic() + PATIENCE, QEventLoop()
        Driver._acting = id(self)
        while True:
            QTimer.singleShot(10, loop.quit)
            loop.exec()
            if self._faults:
                raise self._faults.pop(0)
            if condition():
                return
            assert time.monotonic() < deadline, "the window never got there"

    def do(self, step, *answers):
        """Run `step` from the event loop, as a click would be, and answer its dialogs."""
        self._answers += answers
        done = []

        def run():
            try:
                step()
            except Exception as fault:
                self._faults.append(fault)
            done.append(True)

        QTimer.singleShot(0, run)
        self.wait(lambda: done and not self._answers)

    def command(self, name, *answers):
        action = getattr(self.window.commands, name)
        assert action.isEnabled(), f"{name} is disabled"
        self.do(action.trigger, *answers)

    def drop(self, *paths, answers=()):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        middle, actions = (
            QPointF(self.window.rect().center()),
            Qt.DropAction.CopyAction | Qt.DropAction.MoveAction,
        )

        def step():
            QApplication.sendEvent(self.window, QDragEnterEvent(middle, actions, data, LEFT, NO_KEYS))
            QApplication.sendEvent(self.window, QDropEvent(middle, actions, data, LEFT, NO_KEYS))

        self.do(step, *answers)
        self.wait(lambda: not self.window.findChildren(ProgressDialog))

    def rest(self):
        """Wait until the picture on show is rendered and checked."""

        def resting():
            picture, window = self.session.current, self.window
            if picture is None or picture.error:
                return picture is not None
            current = not picture.waiting and window.preview.shown == picture.plan
            return current and picture.checked and window.preview.at_rest

        self.wait(resting)

    def surveyed(self):
        self.wait(lambda: self.session.pictures and not self.window.loader.unfinished)
        self.rest()

    def finished(self):
        """Wait until every picture has its result."""
        self.surveyed()
        self.wait(lambda: all(each.finished or each.error for each in self.session.pictures))

    def key(self, key, *answers, modifier=NO_KEYS):
        self.window.activateWindow()  # without a window manager, nothing does so after a dialog
        self.wait(self.window.isActiveWindow)
        target = QApplication.focusWidget() or self.window
        self.do(lambda: QTest.keyClick(target, key, modifier), *answers)

    def click(self, widget, *answers):
        self.do(lambda: QTest.mouseClick(widget, LEFT), *answers)

    def click_face(self, face):
        x, y, width, height = face.box
        point = self.canvas.to_widget((x + width / 2, y + height / 2)).toPoint()
        self.do(lambda: QTest.mouseClick(self.canvas, LEFT, NO_KEYS, point))

    def drag(self, widget, start, end, steps=3):
        QTest.mousePress(widget, LEFT, NO_KEYS, start)
        for step in range(1, steps + 1):
            QTest.mouseMove(widget, start + (end - start) * (step / steps))
        QTest.mouseRelease(widget, LEFT, NO_KEYS, end)

    def draw_box(self, box):
        x, y, width, height = box
        corners = (self.canvas.to_widget(point).toPoint() for point in ((x, y), (x + width, y + height)))
        self.drag(self.canvas, *corners)

    def slide(self, slider, part):
        """Drag a slider's knob to `part` of its length."""
        self.drag(slider, knob(slider), knob(slider, part))

    def choose_scheme(self, name, *answers):
        box = self.window.sidebar.identity.scheme

        def choose():  # in one step, or an answer from the background would put the old scheme back between
            box.setCurrentIndex(box.findData(name))
            box.activated.emit(box.currentIndex())

        self.do(choose, *answers)

    def after(self):
        """The result as the canvas holds it."""
        return to_pixels(self.canvas.after).astype(np.int16)


def knob(slider, part=None):
    """Where a slider's knob is, or would be at `part` of its length."""
    if part is None:
        part = (slider.value() - slider.minimum()) / (slider.maximum() - slider.minimum())
    return QPoint(round(7 + part * (slider.width() - 14)), slider.height() // 2)
