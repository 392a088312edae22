"""The edits that a user can make. Each is one step in the session's history."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from guise import Box, Face, Recipe, UsageError
from guise.core.domain.changes import Change, Settings, changed, edited, protecting, unsparing
from guise.core.domain.recipe import COMPUTED, COVER_AREAS, COVERS
from guise.gui.state.picture import Edit, Picture, Placed
from guise.gui.state.session import Session
from guise.plans import Check

Faces = Iterable[Placed]


def in_scope(session: Session, *, absent: bool = False) -> list[Placed]:
    """The faces that an edit reaches. Spared people are left out of edits to a whole picture, or to all.

    `absent` adds to such edits what may come back: dismissed and boxed faces, and closed pictures.
    """
    if session.scope in ("picture", "all"):
        every = session.opened if absent else session.pictures
        pictures = every if session.scope == "all" else filter(None, [session.current])
        faces = ((each, edit) for each in pictures for edit in (each.edits if absent else each.faces))
        return [(picture, edit) for picture, edit in faces if edit.recipe.action != "spare"]
    if session.scope == "person":
        return [face for person in session.chosen_people for face in person.faces]
    return [(picture, edit) for picture, edit in session.chosen if not edit.dismissed]


def leading(session: Session) -> tuple[Edit | None, Recipe]:
    """The face, if any, and the recipe that the controls show for the scope."""
    reached = [edit for picture, edit in in_scope(session) if picture is session.current]
    edit = session.edit if session.edit in reached else next(iter(reached), None)
    return edit, edit.recipe if edit else session.default


def rewritten(picture: Picture, edit: Edit, change: Change) -> Edit:
    recipe, covered_before = edited(edit.recipe, change, edit.covered_before)
    return replace(picture.settled(edit).asking(recipe), covered_before=covered_before)


def rewrite(session: Session, label: str, faces: Faces, change: Change, **how: Any) -> None:
    session.commit(label, [(picture, rewritten(picture, edit, change)) for picture, edit in faces], **how)


def change(
    session: Session, label: str, settings: Settings, *, dragging: bool = False, here: bool = False
) -> None:
    """Apply settings to the faces in scope, and under the scope `all` to those not yet found as well.

    `here` leaves out the other pictures, for a drag whose last step will reach them.
    """
    if settings.get("action") == "spare":
        raise ValueError("faces are spared one by one, with `spare`")
    for_all = settings if session.scope == "all" else None
    gesture = tuple(settings) if dragging else None
    faces = [face for face in in_scope(session, absent=True) if not here or face[0] is session.current]
    rewrite(session, label, faces, lambda old: changed(old, settings), for_all=for_all, gesture=gesture)


def another_face(session: Session) -> None:
    faces = [(picture, edit) for picture, edit in in_scope(session) if edit.recipe.identity not in COMPUTED]
    label = secrets.randbits(64)
    rewrite(session, "another face", faces, lambda old: old.reseeded(label))


def alter_children(session: Session) -> None:
    """For selected faces that only look like a child's."""
    rewrite(session, "alter", session.chosen, lambda old: replace(old, children="alter"))


def take_candidate(session: Session, candidate: Check) -> None:
    """Give the selected face a new one that has been checked already."""
    if (picture := session.current) and (edit := session.edit):
        picture.checks = {**picture.checks, edit.face: candidate}
        session.commit(
            "choose face", [(picture, replace(edit.asking(candidate.asked), attempt=candidate.attempt))]
        )


def sparing(picture: Picture, edit: Edit, spared: bool) -> Edit:
    return rewritten(picture, edit, partial(replace, action="spare") if spared else unsparing)


def spare(session: Session, faces: Faces, *, spared: bool = True) -> None:
    edits = [(picture, sparing(picture, edit, spared)) for picture, edit in faces]
    session.commit("spare" if spared else "alter", edits)


def toggle(session: Session, action: str) -> None:
    """Spare or cover the selected faces, or stop doing so."""
    chosen = [(picture, edit) for picture, edit in session.chosen if not edit.dismissed]
    faces = in_scope(session) if session.page == "people" else chosen
    on = any(edit.recipe.action != action for _, edit in faces)
    if action == "spare":
        spare(session, faces, spared=on)
    else:
        wanted = action if on else "alter"
        rewrite(session, wanted, faces, lambda old: replace(old, action=wanted))


def add_face(session: Session, picture: Picture, face: Face, drawn: Box) -> None:
    """A box around a covered face may take its place, and so must hide no less than its cover."""
    recipe = protecting(session.default).reseeded(secrets.randbits(64))
    for old in (e.recipe for e in picture.faces if e.recipe.action == "cover" and face.takes_in(e.face)):
        cover = max(recipe.cover, old.cover, key=COVERS.index)
        area = max(recipe.cover_area, old.cover_area, key=COVER_AREAS.index)
        recipe = replace(recipe, cover=cover, cover_area=area)
    session.commit("add face", [(picture, Edit(drawn, recipe, drawn=True, face=face))])
    if picture is session.current:
        session.show(picture, face)


def suited(recipe: Recipe, check: Callable[[Recipe], None]) -> Recipe:
    """The recipe without the targets that a model's `check` refuses, since it lacks their classes."""
    for name, target in recipe.targets.items():
        try:
            check(changed(Recipe(), {name: target}))
        except UsageError:
            recipe = changed(recipe, {name: None})
    return recipe


def adopt_model(session: Session, check: Callable[[Recipe], None], path: Path | None) -> None:
    """Carry the edits over to another face model. Its identity vectors differ, so there is no way back."""

    def carried(recipe: Recipe) -> Recipe:
        recipe = suited(recipe, check)
        return recipe if recipe.residual is None else changed(recipe, {"identity": "replace"})

    if path != session.model_path:
        session.model_path, session.default = path, carried(session.default)
        for picture in session.opened:
            picture.edits = tuple(
                replace(edit.asking(carried(edit.recipe)), reviewed=False) for edit in picture.edits
            )
            picture.exported_request = None
            if picture.found is None:
                saved = picture.to_saved(session.for_all)
                picture.saved = replace(
                    saved,
                    faces=tuple(replace(f, recipe=carried(f.recipe), reviewed=False) for f in saved.faces),
                )
        session.for_all = {}
        session.history.clear()
        session.revision += 1
    session.changed.emit()
