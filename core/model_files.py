"""Where model files are: those that come with Guise, and the optional published ones."""

import functools
import hashlib
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from guise import models
from guise.core.domain.errors import Cancelled, InputError, ModelError, UsageError
from guise.core.media.files.paths import Stamp, file_digest, real, stamp_of
from guise.core.media.files.writing import write_bytes

FOLDER_VARIABLE = "GUISE_MODELS"
_FIRST_WAIT, _LATER_WAIT = 5.0, 30.0  # seconds of silence from the hub; set-up must not hang on it
_GLANCE = 0.1  # seconds between looks at `cancel`


@dataclass(frozen=True)
class Published:
    """An optional model. `files` gives each accepted file's SHA-256; the first is the one to download,
    of about `size` bytes."""

    title: str
    purpose: str
    licence: str
    repository: str
    size: int
    files: dict[str, str]


PUBLISHED = {
    "yunet": Published(
        "YuNet",
        "face detector",
        "MIT",
        "opencv/face_detection_yunet",
        233_000,
        {
            "face_detection_yunet_2023mar.onnx": (
                "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
            )
        },
    ),
    "sface": Published(
        "SFace",
        "stronger recogniser",
        "Apache-2.0",
        "opencv/face_recognition_sface",
        38_700_000,
        {
            "face_recognition_sface_2021dec.onnx": (
                "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79"
            ),
            "face_recognition_sface_2021dec_int8bq.onnx": (
                "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee"
            ),
        },
    ),
}


def shipped(filename: str) -> Path:
    """A model file that comes with Guise."""
    path = models.FOLDER / filename
    if not path.is_file():
        raise ModelError(f"{path}: this model file is missing; install Guise again")
    return path


def folder() -> Path:
    """Where optional models are kept: the user's own choice, or else Guise's data folder."""
    chosen = os.environ.get(FOLDER_VARIABLE)
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("guise", False) / "models"


def optional(name: str) -> Path | None:
    """An optional model's file, or None when it is not installed. A wrong file raises ModelError."""
    for filename, expected in _published(name).files.items():
        path = folder() / filename
        if path.is_file():
            if _checksum(path, stamp_of(real(path))) != expected:
                raise ModelError(f"{path}: damaged or not the published file; delete it, or get it again")
            return path
    return None


def is_there(name: str) -> bool:
    """Whether an optional model has a file, sound or not. This reads none of it."""
    return any(os.path.isfile(folder() / filename) for filename in _published(name).files)  # noqa: PTH113


def missing() -> list[str]:
    """The optional models that are not installed."""
    return [name for name in PUBLISHED if not is_there(name)]


def describe_download(names: Sequence[str]) -> str:
    """Such as "YuNet and SFace (39 MB)"."""
    chosen = [_published(name) for name in names]
    megabytes = max(round(sum(each.size for each in chosen) / 1e6), 1)
    return f"{' and '.join(each.title for each in chosen)} ({megabytes} MB)"


def fetch(
    names: Sequence[str],
    on_progress: Callable[[int, int], object] = lambda done, total: None,
    cancel: threading.Event | None = None,
) -> None:
    """Download optional models from the Hugging Face hub, telling `on_progress` the bytes done and in all.

    This is Guise's only use of the network. A file appears whole and as published, or not at all.
    """
    done, total = 0, sum(_published(name).size for name in names)
    for model in map(_published, names):
        (filename, expected), content = next(iter(model.files.items())), bytearray()
        try:
            for chunk in _arriving(model.repository, filename, cancel or threading.Event()):
                content += chunk
                on_progress(min(done + len(content), total), total)
                if len(content) > 2 * model.size:
                    break
        except OSError as error:
            raise ModelError(
                f"could not download {model.title} from huggingface.co/{model.repository} ({error})"
            ) from error
        if hashlib.sha256(content).hexdigest() != expected:
            raise ModelError(f"the download of {model.title} is not the published file, and was discarded")
        write_bytes(folder() / filename, bytes(content))
        done += model.size


def _arriving(repository: str, filename: str, cancel: threading.Event) -> Iterator[bytes]:
    """A file's bytes. A thread waits for them, since no timeout covers looking up the hub's address."""
    from huggingface_hub import get_session, hf_hub_url

    arrivals, unwanted = queue.SimpleQueue[bytes | str | None](), threading.Event()

    def receive() -> None:
        try:
            with get_session().stream("GET", hf_hub_url(repository, filename), timeout=_LATER_WAIT) as answer:
                if not answer.is_success:
                    return arrivals.put(f"the hub answered {answer.status_code}")
                for chunk in answer.iter_bytes():
                    if unwanted.is_set():
                        return None
                    arrivals.put(chunk)
            arrivals.put(None)
        except Exception as error:  # the hub's client passes on its HTTP library's, which share no base
            arrivals.put(type(error).__name__)

    threading.Thread(target=receive, daemon=True).start()
    deadline = time.monotonic() + _FIRST_WAIT
    try:
        while not cancel.is_set():
            try:
                arrival = arrivals.get(timeout=_GLANCE)
            except queue.Empty:
                if time.monotonic() > deadline:
                    raise TimeoutError("no answer") from None
                continue
            if arrival is None:
                return
            if isinstance(arrival, str):
                raise ConnectionError(arrival)
            yield arrival
            deadline = time.monotonic() + _LATER_WAIT
        raise Cancelled
    finally:
        unwanted.set()


def _published(name: str) -> Published:
    if name not in PUBLISHED:
        raise UsageError(f"unknown model '{name}'; choose from {', '.join(PUBLISHED)}")
    return PUBLISHED[name]


@functools.cache
def _checksum(path: Path, _version: Stamp | None) -> str:
    try:
        return file_digest(path).hex()
    except InputError as error:
        raise ModelError(str(error)) from error
