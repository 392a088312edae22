"""The main window. It only puts the parts together and connects them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import (
    QAction,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeyEvent,
    QKeySequence,
    QShortcut,
)
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QTabWidget, QWidget

from guise.gui.actions import Actions
from guise.gui.availability import enable_actions
from guise.gui.dialogs import about, ask
from guise.gui.flows import keyed, models, opening, presets, projects, schemes, sparing
from guise.gui.flows.autosave import Autosave
from guise.gui.flows.context import Context
from guise.gui.flows.controls import Controls
from guise.gui.flows.exporting import Exporter
from guise.gui.flows.video import VideoHost
from guise.gui.parts import column, row
from guise.gui.preferences import Preferences
from guise.gui.state import editing, navigation, regions, review
from guise.gui.state.session import Session
from guise.gui.theme import THEMES, apply_theme
from guise.gui.widgets.canvas import Canvas
from guise.gui.widgets.editor import Editor
from guise.gui.widgets.face_list import FaceList
from guise.gui.widgets.notice import Notice, Offer
from guise.gui.widgets.people_view import PeopleView
from guise.gui.widgets.picture_view import VIEWS
from guise.gui.widgets.review_sheet import ReviewSheet
from guise.gui.widgets.score_pane import ScorePane
from guise.gui.widgets.sidebar import Sidebar
from guise.gui.widgets.status import StatusLine
from guise.gui.widgets.toolbar import Toolbar
from guise.gui.widgets.welcome import Welcome
from guise.gui.work.candidates import Candidates
from guise.gui.work.library import Library
from guise.gui.work.people import People
from guise.gui.work.preview import Preview
from guise.gui.work.results import Results
from guise.gui.work.thumbnails import Thumbnails
from guise.gui.work.tools import Tools
from guise.gui.work.worker import stop_workers

_ZOOM_STEP = 1.4


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.preferences = preferences
        self.session = session = Session()
        self.commands = Actions(self)
        self.tools = Tools(
            preferences.choice("matcher", ("auto", *self.commands.matcher.entries)),
            preferences.choice("device", tuple(self.commands.device.entries)),
            self,
        )
        self.library = Library(session, self.tools, self)
        self.results = Results(session, self.tools, self.library, self)
        self.candidates = Candidates(session, self.tools, self.library, self)
        self.preview = Preview(session, self.tools, self.library, self)
        self.people = People(session, self.tools, self)
        self.thumbnails = Thumbnails(session, self)
        self.autosave = Autosave(session, preferences.folder, self)
        self.context = Context(
            self, session, self.tools, self.library, preferences, ask.FileChooser(self, preferences)
        )
        self._lay_out()
        self.controls = Controls(self.context, self.sidebar)
        self.video = VideoHost(self.context, self.controls, self.commands, self.scores, self.pages)
        self.opener = opening.Opener(self.context, self.video.show_file)
        self.exporter = Exporter(self.context)
        self._connect_commands()
        self._connect_views()
        self.commands.recover.setVisible(bool(self.autosave.abandoned()))
        session.changed.connect(self._refresh)
        session.changed.emit()
        self.welcome.setFocus()

    def _lay_out(self) -> None:
        commands, session = self.commands, self.session
        commands.fill(self.menuBar())
        self.toolbar = Toolbar(commands)
        self.addToolBar(self.toolbar)
        self.status = StatusLine(session, self.tools)
        self.statusBar().addPermanentWidget(self.status)
        self.statusBar().setSizeGripEnabled(False)
        self.welcome = Welcome(
            open_files=commands.open, sample=commands.sample, camera=commands.camera, recover=commands.recover
        )
        self.editor = Editor(session, self.tools, self.preview, self.candidates, commands)
        self.editor.filmstrip.thumbnail_wanted.connect(self.thumbnails.want)
        self.pages = QStackedWidget()
        self.people_view, self.sheet = PeopleView(session, self.people), ReviewSheet(session)
        for page in (self.welcome, self.editor, self.people_view):
            self.pages.addWidget(page)
        self.sidebar = Sidebar(commands.presets)
        self.scores = ScorePane(session, self.tools, self.library, self.preview)
        self.faces = FaceList(session)
        self.side_panel = QTabWidget()
        self.side_panel.setFixedWidth(self.sidebar.width() + 6)
        self.side_panel.addTab(self.scores, "Recognition")
        self.side_panel.addTab(self.faces, "Faces")
        self.sheet.hide()
        self.notice = Notice(self.statusBar(), self.status)
        self.offer = Offer(commands.download)
        middle = row(self.sidebar, self.sheet, self.pages, self.side_panel, grows=self.pages)
        self.setCentralWidget(centre := QWidget())
        column(self.offer, middle, self.notice, on=centre, grows=middle, gap=0)

    def _connect_commands(self) -> None:
        commands, context, session, canvas = self.commands, self.context, self.session, self.editor.canvas
        steps: dict[QAction, Callable[[], object]] = {
            commands.open: self.opener.choose_files,
            commands.open_folder: self.opener.choose_folder,
            commands.sample: partial(self.opener.open, [opening.SAMPLE]),
            commands.paste: self.opener.paste,
            commands.camera: self.video.show_camera,
            commands.recover: self._recover,
            commands.save: partial(projects.save, context),
            commands.save_as: partial(projects.save, context, rename=True),
            commands.export: partial(self.exporter.export, everything=False),
            commands.clear_cache: self.video.clear_analyses,
            commands.export_all: partial(self.exporter.export, everything=True),
            commands.restore: partial(keyed.restore_export, context),
            commands.close: self._close_current,
            commands.close_all: partial(projects.close_all, context),
            commands.quit: self.close,
            commands.undo: session.undo,
            commands.redo: session.redo,
            commands.another: self.controls.another_face,
            commands.reset: self.controls.reset,
            **{action: partial(self.editor.take_tool, tool) for tool, action in commands.tools.items()},
            commands.confirm: partial(review.settle, session, is_face=True),
            commands.dismiss: self._delete,
            commands.adult: partial(editing.alter_children, session),
            commands.figures: self._show_figures,
            commands.cover: partial(editing.toggle, session, "cover"),
            commands.next_face: partial(navigation.step_face, session, 1),
            commands.previous_face: partial(navigation.step_face, session, -1),
            commands.review: partial(navigation.next_to_review, session),
            commands.spare: partial(sparing.toggle, context),
            commands.spare_person: partial(sparing.spare_selected_person, context),
            commands.spare_photo: self.controls.spare_from_photo,
            commands.proportions: partial(schemes.choose_proportions, context),
            commands.people: partial(keyed.edit_registry, context),
            commands.zoom_in: partial(canvas.zoom_by, _ZOOM_STEP),
            commands.zoom_out: partial(canvas.zoom_by, 1 / _ZOOM_STEP),
            commands.fit: canvas.fit,
            commands.zoom_face: self.editor.zoom_to_face,
            commands.next_picture: partial(navigation.step_picture, session, 1),
            commands.previous_picture: partial(navigation.step_picture, session, -1),
            commands.outlines: self._refresh,
            commands.landmarks: self._refresh,
            commands.side_panel: self._refresh,
            commands.semantic: partial(models.show_semantic_faces, context),
            commands.load_model: partial(models.choose_model, context),
            commands.shipped_model: partial(models.use_shipped_model, context),
            commands.download: partial(models.download, context),
            commands.keys: partial(about.show_keys, self, commands.findChildren(QAction)),
            commands.about: partial(about.show_about, self),
        }
        for action, step in steps.items():
            action.triggered.connect(
                lambda _=False, action=action, step=step: context.guarded(self.video.step_for(action) or step)
            )

    def _connect_views(self) -> None:
        commands, context, tools, canvas = self.commands, self.context, self.tools, self.editor.canvas
        commands.recent.aboutToShow.connect(partial(self.opener.fill_recent, commands.recent))
        commands.presets.aboutToShow.connect(
            partial(presets.fill_menu, commands.presets, context, self.controls)
        )
        commands.view.chosen.connect(self._choose_view)
        commands.theme.chosen.connect(self._show_theme)
        choose_matcher = partial(context.guarded, models.choose_matcher, context)
        commands.matcher.chosen.connect(lambda name: choose_matcher(name, tools.device))
        commands.device.chosen.connect(lambda device: choose_matcher(tools.matcher_name, device))
        commands.theme.show_value(self.preferences.choice("theme", THEMES))
        self.toolbar.views.chosen.connect(self._choose_view)
        self.toolbar.compare.pressed.connect(partial(self._compare, True))
        self.toolbar.compare.released.connect(partial(self._compare, False))
        # A shortcut, since a list that has the focus would take the letter for a search.
        QShortcut(QKeySequence("C"), self, partial(self._compare, True)).setAutoRepeat(False)
        self.editor.filmstrip.removal_wanted.connect(commands.close.trigger)
        canvas.box_drawn.connect(self.library.add_face)
        commands.page.chosen.connect(self.session.set_page)
        self.toolbar.pages.chosen.connect(self.session.set_page)
        self.sidebar.identity.choose.clicked.connect(self._choose_face)
        self.people_view.split_wanted.connect(partial(context.guarded, keyed.split_person, context))
        self.sheet.message.connect(context.say)
        tools.model_failed.connect(partial(models.report_failure, context))

    def _refresh(self) -> None:
        session, commands, video = self.session, self.commands, self.video.title is not None
        photos = self.people_view if session.page == "people" else self.editor
        page = self.video.view if video else photos if session.current else self.welcome
        reviewing = page is self.editor and session.page == "review"
        moved = page is not self.pages.currentWidget() or reviewing == self.sheet.isHidden()
        if not reviewing:
            self.sheet.hide()  # first: beside the panels it would widen the window for good
        self.sidebar.setVisible(page is not self.welcome and not reviewing)
        beside = video or (page is self.editor and not reviewing)
        self.side_panel.setVisible(beside and commands.side_panel.isChecked())
        if page and moved:
            self.pages.setCurrentWidget(page)
            self.editor.canvas.set_tool("")
            self.sheet.setVisible(reviewing)
            (self.sheet if reviewing else self.editor.canvas if page is self.editor else page).setFocus()
        canvas = self.editor.canvas
        if reviewing and canvas.hasFocus() and not canvas.tool and session.region is None:
            self.sheet.setFocus()
        self.sidebar.identity.choose.setVisible(not video)
        faces = len(session.current.faces) if session.current else 0
        self.side_panel.setTabText(1, f"Faces ({faces})" if faces else "Faces")
        self.side_panel.setTabVisible(1, not video)
        self.toolbar.setVisible(page is not self.welcome)
        pictures = 0 if video else len(session.pictures)
        self.toolbar.show_for(pictures, session.page, film=bool(self.video.open_film))
        commands.page.show_value(session.page)
        self._canvas.set_layers(
            outlines=commands.outlines.isChecked(), landmarks=commands.landmarks.isChecked()
        )
        self._show_view()
        commands.matcher.show_value(self.tools.matcher_name)
        commands.device.show_value(self.tools.device)
        enable_actions(commands, session, self.video.session if video else None)
        self.video.enable_actions()
        work = self.video.session if video else session
        names = (
            self.video.title or (session.current and session.current.path.name),
            work.path and work.path.stem,
        )
        # To Qt, [*] is the place of the mark for unsaved changes, and a doubled one is text.
        self.setWindowTitle(
            " - ".join([*(name.replace("[*]", "[*][*]") for name in names if name), "Guise[*]"])
        )
        self.setWindowModified(work.work_at_risk)

    def _delete(self) -> None:
        if self.session.region is None:
            review.settle(self.session, is_face=False)
            if self.sheet.isVisible():
                self.sheet.go_on()
        else:
            regions.remove(self.session)

    def _choose_face(self) -> None:
        if self.session.page == "people":
            self.session.set_page("pictures")
        self.commands.choose.trigger()

    def _show_figures(self) -> None:
        self.commands.side_panel.setChecked(True)
        self.side_panel.setCurrentWidget(self.scores)
        self.scores.show_details()
        self.session.set_page("pictures")
        self._refresh()

    def _choose_view(self, view: str) -> None:
        self.preferences.set("view", view)
        self._show_view()

    def _show_view(self) -> None:
        """Until the user chooses, a batch gets the one large picture in which a missed face can be seen."""
        large = len(self.session.pictures) > 1 or self.video.open_film
        view = self.preferences.choice("view", VIEWS[::-1] if large else VIEWS)
        self.commands.view.show_value(view)
        self.toolbar.views.show_value(view)
        self._canvas.set_view(view)

    def _show_theme(self, theme: str) -> None:
        self.preferences.set("theme", theme)
        apply_theme(theme)

    def _compare(self, comparing: bool) -> None:
        self._canvas.set_comparing(comparing)

    @property
    def _canvas(self) -> Canvas:
        return film.canvas if (film := self.video.open_film) else self.editor.canvas

    def _close_current(self) -> None:
        if self.video.title:
            self.video.show_file(None)
        elif len(self.session.pictures) == 1:
            projects.close_all(self.context)
        elif self.session.current:
            self.session.remove(self.session.current)

    def keep_work(self) -> bool:
        """Whether there is now a copy of the edits on show."""
        return (self.video.autosave if self.video.open_film else self.autosave).save()

    def _recover(self) -> None:
        """Take over the newest work that a crash left behind."""
        for path in self.autosave.abandoned()[:1]:
            self.opener.open_project(path, recovered=True)
            if self.keep_work():
                path.unlink()
        self.commands.recover.setVisible(bool(self.autosave.abandoned()))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if opening.can_open(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the sender would delete the file
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        # Later, since the sender waits for the drop to end and opening may ask a question.
        QTimer.singleShot(0, self, partial(self.context.guarded, self.opener.opening_of(event.mimeData())))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._canvas.set_tool("")
            self.commands.choose.setChecked(False)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_C and not event.isAutoRepeat():
            self._compare(False)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:  # the key's release would go to another window
            self._compare(False)
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()

        def leave() -> None:
            self.video.settle()
            projects.settle(self.context)
            self.preferences.set("geometry", self.saveGeometry().toHex().toStdString())
            self.hide()
            self.shut_down()
            event.accept()

        self.context.guarded(leave)

    def shut_down(self) -> None:
        """Stop every thread, and drop the copy of unsaved work."""
        self.video.stop()
        stop_workers(self)
        self.autosave.discard()
