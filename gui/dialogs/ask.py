"""Short questions and messages, all in plain text."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from guise.gui.preferences import Preferences


def message_box(parent: QWidget | None, text: str, icon: QMessageBox.Icon) -> QMessageBox:
    box = QMessageBox(icon, "Guise", "", parent=parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


def tell(parent: QWidget, text: str) -> None:
    message_box(parent, text, QMessageBox.Icon.NoIcon).exec()


def warn(parent: QWidget, text: str) -> None:
    message_box(parent, text, QMessageBox.Icon.Warning).exec()


def choose(parent: QWidget, text: str, *answers: str, safe: bool = False) -> str | None:
    """One of `answers`, or None on Cancel. Enter gives the first if that is `safe`, and otherwise cancels."""
    box = message_box(parent, text, QMessageBox.Icon.Warning)
    buttons = {answer: box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers}
    cancel = box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole)
    box.setDefaultButton(buttons[answers[0]] if safe else cancel)
    clicked: list[object] = []
    box.buttonClicked.connect(clicked.append)
    box.exec()
    return next((answer for answer, button in buttons.items() if button in clicked), None)


def may_keep_private(parent: QWidget, path: Path, originals: Sequence[Path] = ()) -> bool:
    """Whether a private file would lie apart from the exports, or the user insists."""
    from guise.core.export.gate import among_exports

    warning = among_exports(path, originals)
    return not warning or bool(choose(parent, warning, "Save it there anyway"))


class FileChooser:
    """File dialogs that each start where the last one for the same purpose ended."""

    def __init__(self, parent: QWidget, preferences: Preferences) -> None:
        self._parent, self._preferences = parent, preferences

    def start(self, purpose: str = "") -> Path:
        pictures = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.PicturesLocation)
        known = (self._preferences.get(f"folders/{purpose}"), pictures)
        return next((Path(name) for name in known if name and Path(name).is_dir()), Path.home())

    def remember(self, purpose: str, folder: Path) -> None:
        self._preferences.set(f"folders/{purpose}", folder)

    def files(self, purpose: str, title: str) -> list[Path]:
        return self._run(purpose, QFileDialog.FileMode.ExistingFiles, title, "")

    def file(self, purpose: str, title: str, filters: str = "") -> Path | None:
        return next(iter(self._run(purpose, QFileDialog.FileMode.ExistingFile, title, filters)), None)

    def folder(self, purpose: str, title: str) -> Path | None:
        return next(iter(self._run(purpose, QFileDialog.FileMode.Directory, title, "")), None)

    def new_file(
        self, purpose: str, title: str, filters: str, suggestion: Path, *, confirm: bool = True
    ) -> Path | None:
        chosen = self._run(purpose, QFileDialog.FileMode.AnyFile, title, filters, suggestion, confirm=confirm)
        return next(iter(chosen), None)

    def _run(
        self,
        purpose: str,
        mode: QFileDialog.FileMode,
        title: str,
        filters: str,
        suggestion: Path | None = None,
        *,
        confirm: bool = True,
    ) -> list[Path]:
        dialog = QFileDialog(self._parent, title, str(self.start(purpose)), filters)
        dialog.setFileMode(mode)
        if suggestion:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not confirm)
            dialog.setDefaultSuffix(suggestion.suffix)
            dialog.selectFile(str(suggestion))
        paths = [Path(name) for name in dialog.selectedFiles()] if dialog.exec() else []
        dialog.deleteLater()
        if paths:
            self.remember(purpose, paths[0].parent)
        return paths
