"""Icons, drawn in one grey that reads on both themes."""

import functools

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap

from guise.assets import FOLDER

_FADED_SIDE = 54  # pixels: the toolbar's icons on the densest screens
_FADED = 0.35  # opacity


@functools.cache
def icon(name: str) -> QIcon:
    """One of assets/icons. Qt would only grey it when disabled, and it is grey already."""
    drawn, faded = QIcon(str(FOLDER / "icons" / f"{name}.svg")), QPixmap(_FADED_SIDE, _FADED_SIDE)
    faded.fill(Qt.GlobalColor.transparent)
    with QPainter(faded) as painter:
        painter.setOpacity(_FADED)
        drawn.paint(painter, faded.rect())
    both = QIcon(drawn.pixmap(_FADED_SIDE))
    both.addPixmap(faded, QIcon.Mode.Disabled)
    return both


def application_icon() -> QIcon:
    return QIcon(str(FOLDER / "icon.svg"))
