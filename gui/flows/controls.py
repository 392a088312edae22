"""The sidebar at work: it shows the faces in scope, or a video's recipe, and edits them."""

import secrets
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QObject, Signal

from guise.core.domain.errors import UsageError
from guise.core.domain.recipe import Recipe
from guise.core.export.report import counted
from guise.core.schemes import COMPUTED
from guise.gui.flows import schemes, sparing
from guise.gui.flows.context import Context
from guise.gui.state import editing, regions
from guise.gui.state.axes import Shares
from guise.gui.state.settings import Settings, changed, keeping_covers, settings_of
from guise.gui.widgets.sidebar import Sidebar


class Controls(QObject):
    """While there is a `live` recipe, for a video or a camera, edits go to that instead of the session.

    `live_options` go with it, as fields of `core.schemes.plan.Options`.
    """

    live_changed = Signal(object)  # Recipe

    def __init__(self, context: Context, sidebar: Sidebar) -> None:
        super().__init__(sidebar)
        self._context, self._session, self._sidebar = context, context.session, sidebar
        self.live: Recipe | None = None
        self.live_options: dict[str, Any] = {}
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
        context.tools.matcher_changed.connect(self.forget_spared)  # one's templates mean nothing to another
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

    def change(self, label: str, settings: Settings, dragging: bool = False) -> None:
        if self.live:
            self.set_live(changed(self.live, settings))
        elif self._session.region is not None:
            regions.restyle(self._session, settings.get("cover"))
        else:
            editing.change(self._session, label, settings, dragging=dragging)

    def apply(self, label: str, settings: Settings) -> None:
        """Like `change`, but for any identity scheme, including those that have questions to ask."""
        scheme = settings.get("identity")
        if scheme in COMPUTED:
            self._show()  # the menu only shows a scheme once it has been applied
            if self.live is None:
                schemes.choose_identity(self._context, scheme)
                settings = {name: value for name, value in settings.items() if name != "identity"}
            elif scheme == "k-same":
                raise UsageError("k-same needs a batch of photos; a video has none.")
            else:
                self.live_options |= schemes.ask_options(self._context, scheme)
        if settings:
            self.change(label, settings)

    def apply_preset(self, label: str, recipe: Recipe) -> None:
        """All of a recipe's settings. Only Alter takes off a cover that the user asked for."""
        self.apply(label, keeping_covers(settings_of(recipe)))
        reached = [self.live] if self.live else [edit.recipe for _, edit in editing.in_scope(self._session)]
        if recipe.action == "alter" and (covered := sum(each.action == "cover" for each in reached)):
            who = "everyone" if self.live else counted(covered, "face")
            self._context.say(f"Still covered: {who}. Alter takes a cover off.")

    def spare_from_photo(self) -> None:
        if self.live is None:
            sparing.spare_from_photo(self._context)
        else:
            known = self.live_options.get("references", ())
            self.live_options["references"] = (*known, sparing.reference_for_video(self._context))
            self.set_live(self.live)

    def reset(self) -> None:
        self.forget_spared()
        if self.live or self._session.scope == "face":
            self.change("reset", settings_of(Recipe()))
        else:
            self.apply_preset("reset", Recipe())

    def forget_spared(self) -> None:
        """Alter everyone in a video again."""
        if self.live_options.pop("references", None):
            self.set_live(self.live)

    def another_face(self) -> None:
        if self.live:
            self.set_live(self.live.reseeded(secrets.randbits(64)))
        else:
            editing.another_face(self._session)

    def _treat(self, action: str) -> None:
        self._show()  # the button only stays down if the edit is made
        if action != "spare":
            self.change(action, {"action": action})
        elif self._session.page == "people":
            sparing.spare_people(self._context)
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
            spared = len(self.live_options.get("references", ()))
            sidebar.show_scope(
                None, f"all but {spared} spared" if spared else "everyone in view", can_spare=False
            )
            sidebar.show_recipe(self.live, self._live_reading, editable=True, alterable=True)
            return
        if region := regions.selected(session):
            sidebar.show_scope("face", "1 region", can_spare=False, fixed=True)
            sidebar.show_region(region.cover)
            return
        reached, (edit, recipe) = editing.in_scope(session), editing.leading(session)
        pictures = len({picture for picture, _ in reached})
        reach = counted(len(reached), "face") + (f" in {pictures} pictures" if pictures > 1 else "")
        facts = session.current.facts.get(edit.face) if session.current and edit else None
        sidebar.show_scope(
            session.scope,
            reach,
            can_spare=session.scope in ("face", "person"),
            fixed=session.page == "people",
        )
        sidebar.show_recipe(
            recipe,
            facts.reading if facts else {},
            editable=bool(reached) or session.scope == "all",
            alterable=session.scope != "face" or not (facts and facts.problem),
        )
