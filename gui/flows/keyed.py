"""What a key opens: the registry of pseudonyms, and recovery files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from guise import GuiseError
from guise.gui.dialogs.progress import ProgressDialog
from guise.gui.flows.context import Context
from guise.gui.flows.models import follow_key
from guise.gui.flows.schemes import subjects_among
from guise.gui.state import naming
from guise.gui.state.picture import Placed


def edit_registry(context: Context) -> None:
    """Let the user correct the registry, then give the open pictures' pseudonyms their corrected faces."""
    from guise.gui.dialogs.registry import RegistryDialog
    from guise.keys import delete_people

    key, session = context.key_file("A registry belongs to a key, and is kept beside it."), context.session
    follow_key(context, key)
    context.wait_for_faces()
    portraits = {
        (str(picture.path.absolute()), number): picture.facts[edit.face].portrait
        for picture in session.pictures
        for number, edit in enumerate(picture.edits, 1)
        if edit.face in picture.facts
    }
    seeds = set(key.seeds_of((registry := key.people()).people))
    if not (dialog := RegistryDialog(context.window, registry, portraits)).run():
        return
    if dialog.delete_all:
        for path in delete_people(key.path):
            context.say(f"Deleted {path}")
        return
    corrected = key.correct_people(registry.revision, dialog.corrections) if dialog.corrections else None
    subjects = subjects_among([face for face in session.faces if face[1].recipe.seed in seeds])
    # This is not saved, so those who were forgotten are not put back in the registry.
    people = key.people().identify(list(subjects.values()), context.matcher()) if subjects else []
    edits = [
        (picture, picture.settled(edit).asking(replace(edit.recipe, seed=seed)))
        for (picture, edit), seed in zip(subjects, key.seeds_of(people), strict=True)
    ]
    session.commit("correct pseudonyms", edits, corrected=corrected)


def split_person(context: Context, faces: Sequence[Placed]) -> None:
    """These are someone else. Where they share a pseudonym with other faces, they get one of their own."""
    apart, corrected = {edit.face for _, edit in faces}, None
    others = [edit.recipe for _, edit in context.session.faces if edit.face not in apart]
    pseudonyms = {recipe.seed for recipe in others if recipe.identity == "pseudonym"}
    if sharing := [face for face in faces if face[1].recipe.seed in pseudonyms]:
        follow_key(context, key := context.key_file("They need a pseudonym of their own, from the same key."))
        matcher = context.matcher()
        seed, corrected = key.set_apart([*subjects_among(sharing).values()], matcher)
        faces = [(p, e.asking(replace(e.recipe, seed=seed)) if (p, e) in sharing else e) for p, e in faces]
    naming.split(context.session, faces, corrected=corrected)


def restore_export(context: Context) -> None:
    def fail(error: GuiseError) -> None:
        raise error

    if altered := context.chooser.file("export", "Choose a reversible export"):
        key = context.key_file("Restoring needs the key with which the picture was exported.")
        ProgressDialog(context.window, "Restoring").work(partial(key.check_export, altered))
        suggestion = context.chooser.start("restored") / f"{altered.stem}-restored.png"
        if output := context.chooser.new_file("restored", "Save the restored picture", "", suggestion):
            context.check_private(output)
            originals = context.gate().inputs
            work = partial(
                key.restore, altered, str(output), on_error=fail, overwrite=True, originals=originals
            )
            ProgressDialog(context.window, "Saving").work(work, keep=True)
            context.say(f"Restored to {output}")
