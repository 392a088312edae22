"""The row of the most used commands."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPushButton, QSizePolicy, QToolBar, QToolButton, QWidget

from guise.gui.actions import Actions
from guise.gui.icons import icon
from guise.gui.widgets.segments import Segments

_VIEWS = {
    "pair": ("Before and after", "Both pictures (Ctrl+1)"),
    "split": ("Split", "One picture with a line to drag (Ctrl+2)"),
    "result": ("After", "The result alone (Ctrl+3)"),
}


class Toolbar(QToolBar):
    def __init__(self, actions: Actions) -> None:
        super().__init__("Tools")
        self.setMovable(False)
        self.setIconSize(QSize(18, 18))
        self.toggleViewAction().setVisible(False)
        self.views = Segments("View", _VIEWS)
        self.compare = QToolButton()
        self.compare.setIcon(icon("compare"))
        self.compare.setAccessibleName("Hold to see the original")
        self.compare.setToolTip("Hold to see the original (or hold C)")
        self.export = QPushButton("Export…")
        self.export.setProperty("role", "primary")
        self._actions, self._exporting = actions, actions.export
        self.export.clicked.connect(lambda: self._exporting.trigger())
        actions.export.enabledChanged.connect(self.export.setEnabled)
        self._add_named(actions.open)
        self._add_named(actions.camera)
        self._close = self._add_named(actions.close)
        self.addSeparator()
        self.addActions([actions.undo, actions.redo])
        self.addSeparator()
        self._add_named(actions.add_face)
        self.addSeparator()
        self.addWidget(self.views)
        self.addWidget(self.compare)
        self.addSeparator()
        self.addActions([actions.zoom_out, actions.zoom_in, actions.fit])
        self._add_space()
        for action in (actions.doubtful, actions.review):  # only there while there is something to do
            action.enabledChanged.connect(self._add_named(action).setVisible)
        self._add_space(8)
        self.addWidget(self.export)

    def show_for(self, pictures: int) -> None:
        """A video counts as no picture, and gets a button that leads back to them."""
        self._exporting = self._actions.export_all if pictures > 1 else self._actions.export
        self.export.setText("Export all…" if pictures > 1 else "Export…")
        self.export.setToolTip(self._exporting.toolTip())
        self.views.setEnabled(pictures > 0)
        self._close.setVisible(pictures == 0)

    def _add_named(self, action: QAction) -> QAction:
        """Returns what shows and hides the button."""
        button = QToolButton()
        button.setDefaultAction(action)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        return self.addWidget(button)

    def _add_space(self, width: int | None = None) -> None:
        space = QWidget()
        space.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        if width:
            space.setFixedWidth(width)
        self.addWidget(space)
