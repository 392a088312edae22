"""Choosing the face model and the recogniser, and looking inside the model."""

from guise.core.domain.errors import GuiseError, ModelError
from guise.gui.dialogs import ask
from guise.gui.dialogs.progress import ProgressDialog
from guise.gui.dialogs.semantic import SemanticDialog
from guise.gui.flows.context import Context
from guise.gui.state import editing

_LOSS = (
    "Settings that the other model lacks will be dropped, k-same and L-diversity will go back to Replace, "
    "and the steps so far can no longer be undone."
)


def choose_model(context: Context) -> None:
    path = context.chooser.file("model", "Load a face model", "Face models (*.safetensors);;All files (*)")
    if path and _may_switch(context):
        context.tools.load_model(path)


def use_shipped_model(context: Context) -> None:
    if _may_switch(context):
        context.tools.load_model(None)


def report_failure(context: Context, error: str) -> None:
    """A model did not load. If a project wanted it, the project goes on with the one in use."""
    tools = context.tools
    if tools.model is not None:
        editing.adopt_model(context.session, tools.model.check, tools.model_path)
    context.session.changed.emit()
    ask.warn(context.window, error)


def _may_switch(context: Context) -> bool:
    return not context.session.history.undo_label or bool(ask.choose(context.window, _LOSS, "Change model"))


def choose_matcher(context: Context, name: str, device: str) -> None:
    """A recogniser or a device that is not there must not leave the exports unchecked."""
    tools = context.tools
    before = tools.matcher_name, tools.device
    tools.choose_matcher(name, device)
    try:
        ProgressDialog(context.window, "Loading the recogniser").wait_until(lambda: tools.matcher_known)
        if tools.matcher_error:
            raise ModelError(tools.matcher_error)
    except GuiseError:
        tools.choose_matcher(*before)
        raise
    context.preferences.set("matcher", name)
    context.preferences.set("device", device)


def show_semantic_faces(context: Context) -> None:
    model = context.model()
    from guise.core.render.portraits import semantic_faces

    faces = ProgressDialog(context.window, "Drawing the faces").work(lambda: semantic_faces(model))
    SemanticDialog(context.window, faces).run()
