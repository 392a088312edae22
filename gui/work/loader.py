"""Opening pictures and finding their faces: the one on show first, the rest in the background."""

from __future__ import annotations

import weakref
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from guise import Box, Face, GuiseError
from guise.core.caching import forget_faces
from guise.core.domain.arrays import Array
from guise.core.export.workers import usable_cores
from guise.core.model_set import Models
from guise.core.recognition.matcher import Matcher
from guise.gui.images import from_jpeg
from guise.gui.state import editing
from guise.gui.state.picture import Picture
from guise.gui.state.session import Session
from guise.gui.work.tools import Tools
from guise.gui.work.worker import Worker
from guise.plans import CHANGED, Facts, Found

if TYPE_CHECKING:
    from guise.stage import Stage

_MOST_WORKERS = 3  # at once; each network takes one picture at a time, so more would only queue
_MOST_PIXELS_AHEAD = 50_000_000  # a larger neighbour is not worth its memory


@dataclass(frozen=True)
class _Findings:
    stage: Stage
    found: tuple[Found, ...] | None
    facts: dict[Face, Facts]
    templates: dict[Face, Array | None]


def empty_caches() -> None:
    forget_faces()
    from_jpeg.cache_clear()


def _open(picture: Picture, models: Models) -> _Findings:
    from guise.stage import Stage

    return _Findings(Stage(picture.source, models), None, {}, {})


def _analyse(picture: Picture, stage: Stage | None, models: Models, matcher: Matcher | None) -> _Findings:
    stage = stage or _open(picture, models).stage
    found = stage.find(picture.saved) if picture.found is None else None
    faces = [each.face for each in (picture.edits if found is None else found)]
    return _Findings(stage, found, stage.facts(faces), stage.templates(faces, matcher) if matcher else {})


class Loader(QObject):
    """Keeps a stage for the current picture and its two neighbours, and fills in every picture's faces.

    Background work leaves a core to the window, unless the user is waiting for it: then it is `hurried`.
    """

    resumed = Signal()

    def __init__(self, session: Session, tools: Tools, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._tools = session, tools
        self._stages: dict[Picture, Stage] = {}
        self._near, self._boxes = Worker("open", self), Worker("drawn boxes", self)
        self.workers = min(usable_cores(), _MOST_WORKERS)
        self._far = [Worker("analyse", self) for _ in range(self.workers)]
        self._open: list[Picture] = []
        self._pauses: set[str] = set()
        self.hurried = False
        session.changed.connect(self._advance)
        tools.model_loaded.connect(self._forget_analyses)
        tools.matcher_changed.connect(self._forget_templates)

    @property
    def stage(self) -> Stage | None:
        return self._stages.get(self._session.current) if self._session.current else None

    @property
    def unfinished(self) -> list[Picture]:
        """The pictures that lack faces, facts or templates."""
        return [picture for picture in self._session.pictures if self._lacks(picture, templates=True)]

    @property
    def workers_now(self) -> int:
        return self.workers if self.hurried else max(1, min(self.workers, usable_cores() - 1))

    @property
    def in_work(self) -> list[Hashable]:
        return [picture for worker in (self._near, *self._far) for picture in worker.subjects]

    @property
    def paused(self) -> bool:
        return bool(self._pauses) and not self.hurried

    def stage_of(self, picture: Picture) -> Stage | None:
        return self._stages.get(picture)

    def pause(self, reason: str, paused: bool) -> None:
        """No background work begins while there is a reason to pause, unless it is waited for."""
        self._pauses = self._pauses | {reason} if paused else self._pauses - {reason}
        if not paused:
            self._advance()
            self.resumed.emit()

    def hurry(self, hurried: bool) -> None:
        self.hurried = hurried
        self._advance()
        self.resumed.emit()

    def add_face(self, box: Box) -> None:
        picture, stage = self._session.current, self.stage
        if picture and stage and picture.found is not None:
            add = partial(editing.add_face, self._session, picture, drawn=box)
            self._boxes.submit(box, lambda: stage.face_in(box), add)

    def reread(self, paths: Iterable[Path]) -> None:
        """Files that are opened again may have been mended or changed."""
        again = set(paths)
        for picture in self._session.opened:
            if picture.path in again:
                picture.error = None
                self._stages.pop(picture, None)

    def _lacks(self, picture: Picture, *, templates: bool) -> bool:
        complete = picture.has_templates if templates and not self._tools.matcher_error else picture.analysed
        return not (complete or picture.error)

    def _neighbours(self) -> list[Picture]:
        pictures, current = self._session.pictures, self._session.current
        if current is None:
            return []
        index = pictures.index(current)
        others = [*pictures[index + 1 : index + 2], *pictures[:index][-1:]]
        return [
            current,
            *(each for each in others if each.size and each.size[0] * each.size[1] <= _MOST_PIXELS_AHEAD),
        ]

    def _forget_closed(self) -> None:
        """Undo can bring a closed picture back, so its edits stay. All that was read from its file goes."""
        if self._open is self._session.pictures:
            return
        closed, self._open = set(self._open).difference(self._session.pictures), self._session.pictures
        for picture in closed:
            picture.forget_pixels()
            if stage := self._stages.get(picture):
                weakref.finalize(stage, empty_caches)  # a preview that is under way fills them again
        if closed:
            empty_caches()

    def _advance(self) -> None:
        self._forget_closed()
        near = self._neighbours()
        self._stages = {picture: stage for picture, stage in self._stages.items() if picture in near}
        if self._tools.model is None or self._tools.loading_model:
            return
        current = self._session.current
        if current and not current.error and current not in self.in_work:
            if current not in self._stages:
                self._begin(self._near, current, only_open=True)
            elif self._lacks(current, templates=False):
                self._begin(self._near, current)
        if current is None or not current.waiting:
            self._tools.want_matcher()  # not sooner: loading it would hold up the first preview
        if not self.paused and self._tools.matcher_known:
            for worker in self._far[: self.workers_now]:
                if not worker.busy:
                    self._begin_next(worker, near)

    def _begin_next(self, worker: Worker, near: list[Picture]) -> None:
        """The picture that the user would turn to, or else the first after it that lacks something."""
        current = self._session.current
        ahead = [each for each in near[1:2] if each not in self._stages and not each.error]
        start = self._session.pictures.index(current) if current else 0
        onward = self._session.pictures[start:] + self._session.pictures[:start]
        due = chain(ahead, (each for each in onward if self._lacks(each, templates=True)))
        if picture := next((each for each in due if each not in self.in_work), None):
            self._begin(worker, picture)

    def _begin(self, worker: Worker, picture: Picture, *, only_open: bool = False) -> None:
        models, model, stage = self._tools.models, self._tools.model, self._stages.get(picture)
        if worker.busy or model is None:
            return
        matcher = (
            self._tools.matcher if worker is not self._near and self._lacks(picture, templates=True) else None
        )

        def done(findings: _Findings) -> None:
            if model is self._tools.model and picture in self._session.pictures:
                self._take(picture, findings, templates=matcher is self._tools.matcher)
            else:
                empty_caches()
            self._session.changed.emit()

        def failed(error: GuiseError) -> None:
            picture.error = str(error).removeprefix(f"{picture.path}: ")
            self._session.changed.emit()

        work = (
            partial(_open, picture, models)
            if only_open
            else partial(_analyse, picture, stage, models, matcher)
        )
        worker.submit(picture, work, done, failed)

    def _take(self, picture: Picture, findings: _Findings, *, templates: bool) -> None:
        stage = findings.stage
        if picture.found is not None and not stage.digest.matches(picture.digest):
            self._session.renew(picture, CHANGED)
            return
        picture.digest, picture.size, picture.thumbnail = stage.digest, stage.size, stage.thumbnail
        picture.facts = {**picture.facts, **findings.facts}
        picture.templates = {**picture.templates, **(findings.templates if templates else {})}
        self._stages[picture] = stage
        if findings.found is not None:
            if picture.saved and picture.saved.digest and not stage.digest.matches(picture.saved.digest):
                picture.note = CHANGED
            self._session.set_found(picture, findings.found)

    def _forget_analyses(self) -> None:
        self._stages = {}
        for picture in self._session.opened:
            picture.facts, picture.templates, picture.checks, picture.result = {}, {}, {}, None
        assert self._tools.model is not None
        if not self._tools.loading_model:  # a project's own may be next, and its edits are made for that
            editing.adopt_model(self._session, self._tools.model.check, self._tools.choice.face_model)

    def _forget_templates(self) -> None:
        for picture in self._session.opened:
            picture.templates, picture.checks = {}, {}
        self._session.changed.emit()
