"""Guessing which faces are one person, and which others may be the selected person's."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer

from guise.core.domain.arrays import Array
from guise.core.domain.errors import GuiseError
from guise.core.domain.face import Face
from guise.core.recognition.matcher import Matcher
from guise.gui.state.people import name_of, person_of
from guise.gui.state.picture import Picture, Placed
from guise.gui.state.session import Session
from guise.gui.work.tools import Tools
from guise.gui.work.worker import Worker

_PAUSE = 1500  # milliseconds between two groupings while faces are still being found
_MOST_SUGGESTED = 24


class Suggested(NamedTuple):
    picture: Picture
    face: Face
    sure: bool


class Described(NamedTuple):
    """What tells a face from others. It is taken from the pictures at once, since they may be closed."""

    picture: Picture
    face: Face
    template: Array | None
    appearance: Array


def described(faces: Iterable[Placed]) -> list[Described]:
    return [
        Described(picture, edit.face, picture.templates[edit.face], picture.facts[edit.face].appearance)
        for picture, edit in faces
        if edit.face in picture.templates
    ]


def suggestions(
    faces: Sequence[Described], confirmed: set[Face], matcher: Matcher, references: Sequence[Array] = ()
) -> list[Suggested]:
    """Among `faces`, those that may be of the person who has the `confirmed` ones, the likeliest first."""
    from guise.core.schemes.sparing import suggest

    known = [number for number, each in enumerate(faces) if each.face in confirmed]
    templates, appearances = [each.template for each in faces], [each.appearance for each in faces]
    found = suggest(
        templates, appearances, [each.picture for each in faces], known, matcher, references=references
    )
    return [Suggested(faces[each.face].picture, faces[each.face].face, each.sure) for each in found]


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

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def stop(self) -> None:
        self._pause.stop()
        self._worker.stop()

    def _follow(self) -> None:
        session, matcher = self._session, self._tools.matcher
        if session.scope != "person" or matcher is None:
            self._grouped = self._asked = None
            self._theirs, self.suggested = set(), []
            return
        faces = [each for each in session.faces if each[1].face in each[0].templates]
        listed = matcher, [edit.face for _, edit in faces]
        if listed != self._grouped and not (self._pause.isActive() or self._worker.busy):
            self._grouped = listed
            self._pause.start()
            self._worker.submit(
                "group", partial(_groups, described(faces), matcher), self._take_groups, self._fail
            )
        if session.page == "people":
            self._suggest(faces, matcher)

    def _take_groups(self, groups: dict[Face, int]) -> None:
        self._session.groups, self._error = groups, ""
        self._session.changed.emit()

    def _fail(self, error: GuiseError) -> None:
        self._error = str(error)
        self._session.changed.emit()

    def _suggest(self, faces: list[Placed], matcher: Matcher) -> None:
        """Faces of someone who has a name are never offered."""
        session = self._session
        person = session.edit and person_of(session, session.edit)
        theirs = {edit.face for _, edit in faces if person_of(session, edit) == person}
        if (asked := (theirs, self._grouped, session.names)) == self._asked:
            return
        same = self._theirs & theirs
        self.suggested = [each for each in self.suggested if same and each.face not in theirs]
        self._asked, self._theirs = asked, theirs
        free = described(each for each in faces if not name_of(session, each[1]) or each[1].face in theirs)

        def done(found: list[Suggested]) -> None:
            if asked is self._asked:
                self.suggested = found[:_MOST_SUGGESTED]
            session.changed.emit()

        self._worker.submit("suggest", lambda: suggestions(free, theirs, matcher) if theirs else [], done)


def _groups(faces: Sequence[Described], matcher: Matcher) -> dict[Face, int]:
    from guise.core.schemes.clustering import cluster_people

    clear = [each for each in faces if each.template is not None]
    templates = [each.template for each in clear if each.template is not None]
    numbers = cluster_people(
        templates, [each.picture for each in clear], matcher, [e.appearance for e in clear]
    )
    return {each.face: number for each, number in zip(clear, numbers, strict=True)}
