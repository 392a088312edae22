"""Which commands make sense at the moment."""

from guise.gui.actions import Actions
from guise.gui.state.session import Session


def enable_actions(actions: Actions, session: Session, *, video: bool) -> None:
    picture = None if video else session.current
    edit = None if video else session.edit
    ready = picture is not None and picture.found is not None and not picture.error
    kept = edit is not None and not edit.dismissed
    history = session.history
    doubts = 0 if video else sum(edit.to_review for each in session.pictures for edit in each.edits)
    rules = {
        (actions.export, actions.close, actions.another, actions.reset): bool(video or picture),
        (actions.presets.menuAction(), actions.spare_photo): bool(video or picture),
        (actions.save, actions.save_as, actions.close_all, actions.export_all): bool(picture),
        (actions.proportions, actions.zoom_in, actions.zoom_out, actions.fit): bool(picture),
        (actions.next_picture, actions.previous_picture): bool(picture) and len(session.pictures) > 1,
        (actions.review,): bool(picture) and any(each.needs_a_look for each in session.pictures),
        (actions.doubtful,): doubts > 0,
        (actions.add_face, actions.next_face, actions.previous_face): ready,
        (actions.spare, actions.spare_person, actions.dismiss, actions.zoom_face): kept,
        (actions.confirm,): edit is not None and (edit.dismissed or edit.to_review),
        (actions.undo,): not video and history.undo_label is not None,
        (actions.redo,): not video and history.redo_label is not None,
        (actions.shipped_model,): session.model_path is not None,
    }
    for group, enabled in rules.items():
        for action in group:
            action.setEnabled(enabled)
    actions.doubtful.setIconText(f"{doubts} doubtful…")
    actions.undo.setText(f"&Undo {history.undo_label or ''}".strip())
    actions.redo.setText(f"&Redo {history.redo_label or ''}".strip())
    actions.spare.setText(
        "&Stop sparing this face" if edit and edit.recipe.action == "spare" else "&Spare this face"
    )
