"""The sidebar at work: it shows the faces in scope, or a video's recipe, and edits them."""

import secrets
from collections.abc import Mapping

from PySide6.QtCore import QObject

from guise import Recipe, UsageError
from guise.core.domain.changes import Settings, changed, preset_of
from guise.core.domain.recipe import COMPUTED
from guise.core.export.report import counted
from guise.gui.flows import schemes, sparing
from guise.gui.flows.context import Context
from guise.gui.state import editing, regions
from guise.gui.state.axes import Shares
from guise.gui.state.video import VideoSession
from guise.gui.widgets.sidebar import Sidebar


class Controls(QObject):
    """While there is a `live` session, for a video or a camera, edits go to that instead."""

    def __init__(self, context: Context, sidebar: Sidebar) -> None:
        super().__init__(sidebar)
        self._context, self._session, self._sidebar = context, context.session, sidebar
        self.live: VideoSession | None = None
        self._last_move: tuple[str, Settings] | None = None
        self._live_reading: Mapping[str, Shares] = {}
        sidebar.edited.connect(self.change)
        sidebar.released.connect(self._end_gesture)
        sidebar.scope.chosen.connect(lambda scope: (self.live or self._session).set_scope(scope))
        sidebar.action.chosen.connect(lambda action: context.guarded(self._treat, action))
        sidebar.identity.scheme.chosen.connect(
            lambda name: context.guarded(self.apply, "identity", {"identity": name})
        )
        sidebar.identity.another.clicked.connect(self.another_face)
        sidebar.reset.clicked.connect(self.reset)
        context.tools.model_loaded.connect(self._adopt_model)
        self._session.changed.connect(self._show)

    @property
    def recipe(self) -> Recipe:
        """The one that the sidebar shows."""
        return self.live.recipe if self.live else editing.leading(self._session)[1]

    def set_live(self, live: VideoSession | None) -> None:
        self.live, self._live_reading = live, {}
        self._show()

    def show_live_reading(self, reading: Mapping[str, Shares]) -> None:
        self._live_reading = reading
        self._show()

    def change(self, label: str, settings: Settings, dragging: bool = False) -> None:
        if self.live and self.live.mask:
            self.live.restyle_mask(settings.get("cover"))
        elif self.live:
            self.live.change(label, lambda recipe: changed(recipe, settings), dragging=dragging)
        elif self._session.region is not None:
            regions.restyle(self._session, settings.get("cover"))
        else:
            # With thousands of faces in scope, a slider could not wait for them at every step.
            self._last_move = (label, settings) if self._sidebar.held else None
            editing.change(
                self._session, label, settings, dragging=dragging, here=self._last_move is not None
            )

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
                self.live.options |= schemes.ask_options(self._context, scheme)
        if settings:
            self.change(label, settings)

    def apply_preset(self, label: str, recipe: Recipe) -> None:
        """All of a recipe's settings. Only Alter takes off a cover that the user asked for."""
        self.apply(label, preset_of(recipe))
        reached = (
            [self.live.recipe] if self.live else [edit.recipe for _, edit in editing.in_scope(self._session)]
        )
        if recipe.action == "alter" and (covered := sum(each.action == "cover" for each in reached)):
            who = self._reach(self.live) if self.live else counted(covered, "face")
            self._context.say(f"Still covered: {who}. Alter takes a cover off.")

    def spare_from_photo(self) -> None:
        if self.live is None:
            sparing.spare_from_photo(self._context)
        else:
            found = self.live.spare_like(sparing.reference_for_video(self._context), self._context.matcher())
            if self.live.source:
                self._context.say(
                    f"Spared: {', '.join(map(self.live.name_of, found)) or 'nobody is a sure match'}."
                )

    def reset(self) -> None:
        if self.live:
            self.live.reset_recipes()
        else:
            self.apply_preset("reset", Recipe())

    def another_face(self) -> None:
        if self.live:
            fresh = secrets.randbits(64)
            self.live.change("another face", lambda recipe: recipe.reseeded(fresh))
        else:
            editing.another_face(self._session)

    def _treat(self, action: str) -> None:
        self._show()  # the button only stays down if the edit is made
        if self.live and self.live.in_scope is not None:
            self.live.treat(action)
        elif action != "spare":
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
        if self.live:
            self.live.change("face model", lambda recipe: editing.suited(recipe, model.check), everyone=True)
        self._show()

    def _end_gesture(self) -> None:
        if self._last_move:
            self.change(*self._last_move, dragging=True)
        session = self.live or self._session
        session.history.end_gesture()
        session.changed.emit()

    @staticmethod
    def _reach(live: VideoSession) -> str:
        return "everyone" if live.in_scope is None else live.name_of(live.in_scope)

    def _show(self) -> None:
        session, sidebar = self._session, self._sidebar
        if (live := self.live) and live.mask:
            sidebar.show_scope("all", "1 mask", can_spare=False, fixed=True, video=True)
            sidebar.show_region(live.mask.region.cover)
            return
        if live:
            one = live.in_scope is not None
            sidebar.show_scope(
                live.scope, self._reach(live), can_spare=one, fixed=live.person is None, video=True
            )
            sidebar.show_recipe(
                live.recipe, live.others_in_scope, self._live_reading, editable=True, alterable=True
            )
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
            [each.recipe for _, each in reached],
            facts.reading if facts else {},
            editable=bool(reached) or session.scope == "all",
            alterable=session.scope != "face" or not (facts and facts.problem),
        )
