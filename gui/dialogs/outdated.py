"""The offer to remove exports that a newer one has outdated."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from guise import GuiseError
from guise.core.export.report import counted
from guise.gui.dialogs import ask

if TYPE_CHECKING:
    from guise.core.export.leftovers import Outdated

_NAMED = 10  # files
_REMOVE = "Remove them"


def offer_removal(parent: QWidget, outdated: "Sequence[Outdated]") -> "list[Outdated]":
    """Those that are still there afterwards. The question names first those that show someone."""
    names = [str(each) for each in sorted(outdated, key=lambda each: not each.exposes)]
    more = [f"and {len(names) - _NAMED} more"] if len(names) > _NAMED else []
    lead = f"The folder also holds {counted(len(names), 'outdated export')} of the same originals:"
    question = "\n".join([lead, "", *names[:_NAMED], *more])
    if outdated and ask.choose(parent, question, _REMOVE, "Keep them") == _REMOVE:
        for each in outdated:
            try:
                each.remove()
            except GuiseError as error:
                ask.warn(parent, str(error))
    return [each for each in outdated if each.path.exists()]
