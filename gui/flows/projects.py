"""Saving and reopening projects, and not losing work."""

from pathlib import Path

from guise import Cancelled
from guise.core.export.project_file import SUFFIX, save_project
from guise.core.export.report import counted
from guise.gui.dialogs import ask
from guise.gui.flows.context import Context
from guise.gui.state.session import Session
from guise.gui.state.video import VideoSession
from guise.projects import read_project, version_of

FILTER = f"Guise projects (*{SUFFIX})"


def _suggestion(context: Context, video: VideoSession | None) -> Path:
    """Among the originals, which are as private as it is."""
    if video and video.source:
        return video.source.with_suffix(SUFFIX)
    first, *others = context.session.pictures
    folder = context.folder_of(first)
    return folder / f"{folder.name if others else first.path.stem}{SUFFIX}"


def save(context: Context, video: VideoSession | None = None, *, rename: bool = False) -> None:
    session = video or context.session
    if not video and (pasted := sum(picture.pasted is not None for picture in context.session.pictures)):
        text = f"A project holds no pixels, so {counted(pasted, 'pasted picture')} will not be in it."
        if not ask.choose(context.window, text, "Save the rest"):
            raise Cancelled
    path = session.path
    if path is None or rename:
        path = context.chooser.new_file(
            "project", "Save project", FILTER, path or _suggestion(context, video)
        )
    if path is None:
        raise Cancelled
    question = None
    if path.suffix.lower() != SUFFIX:  # so that a slip in the dialog cannot overwrite a photo
        path = path.with_name(path.name + SUFFIX)
        question = f"{path.name} exists already."  # the dialog asked about another name
    elif path == session.path and not rename and version_of(path) != session.version:
        question = f"{path.name} has been changed by another window or program since it was opened here."
    if question and path.exists() and not ask.choose(context.window, question, "Replace"):
        raise Cancelled
    if path != session.path:
        context.check_private(path)
    save_project(session.to_project(), path)
    session.version = version_of(path)
    session.mark_saved(path)
    context.preferences.remember(path)
    context.say(f"Saved {path.name}")


def unsaved(session: Session | VideoSession) -> bool:
    """Once there is a project an export will not do: opened again, it would show a face hidden since."""
    return session.modified if session.path else session.work_at_risk


def settle(context: Context, video: VideoSession | None = None) -> None:
    """Return only when the open work may be dropped; raise Cancelled otherwise."""
    if unsaved(session := video or context.session):
        text = "Your edits have been neither saved as a project nor exported."
        if session.path:
            text = f"Your latest edits have not been saved in {session.path.name}."
        answer = ask.choose(context.window, text, "Save project", "Discard", safe=True)
        if answer is None:
            raise Cancelled
        if answer == "Save project":
            save(context, video)


def open_project(context: Context, path: Path, *, recovered: bool = False) -> None:
    settle(context)
    project, version = read_project(path)  # settling may have saved this very file
    if project.model != context.session.model_path:
        context.tools.load_model(project.model)
    context.session.reset(project, None if recovered else path)
    context.session.version = version
    if recovered:
        context.session.touch()
    else:
        context.preferences.remember(path)


def close_all(context: Context) -> None:
    settle(context)
    context.session.reset()
