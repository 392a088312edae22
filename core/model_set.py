"""The models that a piece of work uses, each loaded once. Importing this loads none, nor their libraries."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from guise.core.domain.errors import ModelError, UsageError
from guise.core.model_files import is_there, optional, shipped
from guise.core.recognition.matcher import MATCHERS, RECOGNISER_FILE, Matcher, matcher_name

if TYPE_CHECKING:
    from guise.core.detection.attributes import AttributeReader
    from guise.core.detection.parser import FaceParser
    from guise.core.detection.search import Detector
    from guise.core.mmda.model import FaceModel
    from guise.core.networks import Network

Model = TypeVar("Model")


class Choice(NamedTuple):
    """What the user chose, as the options of `guise alter` name it. No `face_model` means the shipped one.

    `matcher` is never "auto", so that a download cannot change it in the middle of a run.
    """

    face_model: Path | None
    matcher: str
    detector: str
    device: str


class _Store:
    """What loaders gave, by their arguments. A thread waits only for the model that it asks for."""

    def __init__(self) -> None:
        self._models: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def once(self, load: Callable[..., Model], *arguments: Hashable) -> Model:
        key = load, *arguments
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._models:
                self._models[key] = load(*arguments)
            return self._models[key]


class Models:
    """Make one, and pass it on. Each model is loaded when it is first asked for. Safe across threads."""

    def __init__(
        self,
        face_model: Path | None = None,
        matcher: str = "auto",
        detector: str = "auto",
        device: str = "auto",
    ) -> None:
        self.choice = Choice(face_model, matcher_name(matcher), detector, device)
        self._store, self._own = _Store(), _Store()

    def but(self, **changes: Any) -> Models:
        """Another choice, which shares what is loaded. A user's `face_model` that is named is read afresh."""
        other = Models(*self.choice._replace(**changes))
        other._store = self._store
        if "face_model" not in changes:
            other._own = self._own
        return other

    def __reduce__(self) -> tuple[Callable[..., Models], Choice]:
        """Only the choice crosses to a worker process, where every job then gets the same object."""
        return _in_worker, self.choice

    @functools.cached_property
    def face_model(self) -> FaceModel:
        from guise.core.mmda.storage import load_face_model

        standard = self._store.once(load_face_model)
        path = self.choice.face_model
        return standard if path is None else self._own.once(load_face_model, path, standard.basis)

    @functools.cached_property
    def matcher(self) -> Matcher:
        """The recogniser that checks results and tells people apart. SFace is the one installed when this
        choice first asks for it, whatever an earlier choice found."""
        if self.choice.matcher == "built-in":
            return self.built_in
        if self.choice.matcher != "sface":
            raise UsageError(f"unknown recogniser '{self.choice.matcher}'; choose from {', '.join(MATCHERS)}")
        if (path := optional("sface")) is None:
            raise ModelError("SFace is not installed; run `guise models get sface`")
        from guise.core.recognition.sface import SFace

        return self._store.once(SFace, path)

    @property
    def built_in(self) -> Matcher:
        """The recogniser for which the steering and the shipped PFRNets were made."""
        return self._store.once(_load_built_in, self.choice.device)

    @property
    def detector(self) -> Detector:
        from guise.core.detection.search import Detector

        return self._store.once(Detector, self.choice.detector, self.choice.device)

    @property
    def with_yunet(self) -> bool:
        """Whether the detector has YuNet's help, and so finds more faces."""
        return self.choice.detector != "built-in" and is_there("yunet")

    @property
    def parser(self) -> FaceParser:
        from guise.core.detection.parser import FaceParser

        return self._store.once(FaceParser, None, self.choice.device)

    @property
    def reader(self) -> AttributeReader:
        return self._store.once(_load_reader, self._store, self.choice.device)

    def shipped(self, load: Callable[[Path], Model], file: str) -> Model:
        """A shipped model that is no network."""
        return self._store.once(load, shipped(file))

    def network(self, file: str, kind: str) -> Network:
        """Any other of the shipped networks."""
        return self._store.once(_load_network, file, kind, self.choice.device)


def _load_built_in(device: str) -> Matcher:
    from guise.core.recognition.recogniser import Recogniser

    return Recogniser(shipped(RECOGNISER_FILE), device)


def _load_reader(store: _Store, device: str) -> AttributeReader:
    from guise.core.detection.attributes import AttributeReader
    from guise.core.detection.childlike import Childlike

    childlike = Childlike(lambda faces: store.once(_load_built_in, device).embed(faces))
    return AttributeReader(None, device, childlike)


def _load_network(file: str, kind: str, device: str) -> Network:
    from guise.core.networks import Network

    return Network(shipped(file), kind, device)


@functools.lru_cache(maxsize=1)
def _in_worker(*choice: Any) -> Models:
    return Models(*choice)
