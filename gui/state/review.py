"""Going through the faces: in which order, and what the user says of each."""

from collections.abc import Iterable
from dataclasses import replace

from guise import Face
from guise.gui.state.picture import Edit, Picture, Placed
from guise.gui.state.session import Session


class Order:
    """Every face, those that need a look first. One keeps its place once its check is known, so that nothing
    moves under the keys."""

    def __init__(self) -> None:
        self._ranks: dict[Face, tuple[bool, int, bool, str]] = {}

    def faces(self, session: Session) -> list[tuple[Picture, Face]]:
        placed = [(picture, edit) for picture in session.pictures for edit in picture.listed]
        placed.sort(key=lambda each: self._ranks.get(each[1].face) or self._rank(*each))
        return [(picture, edit.face) for picture, edit in placed]

    def _rank(self, picture: Picture, edit: Edit) -> tuple[bool, int, bool, str]:
        outcome = picture.outcome(edit)
        rank = picture.reviewed(edit), -picture.risk(edit), not outcome.concerns, outcome.reason or ""
        if edit.dismissed or picture.check_of(edit):
            self._ranks[edit.face] = rank
        return rank


def progress(session: Session) -> tuple[int, int]:
    """How many faces are reviewed, and of how many."""
    total = sum(len(picture.listed) for picture in session.pictures)
    return total - sum(picture.unreviewed for picture in session.pictures), total


def mark(session: Session, faces: Iterable[Placed], *, reviewed: bool = True) -> bool:
    """To pass a doubtful face is to confirm it. False if some have no result yet, and so were left out."""
    faces = [(picture, edit) for picture, edit in faces if picture.reviewed(edit) != reviewed]
    ready = [(picture, edit) for picture, edit in faces if not reviewed or picture.after(edit)]
    edits = [
        (picture, replace(picture.settled(edit), reviewed=reviewed, confirmed=edit.confirmed or reviewed))
        for picture, edit in ready
    ]
    session.commit("review", edits)
    return len(ready) == len(faces)


def settle(session: Session, *, is_face: bool) -> None:
    """Confirm or dismiss the selected detections. To dismiss a doubtful one is to have reviewed it."""
    chosen = session.chosen

    def settled(edit: Edit) -> Edit:
        same = edit.dismissed != is_face
        reviewed = edit.reviewed if same else not is_face and edit.face.doubtful
        return replace(edit, confirmed=True, dismissed=not is_face, reviewed=reviewed)

    session.commit("confirm face" if is_face else "dismiss face", [(p, settled(edit)) for p, edit in chosen])
    if session.page == "pictures" and chosen and chosen[0][1].in_doubt:
        picture = chosen[0][0]
        if following := next((edit for edit in picture.edits if edit.in_doubt), None):
            session.show(picture, following.face)
