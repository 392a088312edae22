"""Where model files are: those that come with Guise, and the optional published ones."""

import functools
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from guise import models
from guise.core.domain.errors import ModelError, OutputError, UsageError

FOLDER_VARIABLE = "GUISE_MODELS"


@dataclass(frozen=True)
class Published:
    """An optional model. `files` gives each accepted file's SHA-256; the first is the one to download."""

    purpose: str
    licence: str
    repository: str
    files: dict[str, str]


PUBLISHED = {
    "yunet": Published(
        "face detector",
        "MIT",
        "opencv/face_detection_yunet",
        {
            "face_detection_yunet_2023mar.onnx": (
                "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
            )
        },
    ),
    "sface": Published(
        "stronger recogniser",
        "Apache-2.0",
        "opencv/face_recognition_sface",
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
            if _checksum(path) != expected:
                raise ModelError(f"{path}: damaged or not the published file; delete it, or get it again")
            return path
    return None


def download(name: str) -> Path:
    """Fetch an optional model from the Hugging Face hub. This is Guise's only use of the network."""
    import shutil
    import tempfile

    from huggingface_hub import hf_hub_download

    model = _published(name)
    filename, expected = next(iter(model.files.items()))
    try:
        folder().mkdir(parents=True, exist_ok=True)
        staging = tempfile.mkdtemp(prefix=".download-", dir=folder())
    except OSError as error:
        raise OutputError(f"{folder()}: {error.strerror}") from error
    try:
        fetched = Path(hf_hub_download(model.repository, filename, local_dir=staging, token=False))
    except Exception as error:  # the hub client passes on its HTTP library's errors, which share no base
        raise ModelError(
            f"could not download {name} ({type(error).__name__}); check the connection, or put {filename} "
            f"from huggingface.co/{model.repository} in {folder()}"
        ) from error
    else:
        if _checksum(fetched) != expected:
            raise ModelError(f"the download of {name} is not the published file, and was discarded")
        return fetched.replace(folder() / filename)
    finally:
        shutil.rmtree(staging)


def _published(name: str) -> Published:
    if name not in PUBLISHED:
        raise UsageError(f"unknown model '{name}'; choose from {', '.join(PUBLISHED)}")
    return PUBLISHED[name]


def _checksum(path: Path) -> str:
    try:
        status = path.stat()
        return _checksum_of_version(path, status.st_size, status.st_mtime_ns)
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error


@functools.cache
def _checksum_of_version(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
