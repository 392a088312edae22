"""Guessing which faces are one person, and which others may be the selected person's."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QTimer

from guise.core.domain.arrays import Array
from guise.core.domain.errors import GuiseError
from guise.core.domain.face import Face
from guise.core.recognition.matcher import Matcher
from guise.gui.state.picture import Picture, Placed
from guise.gui.state.session import Session
from guise.gui.work.tools import Tools
from guise.gui.work.worker import Worker

_PAUSE = 1500  # milliseconds between two groupings while faces are still being found
_MOST_UNSURE = 12  # suggestions; those further down are strangers
_STRETCH = 1500  # faces; grouping them takes about half a second and 100 MB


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
    del found[sum(each.sure for each in found) + _MOST_UNSURE :]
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
        listed = matcher, len(session.faces), [len(picture.templates) for picture in session.pictures]
        if listed != self._grouped and not (self._pause.isActive() or self._worker.busy):
            self._grouped = listed
            self._pause.start()
            work = partial(_groups, described(session.faces), matcher)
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
        free = described(
            each for each in session.faces if not session.name_of(each[1]) or each[1].face in theirs
        )

        def done(found: list[Suggested]) -> None:
            if asked is self._asked:
                self.suggested = found
            session.changed.emit()

        self._worker.submit("suggest", lambda: suggestions(free, theirs, matcher) if theirs else [], done)


def _groups(faces: Sequence[Described], matcher: Matcher) -> dict[Face, int]:
    """Time and memory grow with the square of the faces. So each stretch of the shoot is grouped alone, and
    then those who are seen twice in one are compared with those of the others."""
    from guise.core.schemes.clustering import cluster_people, members

    clear, groups = [each for each in faces if each.template is not None], list[tuple[int, list[Described]]]()
    for start in range(0, len(clear), _STRETCH):
        part = clear[start : start + _STRETCH]
        templates, appearances = np.array([e.template for e in part]), [e.appearance for e in part]
        numbers = cluster_people(templates, [each.picture for each in part], matcher, appearances)
        groups += [(start, [part[index] for index in group]) for group in members(numbers)]
    regulars = [(start, group) for start, group in groups if len(group) > 1]
    means = [np.array([each.template for each in group]).mean(axis=0) for _, group in regulars]
    people = cluster_people(means, [start for start, _ in regulars], matcher)
    alone = {group[0].face: -1 - number for number, (_, group) in enumerate(groups) if len(group) == 1}
    return alone | {
        e.face: number for number, (_, group) in zip(people, regulars, strict=True) for e in group
    }
