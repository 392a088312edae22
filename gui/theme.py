"""The light and dark colours, and the style sheet that they fill."""

from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from guise.assets import FOLDER

THEMES = ("system", "light", "dark")

# Light, then dark. Colours of text reach the WCAG contrast of 4.5 on `surface` and `raised`.
_COLOURS = {
    "text": ("#1c2029", "#e8eaef"),
    "muted": ("#5c6575", "#9ba3b2"),
    "faint": ("#a6adba", "#5b6270"),
    "accent": ("#4b50d6", "#949bff"),
    "primary": ("#4b50d6", "#585ee6"),
    "good": ("#0e7550", "#4fd1a0"),
    "chosen": ("#08699e", "#62c2f5"),
    "warning": ("#935700", "#f3b64e"),
    "danger": ("#c0262f", "#ff8085"),
    "surface": ("#f7f8fa", "#1e2027"),
    "raised": ("#ffffff", "#282b34"),
    "knob": ("#ffffff", "#434857"),
    "canvas": ("#e4e7ec", "#121318"),
    "border": ("#d9dde4", "#353944"),
    "track": ("#ccd1db", "#454a58"),
    "hover": ("#e9ebf0", "#2c2f39"),
    "tint": ("#e2e3fb", "#33365c"),
}
_ROLES = {
    QPalette.ColorRole.Window: "surface",
    QPalette.ColorRole.WindowText: "text",
    QPalette.ColorRole.Base: "raised",
    QPalette.ColorRole.AlternateBase: "surface",
    QPalette.ColorRole.Text: "text",
    QPalette.ColorRole.PlaceholderText: "muted",
    QPalette.ColorRole.Button: "raised",
    QPalette.ColorRole.ButtonText: "text",
    QPalette.ColorRole.Highlight: "tint",
    QPalette.ColorRole.HighlightedText: "text",
    QPalette.ColorRole.Accent: "accent",
    QPalette.ColorRole.Link: "accent",
    QPalette.ColorRole.Mid: "border",
}
_DIMMED = (QPalette.ColorRole.WindowText, QPalette.ColorRole.Text, QPalette.ColorRole.ButtonText)


def colour(name: str, *, dark: bool = False) -> QColor:
    """A colour of the theme in use, or of the `dark` one. Ask at paint time, since the theme can change."""
    return QColor(_COLOURS[name][dark or QApplication.palette().window().color().lightnessF() < 0.5])


def apply_theme(name: str) -> None:
    """Style the whole application as one of `THEMES`."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = name == "dark" or (name == "system" and system_is_dark)
    colours = {key: pair[dark] for key, pair in _COLOURS.items()}
    palette = QPalette(QColor(colours["raised"]), QColor(colours["surface"]))
    for role, key in _ROLES.items():
        palette.setColor(role, QColor(colours[key]))
    for role in _DIMMED:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colours["faint"]))
    application.setPalette(palette)
    sheet = Template((FOLDER / "style.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(colours, icons=(FOLDER / "icons").as_posix()))
