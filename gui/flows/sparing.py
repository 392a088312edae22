"""Leaving chosen people recognisable: one face, or a person wherever they are confirmed to be."""

from collections.abc import Sequence

from guise import Cancelled, UsageError
from guise.core.domain.arrays import Array
from guise.core.export.report import counted
from guise.gui.dialogs import ask
from guise.gui.dialogs.gallery import Cell, SpareDialog
from guise.gui.dialogs.progress import ProgressDialog
from guise.gui.flows.context import Context
from guise.gui.state import editing, naming
from guise.gui.state.people import best_of
from guise.gui.state.picture import Placed
from guise.gui.work.people import Suggested, suggester
from guise.people import reference


def toggle(context: Context) -> None:
    """Spare what is selected, or stop doing so."""
    session = context.session
    if session.page == "people" and any(e.recipe.action != "spare" for _, e in editing.in_scope(session)):
        spare_people(context)
    else:
        editing.toggle(session, "spare")


def spare_people(context: Context) -> None:
    """Those who are selected among the people. A guess spares nobody: its faces are ticked one by one."""
    session = context.session
    people = session.chosen_people
    guesses = [person for person in people if person.number is None and len(person.faces) > 1]
    naming.spare_people(
        session, [face for person in people if person not in guesses for face in person.faces]
    )
    for person in guesses:
        context.wait_for_faces()
        picture, edit = best_of(person.faces)
        _confirm(context, picture.before(edit.face), [(picture, edit)], person.faces)


def spare_selected_person(context: Context) -> None:
    """Every face that is confirmed to be theirs helps to find the others."""
    context.wait_for_faces()
    session = context.session
    if (picture := session.current) and (edit := session.edit) and edit in picture.faces:
        theirs = [each for each in session.faces if each[1].person == edit.person]
        _confirm(context, picture.before(edit.face), [(picture, edit)] if edit.person is None else theirs)


def spare_from_photo(context: Context) -> None:
    portrait, template = _ask_reference(context)
    _confirm(context, portrait, [], references=[template])


def reference_for_video(context: Context) -> Array:
    """The template of someone to spare. A video's faces cannot be listed, so its preview must be watched."""
    _, template = _ask_reference(context)
    text = (
        "Whoever the recogniser takes for this person will be left recognisable. It makes mistakes, "
        "so watch the result before you share it. Reset ends all sparing."
    )
    if not ask.choose(context.window, text, "Spare"):
        raise Cancelled
    return template


def _ask_reference(context: Context) -> tuple[bytes, Array]:
    path = context.chooser.file("reference", "Choose a photo of the person to spare")
    if path is None:
        raise Cancelled
    matcher = context.matcher()
    return ProgressDialog(context.window, "Reading the reference photo").work(
        lambda: reference(path, matcher)
    )


def _confirm(
    context: Context,
    portrait: bytes | None,
    known: list[Placed],
    guessed: Sequence[Placed] = (),
    references: Sequence[Array] = (),
) -> None:
    """Offer at most one face a picture, the most alike first. Only sure matches start out ticked."""
    session, theirs = context.session, {edit.face for _, edit in known}
    found = [Suggested(picture, edit.face, True) for picture, edit in known]
    found += suggester(session.faces, theirs, context.matcher(), references)()
    listed, likely = {each.face for each in found}, theirs | {edit.face for _, edit in guessed}
    found += [Suggested(picture, edit.face, False) for picture, edit in guessed if edit.face not in listed]
    found.sort(key=lambda each: (not each.sure, each.face not in likely))
    if not found:
        raise UsageError("Nobody in the open pictures resembles this person. You can spare a face by hand.")
    offered = [(each.picture, edit) for each in found if (edit := each.picture.edit_of(each.face))]
    person = known[0][1].person if known else None
    cells = [
        Cell(picture.before(edit.face), picture.path.name, str(picture.relative)) for picture, edit in offered
    ]
    ticked = [
        number
        for number, (each, (_, edit)) in enumerate(zip(found, offered, strict=True))
        if (each.sure and not known)
        or (edit.person in (None, person) and (each.sure or edit.recipe.action == "spare"))
    ]
    first = sum(each.sure or each.face in likely for each in found)
    if (dialog := SpareDialog(context.window, portrait or b"", cells, ticked, first)).run():
        ticked = dialog.gallery.ticked
        unticked = [
            face for row, face in enumerate(offered) if row not in ticked and face[1].person in (None, person)
        ]
        naming.spare_as_one(session, [offered[row] for row in ticked], unticked)
        context.say(f"Spared {counted(len(ticked), 'face')}")
