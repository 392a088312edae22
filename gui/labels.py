"""Text that stays text. Qt would read markup in a file name as rich text, and an ampersand as a mnemonic."""

import html

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget


def set_role(widget: QWidget, role: str | None) -> None:
    """Give a widget one of the style sheet's roles, such as `heading`, `muted` or `warning`."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def plain_label(text: str = "", role: str | None = None, *, wrap: bool = False) -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    label.setWordWrap(wrap)
    label.setProperty("role", role)
    return label


def plain_tooltip(text: str) -> str:
    """Tooltips have no plain mode, so the text is escaped into a rich one."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>'


def plain_menu_text(text: str) -> str:
    return text.replace("&", "&&").replace("\t", " ")
