"""The middle of the window for photos: the canvas, the line about the selected face, and the filmstrip."""

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QVBoxLayout, QWidget

from guise.core.domain.face import Face
from guise.core.protect.rates import independent_rate
from guise.gui.actions import Actions
from guise.gui.state import wording
from guise.gui.state.picture import Edit, Picture
from guise.gui.state.session import Session
from guise.gui.state.wording import Status
from guise.gui.widgets.canvas import Canvas
from guise.gui.widgets.face_bar import FaceBar
from guise.gui.widgets.filmstrip import Filmstrip
from guise.gui.widgets.overlay import Mark
from guise.gui.work.preview import Preview
from guise.gui.work.tools import Tools

_DRAWING = Status("Drag a box around the missed face", "", "accent")
_OTHER_WAYS = "Enter takes the middle of the view, and Esc stops. Shift and drag adds a face at any time."


def _alterable(picture: Picture, edit: Edit) -> bool:
    return (facts := picture.facts.get(edit.face)) is not None and facts.problem is None


class Editor(QWidget):
    def __init__(self, session: Session, tools: Tools, preview: Preview, actions: Actions) -> None:
        super().__init__()
        self._session, self._tools, self._preview, self._actions = session, tools, preview, actions
        self._selected: Face | None = None
        self.canvas = Canvas()
        self.bar = FaceBar([actions.confirm, actions.dismiss, actions.spare_person, actions.add_face])
        self.filmstrip = Filmstrip(session)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.canvas, 1)
        column.addWidget(self.bar)
        column.addWidget(self.filmstrip)
        preview.began.connect(self.canvas.show_picture)
        preview.rendered.connect(self.canvas.show_images)
        preview.rendered.connect(self._show)
        self.canvas.zoomed.connect(
            lambda: preview.set_scale(self.canvas.scale, exact=self.canvas.viewport.fitted)
        )
        self.canvas.face_clicked.connect(lambda face: session.show(session.current, face))
        self.canvas.menu_wanted.connect(self._show_menu)
        self.canvas.drawing_changed.connect(self._show)
        session.changed.connect(self._show)

    def zoom_to_face(self) -> None:
        if self._session.selected:
            self.canvas.frame(self._session.selected.box)

    def _show_menu(self, point: QPoint) -> None:
        actions, menu = self._actions, QMenu(self)
        menu.addActions([actions.another, actions.zoom_face, actions.spare, actions.spare_person])
        menu.addSeparator()
        menu.addActions([actions.confirm, actions.dismiss])
        menu.exec(point)
        menu.deleteLater()

    def _show(self) -> None:
        picture, edit = self._session.current, self._session.edit
        if picture is None:
            self._selected = None
            self.canvas.show_marks([], "")
            return
        unread = picture.error and f"{picture.path.name}: {picture.error}"
        problem = unread or self._tools.model_error or self._preview.error
        statuses = [(each, wording.face_status(picture, each)) for each in picture.edits]
        marks = [Mark(each.face, status.word, status.tone, each is edit) for each, status in statuses]
        self.canvas.show_marks(marks, problem or ("Finding faces…" if picture.waiting else ""))
        if edit and edit.face is not self._selected:
            self.canvas.viewport.reveal(edit.face.box)
        self._selected = edit.face if edit else None
        if self.canvas.drawing:
            self.bar.show_status(_DRAWING, _OTHER_WAYS, [])
        elif picture.error or edit is None:
            offered = [self._actions.add_face] if picture.found is not None and not picture.error else []
            self.bar.show_status(wording.picture_status(picture), "", offered)
        else:
            self.bar.show_status(*self._about(picture, edit))

    def _about(self, picture: Picture, edit: Edit) -> tuple[Status, str, list[QAction]]:
        actions, tally = self._actions, f"In this picture: {wording.tally(picture)}."
        if edit.to_review:
            footnote = f"{wording.outcome(picture, edit)}. {tally}"
            return wording.face_status(picture, edit), footnote, [actions.confirm, actions.dismiss]
        status = wording.check_status(picture, edit, self._tools.matcher_error or self._preview.check_error)
        notes = (
            [f"This picture: {picture.note}."] if picture.note else [tally] if len(picture.edits) > 1 else []
        )
        if status.word in ("Checked", "Too close to call"):
            notes = [*notes[: bool(picture.note)], independent_rate()]  # there is no room for the tally too
        elif status.word == "Covered" and edit.recipe.action == "alter" and _alterable(picture, edit):
            notes.append("Another face, or a stronger edit, may pass the check.")
        offer = edit.recipe.action == "spare" and len(self._session.pictures) > 1
        return (
            status,
            " ".join(notes),
            [actions.confirm] if edit.dismissed else [actions.spare_person] * offer,
        )
