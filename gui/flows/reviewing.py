"""Settling every doubtful detection on one sheet, which is far quicker than picture by picture."""

from collections import Counter
from collections.abc import Sequence

from guise.gui.dialogs.gallery import TickDialog
from guise.gui.flows.context import Context
from guise.gui.state import editing
from guise.gui.state.wording import outcome, shows

_QUESTION = (
    "The detector is unsure of these. Ticked ones stay {fate}. Click those that are no face: "
    "they will be left as they are. When in doubt, keep the tick."
)


def review_doubtful(context: Context) -> None:
    """Takes the pictures that have been searched so far, the least likely faces first."""
    doubts = [
        (each, edit) for each, edit in context.session.faces if edit.to_review and edit.face in each.facts
    ]
    doubts.sort(key=lambda doubt: doubt[1].face.confidence)

    hidden = [not shows(picture, edit) for picture, edit in doubts]
    spared = [edit.recipe.action == "spare" for _, edit in doubts]

    def verdict(rows: Sequence[int]) -> str:
        counts = Counter(
            "hidden" if hidden[row] else "spared" if spared[row] else "recognisable" for row in rows
        )
        kept = ", ".join(f"{count} {word}" for word, count in sorted(counts.items())) or "none"
        return f"Keep {kept}" + (f", dismiss {len(doubts) - len(rows)}" if len(rows) < len(doubts) else "")

    fate = (
        "altered or covered" if all(hidden) else "as you set them, and those marked in red are recognisable"
    )
    dialog = TickDialog(context.window, "Doubtful faces", _QUESTION.format(fate=fate), verdict)
    for (picture, edit), safe in zip(doubts, hidden, strict=True):
        status = outcome(picture, edit)
        warning = None if safe else "Recognisable" if status.word == "Altered" else status.word
        dialog.add(picture, edit.face, str(status), ticked=True, warning=warning)
    if dialog.run():
        editing.review_all(context.session, doubts, [doubts[row] for row in dialog.gallery.rows])
