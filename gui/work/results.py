"""Checking every open picture in the background, and keeping its result for the filmstrip and the sheets."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from guise import Cancelled, Face, GuiseError
from guise.gui.state.picture import Picture
from guise.gui.state.session import Session
from guise.gui.work.loader import Loader, empty_caches
from guise.gui.work.tools import Tools
from guise.gui.work.worker import Worker
from guise.plans import CHANGED, Check, Plan, Result

if TYPE_CHECKING:
    from guise.core.recognition.matcher import Matcher
    from guise.stage import Stage

_IN_SIGHT = 4  # pictures either side of the current one, which do not wait until all faces are found


def _finish(
    stage: Stage,
    plan: Plan,
    due: list[Face],
    listed: list[Face],
    matcher: Matcher | None,
    wanted: Callable[[], bool],
) -> tuple[dict[Face, Check], Result]:
    checks, pixels = stage.check(plan, due, matcher, wanted) if due and matcher else ({}, None)
    faces = tuple(
        (face, recipe, checks[face].attempt if face in checks else old) for face, recipe, old in plan.faces
    )
    whole = len(checks) == len(faces) and not plan.regions
    return checks, stage.result(Plan(faces, plan.regions), listed, pixels if whole else None)


class Results(QObject):
    """The preview checks the current picture, unless the user is waiting for all of them."""

    def __init__(self, session: Session, tools: Tools, loader: Loader, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._tools, self._loader = session, tools, loader
        self._near = Worker("result", self)
        self._far = [Worker("results", self) for _ in range(loader.workers)]
        session.changed.connect(self._advance)
        loader.resumed.connect(self._advance)

    def _advance(self) -> None:
        session, loader, current = self._session, self._loader, self._session.current
        if error := self._tools.matcher_error:
            for picture in session.pictures:
                if picture.unchecked and picture.analysed:
                    picture.note_no_check(picture.plan, error)
        if current is None or loader.paused or self._tools.loading_model or not self._tools.matcher_known:
            return
        if self._due(current) and loader.stage_of(current) and (loader.hurried or not current.unchecked):
            self._begin(self._near, current)
        for worker in self._far[: loader.workers_now]:
            if not worker.busy and (following := self._next(current)):
                self._begin(worker, following)

    def _due(self, picture: Picture) -> bool:
        due = picture.analysed and not (picture.finished or picture.error)
        return due and not any(picture in worker.subjects for worker in (self._near, *self._far))

    def _next(self, current: Picture) -> Picture | None:
        pictures = self._session.pictures
        at = pictures.index(current)
        others = pictures[at + 1 : at + 1 + _IN_SIGHT] + pictures[:at][-_IN_SIGHT:]
        if self._session.page == "review" or not self._loader.in_work:
            others += pictures[at + 1 :] + pictures[:at]
        return next(filter(self._due, others), None)

    def _begin(self, worker: Worker, picture: Picture) -> None:
        if worker.busy:
            return
        session, tools, loader = self._session, self._tools, self._loader
        models, matcher, kept = tools.models, tools.matcher, loader.stage_of(picture)
        plan, edits, due, digest = picture.plan, picture.edits, picture.unchecked, picture.digest
        listed = [edit.face for edit in picture.listed]

        def wanted() -> bool:
            """Asked on the worker's thread, where nothing may be worked out from the picture."""
            dragging = loader.paused and session.history.in_gesture
            return picture.edits is edits and not (dragging or worker.stopped)

        def work() -> tuple[dict[Face, Check], Result] | None:
            from guise.stage import Stage

            stage = kept or Stage(picture.source, models)
            same = stage.digest.matches(digest)
            return _finish(stage, plan, due, listed, matcher, wanted) if same else None

        def done(answer: tuple[dict[Face, Check], Result] | None) -> None:
            if picture not in session.pictures:
                empty_caches()
            elif answer is None:
                session.renew(picture, CHANGED)
            elif models is tools.models:
                picture.note_checks(answer[0])
                picture.result = answer[1]
            session.changed.emit()

        def failed(error: GuiseError) -> None:
            if not isinstance(error, Cancelled) and plan == picture.plan:
                picture.note_no_check(plan, str(error))
                picture.result = Result(picture.plan, None, {})
            session.changed.emit()

        worker.submit(picture, work, done, failed)
