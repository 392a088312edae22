"""The sidebar at work: it shows the faces in scope, or a video's recipe, and edits them."""

import secrets
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QObject, Signal

from core.errors import UsageError
from core.recipe import Recipe
from gui.flows import schemes, sparing
from gui.flows.context import Context
from gui.state import editing
from gui.state.axes import Shares
from gui.state.wording import count
from gui.widgets.sidebar import Sidebar


class Controls(QObject):
    """While there is a `live` recipe, for a video or a camera, edits go to that instead of the session."""

    live_changed = Signal(object)  # Recipe

    def __init__(self, context: Context, sidebar: Sidebar) -> None:
        super().__init__(sidebar)
        self._context, self._session, self._sidebar = context, context.session, sidebar
        self.live: Recipe | None = None
        self._live_reading: Mapping[str, Shares] = {}
        sidebar.edited.connect(self.change)
        sidebar.released.connect(lambda: self._session.history.end_gesture())
        sidebar.scope.chosen.connect(self._session.set_scope)
        sidebar.action.chosen.connect(lambda action: context.guarded(self._treat, action))
        sidebar.identity.scheme_chosen.connect(
            lambda name: context.guarded(self.apply, "identity", {"identity": name})
        )
        sidebar.identity.another.clicked.connect(self.another_face)
        sidebar.reset.clicked.connect(self.reset)
        context.tools.model_loaded.connect(self._adopt_model)
        self._session.changed.connect(self._show)

    @property
    def recipe(self) -> Recipe:
        """The one that the sidebar shows."""
        return self.live or editing.leading(self._session)[1]

    def set_live(self, recipe: Recipe | None) -> None:
        self.live = recipe
        if recipe is None:
            self._live_reading = {}
        else:
            self.live_changed.emit(recipe)
        self._show()

    def show_live_reading(self, reading: Mapping[str, Shares]) -> None:
        self._live_reading = reading
        self._show()

    def change(self, label: str, settings: Mapping[str, Any], dragging: bool = False) -> None:
        if self.live:
            self.set_live(editing.changed(self.live, settings))
        else:
            editing.change(self._session, label, settings, dragging=dragging)

    def apply(self, label: str, settings: Mapping[str, Any]) -> None:
        """Like `change`, but for any identity scheme, including those that have questions to ask."""
        scheme = settings.get("identity")
        if scheme not in editing.COMPUTED:
            self.change(label, settings)
            return
        if self.live:
            raise UsageError(
                "In the window this scheme is for photos. For a video's pseudonyms, use guise alter."
            )
        try:
            schemes.choose_identity(self._context, scheme)
        finally:
            self._show()
        if self.recipe.identity == scheme:
            self.change(label, {name: value for name, value in settings.items() if name != "identity"})

    def reset(self) -> None:
        self.change("reset", editing.settings_of(Recipe()))

    def another_face(self) -> None:
        if self.live:
            self.set_live(self.live.reseeded(secrets.randbits(64)))
        else:
            editing.another_face(self._session)

    def _treat(self, action: str) -> None:
        self._show()  # the button only stays down if the edit is made
        if action != "spare":
            self.change(action, {"action": action})
        elif self._session.scope == "person":
            sparing.spare_selected_person(self._context)
        else:
            editing.spare(self._session, editing.in_scope(self._session))

    def _adopt_model(self) -> None:
        model = self._context.tools.model
        assert model is not None
        self._sidebar.set_classes(model.classes)
        self.set_live(self.live and editing.suited(self.live, model.check))

    def _show(self) -> None:
        session, sidebar = self._session, self._sidebar
        if self.live:
            sidebar.show_scope(None, "everyone in view", can_spare=False)
            sidebar.show_recipe(self.live, self._live_reading, editable=True, alterable=True)
            return
        reached, (edit, recipe) = editing.in_scope(session), editing.leading(session)
        pictures = len({picture for picture, _ in reached})
        reach = count(len(reached), "face") + (f" in {pictures} pictures" if pictures > 1 else "")
        facts = session.current.facts.get(edit.face) if session.current and edit else None
        sidebar.show_scope(session.scope, reach, can_spare=session.scope in ("face", "person"))
        sidebar.show_recipe(
            recipe,
            facts.reading if facts else {},
            editable=bool(reached) or session.scope == "all",
            alterable=session.scope != "face" or not (facts and facts.problem),
        )
