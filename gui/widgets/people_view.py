"""Everyone in the open pictures: who they are, their faces, and other faces that may be theirs."""

from PySide6.QtCore import QModelIndex, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QShowEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from guise.core.export.report import counted
from guise.gui.labels import plain_label
from guise.gui.parts import button, column, frame, row
from guise.gui.state import naming
from guise.gui.state.people import Person, best_of
from guise.gui.state.picture import Placed
from guise.gui.state.session import Session
from guise.gui.state.wording import face_status, summed_up
from guise.gui.widgets.face_grid import FaceGrid
from guise.gui.widgets.tiles import PADDING, Tiles, draw_line, draw_picture, fitting
from guise.gui.work.people import People, Suggested

_PORTRAIT, _SIDE, _SUGGESTED = 72, 88, 88  # pixels
_COLUMNS = 4  # of people
_MOST_CHARACTERS = 80  # in a name


class _PersonList(Tiles[Person]):
    def __init__(self) -> None:
        super().__init__("People", "grid")
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setMaximumWidth(self.width_for(_COLUMNS))

    def tile_size(self) -> QSize:
        return self.room_for(_PORTRAIT, _PORTRAIT, 2)

    def same(self, one: Person, other: Person) -> bool:
        return one.faces[0][1].face is other.faces[0][1].face

    def describe(self, row: Person) -> str:
        return f"{row.name or 'No name'}\n{summed_up(row.faces).detail}"

    def paint_tile(self, painter: QPainter, place: QRect, row: Person) -> None:
        square, status = QRect(place.x(), place.y(), _PORTRAIT, _PORTRAIT), summed_up(row.faces)
        picture, edit = best_of(row.faces)
        draw_picture(painter, square, picture.before(edit.face))
        line = square.adjusted(-PADDING + 2, 0, PADDING - 2, 0)
        words = {face_status(*face).word for face in row.faces}
        word = words.pop() if len(words) == 1 else status.word
        name = painter.fontMetrics().elidedText(row.name, Qt.TextElideMode.ElideRight, square.width())
        draw_line(painter, line, 0, name or counted(len(row.faces), "face"), "text", bold=bool(name))
        draw_line(painter, line, 1, fitting(painter, line.width(), word, status.word), status.tone)


class _Suggestions(Tiles[Suggested]):
    taken = Signal(object)  # Suggested

    def __init__(self) -> None:
        super().__init__("Faces that may be this person's", "strip")
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setFixedHeight(self.tile_size().height() + 14)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda index: self.taken.emit(self.rows[index.row()]))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Its second click would take the face that has moved under the pointer."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.currentIndex().isValid() and not event.isAutoRepeat():
            self.clicked.emit(self.currentIndex())

    def tile_size(self) -> QSize:
        return self.room_for(_SUGGESTED, _SUGGESTED, 2)

    def describe(self, row: Suggested) -> str:
        return f"{row.picture.relative}\nClick if this is the same person"

    def paint_tile(self, painter: QPainter, place: QRect, row: Suggested) -> None:
        square = QRect(place.x(), place.y(), _SUGGESTED, _SUGGESTED)
        draw_picture(painter, square, row.picture.before(row.face))
        draw_line(painter, square, 0, "Very likely" if row.sure else "Perhaps", "text", bold=row.sure)
        draw_line(painter, square, 1, row.picture.path.name, "muted")


class PeopleView(QWidget):
    """The sidebar's edits reach the people who are selected here."""

    split_wanted = Signal(object)  # the faces that are someone else's

    def __init__(self, session: Session, people: People) -> None:
        super().__init__()
        self._session, self._people = session, people
        self._naming: list[Placed] = []
        self.list, self.suggestions = _PersonList(), _Suggestions()
        self.faces = FaceGrid("Faces of the selected people", session, _SIDE)
        self.name = QLineEdit(placeholderText="Name, for your eyes only", maxLength=_MOST_CHARACTERS)
        self.name.setAccessibleName("Name")
        self.name.setMinimumWidth(_SIDE)
        self.merge = button(
            "Same person", "Merge the people selected in the list (Ctrl+click selects several)"
        )
        self.split = button("Someone else", "Split off the faces selected below. They are no longer spared")
        self.count, self.about = plain_label(role="heading"), plain_label(role="muted", wrap=True)
        self.offer = plain_label(wrap=True)
        # In a stack of pages its width would also be asked for between the side panels.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._lay_out()
        self.setFocusProxy(self.list)
        self.list.chosen.connect(self._choose)
        self.faces.selectionModel().selectionChanged.connect(self._enable)
        self.faces.activated.connect(self._open)
        self.name.textEdited.connect(self._begin_naming)
        self.name.editingFinished.connect(self._name)
        self.name.returnPressed.connect(self.list.setFocus)
        self.merge.clicked.connect(lambda: naming.merge(session, self._shown))
        self.split.clicked.connect(self._split)
        self.suggestions.taken.connect(self._confirm)
        session.changed.connect(self._refresh)

    def _lay_out(self) -> None:
        self.count.setContentsMargins(14, 14, 14, 8)
        for label in (self.about, self.offer):
            label.setContentsMargins(14, 0, 14, 2)
        self._foot = frame("bar")
        column(self.offer, self.suggestions, on=self._foot, margins=(0, 8, 0, 0), gap=2)
        top = row(self.name, self.merge, self.split, grows=self.name, margins=(14, 10, 14, 6), gap=8)
        left, right = (
            column(self.count, self.list),
            column(top, self.about, self.faces, self._foot, grows=self.faces),
        )
        line = row(frame("upright"), left, frame("upright"), right, on=self, grows=right, gap=0)
        line.setStretchFactor(left, 1)

    @property
    def _shown(self) -> list[Placed]:
        return [face for person in self.list.picked for face in person.faces]

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        # Later, once it is laid out.
        QTimer.singleShot(0, self, lambda: self.list.scrollTo(self.list.currentIndex()))

    def _choose(self) -> None:
        if self.list.picked:
            first, *others = ((each.faces[0][0], each.faces[0][1].face) for each in self.list.picked)
            self._session.show(*first, also=others)
        else:  # the sidebar still reaches someone, who must keep the highlight that says so
            self._refresh()

    def _open(self, index: QModelIndex) -> None:
        self._session.show(*self.faces.rows[index.row()])
        self._session.set_page("pictures")

    def _begin_naming(self) -> None:
        self._naming = self._shown

    def _name(self) -> None:
        """For those who were selected when it was typed: a click on someone else ends the typing."""
        typed, self._naming = self._naming, []
        if faces := [(picture, edit) for picture, old in typed if (edit := picture.edit_of(old.face))]:
            naming.name(self._session, faces, self.name.text())

    def _split(self) -> None:
        apart = {face for _, face in self.faces.picked}
        leaving, staying = (
            [each for each in self._shown if (each[1].face in apart) == on] for on in (True, False)
        )
        if staying:
            self._session.show(staying[0][0], staying[0][1].face)
        self.split_wanted.emit(leaving)

    def _confirm(self, row: Suggested) -> None:
        if edit := row.picture.edit_of(row.face):
            naming.confirm(self._session, self._shown, (row.picture, edit))

    def _enable(self) -> None:
        self.merge.setEnabled(len(self.list.picked) > 1)
        self.split.setEnabled(0 < len(self.faces.selectedIndexes()) < len(self.faces.rows))

    def _refresh(self) -> None:
        session = self._session
        people = list(session.people.values()) if self.isVisible() else []
        self.list.show_rows(people, [*map(people.index, session.chosen_people)] if people else [])
        faces = [(picture, edit.face) for picture, edit in self._shown]
        self.faces.show_rows(faces, None if faces == self.faces.rows else [])
        one = self.list.picked[0] if len(self.list.picked) == 1 else None
        self.name.setEnabled(one is not None)
        if not self._naming and self.name.text() != (name := one.name if one else ""):
            self.name.setText(name)
        self.count.setText(f"{len(people)} {'person' if len(people) == 1 else 'people'}")
        self.about.setText(self._people.problem or self._lead(one))
        self.suggestions.show_rows(self._people.suggested if one else [])
        spared = bool(one) and all(edit.recipe.action == "spare" for _, edit in self._shown)
        self.offer.setText(
            f"Is one of these the same person? A click adds the face{', and spares it' * spared}."
        )
        self._foot.setVisible(bool(self.suggestions.rows))
        self._enable()

    def _lead(self, one: Person | None) -> str:
        if one and one.number is None and len(one.faces) > 1:
            return "These are taken for one person. Look at each: to name them is to confirm it."
        return "Alter, Cover, Spare and the sliders reach every face here." if self.list.picked else ""
