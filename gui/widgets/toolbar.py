"""The row of the most used commands."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPushButton, QSizePolicy, QToolBar, QWidget

from guise.gui.actions import Actions
from guise.gui.labels import plain_label
from guise.gui.parts import SPRING, column, flat_button, frame, named, row
from guise.gui.widgets.segments import Segments

_PAGES = {
    "pictures": ("Pictures", "Edit one picture at a time (G)"),
    "people": ("People", "Everyone in the open pictures: name, spare or cover them (W)"),
    "review": ("Review", "Every face before and after, those that need a look first (D)"),
}
_VIEWS = {
    "pair": ("Both", "Before and after (Ctrl+1)"),
    "split": ("Split", "One picture with a line to drag (Ctrl+2)"),
    "result": ("After", "The result alone (Ctrl+3)"),
}
_RULE = None


def _bar(*parts: QAction | QWidget | None) -> QToolBar:
    bar = QToolBar(iconSize=QSize(18, 18), toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    for part in parts:
        if part is _RULE:
            bar.addSeparator()
        elif isinstance(part, QAction):
            bar.addAction(part)
        else:
            bar.addWidget(part)
    return bar


class Toolbar(QWidget):
    """In a narrow window the canvas's tools give way, and Export stays."""

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.pages, self.views = Segments("Show", _PAGES), Segments("View", _VIEWS)
        hold = "Hold to see the original"
        self.compare = named(flat_button(picture="compare"), hold, f"{hold} (or hold C)")
        self.export = QPushButton()
        self.export.setProperty("role", "primary")
        self._actions, self._exporting = actions, actions.export
        self.export.clicked.connect(lambda: self._exporting.trigger())
        actions.export.enabledChanged.connect(self.export.setEnabled)
        shapes = [actions.tools[shape] for shape in ("box", "ellipse", "brush")]
        zooms = actions.zoom_out, actions.zoom_in, actions.fit
        for action in (actions.undo, actions.redo, *shapes, *zooms):
            action.setPriority(QAction.Priority.LowPriority)  # which hides its text
        hide = plain_label("Hide", "muted")
        hide.setContentsMargins(8, 0, 2, 0)
        self._close = _bar(actions.close)
        self._for_canvas = _bar(
            _RULE, actions.add_face, hide, *shapes, _RULE, self.views, self.compare, _RULE, *zooms
        )
        history = _bar(_RULE, actions.undo, actions.redo, _RULE)
        first = _bar(actions.open, actions.camera), self._close, history, self.pages
        for part in first:
            part.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        line = row(*first, self._for_canvas, SPRING, self.export, margins=(8, 5, 8, 7), gap=2)
        column(line, frame("rule"), on=self, gap=0)

    def show_for(self, pictures: int, page: str, *, film: bool = False) -> None:
        """A video counts as no picture, and gets a button that leads back to them."""
        self._exporting = self._actions.export_all if pictures > 1 else self._actions.export
        self.export.setText("Export all…" if pictures > 1 else "Export…")
        self.export.setToolTip(self._exporting.toolTip())
        self.pages.show_value(page)
        self.pages.setVisible(pictures > 0)
        self._close.setVisible(pictures == 0)
        self._for_canvas.setVisible(film or (pictures > 0 and page != "people"))
