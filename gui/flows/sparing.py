"""Leaving chosen people recognisable: one face, or a person wherever they are confirmed to be."""

from pathlib import Path

from core.arrays import Array
from core.errors import Cancelled, UsageError
from core.templates.matcher import Matcher
from gui.dialogs import ask
from gui.dialogs.progress import ProgressDialog
from gui.dialogs.spare import Candidate, SpareDialog
from gui.flows.context import Context
from gui.state import editing
from gui.state.session import Session
from gui.state.wording import count


def toggle(context: Context) -> None:
    """Spare the selected face, or alter it again."""
    session, picture, edit = context.session, context.session.current, context.session.edit
    if picture and edit and not edit.dismissed:
        editing.spare(session, [(picture, edit)], spared=edit.recipe.action != "spare")


def spare_selected_person(context: Context) -> None:
    matcher = context.matcher()
    picture, edit = context.session.current, context.session.edit
    if picture and edit:
        template = picture.templates.get(edit.face)
        if template is None:
            raise UsageError("This face is too unclear to search by. Spare it alone, or pick a clearer one.")
        _confirm(context, picture.facts[edit.face].portrait, template, matcher)


def spare_from_photo(context: Context) -> None:
    _confirm(context, *_ask_reference(context), context.matcher())


def reference_for_video(context: Context) -> Array:
    """The template of someone to spare. A video's faces cannot be listed, so its preview must be watched."""
    _, template = _ask_reference(context)
    text = (
        "Whoever the recogniser takes for this person will be left recognisable. It makes mistakes, "
        "so watch the result before you share it. Reset alters everyone again."
    )
    if not ask.choose(context.window, text, "Spare"):
        raise Cancelled
    return template


def _ask_reference(context: Context) -> tuple[bytes, Array]:
    path = context.chooser.file("reference", "Choose a photo of the person to spare", "")
    if path is None:
        raise Cancelled
    matcher = context.matcher()
    return ProgressDialog(context.window, "Reading the reference photo").work(
        lambda: _reference(path, matcher)
    )


def _reference(path: Path, matcher: Matcher) -> tuple[bytes, Array]:
    from core.media.photo import read_photo
    from core.schemes.sparing import reference_template
    from gui.work.stage import portrait_of

    template, pixels = reference_template(path, matcher), read_photo(path).pixels
    return portrait_of(pixels, (0, 0, pixels.shape[1], pixels.shape[0])), template


def candidates(session: Session, reference: Array, matcher: Matcher) -> list[Candidate]:
    """At most one face a picture, the most alike first. Doubtful matches are offered too, but not as sure."""
    from core.schemes.sparing import find_spared, spare_bar

    faces = [
        (each, edit, row)
        for each, edit in session.faces
        if (row := each.templates.get(edit.face)) is not None
    ]
    found = find_spared(
        [reference], [row for *_, row in faces], [each for each, *_ in faces], matcher.catch_threshold
    )
    ranked = sorted(found.items(), key=lambda item: -item[1])
    return [Candidate(*faces[index][:2], alike, alike >= spare_bar(matcher)) for index, alike in ranked]


def _confirm(context: Context, portrait: bytes, reference: Array, matcher: Matcher) -> None:
    found = candidates(context.session, reference, matcher)
    if not found:
        raise UsageError("Nobody in the open pictures resembles this person. You can spare a face by hand.")
    dialog = SpareDialog(context.window, portrait, found)
    if dialog.run():
        editing.spare_among(context.session, [(each.picture, each.edit) for each in found], dialog.chosen)
        context.say(f"Spared {count(len(dialog.chosen), 'face')}")
