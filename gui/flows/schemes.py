"""The identity schemes that need a key or several faces. `core.schemes` works them out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from guise import Cancelled, UsageError
from guise.core.domain.changes import Settings, changed
from guise.core.domain.recipe import COMPUTED
from guise.core.schemes.subject import Subject
from guise.gui.dialogs import ask
from guise.gui.dialogs.progress import ProgressDialog
from guise.gui.dialogs.schemes import NumberDialog, ProportionsDialog
from guise.gui.flows.context import Context
from guise.gui.flows.models import follow_key
from guise.gui.state import editing
from guise.gui.state.picture import Placed
from guise.gui.state.wording import IDENTITIES
from guise.people import apply_schemes

_FOR_NOW = "This holds for the faces as they are now: apply it again if you add pictures or change them."


def subjects_among(faces: Sequence[Placed]) -> dict[Placed, Subject]:
    """Those of the faces that can be altered, as the schemes take them."""
    subjects = {}
    for picture, edit in faces:
        template = picture.templates.get(edit.face)
        if template is None or (facts := picture.facts[edit.face]).problem:
            continue
        others = (picture.templates.get(each.face) for each in picture.faces if each.face is not edit.face)
        number, beside = picture.edits.index(edit) + 1, [each for each in others if each is not None]
        subjects[picture, edit] = Subject(
            picture.path, number, template, facts.residual, facts.appearance, facts.child, beside
        )
    return subjects


def ask_options(context: Context, scheme: str) -> dict[str, Any]:
    """What one of the `COMPUTED` schemes needs, as fields of `core.schemes.plan.Options`."""
    from guise.core.schemes.plan import Options

    if scheme == "pseudonym":
        follow_key(context, key := context.key_file("With one key, a person always gets the same new face."))
        return {"key_file": key.path}
    if scheme == "k-same":
        lead = "People in the open pictures are put in groups of at least k. Each group shares one identity."
        name, title, label = "k", "k-same", "People in a group (k)"
    else:
        lead = "Every face gets one of L new identities, whoever it is."
        name, title, label = "diversity", "L-diversity", "Identities (L)"
    if not (dialog := NumberDialog(context.window, title, lead, label, getattr(Options, name))).run():
        raise Cancelled
    return {name: dialog.number.value()}


def choose_identity(context: Context, scheme: str) -> None:
    """Pseudonyms go to the faces in scope. The other schemes only mean something for a whole batch."""
    options, session = ask_options(context, scheme), context.session
    context.wait_for_faces()
    reached = editing.in_scope(session) if scheme == "pseudonym" else session.faces
    people = {edit.person for _, edit in reached} - {None}  # their other faces must keep the same pseudonym
    others = [(p, e) for p, e in session.faces if e.person in people and e.recipe.identity == scheme]
    reached = [*dict.fromkeys([*others, *reached])]
    _apply(context, IDENTITIES[scheme][0].rstrip("…"), reached, {"identity": scheme}, options)


def choose_proportions(context: Context) -> None:
    dialog = ProportionsDialog(context.window, context.model().classes)
    if not dialog.run():
        return
    options: dict[str, Any] = {"proportions": dialog.proportions}
    context.wait_for_faces()
    # These are planned again, so that faces which must look alike are dealt the same class.
    in_use = {edit.recipe.identity for _, edit in context.session.faces if edit.recipe.action == "alter"}
    for scheme in filter(in_use.__contains__, COMPUTED):
        options |= ask_options(context, scheme)
    _apply(context, "proportions", context.session.faces, {}, options)


def _apply(
    context: Context, label: str, reached: Sequence[Placed], settings: Settings, options: dict[str, Any]
) -> None:
    context.matcher()
    faces = [(picture, edit) for picture, edit in reached if edit.recipe.action == "alter"]
    if not (subjects := subjects_among(faces)):
        raise UsageError("None of these faces can be altered.")
    asked = [changed(edit.recipe, settings) for _, edit in subjects]
    confirmed = [replace(subject, person=edit.person) for (_, edit), subject in subjects.items()]
    work = partial(apply_schemes, confirmed, asked, options, context.tools.models)
    plan = (dialog := ProgressDialog(context.window, f"Working out {label}")).work(work, keep=True)
    if dialog.cancel.is_set():
        if plan.corrected:
            plan.corrected.undo()
        raise Cancelled
    placed = list(subjects)
    if not (planned := {placed[index]: plan.recipes[index] for index in plan.altered}):
        raise UsageError("None of these faces can be altered: they look like children, who are covered.")
    # A face that a scheme cannot take is covered, even if it was kept before.
    others = {"identity": "replace"} if settings else {}
    edits = [
        (picture, picture.settled(edit).asking(planned.get((picture, edit)) or changed(edit.recipe, others)))
        for picture, edit in faces
    ]
    context.session.commit(label, edits, corrected=plan.corrected)
    ask.tell(context.window, f"{plan.summary}\n\n{_FOR_NOW}")
