"""guise doctor: what is installed, and whether it works. It prints nothing of the user's pictures or keys."""

import argparse
import platform
from collections.abc import Iterator
from importlib import metadata

from guise import assets
from guise.cli import console
from guise.core import model_files
from guise.core.devices import available_devices
from guise.core.domain.errors import ModelError
from guise.core.model_set import Models
from guise.core.process import debugging
from guise.core.version import VERSION

PACKAGES = ("av", "mediapipe", "numpy", "opencv-contrib-python", "pillow", "PySide6-Essentials", "torch")

_Lines = Iterator[tuple[str, bool]]
"""Each with whether it is good news."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if anything fails. Lacking a GPU, camera or optional model is fine."


def _versions(_: Models) -> _Lines:
    yield f"guise {VERSION}, Python {platform.python_version()}, {platform.platform()}", True
    for name in PACKAGES:
        try:
            yield f"{name} {metadata.version(name)}", True
        except metadata.PackageNotFoundError:
            yield f"{name} is not installed", False


def _models(models: Models) -> _Lines:
    from guise.core.detection.detect import find_faces
    from guise.core.media.photo import read_photo

    for name, model in model_files.PUBLISHED.items():
        try:
            yield f"{model.title}: {model_files.optional(name) or 'not installed (guise models get)'}", True
        except ModelError as error:
            yield f"{model.title}: {error}", False
    yield f"face model {models.face_model.id}; recogniser {models.matcher.name}, {models.matcher.id}", True
    faces = [face for face in find_faces(read_photo(assets.FOLDER / "sample.jpg").pixels) if not face.problem]
    yield f"faces that can be altered in the sample photo: {len(faces)}", bool(faces)


def _cameras(_: Models) -> _Lines:
    from guise.core.media.camera import list_cameras

    for line in [f"{number}: {each.name}" for number, each in enumerate(list_cameras())] or ["none"]:
        yield line, True


def _devices(models: Models) -> _Lines:
    from guise.core.checkup import try_networks

    for number, device in enumerate(available_devices()):
        chosen = models.but(device=device)
        yield f"{device}: {chosen.built_in.device}{'' if number else ', which auto takes'}", True
        for trial in try_networks(chosen):
            compared = f"  {trial.difference:.2%} from the CPU's result in full precision"
            words = f"  {trial.notice}" if trial.notice else compared
            yield f"  {trial.network:<18}{1000 * trial.seconds:7.1f} ms{words}", trial.passed


def run(args: argparse.Namespace) -> int:
    models, status = Models(), console.OK
    parts = {"Versions": _versions, "Models": _models, "Cameras": _cameras, "Devices": _devices}
    for title, part in parts.items():
        print(title, flush=True)
        try:
            for line, good in part(models):
                print(console.printable(f"  {line}{'' if good else '  FAILED'}"), flush=True)
                status = status if good else console.FAILED
        except Exception as error:  # a library that will not load is what this is here to show
            if debugging():
                raise
            print(console.printable(f"  {type(error).__name__}: {error}  FAILED"))
            status = console.FAILED
    return status
