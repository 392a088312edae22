"""Guessing which faces are one person, and which others may be the selected person's."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer

from guise import Face, GuiseError
from guise.core.domain.arrays import Array
from guise.core.recognition.matcher import Matcher
from guise.gui.state.picture import Picture, Placed
from guise.gui.state.session import Session
from guise.gui.work.tools import Tools
from guise.gui.work.worker import Worker
from guise.people import Described, guess_people, suggestions

_PAUSE = 1500  # milliseconds between two groupings while faces are still being found


class Suggested(NamedTuple):
    picture: Picture
    face: Face
    sure: bool


def suggester(
    faces: Sequence[Placed], confirmed: set[Face], matcher: Matcher, references: Sequence[Array] = ()
) -> Callable[[], list[Suggested]]:
    """What works out the suggestions, on any thread."""
    known, pictures = _described(faces), {edit.face: picture for picture, edit in faces}
    return lambda: [
        Suggested(pictures[face], face, sure)
        for face, sure in suggestions(known, confirmed, matcher, references).items()
    ]


def _described(faces: Iterable[Placed]) -> list[Described]:
    """Taken from the pictures at once, since they may be closed meanwhile."""
    return [
        Described(picture, edit.face, picture.templates[edit.face], picture.facts[edit.face].appearance)
        for picture, edit in faces
        if edit.face in picture.templates
    ]


class People(QObject):
    """It works only while edits go by person. `problem` says why it cannot."""

    def __init__(self, session: Session, tools: Tools, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._tools = session, tools
        self._worker = Worker("people", self)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)
        self._pause.timeout.connect(self._follow)
        self._grouped: object = None
        self._asked: object = None
        self._theirs: set[Face] = set()
        self._error = ""
        self.suggested: list[Suggested] = []
        session.changed.connect(self._follow)

    @property
    def problem(self) -> str:
        error = self._tools.matcher_error or self._error
        return f"People cannot be told apart: {error}" if error else ""

    def _follow(self) -> None:
        session, matcher = self._session, self._tools.matcher
        if session.scope != "person" or matcher is None:
            self._grouped = self._asked = None
            self._theirs, self.suggested = set(), []
            return
        listed = matcher, len(session.faces), [len(picture.templates) for picture in session.pictures]
        if listed != self._grouped and not (self._pause.isActive() or self._worker.busy):
            self._grouped = listed
            self._pause.start()
            work = partial(guess_people, _described(session.faces), matcher)
            self._worker.submit("group", work, self._take_groups, self._fail)
        if session.page == "people":
            self._suggest(matcher)

    def _take_groups(self, groups: dict[Face, int]) -> None:
        self._session.groups, self._error = groups if self._session.pictures else {}, ""
        self._session.changed.emit()

    def _fail(self, error: GuiseError) -> None:
        self._error = str(error)
        self._session.changed.emit()

    def _suggest(self, matcher: Matcher) -> None:
        """Faces of someone who has a name are never offered."""
        session, person = self._session, self._session.person_of(self._session.edit)
        theirs = {edit.face for _, edit in person.faces} if person else set()
        if (asked := (theirs, self._grouped, session.names)) == self._asked:
            return
        same = self._theirs & theirs
        self.suggested = [each for each in self.suggested if same and each.face not in theirs]
        self._asked, self._theirs = asked, theirs
        free = [each for each in session.faces if not session.name_of(each[1]) or each[1].face in theirs]

        def done(found: list[Suggested]) -> None:
            if asked is self._asked:
                self.suggested = found
            session.changed.emit()

        self._worker.submit("suggest", suggester(free, theirs, matcher), done)
