"""Which commands make sense at the moment."""

from guise.gui.actions import Actions
from guise.gui.state.session import Session
from guise.gui.state.video import VideoSession


def enable_actions(actions: Actions, session: Session, video: VideoSession | None) -> None:
    """A `video` or a camera has the window, if there is one."""
    picture = None if video else session.current
    canvas = picture is not None and session.page != "people"
    edit = session.edit if canvas else None
    region = canvas and session.region is not None
    ready = canvas and picture is not None and picture.found is not None and not picture.error
    kept = edit is not None and not edit.dismissed
    person = not video and session.page == "people" and session.edit is not None
    history, asked = (video or session).history, edit.recipe.action if edit else None
    if video and video.person is not None:
        asked = video.edit.recipe_of(video.person).action
    in_video = bool(video and asked)
    rules = {
        (actions.export, actions.close, actions.spare_photo): bool(video or picture),
        (actions.another, actions.reset, actions.presets.menuAction()): bool(video or picture) and not region,
        (actions.save, actions.save_as, actions.close_all, actions.export_all): bool(picture),
        (actions.proportions, *actions.page.entries.values()): bool(picture),
        (actions.zoom_in, actions.zoom_out, actions.fit, actions.choose): canvas,
        (actions.next_picture, actions.previous_picture): canvas and len(session.pictures) > 1,
        (actions.review,): canvas and any(each.needs_a_look for each in session.pictures),
        (*actions.tools.values(), actions.next_face, actions.previous_face): ready,
        (actions.spare, actions.cover): kept or person or in_video,
        (actions.adult,): kept or in_video,
        (actions.spare_person,): kept,
        (actions.dismiss, actions.zoom_face): kept or region,
        (actions.confirm,): edit is not None and (edit.dismissed or edit.in_doubt),
        (actions.undo,): history.undo_label is not None,
        (actions.redo,): history.redo_label is not None,
        (actions.shipped_model,): session.model_path is not None,
    }
    for group, enabled in rules.items():
        for action in group:
            action.setEnabled(enabled)
    whom = "this person" if video else "this face"
    actions.undo.setText(f"&Undo {history.undo_label or ''}".strip())
    actions.redo.setText(f"&Redo {history.redo_label or ''}".strip())
    actions.spare.setText(f"&Stop sparing {whom}" if asked == "spare" else f"&Spare {whom}")
    actions.cover.setText(f"Stop co&vering {whom}" if asked == "cover" else f"Co&ver {whom}")
    actions.dismiss.setText("&Delete region" if region else "&Not a face")
