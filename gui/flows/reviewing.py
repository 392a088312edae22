"""Settling every doubtful detection on one sheet, which is far quicker than picture by picture."""

from gui.dialogs.gallery import TickDialog
from gui.flows.context import Context
from gui.state import editing
from gui.state.wording import outcome

_QUESTION = (
    "The detector is unsure of these. Ticked ones stay altered or covered. Click those that are no face: "
    "they will be left as they are. When in doubt, keep the tick."
)


def review_doubtful(context: Context) -> None:
    """Takes the pictures that have been searched so far, the least likely faces first."""
    doubts = [
        (each, edit) for each, edit in context.session.faces if edit.to_review and edit.face in each.facts
    ]
    doubts.sort(key=lambda doubt: doubt[1].face.confidence)

    def verdict(ticks: int) -> str:
        return f"Keep {ticks} hidden" + (f", dismiss {len(doubts) - ticks}" if ticks < len(doubts) else "")

    dialog = TickDialog(context.window, "Doubtful faces", _QUESTION, verdict)
    for picture, edit in doubts:
        dialog.add(picture, edit.face, str(outcome(picture, edit)), ticked=True)
    if dialog.run():
        editing.review_all(context.session, doubts, [doubts[row] for row in dialog.gallery.rows])
