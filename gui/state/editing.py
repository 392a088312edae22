"""The edits that a user can make. Each is one step in the session's history."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from guise.core.domain.errors import UsageError
from guise.core.domain.face import Box, Face
from guise.core.domain.recipe import Recipe
from guise.core.schemes import COMPUTED
from guise.gui.state.picture import Edit, Picture
from guise.gui.state.session import Session
from guise.gui.state.settings import Settings, changed

Faces = Iterable[tuple[Picture, Edit]]


def in_scope(session: Session) -> list[tuple[Picture, Edit]]:
    """The faces that an edit reaches. Spared people are left out of edits to a whole picture, or to all."""
    picture, selected = session.current, session.edit
    if session.scope in ("picture", "all"):
        return [
            (each, edit)
            for each, edit in session.faces
            if edit.recipe.action != "spare" and (session.scope == "all" or each is picture)
        ]
    if picture is None or selected is None or selected.dismissed:
        return []
    if session.scope == "person" and (person := session.people.get(selected.face)) is not None:
        return [(each, edit) for each, edit in session.faces if session.people.get(edit.face) == person]
    return [(picture, selected)]


def leading(session: Session) -> tuple[Edit | None, Recipe]:
    """The face, if any, and the recipe that the controls show for the scope."""
    reached = [edit for picture, edit in in_scope(session) if picture is session.current]
    edit = session.edit if session.edit in reached else next(iter(reached), None)
    return edit, edit.recipe if edit else session.default


def rewrite(
    session: Session, label: str, faces: Faces, change: Callable[[Recipe], Recipe], **how: Any
) -> None:
    edits = [(picture, picture.settled(edit).asking(change(edit.recipe))) for picture, edit in faces]
    session.commit(label, edits, **how)


def change(session: Session, label: str, settings: Settings, *, dragging: bool = False) -> None:
    """Apply settings to the faces in scope, and under the scope `all` to those not yet found as well."""
    if settings.get("action") == "spare":
        raise ValueError("faces are spared one by one, with `spare`")
    for_all = settings if session.scope == "all" else None
    gesture = tuple(settings) if dragging else None
    rewrite(
        session,
        label,
        in_scope(session),
        lambda old: changed(old, settings),
        for_all=for_all,
        gesture=gesture,
    )


def another_face(session: Session) -> None:
    faces = [(picture, edit) for picture, edit in in_scope(session) if edit.recipe.identity not in COMPUTED]
    label = secrets.randbits(64)
    rewrite(session, "another face", faces, lambda old: old.reseeded(label))


def _spared(picture: Picture, edit: Edit, spared: bool) -> Edit:
    """A face that was covered before it was spared goes back under its cover."""
    before = edit.before_sparing if edit.recipe.action == "spare" else edit.recipe.action
    recipe = replace(edit.recipe, action="spare" if spared else before)
    return replace(picture.settled(edit), recipe=recipe, before_sparing=before if spared else "alter")


def spare(session: Session, faces: Faces, *, spared: bool = True) -> None:
    edits = [(picture, _spared(picture, edit, spared)) for picture, edit in faces]
    session.commit("spare" if spared else "alter", edits)


def spare_among(session: Session, offered: Faces, chosen: Faces) -> None:
    """Spare the chosen faces, and stop sparing the others that were offered."""
    wanted = {face: False for face in offered if face[1].recipe.action == "spare"}
    wanted |= dict.fromkeys(chosen, True)
    session.commit("spare", [(picture, _spared(picture, edit, on)) for (picture, edit), on in wanted.items()])


def add_face(session: Session, picture: Picture, face: Face, drawn: Box) -> None:
    edit = Edit(face, session.default.reseeded(secrets.randbits(64)), drawn)
    session.commit("add face", [(picture, edit)])
    if picture is session.current:
        session.show(picture, face)


def review(session: Session, *, is_face: bool) -> None:
    """Confirm or dismiss the selected detection, and go on to the picture's next doubtful one."""
    picture, edit = session.current, session.edit
    if picture and edit:
        label = "confirm face" if is_face else "dismiss face"
        session.commit(label, [(picture, replace(edit, confirmed=True, dismissed=not is_face))])
        if edit.to_review and (following := next((e for e in picture.edits if e.to_review), None)):
            session.show(picture, following.face)


def review_all(session: Session, doubts: Faces, confirmed: Faces) -> None:
    """Dismiss the doubtful detections that were not confirmed."""
    faces = {edit.face for _, edit in confirmed}
    edits = [
        (picture, replace(edit, confirmed=True, dismissed=edit.face not in faces)) for picture, edit in doubts
    ]
    session.commit("review", edits)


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
            picture.edits = tuple(edit.asking(carried(edit.recipe)) for edit in picture.edits)
            picture.exported_edits = None
            if picture.found is None:
                saved = picture.to_saved(session.for_all)
                picture.saved = replace(
                    saved, faces=tuple(replace(f, recipe=carried(f.recipe)) for f in saved.faces)
                )
        session.for_all = {}
        session.history.clear()
        session.revision += 1
    session.changed.emit()
