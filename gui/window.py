"""The main window. It puts the parts together and shows those that are due; `wiring` connects them."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QTabWidget, QWidget

from guise.gui.actions import Actions
from guise.gui.availability import enable_actions
from guise.gui.dialogs import ask
from guise.gui.flows import models, opening, projects
from guise.gui.flows.autosave import Autosave
from guise.gui.flows.context import Context
from guise.gui.flows.controls import Controls
from guise.gui.flows.exporting import Exporter
from guise.gui.flows.video import VideoHost
from guise.gui.parts import column, row
from guise.gui.preferences import Preferences
from guise.gui.state.session import Session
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
from guise.gui.work.loader import Loader
from guise.gui.work.people import People
from guise.gui.work.preview import Preview
from guise.gui.work.results import Results
from guise.gui.work.thumbnails import Thumbnails
from guise.gui.work.tools import Tools
from guise.gui.work.worker import stop_workers

_CRASHED = "Guise stopped unexpectedly, with edits that were not saved."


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
        self.loader = Loader(session, self.tools, self)
        self.results = Results(session, self.tools, self.loader, self)
        self.candidates = Candidates(session, self.tools, self.loader, self)
        self.preview = Preview(session, self.tools, self.loader, self)
        self.people = People(session, self.tools, self)
        self.thumbnails = Thumbnails(session, self)
        self.autosave = Autosave(session, preferences.folder, self)
        self.context = Context(
            self, session, self.tools, self.loader, preferences, ask.FileChooser(self, preferences)
        )
        self._lay_out()
        self.controls = Controls(self.context, self.sidebar)
        self.video = VideoHost(self.context, self.controls, self.commands, self.scores, self.pages)
        self.opener = opening.Opener(self.context, self.video.show_file)
        self.exporter = Exporter(self.context)
        session.changed.connect(self.refresh)
        session.changed.emit()
        self.welcome.setFocus()

    def _lay_out(self) -> None:
        commands, session = self.commands, self.session
        commands.fill(self.menuBar())
        self.toolbar = Toolbar(commands)
        self.status = StatusLine(session, self.tools)
        self.statusBar().addPermanentWidget(self.status)
        self.statusBar().setSizeGripEnabled(False)
        self.welcome = Welcome(commands)
        self.editor = Editor(session, self.tools, self.preview, self.candidates, commands)
        self.editor.filmstrip.thumbnail_wanted.connect(self.thumbnails.want)
        self.pages = QStackedWidget()
        self.people_view, self.sheet = PeopleView(session, self.people), ReviewSheet(session)
        for page in (self.welcome, self.editor, self.people_view):
            self.pages.addWidget(page)
        self.sidebar = Sidebar(commands.presets)
        self.scores = ScorePane(session, self.tools, self.loader, self.preview)
        self.faces = FaceList(session)
        self.side_panel = QTabWidget()
        self.side_panel.setFixedWidth(self.sidebar.width() + 6)
        self.side_panel.addTab(self.scores, "Recognition")
        self.side_panel.addTab(self.faces, "Faces")
        self.sheet.hide()
        self.notice = Notice(self.statusBar(), self.status)
        self.offer = Offer(models.offer_once(self.context), commands.download, "Download", "No thanks")
        commands.recover.setVisible(crashed := bool(self.autosave.abandoned()))
        self.recovery = Offer(_CRASHED * crashed, commands.recover, "Recover", "Not now")
        middle = row(self.sidebar, self.sheet, self.pages, self.side_panel, grows=self.pages)
        self.setCentralWidget(centre := QWidget())
        column(self.toolbar, self.recovery, self.offer, middle, self.notice, on=centre, grows=middle, gap=0)

    def refresh(self) -> None:
        if self.sidebar.held:  # every move of a slider would wait for this
            return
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
        self.show_view()
        commands.matcher.show_value(self.tools.choice.matcher)
        commands.device.show_value(self.tools.choice.device)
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
        self.setWindowModified(projects.unsaved(work))

    def show_view(self) -> None:
        """Until the user chooses, a batch gets the one large picture in which a missed face can be seen."""
        large = len(self.session.pictures) > 1 or self.video.open_film
        view = self.preferences.choice("view", VIEWS[::-1] if large else VIEWS)
        self.commands.view.show_value(view)
        self.toolbar.views.show_value(view)
        self._canvas.set_view(view)

    def compare(self, comparing: bool) -> None:
        self._canvas.set_comparing(comparing)

    @property
    def _canvas(self) -> Canvas:
        return film.canvas if (film := self.video.open_film) else self.editor.canvas

    def keep_work(self) -> bool:
        """Whether there is now a copy of the edits on show."""
        return (self.video.autosave if self.video.open_film else self.autosave).save()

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
            self.compare(False)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:  # the key's release would go to another window
            self.compare(False)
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
