"""Giving the middle of the window to a video or a camera, with the same sliders, commands and panel."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget, QWidget

from guise import Cancelled, GuiseError, Recipe
from guise.gui.actions import Actions
from guise.gui.dialogs import ask
from guise.gui.flows import projects, schemes
from guise.gui.flows.autosave import Autosave
from guise.gui.flows.context import Context
from guise.gui.flows.controls import Controls
from guise.gui.flows.models import use_model
from guise.gui.state.video import VideoSession
from guise.gui.widgets.score_pane import ScorePane
from guise.projects import is_project, read_project

if TYPE_CHECKING:
    from guise.core.video.painting import FrameFace, Shown
    from guise.gui.video.camera_view import CameraView
    from guise.gui.video.film_editor import FilmEditor
    from guise.gui.video.film_view import FilmView


class VideoHost:
    """`view` is None while pictures have the window, and `title` names what it shows."""

    def __init__(
        self,
        context: Context,
        controls: Controls,
        commands: Actions,
        scores: ScorePane,
        pages: QStackedWidget,
    ) -> None:
        self._context, self._controls, self._commands = context, controls, commands
        self._scores, self._pages = scores, pages
        self.session = session = VideoSession()
        self.view: QWidget | None = None
        self.title: str | None = None
        self.film: FilmView | None = None
        self.camera: CameraView | None = None
        self._editor: FilmEditor | None = None
        self.autosave = Autosave(session, context.preferences.folder, pages)
        self._steps: dict[QAction, Callable[[], object]] = {
            commands.save: partial(projects.save, context, session),
            commands.save_as: partial(projects.save, context, session, rename=True),
            commands.undo: session.undo,
            commands.redo: session.redo,
            commands.spare: partial(session.toggle, "spare"),
            commands.cover: partial(session.toggle, "cover"),
            commands.adult: self._alter_adult,
            commands.export: self._export,
        }
        session.changed.connect(context.session.changed.emit)
        context.tools.model_loaded.connect(self._follow_models)
        context.tools.matcher_changed.connect(self._follow_models)

    @property
    def open_film(self) -> FilmView | None:
        return self.film if self.view is self.film else None

    def step_for(self, action: QAction) -> Callable[[], object] | None:
        """What a command does in place of its usual step."""
        own = self._editor.steps if self._editor and self.open_film else {}
        return (self._steps | own).get(action) if self.view else None

    def enable_actions(self) -> None:
        """Call it after the rules for pictures, which it overrules."""
        commands = self._commands
        commands.video.menuAction().setVisible(bool(self.open_film))
        commands.outlines.setEnabled(True)
        for action in self.film.own.all if self.film else ():
            action.setEnabled(False)
        if self._editor and self.open_film:
            self._editor.enable()

    def show_file(self, path: Path | None, *, recovered: bool = False) -> None:
        """A video, or a video's project. None goes back to the pictures."""
        if path is None:
            if self.view:
                self._leave()
                self._give_back()
            return
        self._leave()
        try:
            self._open_film(path, recovered=recovered)
        except GuiseError:
            self._give_back()
            raise

    def _give_back(self) -> None:
        self._scores.live = False
        self._controls.set_live(None)
        self._context.loader.pause("video", False)
        self.session.changed.emit()

    def _open_film(self, path: Path, *, recovered: bool) -> None:
        context, session = self._context, self.session
        project, version = read_project(path) if is_project(path) else (None, None)
        source = project.video.path if project and project.video else path
        session.reset(source, project.recipe if project else Recipe(), project)
        if project and project.video:
            if project.model != context.tools.choice.face_model:
                use_model(context, project.model)
            if any(each.identity == "pseudonym" for each in (project.recipe, *project.video.edit.recipes)):
                session.options |= schemes.ask_options(context, "pseudonym")
            if project.video.diversity:
                session.options["diversity"] = project.video.diversity
        context.model()
        session.modified = session.work_at_risk = recovered
        if project and not recovered:
            session.path, session.version = path, version
            context.preferences.remember(path)
        film = self.film = self.film or self._make_film()
        film.clear(f"Opening {source.name}…")
        self._enter(film, source.name)
        film.preview.open(source, context.tools.models)

    def show_camera(self, source: str | None = None, recipe: Recipe | None = None) -> None:
        self._context.model().check(recipe := recipe or Recipe())
        self._leave()
        self.session.reset(None, recipe)
        camera = self.camera = self.camera or self._make_camera()
        self._enter(camera, "Webcam")
        camera.open(source)

    def clear_analyses(self) -> None:
        from guise.core.video import cache

        cache.clear()
        self._context.say("No analysis of a video is kept any more.")

    def settle(self) -> None:
        """Return only when the video may be left; raise Cancelled otherwise."""
        text = "A video is being recorded. It is kept so far."
        if self.camera and self.camera.recording and not ask.choose(self._context.window, text, "Stop it"):
            raise Cancelled
        projects.settle(self._context, self.session)

    def stop(self) -> None:
        if self.camera:
            self.camera.close_camera()
            self.camera.player.shutdown()
        if self.film:
            self.film.preview.shutdown()
        self.autosave.discard()

    def _leave(self) -> None:
        self.settle()
        if self.camera:
            self.camera.close_camera()
        if self.film:
            self.film.preview.close()
        self.session.reset(None, Recipe())
        if self.film:
            self.film.clear()
        self.autosave.save()
        self.view = self.title = None

    def _enter(self, view: QWidget, title: str) -> None:
        self.view, self.title, self._scores.live = view, title, True
        self.session.model_path = self._context.tools.choice.face_model
        self._scores.clear("Looking for a face…")
        self._context.loader.pause("video", True)
        self._controls.set_live(self.session)
        self.session.changed.emit()

    def _follow_models(self) -> None:
        """One recogniser's templates mean nothing to another, so everyone is met anew."""
        models, session = self._context.tools.models, self.session
        session.model_path = self._context.tools.choice.face_model
        if (film := self.open_film) and session.source and film.preview.models.choice != models.choice:
            film.preview.close()
            session.drop_analysis()
            film.preview.open(session.source, models)
        elif self.camera and (live := self.camera.player.live) and live.faces.models.choice != models.choice:
            self.camera.restart()

    def _alter_adult(self) -> None:
        """The selected person only, whomever the sliders reach: the others may be children."""
        self.session.set_scope("person")
        self._controls.change("alter", {"children": "alter"})

    def _export(self) -> None:
        if film := self.open_film:
            from guise.gui.video.exporting import export

            export(self._context, self.session, film)
        elif self.camera:
            self.camera.bar.snapshot.click()

    def _make_film(self) -> FilmView:
        from guise.gui.video.film_editor import FilmEditor
        from guise.gui.video.film_view import FilmView

        film = FilmView(self.session, self._commands)
        self._editor = FilmEditor(self._context, self.session, film, self._commands)
        self._pages.addWidget(film)
        film.face_shown.connect(self._show_face)
        film.preview.message.connect(self._context.say)
        film.preview.failed.connect(partial(ask.warn, self._context.window))
        return film

    def _make_camera(self) -> CameraView:
        from guise.gui.video.camera_view import CameraView

        camera = CameraView(self._context, self.session)
        self._pages.addWidget(camera)
        camera.face_shown.connect(self._show_face)
        camera.failed.connect(partial(ask.warn, self._context.window))
        return camera

    def _show_face(self, shown: Shown | None, face: FrameFace | None) -> None:
        """In the panel: the selected face, or if nobody is selected the largest that is altered."""
        altered = [each for each in shown.faces if each.action == "altered"] if shown else []
        if self.session.person is None:
            face = max(altered, key=lambda each: each.analysis.face.box[3], default=None)
        points = face.analysis.face.keypoints if face and face in altered else None
        if shown and shown.original and face and points is not None:
            self._scores.show_live(
                shown.original.pixels, shown.frame.pixels, points - (shown.margin, 0), face.outcome
            )
        else:
            absent = "No altered face is in view." if self.session.person is None else "They are not in view."
            self._scores.clear(f"This face is {face.action}." if face else absent)
        self._controls.show_live_reading(face.analysis.reading if face else {})
