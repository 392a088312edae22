"""The Help menu's two pages."""

from collections.abc import Iterable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QGridLayout, QMessageBox, QWidget

from guise import __version__
from guise.gui.dialogs.ask import message_box
from guise.gui.dialogs.base import Dialog
from guise.gui.icons import application_icon
from guise.gui.labels import plain_label

_GESTURES = (
    ("Hold to see the original", "C"),
    ("Select a face", "Click"),
    ("Zoom to a face, or back", "Double-click"),
    ("Zoom", "Wheel"),
    ("Pan", "Drag, or arrow keys"),
    ("Draw a box for a face", "Shift+drag"),
    ("Move, resize a region", "Arrows, Shift+arrows"),
    ("Take one of six faces", "1 to 6"),
    ("Pictures, People, Review", "G, W, D"),
    ("Mark as reviewed", "Space"),
    ("Compare: both, split, after", "Ctrl+1, 2, 3"),
    ("Play or pause a video", "Space"),
)


def show_about(parent: QWidget) -> None:
    text = (
        f"Guise {__version__}\n\nControllable face privacy for photos, video and webcams, after Sim and "
        "Zhang's Controllable Face Privacy and the PFRNet of Bortolato and others.\n\n"
        "The sample is NASA's portrait of Eileen Collins, in the public domain."
    )
    box = message_box(parent, text, QMessageBox.Icon.NoIcon)
    box.setIconPixmap(application_icon().pixmap(72, 72))
    box.exec()


def show_keys(parent: QWidget, actions: Iterable[QAction]) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    rows = [(each.objectName(), each.shortcut().toString(native)) for each in actions if each.shortcuts()]
    rows += _GESTURES
    dialog, grid, height = Dialog(parent, "Keyboard and mouse"), QGridLayout(), (len(rows) + 1) // 2
    grid.setHorizontalSpacing(28)
    for index, (name, keys) in enumerate(rows):
        column, row = divmod(index, height)
        grid.addWidget(plain_label(name), row, 2 * column)
        grid.addWidget(plain_label(keys, "muted"), row, 2 * column + 1)
    dialog.column.addLayout(grid)
    dialog.finish("Close", cancel=False)
    dialog.run()
