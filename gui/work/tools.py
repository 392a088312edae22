"""The face model and the recogniser, loaded off the window's thread."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from guise import GuiseError
from guise.core.model_set import Choice, Models
from guise.core.recognition.matcher import Matcher
from guise.gui.qt_environment import forget_opencv_paths
from guise.gui.work.worker import Worker
from guise.loading import models_of

if TYPE_CHECKING:
    from guise.core.mmda.model import FaceModel


def _load_model(models: Models) -> FaceModel:
    from threadpoolctl import threadpool_limits

    from guise.stage import warm_up

    forget_opencv_paths()
    threadpool_limits(1, "blas")  # on a face's small matrices its threads only spin, and starve the window
    model = models.face_model
    warm_up()
    return model


class Tools(QObject):
    """Either can fail alone: without a recogniser faces can still be edited, but not checked."""

    model_loaded = Signal()
    model_failed = Signal(str)
    matcher_changed = Signal()

    def __init__(self, matcher: str, device: str, parent: QObject) -> None:
        super().__init__(parent)
        self.models = models_of({"matcher": matcher, "device": device})
        self.model: FaceModel | None = None
        self.model_error: str | None = None
        self.matcher: Matcher | None = None
        self.matcher_error: str | None = None
        self._models = Worker("face model", self)
        self._matchers = Worker("recogniser", self)

    @property
    def choice(self) -> Choice:
        return self.models.choice

    @property
    def loading_model(self) -> bool:
        return self._models.busy

    @property
    def matcher_known(self) -> bool:
        """Whether the recogniser has loaded or failed."""
        return self.matcher is not None or self.matcher_error is not None

    def load_model(self, path: Path | None) -> None:
        models = self.models.but(face_model=path)

        def loaded(model: FaceModel) -> None:
            self.models = models.but(matcher=self.choice.matcher, device=self.choice.device)
            self.model, self.model_error = model, None
            self.model_loaded.emit()

        def failed(error: GuiseError) -> None:
            self.model_error = str(error) if self.model is None else None
            self.model_failed.emit(str(error))

        self._models.submit("model", lambda: _load_model(models), loaded, failed)

    def want_matcher(self) -> None:
        """Load it now, unless that has begun."""
        if not (self.matcher_known or self._matchers.busy):
            self.choose_matcher()

    def choose_matcher(self, **changes: str) -> None:
        """Another `matcher`, or another `device`."""
        models = self.models = self.models.but(**changes)

        def answered(matcher: Matcher | None, error: str | None = None) -> None:
            if not self._matchers.busy:  # with a later choice
                self.matcher, self.matcher_error = matcher, error
                self.matcher_changed.emit()

        self._matchers.submit("matcher", lambda: models.matcher, answered, lambda e: answered(None, str(e)))
        self.matcher = self.matcher_error = None
        self.matcher_changed.emit()
