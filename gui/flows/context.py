"""What every flow works with."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QMainWindow

from guise import Cancelled, GuiseError, ModelError
from guise.assets import FOLDER
from guise.core.recognition.matcher import Matcher
from guise.gui.dialogs import ask
from guise.gui.dialogs.progress import ProgressDialog, time_left
from guise.gui.labels import plain_menu_text
from guise.gui.preferences import Preferences
from guise.gui.state.picture import Picture
from guise.gui.state.session import Session
from guise.gui.work.loader import Loader
from guise.gui.work.tools import Tools

if TYPE_CHECKING:
    from guise.core.export.gate import Gate
    from guise.core.mmda.model import FaceModel
    from guise.keys import KeyFile

_STATUS_TIME = 8000  # milliseconds
_TO_ESTIMATE = 3  # pictures that must be done before the time left is worth guessing


@dataclass(frozen=True)
class Context:
    window: QMainWindow
    session: Session
    tools: Tools
    loader: Loader
    preferences: Preferences
    chooser: ask.FileChooser

    def say(self, text: str) -> None:
        self.window.statusBar().showMessage(f"  {text}", _STATUS_TIME)

    def folder_of(self, picture: Picture) -> Path:
        """The folder that it was opened with. A job's files go by it, and not by an earlier job's."""
        if picture.pasted is not None or picture.path.is_relative_to(FOLDER):
            return self.chooser.start()
        return picture.path.parents[min(len(picture.relative.parts), len(picture.path.parents)) - 1]

    def guarded(self, step: Callable[..., object], *arguments: Any) -> None:
        """Run a step of a flow. An error that the user can act on ends it with a message."""
        try:
            step(*arguments)
        except Cancelled:
            pass
        except GuiseError as error:
            self.session.changed.emit()  # controls go back to what is really set
            ask.warn(self.window, str(error))

    def model(self) -> FaceModel:
        """The face model, once it has loaded."""
        ProgressDialog(self.window, "Loading the face model").wait_until(lambda: not self.tools.loading_model)
        if self.tools.model is None:
            raise ModelError(self.tools.model_error)
        return self.tools.model

    def matcher(self) -> Matcher:
        """The recogniser, once every open picture's faces are found and have their templates."""
        self.wait_for_faces()
        if self.tools.matcher is None:
            raise ModelError(self.tools.matcher_error)
        return self.tools.matcher

    def wait_for_faces(self, pictures: Sequence[Picture] | None = None) -> None:
        """For those of some pictures, or else for all faces and their templates."""
        self.model()
        if pictures is None:
            self._wait("Finding faces", self.session.pictures, lambda: len(self.loader.unfinished))
        else:
            self._wait("Finding faces", pictures, partial(self._count, pictures, lambda each: each.analysed))

    def wait_for_checks(self, pictures: Sequence[Picture]) -> None:
        """Until the verdict on each of their faces is known."""
        self.wait_for_faces(pictures)
        self._wait(
            "Checking faces", pictures, partial(self._count, pictures, lambda each: not each.unchecked)
        )

    def _count(self, pictures: Sequence[Picture], ready: Callable[[Picture], bool]) -> int:
        return sum(
            not (ready(each) or each.error) for each in set(pictures).intersection(self.session.pictures)
        )

    def _wait(self, title: str, pictures: Sequence[Picture], count_left: Callable[[], int]) -> None:
        dialog, began = ProgressDialog(self.window, title), time.monotonic()
        due, total = count_left(), len(pictures)

        def finished() -> bool:
            if (left := count_left()) and total > 1:
                pace = (time.monotonic() - began) / (due - left) if due - left >= _TO_ESTIMATE else None
                done = f"{title}: {total - left} of {total} pictures"
                dialog.state = done + time_left(pace and pace * left), 1 - left / total
            return self.tools.matcher_known and not left

        self.loader.hurry(True)
        try:
            dialog.wait_until(finished)
        finally:
            self.loader.hurry(False)

    @property
    def last_key(self) -> Path | None:
        path = Path(self.preferences.get("folders/key file"))
        return path if path.is_file() else None

    def gate(self, *inputs: Path) -> Gate:
        """The gate for a write that the user has confirmed, which knows the open files and these `inputs`."""
        from guise.request import gate_of

        pictures = [picture.path for picture in self.session.opened if picture.pasted is None]
        given = {"key_file": self.last_key, "model": self.tools.choice.face_model, "overwrite": True}
        return gate_of(given, [*pictures, *inputs])

    def check_private(self, path: Path) -> None:
        """Raise Cancelled if a private file is not to be saved there."""
        if not ask.may_keep_private(self.window, path, self.gate().inputs):
            raise Cancelled

    def key_file(self, purpose: str) -> KeyFile:
        """Ask for a key. One is only ever made when the user asks for that."""
        from guise.keys import KeyFile

        last = self.last_key
        known = [plain_menu_text(f"Use {last.name}")] if last else []
        text = (
            f"{purpose}\n\nKeep the key to yourself, apart from the exports. A lost key cannot be made again."
        )
        answer = ask.choose(self.window, text, *known, "Choose a key…", "Make a new key…", safe=True)
        path = last if answer in known else None
        if answer == "Choose a key…":
            path = self.chooser.file("key", "Choose a key")
        elif answer == "Make a new key…":
            suggestion = Path.home() / "guise.key"
            if path := self.chooser.new_file("key", "Make a new key", "", suggestion, confirm=False):
                self.check_private(path)
                KeyFile.make(path)
        if path is None:
            raise Cancelled
        key = KeyFile(path)
        self.preferences.set("folders/key file", path)
        return key
