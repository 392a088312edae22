"""What an export did, and what needs a look."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialogButtonBox, QTreeWidget, QTreeWidgetItem, QWidget

from gui.dialogs.base import Dialog
from gui.labels import plain_label, plain_tooltip


class SummaryDialog(Dialog):
    """`rows` are file names with their concerns. `picked` is the row that the user asked to see, if any."""

    def __init__(self, parent: QWidget, text: str, rows: Sequence[tuple[str, str]], folder: Path) -> None:
        super().__init__(parent, "Export finished", text)
        self.picked: int | None = None
        self.list = QTreeWidget()
        if rows:
            self.resize(720, 440)
            self.list.setAccessibleName("Files that need a look")
            self.list.setHeaderLabels(["Picture", "Needs a look"])
            self.list.setRootIsDecorated(False)
            self.list.setColumnWidth(0, 190)
            for name, concerns in rows:
                item = QTreeWidgetItem(self.list, [name, concerns])
                item.setToolTip(0, plain_tooltip(name))
                item.setToolTip(1, plain_tooltip(concerns))
            self.list.itemActivated.connect(self._pick)
            self.column.addWidget(self.list, 1)
            self.column.addWidget(plain_label("Double-click a row to go to its picture.", "muted"))
        reminder = "Hair, body, clothes and place are unchanged, and can still identify someone."
        self.column.addWidget(plain_label(reminder, "muted", wrap=True))
        show = self.buttons.addButton("Show folder", QDialogButtonBox.ButtonRole.ActionRole)
        show.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(folder)))
        self.finish("Done", cancel=False)

    def _pick(self, item: QTreeWidgetItem) -> None:
        self.picked = self.list.indexOfTopLevelItem(item)
        self.accept()
