"""Asking what to put in an exported template, and where."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QRadioButton, QWidget

from guise import GuiseError, wording
from guise.gui.dialogs import ask
from guise.gui.dialogs.base import Dialog
from guise.gui.labels import plain_label
from guise.scoring import Scores


class ExportDialog(Dialog):
    """Saves the template that `scores` holds, whatever the panel has moved on to since."""

    def __init__(self, scores: Scores, parent: QWidget) -> None:
        about = f"The file holds z_ind, which still identifies the face. {wording.SCOPE}"
        super().__init__(parent, "Export template", about)
        self._scores = scores
        edited, self.original = QRadioButton("The edited face"), QRadioButton("The original face")
        edited.setChecked(True)
        self.extras = {
            "template": QCheckBox("Add the plain template (undoes the suppression)"),
            "z_dep": QCheckBox("Add the gendered part, z_dep (undoes the suppression)"),
        }
        self._problem = plain_label(role="danger", wrap=True)
        self.add_parts(edited, self.original, *self.extras.values(), self._problem)
        self.finish("Save…")

    def accept(self) -> None:
        name, _ = QFileDialog.getSaveFileName(
            self, "Export template", "template.npz", "NumPy archive (*.npz)"
        )
        if not name or self._scores.suppressor is None:
            return
        path = Path(name if name.lower().endswith(".npz") else f"{name}.npz")
        if path != Path(name) and path.exists():  # the file dialog asked about another name
            self._problem.setText(f"{path.name} exists. Choose it by its full name to replace it.")
            return
        if not ask.may_keep_private(self, path):
            return
        include = [key for key, box in self.extras.items() if box.isChecked()]
        try:
            self._scores.save_template(path, original=self.original.isChecked(), include=include)
        except GuiseError as error:
            self._problem.setText(str(error))
        else:
            super().accept()
