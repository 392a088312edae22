"""Saying who is who: naming, merging and splitting people. Each is one step in the session's history."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from guise.core.domain.changes import Settings, changed, preset_of, settings_of
from guise.core.domain.recipe import COMPUTED
from guise.gui.state.editing import rewritten, sparing
from guise.gui.state.people import key_of
from guise.gui.state.picture import Edit, Picture, Placed
from guise.gui.state.session import Session


def _as_one(
    session: Session, label: str, faces: Sequence[Placed], name: str | None = None, **how: Any
) -> None:
    """They take the number of the first of them who has a name, or else of any who has a number."""
    known = dict.fromkeys(edit.person for _, edit in faces if edit.person is not None)
    number = min(known, key=lambda each: not session.names[each], default=len(session.names))
    edits = [(picture, replace(edit, person=number)) for picture, edit in faces]
    kept = session.names[number] if known else ""
    session.commit(label, edits, names={number: kept if name is None else name}, **how)


def name(session: Session, faces: Sequence[Placed], text: str) -> None:
    _as_one(session, "name", faces, " ".join(text.split()))


def merge(session: Session, faces: Sequence[Placed]) -> None:
    """Nobody's treatment changes: a slip must not spare anyone."""
    _as_one(session, "merge people", faces)


def split(session: Session, faces: Iterable[Placed], **how: Any) -> None:
    """These are someone else, and so are not spared for being that person."""
    apart = [(picture, replace(sparing(picture, edit, False), person=None)) for picture, edit in faces]
    _as_one(session, "split person", apart, **how)


def _like(picture: Picture, edit: Edit, others: Sequence[Edit]) -> Edit:
    """A face with the treatment of the `others`, if they all have the same."""
    model = others[0].recipe
    if all(other.recipe.action == "spare" for other in others):
        return sparing(picture, edit, True)
    if any(settings_of(other.recipe) != settings_of(model) for other in others):
        return edit
    identity: Settings = (
        {"seed": model.seed, "residual": model.residual} if model.identity in COMPUTED else {}
    )
    return rewritten(picture, edit, lambda old: replace(changed(old, preset_of(model)), **identity))


def confirm(session: Session, faces: Sequence[Placed], newcomer: Placed) -> None:
    """A suggested face is this person's, and is treated as theirs are."""
    picture, edit = newcomer
    joined = replace(_like(picture, edit, [each for _, each in faces]), person=None, confirmed=True)
    _as_one(session, "confirm person", [*faces, (picture, joined)])


def spare_people(session: Session, faces: Iterable[Placed]) -> None:
    """Spare confirmed people, and single faces, each of which becomes one."""
    numbers: dict[object, int] = {}
    edits = []
    for picture, edit in faces:
        number = edit.person
        if number is None:
            number = numbers.setdefault(key_of(edit, session.groups), len(session.names) + len(numbers))
        edits.append((picture, replace(sparing(picture, edit, True), person=number)))
    session.commit("spare", edits, names=dict.fromkeys(numbers.values(), ""))


def spare_as_one(session: Session, ticked: Sequence[Placed], unticked: Iterable[Placed]) -> None:
    """Spare one person's faces. Those that were offered as theirs, and are not, are hidden again."""
    known = [edit.person for _, edit in ticked if edit.person is not None]
    number = known[0] if known else len(session.names)
    edits = [(picture, replace(sparing(picture, edit, True), person=number)) for picture, edit in ticked]
    edits += [
        (
            picture,
            replace(sparing(picture, edit, False), person=None if edit.person == number else edit.person),
        )
        for picture, edit in unticked
    ]
    session.commit("spare", edits, names={} if known else {number: ""})
