"""Choosing the face model and the recogniser, and looking inside the model."""

from pathlib import Path
from typing import TYPE_CHECKING

from guise import Cancelled, GuiseError, ModelError, loading
from guise.core import model_files
from guise.gui.dialogs import ask
from guise.gui.dialogs.progress import ProgressDialog
from guise.gui.dialogs.semantic import SemanticDialog
from guise.gui.flows.context import Context
from guise.gui.state import editing

if TYPE_CHECKING:
    from guise.keys import KeyFile

_LOSS = (
    "Another face model changes the open pictures. Settings that it lacks will be dropped, k-same and "
    "L-diversity will go back to Replace, and the steps so far can no longer be undone."
)


def choose_model(context: Context) -> None:
    filters = "Face models (*.safetensors);;All files (*)"
    if path := context.chooser.file("model", "Load a face model", filters):
        use_model(context, path)


def use_model(context: Context, path: Path | None) -> None:
    """None is the shipped one. Raises Cancelled if the user would rather keep the pictures' edits."""
    session = context.session
    edited = session.history.undo_label or any(picture.saved for picture in session.pictures)
    if edited and not ask.choose(context.window, _LOSS, "Change model"):
        raise Cancelled
    context.tools.load_model(path)


def report_failure(context: Context, error: str) -> None:
    """A model did not load. If a project wanted it, the project goes on with the one in use."""
    tools = context.tools
    if tools.model is not None:
        editing.adopt_model(context.session, tools.model.check, tools.choice.face_model)
    context.session.changed.emit()
    ask.warn(context.window, error)


def choose_matcher(context: Context, setting: str, value: str) -> None:
    """The `matcher` or its `device`, for later runs too."""
    _switch(context, **{setting: value})
    context.preferences.set(setting, value)


def _switch(context: Context, **changes: str) -> None:
    """A recogniser or a device that is not there must not leave the exports unchecked."""
    tools, before = context.tools, context.tools.choice
    tools.choose_matcher(**changes)
    try:
        ProgressDialog(context.window, "Loading the recogniser").wait_until(lambda: tools.matcher_known)
        if tools.matcher_error:
            raise ModelError(tools.matcher_error)
    except GuiseError:
        tools.choose_matcher(matcher=before.matcher, device=before.device)
        raise


def offer_once(context: Context) -> str:
    """The words with which to offer the optional models, if any are missing and that has not been done."""
    if context.preferences.get("offered models") or not (names := model_files.missing()):
        return ""
    context.preferences.set("offered models", True)
    return (
        f"Guise finds and checks faces better with {model_files.describe_download(names)}, from "
        "huggingface.co. Nothing of yours is sent. The Models menu has this too."
    )


def download(context: Context) -> None:
    dialog = ProgressDialog(context.window, "Downloading")

    def tell(titles: str, done: int, total: int) -> None:
        dialog.state = f"Downloading {titles}…", done / total

    if dialog.work(lambda: loading.download(list(model_files.PUBLISHED), tell, dialog.cancel)):
        _switch(context, matcher="sface")
        context.preferences.set("matcher", "auto")
    context.say("YuNet and SFace are installed. YuNet searches the pictures that you open from now on.")


def follow_key(context: Context, key: "KeyFile") -> None:
    """A registry only knows people by the recogniser that filled it. The choice is not remembered."""
    if (name := key.matcher) not in ("auto", context.tools.choice.matcher):
        _switch(context, matcher=name)
        context.say("Changed to the recogniser with which this key's registry was filled")


def show_semantic_faces(context: Context) -> None:
    model = context.model()
    from guise.core.render.portraits import semantic_faces

    faces = ProgressDialog(context.window, "Drawing the faces").work(lambda: semantic_faces(model))
    SemanticDialog(context.window, faces).run()
