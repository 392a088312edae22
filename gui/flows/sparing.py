"""Leaving chosen people recognisable: one face, or a person wherever they are confirmed to be."""

from pathlib import Path

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import Cancelled, UsageError
from guise.core.export.report import counted
from guise.core.recognition.matcher import Matcher
from guise.gui.dialogs import ask
from guise.gui.dialogs.gallery import TickDialog
from guise.gui.dialogs.progress import ProgressDialog
from guise.gui.flows.context import Context
from guise.gui.state import editing

_CONFIRM = (
    "Ticked faces will be left recognisable. A recogniser makes mistakes, so look at every one; "
    "a click changes its tick. Less certain faces come last, and are altered unless you tick them."
)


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
    from guise.core.media.photo import read_photo
    from guise.core.schemes.sparing import reference_template
    from guise.gui.work.stage import portrait_of

    template, pixels = reference_template(path, matcher), read_photo(path).pixels
    return portrait_of(pixels, (0, 0, pixels.shape[1], pixels.shape[0])), template


def _confirm(context: Context, portrait: bytes, reference: Array, matcher: Matcher) -> None:
    """Offer at most one face a picture, the most alike first. Only sure matches start out ticked."""
    from guise.core.schemes.sparing import suggest

    faces = [
        (picture, edit)
        for picture, edit in context.session.faces
        if picture.templates.get(edit.face) is not None
    ]
    templates = np.array([picture.templates[edit.face] for picture, edit in faces])
    found = suggest(templates, (), [picture for picture, _ in faces], (), matcher, references=[reference])
    if not found:
        raise UsageError("Nobody in the open pictures resembles this person. You can spare a face by hand.")
    offered = [faces[each.face] for each in found]
    dialog = TickDialog(
        context.window,
        "Spare this person",
        _CONFIRM,
        lambda rows: f"Spare {counted(len(rows), 'face')}",
        portrait,
    )
    for each, (picture, edit) in zip(found, offered, strict=True):
        ticked = each.sure or edit.recipe.action == "spare"
        dialog.add(picture, edit.face, f"Similarity {each.similarity:.2f}", ticked=ticked)
    if dialog.run():
        editing.spare_among(context.session, offered, [offered[row] for row in dialog.gallery.rows])
        context.say(f"Spared {counted(len(dialog.gallery.rows), 'face')}")
