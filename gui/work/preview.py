"""Keeping the preview in step with the edits, and checking the result once the sliders rest."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from guise import Attempt, Cancelled, Face, GuiseError, Recipe
from guise.core.domain.arrays import Pixels
from guise.gui.images import as_qimage, to_qimage
from guise.gui.state.picture import Picture
from guise.gui.state.session import Session
from guise.gui.work.loader import Loader
from guise.gui.work.tools import Tools
from guise.gui.work.worker import Worker
from guise.plans import Check, Plan

if TYPE_CHECKING:
    from guise.stage import Stage

_SETTLE = 250  # milliseconds without a change, after which the sliders count as at rest
_MOST_PIXELS = 24_000_000  # of a preview, however far the user zooms in
_DRAFT_FACE = 240  # pixels wide; painting a wider face takes longer than a slider can wait
_WORTH_CONVERTING = 2_000_000  # pixels; of a larger preview little is on screen


def _image(pixels: Pixels) -> QImage:
    return (to_qimage if pixels.shape[0] * pixels.shape[1] <= _WORTH_CONVERTING else as_qimage)(pixels)


def _draft_scale(picture: Picture, scale: float) -> float:
    """The scale while a slider moves. The sharp picture follows when it rests."""
    widths = [edit.face.box[2] for edit in picture.faces if edit.face.problem is None]
    return min(scale, _DRAFT_FACE / max(widths, default=1))


class Preview(QObject):
    """Renders at the screen's scale. `shown` is the latest images' plan; `error` is why there are none."""

    began = Signal(object)  # another picture's size, or None while it is unknown
    rendered = Signal(object, object)  # QImages: before, and after or None
    settled = Signal()

    def __init__(self, session: Session, tools: Tools, loader: Loader, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._tools, self._loader = session, tools, loader
        self._renderer = Worker("preview", self)
        self._checker = Worker("check", self)
        self._rest = QTimer(self, singleShot=True, interval=_SETTLE)
        self._rest.timeout.connect(self._come_to_rest)
        self._stage: Stage | None = None
        self._scale = 1.0
        self._revision = session.revision
        self._request: object = None
        self._edits = 0  # counts those that changed the picture on show
        self._asked: object = None
        self._before: tuple[Stage, float, QImage] | None = None
        self._checked: tuple[Face, Recipe, Attempt, Pixels] | None = None
        self._rehearsed: object = None
        self.shown: Plan | None = None
        self.error: str | None = None
        session.changed.connect(self._follow)

    @property
    def at_rest(self) -> bool:
        """Whether the preview is up to date and no check is under way."""
        return not (self._rest.isActive() or self._renderer.busy or self._checker.busy)

    def set_scale(self, wanted: float, *, exact: bool) -> None:
        """Zoomed views share scales half an octave apart, so that each turn of the wheel needs no new one."""
        if self._stage is not None:
            width, height = self._stage.size
            scale = wanted if exact else 2 ** (math.ceil(2 * math.log2(wanted)) / 2)
            self._scale = min(scale, 1.0, math.sqrt(_MOST_PIXELS / (width * height)))
            self._render()

    def checked_result(self, face: Face, recipe: Recipe, attempt: Attempt) -> Pixels | None:
        """The picture at full size with only this edit, if the last check has painted just that."""
        return self._checked[3] if self._checked and self._checked[:3] == (face, recipe, attempt) else None

    def _follow(self) -> None:
        picture = self._session.current
        request = picture and picture.request
        if self._revision != self._session.revision and request != self._request:
            self._checked, self._edits = None, self._edits + 1
            self._rest.start()
            self._loader.pause("editing", True)
        self._revision, self._request = self._session.revision, request
        if (stage := self._loader.stage) is not self._stage:
            self._stage, self.shown, self.error = stage, None, None
            self._asked = self._before = self._checked = self._rehearsed = None
            self.began.emit(stage and stage.size)
        self._render()
        self._check()

    def _come_to_rest(self) -> None:
        if self._renderer.busy:  # on a slow machine, the sharp picture would hold up every draft
            self._rest.start()
            return
        self._loader.pause("editing", False)
        self._follow()

    def _render(self) -> None:
        picture, stage, scale = self._session.current, self._stage, self._scale
        if picture is None or stage is None:
            return
        plan = None if picture.found is None else picture.plan
        dragging = self._rest.isActive() and self._session.history.in_gesture
        draft = dragging and len(picture.faces) > 1
        after = _draft_scale(picture, scale) if dragging else scale
        if self._asked == (plan, scale, after, draft):
            return
        self._asked = plan, scale, after, draft

        def work() -> tuple[QImage, QImage | None]:
            kept = self._before
            before = kept[2] if kept and kept[:2] == (stage, scale) else _image(stage.scaled(scale))
            return before, None if plan is None else _image(stage.preview(plan, after, draft=draft))

        def done(images: tuple[QImage, QImage | None]) -> None:
            if stage is self._stage:
                self._before, self.shown, self.error = (stage, scale, images[0]), plan, None
                self.rendered.emit(*images)
                self._check()

        def failed(error: GuiseError) -> None:
            if stage is self._stage:
                self.shown, self.error = None, str(error)
                self.rendered.emit(self._before and self._before[2], None)

        self._renderer.submit("render", work, done, failed)

    def _check(self) -> None:
        picture, stage, matcher = self._session.current, self._stage, self._tools.matcher
        if picture is None or stage is None or self.shown is None or not self.at_rest:
            return
        due = picture.unchecked
        if not due or matcher is None:
            self.settled.emit()
            self._rehearse(picture, stage)
            return
        plan, model, edits = picture.plan, self._tools.model, self._edits

        def wanted() -> bool:
            return edits == self._edits and stage is self._stage and not self._checker.stopped

        def done(result: tuple[dict[Face, Check], Pixels]) -> None:
            checks, pixels = result
            if matcher is self._tools.matcher and model is self._tools.model:
                picture.note_checks(checks)
            if wanted() and len(due) == 1:
                self._checked = due[0], checks[due[0]].asked, checks[due[0]].attempt, pixels
            self._session.changed.emit()

        def failed(error: GuiseError) -> None:
            if not isinstance(error, Cancelled):
                picture.note_no_check(plan, str(error))
            self._session.changed.emit()

        self._checker.submit("check", lambda: stage.check(plan, due, matcher, wanted), done, failed)

    def _rehearse(self, picture: Picture, stage: Stage) -> None:
        """While nothing else is asked, get ready for a drag of the selected face's sliders."""
        edit, scale = self._session.edit, _draft_scale(picture, self._scale)
        if edit is None or edit not in picture.faces or not self._tools.matcher_known:
            return
        if self._rehearsed != (edit.face, scale):
            self._rehearsed = edit.face, scale
            work = partial(stage.rehearse, picture.plan, edit.face, scale)
            self._renderer.submit("rehearsal", work, lambda _: self._check(), lambda _: self._check())
