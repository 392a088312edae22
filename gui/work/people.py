"""Telling which faces are one person, while the user edits by person."""

from PySide6.QtCore import QObject

from guise.core.domain.face import Face
from guise.gui.state.session import Session
from guise.gui.work.tools import Tools
from guise.gui.work.worker import Worker


class People(QObject):
    def __init__(self, session: Session, tools: Tools, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._tools = session, tools
        self._worker = Worker("people", self)
        self._known: object = None
        session.changed.connect(self._follow)

    def stop(self) -> None:
        self._worker.stop()

    def _follow(self) -> None:
        session, matcher = self._session, self._tools.matcher
        if session.scope != "person" or matcher is None:
            self._known = None
            return
        faces = [(e.face, p, row) for p, e in session.faces if (row := p.templates.get(e.face)) is not None]
        if self._known == (known := (matcher, [face for face, *_ in faces])):
            return
        self._known = known

        def work() -> dict[Face, int]:
            from guise.core.schemes.clustering import cluster_people

            people = cluster_people([row for *_, row in faces], [each for _, each, _ in faces], matcher)
            return dict(zip(known[1], people, strict=True))

        def done(people: dict[Face, int]) -> None:
            session.people = people
            session.changed.emit()

        self._worker.submit("people", work, done)
