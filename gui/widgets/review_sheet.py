"""Every face before and after, those that need a look first, to be worked through by keyboard."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QProgressBar

from guise.core.export.report import counted
from guise.gui.labels import plain_label
from guise.gui.parts import button, column, named, row
from guise.gui.state import review
from guise.gui.state.session import Session
from guise.gui.widgets.face_grid import FaceGrid, Shown

_SIDE = 100  # pixels
_COLUMNS = 3
_KEYS = (
    "Space: reviewed",
    "Shift+Space: all in sight",
    "R: another",
    "H: cover",
    "S: spare",
    "Del: no face",
    "Enter: edit",
)


class ReviewSheet(QFrame):
    message = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._order = session, review.Order()
        self.grid = FaceGrid("Every face, before and after", session, _SIDE)
        self.count, self.left = plain_label(role="heading"), plain_label(role="muted")
        self.bar = named(QProgressBar(), "Faces reviewed")
        self.mark = button("Mark as reviewed", "Any later edit of the face clears the mark", self._toggle)
        self.mark.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        keys = plain_label(
            " · ".join(each.replace(" ", "\N{NO-BREAK SPACE}") for each in _KEYS), "muted", wrap=True
        )
        keys.setFont(self.grid.font())
        keys.setContentsMargins(14, 4, 14, 6)
        top = row(self.count, self.bar, self.left, self.mark, grows=self.bar, margins=(14, 8, 14, 4), gap=12)
        column(top, self.grid, keys, on=self, grows=self.grid, gap=0)
        self.setFixedWidth(self.grid.width_for(_COLUMNS))
        self.setFocusProxy(self.grid)
        self.grid.installEventFilter(self)
        self.grid.chosen.connect(self._choose)
        self.grid.doubleClicked.connect(lambda: session.set_page("pictures"))
        session.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """Work starts at the top."""
        if not event.spontaneous():
            if faces := self._order.faces(self._session):
                self._session.show(*faces[0])
            self._refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return False
        if event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):  # here they turn the sheet
            event.setAccepted(True)
        elif event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Space:
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._mark_in_sight()
            elif not event.isAutoRepeat():
                self._pass(self.grid.picked)
            return True
        elif event.type() == QEvent.Type.KeyPress and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._session.set_page("pictures")
            return True
        return False

    def _toggle(self) -> None:
        chosen = self._session.chosen
        if all(picture.reviewed(edit) for picture, edit in chosen):
            review.mark(self._session, chosen, reviewed=False)
        else:
            self._pass(self.grid.picked)

    def _mark_in_sight(self) -> None:
        grid, sight = self.grid, self.grid.viewport().rect()
        places = (grid.visualRect(grid.model().index(number, 0)) for number in range(len(grid.rows)))
        seen = [face for face, place in zip(grid.rows, places, strict=True) if sight.contains(place)]
        if self._pass(seen):
            grid.scrollTo(grid.currentIndex(), grid.ScrollHint.PositionAtTop)

    def _pass(self, faces: list[Shown]) -> bool:
        """Mark these and go on, unless a result is still to come."""
        edits = [(picture, edit) for picture, face in faces if (edit := picture.edit_of(face))]
        if not review.mark(self._session, edits):
            self.message.emit("A face can be marked once its result is there")
            return False
        self.go_on()
        return True

    def go_on(self) -> None:
        """To the next face that has no mark."""
        rows, start = self.grid.rows, max(self.grid.currentIndex().row(), 0)
        for picture, face in (*rows[start:], *rows[:start]):
            if (edit := picture.edit_of(face)) and not picture.reviewed(edit):
                self._session.show(picture, face)
                break

    def _choose(self) -> None:
        if picked := self.grid.picked:
            self._session.show(*picked[0], also=picked[1:])
        else:  # the keys still reach a face, which must keep the highlight that says so
            self._refresh()

    def _refresh(self) -> None:
        session = self._session
        if session.page != "review":
            self._order = review.Order()  # it holds faces, whose pictures may be closed
            self.grid.show_rows([])
            return
        rows, chosen = self._order.faces(session), {edit.face for _, edit in session.chosen}
        numbers = [number for number, (_, face) in enumerate(rows) if face in chosen]
        self.grid.show_rows(rows, sorted(numbers, key=lambda number: rows[number][1] is not session.selected))
        done, total = review.progress(session)
        more = any(each.waiting for each in session.pictures)
        self.count.setText(f"{done} of {counted(total, 'face')} reviewed{', more to come' * more}")
        self.bar.setRange(0, max(total, 1))
        self.bar.setValue(done)
        empty = sum(each.faceless and each.needs_a_look for each in session.pictures)
        self.left.setText(f"No face in {counted(empty, 'picture')} (N)" if empty else "")
        self.mark.setEnabled(bool(chosen))
        marked = bool(chosen) and all(picture.reviewed(edit) for picture, edit in session.chosen)
        self.mark.setText("Clear the mark" if marked else "Mark as reviewed")
