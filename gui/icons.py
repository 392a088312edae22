"""Icons, drawn in one grey that reads on both themes."""

from PySide6.QtGui import QIcon

from assets import FOLDER


def icon(name: str) -> QIcon:
    """One of assets/icons."""
    return QIcon(str(FOLDER / "icons" / f"{name}.svg"))


def application_icon() -> QIcon:
    return QIcon(str(FOLDER / "icon.svg"))
