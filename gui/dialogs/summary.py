"""What an export did, and what needs a look."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QHeaderView,
    QScrollArea,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from guise.gui.dialogs.base import Dialog
from guise.gui.labels import plain_label
from guise.gui.state.export_summary import Row
from guise.gui.state.picture import Picture
from guise.gui.theme import colour

_FEW = 4  # rows
_WIDTH, _MARGINS = 860, 60  # pixels
_MOST_LINES = 10


def _scrolled(text: str) -> QScrollArea:
    """Notes on many files could be taller than the screen."""
    area, label = QScrollArea(widgetResizable=True), plain_label(text, wrap=True)
    label.setAlignment(Qt.AlignmentFlag.AlignTop)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    area.setWidget(label)
    most = _MOST_LINES * label.fontMetrics().lineSpacing()
    area.setFixedHeight(min(label.heightForWidth(_WIDTH - _MARGINS), most) + 4)
    return area


class SummaryDialog(Dialog):
    """`picked` is the picture that the user asked to see, if any."""

    def __init__(
        self, parent: QWidget, text: str, rows: Sequence[Row], folder: Path, pages: Mapping[str, Path]
    ) -> None:
        headline, _, rest = text.partition("\n")
        super().__init__(parent, "Export finished")
        self.column.addWidget(plain_label(headline, "heading", wrap=True))
        if rest:
            self.column.addWidget(_scrolled(rest))
        self.setMinimumWidth(_WIDTH)
        self.picked: Picture | None = None
        self._rows = rows
        self.list = QTreeWidget()
        if rows:
            self.resize(_WIDTH, 600 if len(rows) > _FEW else 400)
            self.list.setAccessibleName("Files that need a look")
            self.list.setHeaderLabels(["Picture", "What happened"])
            self.list.setRootIsDecorated(False)
            self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
            self.column.addWidget(self.list, 1)
            self.list.ensurePolished()  # or the first rows would be measured in another style
            for row in rows:
                item = QTreeWidgetItem(self.list, [str(row.picture.relative), row.concerns])
                item.setForeground(1, colour(row.tone))
            self.list.itemActivated.connect(self._pick)
            self.column.addWidget(plain_label("Double-click a row to go to its picture.", "muted"))
        reminder = "Hair, body, clothes and place are unchanged, and can still identify someone."
        self.column.addWidget(plain_label(reminder, "muted", wrap=True))
        for name, path in {"folder": folder, **pages}.items():
            show = self.buttons.addButton(f"Show {name}", QDialogButtonBox.ButtonRole.ActionRole)
            show.clicked.connect(
                lambda _=False, path=path: QDesktopServices.openUrl(QUrl.fromLocalFile(path))
            )
        self.finish("Done", cancel=False).setFocus()

    def _pick(self, item: QTreeWidgetItem) -> None:
        self.picked = self._rows[self.list.indexOfTopLevelItem(item)].picture
        self.accept()
