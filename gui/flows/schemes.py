"""The identity schemes that need a key or several faces. `core.schemes` works them out."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from core.errors import UsageError
from gui.dialogs import ask
from gui.dialogs.progress import ProgressDialog
from gui.dialogs.schemes import NumberDialog, ProportionsDialog
from gui.flows.context import Context
from gui.state import editing
from gui.state.picture import Edit, Picture

if TYPE_CHECKING:
    from core.schemes.subject import Subject

Faces = Sequence[tuple[Picture, Edit]]

_FOR_NOW = "This holds for the faces as they are now: apply it again if you add pictures or change them."


def subjects_among(faces: Faces) -> dict[tuple[Picture, Edit], Subject]:
    """Those of the faces that can be altered, as the schemes take them."""
    from core.schemes.subject import Subject

    return {
        (picture, edit): Subject(
            picture.path, picture.edits.index(edit) + 1, edit.face.box, template, facts.residual
        )
        for picture, edit in faces
        if (template := picture.templates.get(edit.face)) is not None
        and (facts := picture.facts[edit.face]).problem is None
    }


def choose_identity(context: Context, scheme: str) -> None:
    """Ask for what one of `editing.COMPUTED` needs, and apply it."""
    from core.schemes.diversity import DEFAULT_L
    from core.schemes.k_same import DEFAULT_K

    if scheme == "pseudonym":
        key_file = context.key_file("With the same key, a person gets the same new face in every picture.")
        _apply(context, "pseudonyms", scheme, key_file=key_file)
    elif scheme == "k-same":
        lead = (
            "People in the open pictures are put in groups of at least k, and each group shares one identity."
        )
        dialog = NumberDialog(context.window, "k-same", lead, "People in a group (k)", DEFAULT_K)
        if dialog.run():
            _apply(context, "k-same", scheme, k=dialog.number.value())
    else:
        lead = "Every face in the open pictures gets one of L new identities, whoever it is."
        dialog = NumberDialog(context.window, "L-diversity", lead, "Identities (L)", DEFAULT_L)
        if dialog.run():
            _apply(context, "L-diversity", scheme, diversity=dialog.number.value())


def choose_proportions(context: Context) -> None:
    dialog = ProportionsDialog(context.window, context.model().classes)
    if dialog.run():
        _apply(context, "proportions", None, proportions=dialog.proportions)


def _apply(context: Context, label: str, scheme: str | None, **options: Any) -> None:
    from core.schemes.plan import Options, plan_batch

    matcher, model, session = context.matcher(), context.model(), context.session
    reached = editing.in_scope(session) if scheme == "pseudonym" else session.faces
    faces = [(picture, edit) for picture, edit in reached if edit.recipe.action == "alter"]
    subjects = subjects_among(faces)
    if not subjects:
        raise UsageError("None of these faces can be altered.")
    # Without a scheme only the attributes are dealt, and each face keeps the identity that it has.
    asked = [editing.changed(edit.recipe, {"identity": scheme or "replace"}) for _, edit in subjects]
    plan = ProgressDialog(context.window, f"Working out {label}").work(
        lambda: plan_batch(
            list(subjects.values()),
            asked,
            Options(**options),
            model=model,
            matcher=matcher,
            seed=secrets.randbits(64),
        )
    )
    planned = dict(zip(subjects, plan.recipes, strict=True))
    edits = []
    for picture, edit in faces:
        recipe = planned.get((picture, edit))
        if scheme is None:
            dealt = {name: getattr(recipe, name) for name in options["proportions"]} if recipe else {}
            recipe = editing.changed(picture.settled(edit), dealt)
        # A face that the scheme cannot take stays protected, whatever it had before.
        edits.append(
            (picture, replace(edit, recipe=recipe or editing.changed(edit.recipe, {"identity": "replace"})))
        )
    session.commit(label, edits)
    ask.tell(context.window, f"{plan.summary}\n\n{_FOR_NOW}")
