"""Giving the middle of the window to a video or a camera, with the same sliders and panel."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedWidget

from guise.core.domain.errors import Cancelled
from guise.core.domain.recipe import Recipe
from guise.gui.dialogs import ask
from guise.gui.flows.context import Context
from guise.gui.flows.controls import Controls
from guise.gui.widgets.score_pane import ScorePane

if TYPE_CHECKING:
    from guise.gui.video import VideoView


class VideoHost:
    """`title` names what is showing, and is None while pictures have the window."""

    def __init__(
        self, context: Context, controls: Controls, scores: ScorePane, pages: QStackedWidget
    ) -> None:
        self._context, self._controls, self._scores, self._pages = context, controls, scores, pages
        self.view: VideoView | None = None
        self.title: str | None = None

    def show_file(self, path: Path | None) -> None:
        """None goes back to the pictures."""
        if path is not None:
            self._enter(path.name).open_file(path)
        elif self.view and self.title:
            self.settle()
            self.view.stop()
            self.title, self._scores.live = None, False
            self._controls.set_live(None)
            self._context.library.pause("video", False)
            self._context.session.changed.emit()

    def show_camera(self, source: str | None = None, recipe: Recipe | None = None) -> None:
        self._enter("Webcam", recipe).open_camera(source)

    def settle(self) -> None:
        """Return only when the video may be left; raise Cancelled otherwise."""
        text = "A video is being exported or recorded. A recording is kept so far; an export is dropped."
        if self.view and self.view.busy and not ask.choose(self._context.window, text, "Stop it"):
            raise Cancelled
        if self.view and not self.view.busy and self.view.file.unsaved:
            text = f"{self.title} has not been exported with these settings, and they are not saved."
            if not ask.choose(self._context.window, text, "Discard them"):
                raise Cancelled

    def stop(self) -> None:
        if self.view:
            self.view.shutdown()

    def _enter(self, title: str, recipe: Recipe | None = None) -> VideoView:
        self.settle()
        model = self._context.model()
        if recipe:
            model.check(recipe)
        view = self.view = self.view or self._make_view()
        self.title, self._scores.live = title, True
        self._scores.clear("Looking for a face…")
        self._context.library.pause("video", True)
        self._controls.forget_spared()
        self._controls.set_live(recipe or self._controls.live or Recipe())
        self._context.session.changed.emit()
        return view

    def _make_view(self) -> VideoView:
        from guise.core.schemes.plan import Options
        from guise.gui.video import VideoView

        context, tools = self._context, self._context.tools
        view = VideoView(context.chooser, context.gate)
        self._pages.addWidget(view)
        view.face_changed.connect(self._scores.show_live)
        view.face_lost.connect(self._scores.clear)
        view.reading_changed.connect(self._controls.show_live_reading)
        view.message.connect(context.say)
        view.failed.connect(partial(ask.warn, context.window))

        def follow(recipe: Recipe) -> None:
            view.set_options(Options(**self._controls.live_options))  # first, as a pseudonym needs its key
            view.set_recipe(recipe)

        self._controls.live_changed.connect(follow)
        tools.model_loaded.connect(lambda: view.set_models(tools.models))
        tools.matcher_changed.connect(lambda: view.set_models(tools.models))
        view.set_models(tools.models)
        return view
