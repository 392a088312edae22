"""What a key opens: the registry of pseudonyms, and recovery files."""

from dataclasses import replace

from guise import Cancelled
from guise.gui.dialogs.progress import ProgressDialog
from guise.gui.flows.context import Context
from guise.gui.flows.models import follow_key
from guise.gui.flows.schemes import subjects_among


def edit_registry(context: Context) -> None:
    """Let the user correct the registry, then give the open pictures' pseudonyms their corrected faces."""
    from guise.core.schemes.keys import load_key
    from guise.core.schemes.registry import delete_registry, find_registry, open_registry
    from guise.gui.dialogs.registry import RegistryDialog

    key_file = context.key_file("A registry belongs to a key, and is kept beside it.")
    key, session = load_key(key_file), context.session
    path = find_registry(key_file, key)
    follow_key(context, key_file)
    context.wait_for_faces()
    portraits = {
        (str(picture.path.absolute()), number): picture.facts[edit.face].portrait
        for picture in session.pictures
        for number, edit in enumerate(picture.edits, 1)
        if edit.face in picture.facts
    }
    with open_registry(path, key) as registry:
        seeds = {key.pseudonym_seed(person) for person in registry.people}
        dialog = RegistryDialog(context.window, registry, portraits)
        if not dialog.run():
            raise Cancelled
    if dialog.delete_all:
        delete_registry(path)
        context.say("Deleted the registry")
    elif subjects := subjects_among([face for face in session.faces if face[1].recipe.seed in seeds]):
        # The registry is saved by now, so those who were forgotten are not put back in it.
        people = registry.identify(list(subjects.values()), context.matcher())
        edits = [
            (picture, replace(edit, recipe=replace(edit.recipe, seed=key.pseudonym_seed(person))))
            for (picture, edit), person in zip(subjects, people, strict=True)
        ]
        session.commit("correct pseudonyms", edits)


def restore_export(context: Context) -> None:
    from guise.core.export.restoring import save_restored
    from guise.core.media.formats import format_for
    from guise.core.schemes.keys import load_key
    from guise.core.schemes.recovery import restore

    if altered := context.chooser.file("export", "Choose a reversible export", ""):
        key = load_key(context.key_file("Restoring needs the key with which the picture was exported."))
        photo = ProgressDialog(context.window, "Restoring").work(lambda: restore(altered, key))
        suggestion = context.chooser.start("restored") / f"{altered.stem}-restored.png"
        if output := context.chooser.new_file("restored", "Save the restored picture", "", suggestion):
            format, slot = format_for(output), context.gate(altered).admit_one(output)
            context.check_private(output)
            ProgressDialog(context.window, "Saving").work(
                lambda: save_restored(photo, slot, format), keep=True
            )
            context.say(f"Restored to {output}")
