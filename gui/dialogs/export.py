"""Where and how to export."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from guise import Risk
from guise.core.export.job import MOST_CHARACTERS
from guise.core.export.project import ExportChoice
from guise.core.export.report import counted
from guise.core.media.photo.formats import DEFAULT_QUALITY, FORMATS, PHOTO_SUFFIXES
from guise.gui.dialogs.ask import FileChooser
from guise.gui.dialogs.base import Dialog
from guise.gui.labels import plain_label
from guise.gui.parts import SPRING, button, column, frame, named, row
from guise.gui.state import export_plan
from guise.gui.state.picture import Picture
from guise.gui.widgets.segments import Segments

_FORMAT_NAMES = {"JPEG": "JPEG", "PNG": "PNG", "WEBP": "WebP", "HEIF": "HEIC", "AVIF": "AVIF", "TIFF": "TIFF"}
_TICKS = {
    "disclose": (
        "Say in the file that it was altered",
        "IPTC's digital source type, which picture desks and platforms read",
    ),
    "rename": (
        "Neutral file names (0001, 0002…)",
        "A name often identifies. A private table of old and new names is saved beside the folder.",
    ),
    "keep_credits": ("Keep the date and copyright", "Place, camera and thumbnails are always removed"),
    "copy_faceless": (
        "Include pictures with no face found",
        "They are saved unaltered, so look at each one first",
    ),
    "review": (
        "Save a review sheet (private)",
        "One page with every face before and after, saved beside the folder. It shows the real faces.",
    ),
    "summary": (
        "Save a summary (publishable)",
        "The method, settings, counts and limits, with no name or picture",
    ),
    "reversible": (
        "Reversible, with a recovery file",
        "It is encrypted. Whoever has that file and your key can put the original faces back",
    ),
}
_IN_FIRST_COLUMN = 4
_FOR_A_FOLDER = ("rename", "review")
_HINTS = {
    "label": "A line drawn on each picture, such as: Faces altered to protect identities",
    "caption": "Stored in the file, for picture desks",
    "credit": "Stored in the file",
}


def _text(name: str, text: str) -> QLineEdit:
    field = QLineEdit(text, placeholderText=_HINTS[name], maxLength=MOST_CHARACTERS[name])
    field.home(False)
    return named(field, name.title())


def _option(text: str, tip: str, checked: bool) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(tip)
    box.setChecked(checked)
    return box


class ExportDialog(Dialog):
    """`last` gives the starting values. `file` is suggested for one picture, and `folder` for all.

    `own_suffix` is that of the `current` picture's format, or of the nearest that can be written.
    """

    def __init__(
        self,
        parent: QWidget,
        chooser: FileChooser,
        current: Picture,
        pictures: Sequence[Picture],
        *,
        everything: bool,
        file: Path,
        own_suffix: str,
        folder: Path,
        last: ExportChoice,
        people: Sequence[str],
    ) -> None:
        super().__init__(parent, "Export")
        self.column.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)  # it follows the warnings
        self._chooser, self._people, self._own_suffix = chooser, people, own_suffix
        self._sets = {"one": [current], "all": list(pictures)}
        self._places = {"one": file, "all": folder}
        self._which = "all" if everything and len(pictures) > 1 else "one"
        choices = {"one": ("This picture", ""), "all": (f"All {counted(len(pictures), 'picture')}", "")}
        self.which = Segments("Export", choices)
        self.which.chosen.connect(self._switch)
        self.place = named(QLineEdit(str(self._places[self._which])), "Save to")
        self.place.setMinimumWidth(500)
        self.place.textChanged.connect(self._follow_name)
        self.format = named(QComboBox(), "Format")
        self.format.addItem("Same as the original", None)
        for name, label in _FORMAT_NAMES.items():
            self.format.addItem(label, FORMATS[name].suffixes[0])
        self.format.setCurrentIndex(self.format.findData(last.suffix) if last.suffix else 0)
        self.format.activated.connect(self._follow_format)
        auto = f"For lossy formats. Auto is about the original's, or {DEFAULT_QUALITY} in another format."
        self.quality = named(QSpinBox(minimum=0, maximum=100, value=last.quality or 0), "Quality", auto)
        self.quality.setSpecialValueText("Auto")
        self.quality.setWrapping(True)  # one step down from Auto is the best
        self.ticks = {name: _option(*words, getattr(last, name)) for name, words in _TICKS.items()}
        self.texts = {name: _text(name, getattr(last, name)) for name in _HINTS}
        self.notes = frame("card")
        self._notes = column(on=self.notes, margins=(9, 9, 9, 9), gap=4)
        self._lay_out()
        self.which.setVisible(len(pictures) > 1)
        self.go = self.finish("Export")
        self._switch(self._which)
        self.go.setFocus()

    def _lay_out(self) -> None:
        form, boxes = QFormLayout(), list(self.ticks.values())
        form.setSpacing(8)
        form.addRow("Save to", row(self.place, button("Choose…", step=self._browse), grows=self.place))
        form.addRow("Format", row(self.format, 8, plain_label("Quality"), self.quality, grows=self.format))
        for name, field in self.texts.items():
            form.addRow(name.title(), field)
        ticks = row()
        for half in (boxes[:_IN_FIRST_COLUMN], boxes[_IN_FIRST_COLUMN:]):
            ticks.addLayout(column(*half, SPRING, gap=6), 1)
        self.add_parts(self.which, form, ticks, self.notes)

    @property
    def pictures(self) -> list[Picture]:
        return self._sets[self._which]

    @property
    def several(self) -> bool:
        return self._which == "all"

    @property
    def target(self) -> Path:
        """A place that is not absolute is taken from the suggested one's folder."""
        return self._places[self._which].parent / os.path.expanduser(self.place.text().strip())  # noqa: PTH111

    @property
    def choice(self) -> ExportChoice:
        fields: dict[str, Any] = {name: field.text().strip() for name, field in self.texts.items()}
        for name, box in self.ticks.items():
            fields[name] = box.isChecked() and (self.several or name not in _FOR_A_FOLDER)
        return ExportChoice(self.target, self.format.currentData(), self.quality.value() or None, **fields)

    def _switch(self, which: str) -> None:
        self._places[self._which], self._which = self.target, which
        self.which.show_value(which)
        self.place.setText(str(self._places[which]))
        self._follow_name()
        for name in _FOR_A_FOLDER:
            self.ticks[name].setVisible(self.several)
        self.ticks["copy_faceless"].setVisible(any(picture.faceless for picture in self.pictures))
        for label in self.notes.findChildren(QWidget):
            label.setParent(None)
        warnings = export_plan.warnings(self.pictures, self._people)
        for text, tone in warnings:
            self._notes.addWidget(plain_label(text, tone, wrap=True))
        self.notes.setVisible(bool(warnings))
        self.go.setText("Export anyway" if export_plan.risk_of(self.pictures) >= Risk.DOUBT else "Export")

    def _follow_name(self) -> None:
        """For one picture, the name's suffix decides the format."""
        self.go.setEnabled(bool(self.place.text().strip()))
        if not self.several and (format := PHOTO_SUFFIXES.get(self.target.suffix.lower())):
            own = format is PHOTO_SUFFIXES.get(self._own_suffix)
            self.format.setCurrentIndex(0 if own else max(0, self.format.findData(format.suffixes[0])))
        self._show_quality()

    def _follow_format(self) -> None:
        suffix, place = self.format.currentData() or self._own_suffix, self.target
        if not self.several and place.name:
            self.place.setText(str(place.with_suffix(suffix)))
        self._show_quality()

    def _show_quality(self) -> None:
        suffix = self.format.currentData()
        self.quality.setEnabled(suffix is None or PHOTO_SUFFIXES[suffix].lossy)

    def _browse(self) -> None:
        if self.several:
            self._chooser.remember("export", self.target.parent)
            place = self._chooser.folder("export", "Export into")
        else:
            place = self._chooser.new_file("export", "Export as", "", self.target, confirm=False)
        if place:
            self.place.setText(str(place))
