"""Where and how to export a video, and what the export did."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from guise import GuiseError, Outcome, UsageError
from guise.core.export.job import MOST_CHARACTERS
from guise.core.export.report import Entry, counted
from guise.core.media.video.copy import VOICE_NOTES
from guise.core.media.video.export import (
    DEFAULT_VIDEO_QUALITY,
    VIDEO_SUFFIXES,
    Span,
    VideoExport,
    check_video_name,
    parse_span,
    suffix_for,
)
from guise.gui.dialogs.ask import FileChooser
from guise.gui.dialogs.base import Dialog
from guise.gui.labels import plain_label, set_role
from guise.gui.state.wording import status_of
from guise.gui.theme import colour
from guise.gui.video.bars import show_sound, sound_menu

_CODECS = {
    None: "Automatic, by the file's name",
    "h264": "H.264: plays anywhere, if in 8 bits",
    "hevc": "HEVC: smaller, with 10 bits and HDR",
    "prores": "ProRes 422: for an editing program",
    "ffv1": "FFV1: lossless",
}
_FILTERS = f"Videos ({' '.join('*' + suffix for suffix in VIDEO_SUFFIXES)})"
_WIDTH = 620  # pixels
_MOST_ROWS = 8


def _row(*widgets: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    for widget in widgets:
        row.addWidget(widget, isinstance(widget, QLineEdit))
    return row


def _tick(words: str, *, checked: bool) -> QCheckBox:
    box = QCheckBox(words)
    box.setChecked(checked)
    return box


def _exactly(seconds: float) -> str:
    minutes, thousandths = divmod(round(seconds * 1000), 60_000)
    return f"{minutes}:{thousandths / 1000:06.3f}"


class VideoExportDialog(Dialog):
    """`marked` is offered as the part to keep. `exposed` names who stays recognisable."""

    def __init__(
        self,
        parent: QWidget,
        chooser: FileChooser,
        place: Path,
        export: VideoExport,
        label: str,
        *,
        marked: Span | None,
        seconds: float,
        has_sound: bool,
        exposed: str,
    ) -> None:
        super().__init__(parent, "Export the video")
        self._chooser, self._export, self._has_sound = chooser, export, has_sound
        self.setMinimumWidth(_WIDTH)
        self.place, browse = QLineEdit(str(place)), QPushButton("Choose…", autoDefault=False)
        self.codec = QComboBox()
        for codec, words in _CODECS.items():
            self.codec.addItem(words, codec)
        self.codec.setCurrentIndex(list(_CODECS).index(export.codec))
        self.quality = QSpinBox(minimum=1, maximum=100, value=export.quality or DEFAULT_VIDEO_QUALITY)
        self.sdr = _tick("8 bits, without HDR", checked=export.sdr)
        self._span = start, end = marked or export.trim or (0, math.inf)
        self.trim = _tick("Only from", checked=bool(marked or export.trim))
        self.start, self.end = QLineEdit(_exactly(start)), QLineEdit(_exactly(min(end, seconds)))
        self.sound = sound_menu()
        show_sound(self.sound, export)
        self.matte = _tick(
            "Also save a matte: white where the picture was changed", checked=bool(export.matte)
        )
        self.label = QLineEdit(
            label, maxLength=MOST_CHARACTERS["label"], placeholderText="A line on the picture"
        )
        self.note = plain_label(wrap=True)
        form = QFormLayout()
        form.addRow("Save as", _row(self.place, browse))
        form.addRow("Part", _row(self.trim, self.start, plain_label("to"), self.end))
        form.addRow("Codec", self.codec)
        form.addRow("Quality", _row(self.quality, self.sdr))
        form.addRow("Sound", self.sound)
        form.setRowVisible(self.sound, has_sound)
        form.addRow("Matte", self.matte)
        form.addRow("Label", self.label)
        self.column.addLayout(form)
        if exposed:
            self.column.addWidget(plain_label(f"Left recognisable: {exposed}.", "chosen", wrap=True))
        self.column.addWidget(self.note)
        self._accept = self.finish("Export")
        browse.clicked.connect(self._browse)
        self.codec.activated.connect(self._suit_name)
        for name, field in (("Save as", self.place), ("In point", self.start), ("Out point", self.end)):
            field.setAccessibleName(name)
            field.textChanged.connect(self._show)
        for signal in (self.codec.currentIndexChanged, self.sound.currentIndexChanged, self.trim.toggled):
            signal.connect(self._show)
        self._show()

    @property
    def output(self) -> Path:
        return Path(self.place.text().strip()).expanduser()

    @property
    def export(self) -> VideoExport:
        """Raises UsageError while a field is wrong."""
        output, codec, trim = self.output, self.codec.currentData(), None
        check_video_name(output, codec)
        if not output.is_absolute():
            raise UsageError("Give the whole path, with its folder.")
        if self.trim.isChecked():
            trim = parse_span(f"{self.start.text()}-{self.end.text()}")
            if not (self.start.isModified() or self.end.isModified()):
                trim = self._span  # unrounded
        return replace(
            self._export,
            trim=trim,
            codec=codec,
            quality=self.quality.value(),
            sdr=self.sdr.isChecked(),
            sound=self.sound.currentData(),
            matte=output.with_stem(f"{output.stem}-matte") if self.matte.isChecked() else None,
        )

    def _show(self) -> None:
        for field in (self.start, self.end):
            field.setEnabled(self.trim.isChecked())
        self.quality.setEnabled(self.codec.currentData() != "ffv1")
        try:
            export, problem = self.export, ""
        except GuiseError as error:
            export, problem = self._export, str(error)
        warning = VOICE_NOTES[export.voices] if export.voices in ("spans", "keep") else ""
        self.note.setText(problem or warning * self._has_sound)
        set_role(self.note, "danger" if problem else "warning")
        self._accept.setEnabled(not problem)

    def _suit_name(self) -> None:
        if self.output.name:
            self.place.setText(
                str(self.output.with_suffix(suffix_for(self.codec.currentData(), self.output.suffix)))
            )

    def _browse(self) -> None:
        if place := self._chooser.new_file("export", "Export as", _FILTERS, self.output, confirm=False):
            self.place.setText(str(place))


class VideoSummary(Dialog):
    """`picked` is the person whom the user asked to see, if any."""

    def __init__(
        self, parent: QWidget, entry: Entry, matte: Path | None, name_of: Callable[[int], str]
    ) -> None:
        super().__init__(parent, "Export finished")
        assert entry.output is not None
        self.picked: int | None = None
        self.setMinimumWidth(_WIDTH + 200)
        masks = f", with {counted(len(entry.regions), 'mask')}" if entry.regions else ""
        saved = f"Saved {entry.output.name}: {entry.details['seconds']:.1f} s{masks}."
        saved += f" Its matte is {matte.name}." if matte else ""
        self.column.addWidget(plain_label(saved, "heading", wrap=True))
        self._faces = sorted(entry.faces, key=lambda face: -face.risk)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setAccessibleName("People in the export")
        self.list.setHeaderLabels(["Person", "Result", "Frames"])
        for face in self._faces:
            status = status_of(face)
            if face.details["frames"].get("dismissed") and status.tone != "danger":
                status = replace(status, word=f"{status.word}, and partly unchanged", tone="warning")
            item = QTreeWidgetItem(
                self.list, [name_of(face.details["person"]), status.word, _frames_of(face)]
            )
            item.setForeground(1, colour(status.tone))
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.itemActivated.connect(self._pick)
        rows = min(len(self._faces), _MOST_ROWS) + 1
        self.list.setFixedHeight(self.list.header().sizeHint().height() + rows * self.list.sizeHintForRow(0))
        self.column.addWidget(self.list)
        self.list.setVisible(bool(self._faces))
        if concerns := entry.concerns:
            self.column.addWidget(plain_label(f"Needs a look: {'; '.join(concerns)}.", "warning", wrap=True))
        reminder = (
            "Hair, body, walk, clothes and place are unchanged. Watch the export before you publish it."
        )
        left = f"Dismissed, and left unchanged: {counted(len(entry.dismissed), 'detection')}."
        notes = [*[left] * bool(entry.dismissed), *entry.notes, reminder]
        self.column.addWidget(plain_label("\n".join(notes), "muted", wrap=True))
        show = self.buttons.addButton("Show folder", QDialogButtonBox.ButtonRole.ActionRole)
        folder = QUrl.fromLocalFile(entry.output.parent)
        show.clicked.connect(lambda: QDesktopServices.openUrl(folder))
        self.finish("Done", cancel=False).setFocus()

    def _pick(self, item: QTreeWidgetItem) -> None:
        self.picked = self._faces[self.list.indexOfTopLevelItem(item)].details["person"]
        self.accept()


def _frames_of(face: Outcome) -> str:
    counts = ", ".join(f"{count} {action}" for action, count in face.details["frames"].items() if count)
    return counts + (f"; {face.checks} checked as saved" if face.checks else "")
