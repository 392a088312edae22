"""Where and how to export."""

import os
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from guise import Risk
from guise.core.export.job import MOST_CHARACTERS
from guise.core.export.project import ExportChoice
from guise.core.export.report import counted
from guise.core.media.formats import DEFAULT_QUALITY, FORMATS, PHOTO_SUFFIXES
from guise.gui.dialogs.ask import FileChooser
from guise.gui.dialogs.base import Dialog
from guise.gui.labels import plain_label
from guise.gui.state import export_plan
from guise.gui.state.picture import Picture
from guise.gui.widgets.segments import Segments

_FORMAT_NAMES = {"JPEG": "JPEG", "PNG": "PNG", "WEBP": "WebP", "HEIF": "HEIC", "AVIF": "AVIF", "TIFF": "TIFF"}
_HINTS = {
    "label": "A line drawn on each picture, such as: Faces altered to protect identities",
    "caption": "Stored in the file, for picture desks",
    "credit": "Stored in the file",
}


def _text(name: str, text: str) -> QLineEdit:
    field = QLineEdit(text, placeholderText=_HINTS[name], maxLength=MOST_CHARACTERS[name])
    field.setAccessibleName(name.title())
    field.home(False)
    return field


def _option(text: str, tip: str, checked: bool) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(tip)
    box.setChecked(checked)
    return box


class ExportDialog(Dialog):
    """`last` gives the starting values. `file` is suggested for one picture, and `folder` for all."""

    def __init__(
        self,
        parent: QWidget,
        chooser: FileChooser,
        current: Picture,
        pictures: Sequence[Picture],
        *,
        everything: bool,
        file: Path,
        folder: Path,
        last: ExportChoice,
        people: Sequence[str],
    ) -> None:
        super().__init__(parent, "Export")
        self.column.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)  # it follows the warnings
        self._chooser, self._people = chooser, people
        self._sets = {"one": [current], "all": list(pictures)}
        self._places = {"one": file, "all": folder}
        self._which = "all" if everything and len(pictures) > 1 else "one"
        choices = {"one": ("This picture", ""), "all": (f"All {counted(len(pictures), 'picture')}", "")}
        self.which = Segments("Export", choices)
        self.which.chosen.connect(self._switch)
        self.place = QLineEdit(str(self._places[self._which]))
        self.place.setAccessibleName("Save to")
        self.place.setMinimumWidth(500)
        self.place.textChanged.connect(self._follow_name)
        browse = QPushButton("Choose…")
        browse.setAutoDefault(False)
        browse.clicked.connect(self._browse)
        self.format = QComboBox()
        self.format.setAccessibleName("Format")
        self.format.addItem("Same as the original", None)
        for name, label in _FORMAT_NAMES.items():
            self.format.addItem(label, FORMATS[name].suffixes[0])
        self.format.setCurrentIndex(self.format.findData(last.suffix) if last.suffix else 0)
        self.format.activated.connect(self._follow_format)
        self.quality = QSpinBox(minimum=0, maximum=100, value=last.quality or 0)
        self.quality.setSpecialValueText("Auto")
        self.quality.setWrapping(True)  # one step down from Auto is the best
        self.quality.setAccessibleName("Quality")
        self.quality.setToolTip(
            f"For lossy formats. Auto is about the original's, or {DEFAULT_QUALITY} in another format."
        )
        self.rename = _option(
            "Neutral file names (0001, 0002…)",
            "A name often identifies. A private table of old and new names is saved beside the folder.",
            last.rename,
        )
        self.copy_faceless = _option(
            "Include pictures with no face found",
            "They are saved unaltered, so look at each one first",
            False,
        )
        self.keep_credits = _option(
            "Keep the date and copyright",
            "Place, camera and thumbnails are always removed",
            last.keep_credits,
        )
        self.reversible = _option(
            "Reversible, with a recovery file",
            "It is encrypted. Whoever has that file and your key can put the original faces back",
            last.reversible,
        )
        self.disclose = _option(
            "Say in the file that it was altered",
            "IPTC's digital source type, which picture desks and platforms read",
            last.disclose,
        )
        self.review = _option(
            "Save a review sheet (private)",
            "One page with every face before and after, saved beside the folder. It shows the real faces.",
            last.review,
        )
        self.summary = _option(
            "Save a summary (publishable)",
            "The method, settings, counts and limits, with no name or picture",
            last.summary,
        )
        self.texts = {name: _text(name, getattr(last, name)) for name in _HINTS}
        self.notes = QFrame()
        self.notes.setProperty("role", "card")
        QVBoxLayout(self.notes).setSpacing(4)
        self._lay_out(browse)
        self.which.setVisible(len(pictures) > 1)
        self.go = self.finish("Export")
        self._switch(self._which)
        self.go.setFocus()

    def _lay_out(self, browse: QPushButton) -> None:
        place, encoding, form, ticks = QHBoxLayout(), QHBoxLayout(), QFormLayout(), QHBoxLayout()
        place.addWidget(self.place, 1)
        place.addWidget(browse)
        encoding.addWidget(self.format, 1)
        encoding.addSpacing(8)
        encoding.addWidget(plain_label("Quality"))
        encoding.addWidget(self.quality)
        form.setSpacing(8)
        form.addRow("Save to", place)
        form.addRow("Format", encoding)
        for name, field in self.texts.items():
            form.addRow(name.title(), field)
        for boxes in (
            (self.disclose, self.rename, self.keep_credits, self.copy_faceless),
            (self.review, self.summary, self.reversible),
        ):
            ticks.addLayout(column := QVBoxLayout(), 1)
            column.setSpacing(6)
            for box in boxes:
                column.addWidget(box)
            column.addStretch()
        self.column.addWidget(self.which)
        self.column.addLayout(form)
        self.column.addLayout(ticks)
        self.column.addWidget(self.notes)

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
        return ExportChoice(
            self.target,
            self.format.currentData(),
            self.quality.value() or None,
            rename=self.rename.isChecked() and self.several,
            review=self.review.isChecked() and self.several,
            keep_credits=self.keep_credits.isChecked(),
            copy_faceless=self.copy_faceless.isChecked(),
            reversible=self.reversible.isChecked(),
            disclose=self.disclose.isChecked(),
            summary=self.summary.isChecked(),
            label=self.texts["label"].text().strip(),
            caption=self.texts["caption"].text().strip(),
            credit=self.texts["credit"].text().strip(),
        )

    def _switch(self, which: str) -> None:
        self._places[self._which], self._which = self.target, which
        self.which.show_value(which)
        self.place.setText(str(self._places[which]))
        self._follow_name()
        self.rename.setVisible(self.several)
        self.review.setVisible(self.several)
        self.copy_faceless.setVisible(any(map(export_plan.is_faceless, self.pictures)))
        layout = self.notes.layout()
        assert layout is not None
        for label in self.notes.findChildren(QWidget):
            label.setParent(None)
        warnings = export_plan.warnings(self.pictures, self._people)
        for text, tone in warnings:
            layout.addWidget(plain_label(text, tone, wrap=True))
        self.notes.setVisible(bool(warnings))
        self.go.setText("Export anyway" if export_plan.risk_of(self.pictures) >= Risk.DOUBT else "Export")

    def _follow_name(self) -> None:
        """For one picture, the name's suffix decides the format."""
        self.go.setEnabled(bool(self.place.text().strip()))
        if not self.several and (format := PHOTO_SUFFIXES.get(self.target.suffix.lower())):
            own = format is PHOTO_SUFFIXES.get(self.pictures[0].path.suffix.lower())
            self.format.setCurrentIndex(0 if own else max(0, self.format.findData(format.suffixes[0])))
        self._show_quality()

    def _follow_format(self) -> None:
        suffix, place = self.format.currentData() or self.pictures[0].path.suffix, self.target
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
