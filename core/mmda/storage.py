"""The face model's file: safetensors, with its format, version, classes and checksum as metadata."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from guise.core.domain.arrays import Array
from guise.core.domain.errors import ModelError
from guise.core.domain.recipe import ATTRIBUTES
from guise.core.geometry.reference import Reference
from guise.core.media.files.writing import write_bytes
from guise.core.mmda import version_1
from guise.core.mmda.codebook import CODEBOOK_FILE, load_codebook
from guise.core.mmda.model import Basis, FaceModel
from guise.core.mmda.people import People
from guise.core.mmda.space import Space
from guise.core.mmda.steering import STEERING_FILE, load_steering
from guise.core.model_files import shipped
from guise.core.model_store import fingerprint

FORMAT = "guise-face-model"
VERSION = 2
SHIPPED_FILE = "face-model.safetensors"
_BASIS = ("typical", "expressions", "skin_line", "shape_modes")
_SPACE = ("mean", "spread", "rotation")
_LEVELS = 127  # the components are nearly all of the file, and are stored in bytes


def _checksum(tensors: dict[str, Array], classes: str) -> str:
    return fingerprint({**tensors, "": np.frombuffer(classes.encode(), np.uint8)})


def save_model(model: FaceModel, path: Path, *, private: bool = False) -> None:
    """Write the model whole or not at all; a `private` file is readable by its owner only."""
    reference, components = model.basis.reference, model.space.components
    steps = np.maximum(np.abs(components).max(axis=0), 1e-12) / _LEVELS
    arrays = {"shape": reference.shape, "mirror": reference.mirror, "steps": steps} | vars(model.people)
    arrays |= {name: getattr(model.basis, name) for name in _BASIS}
    arrays |= {name: getattr(model.space, name) for name in _SPACE}
    arrays |= model.space.constants
    tensors: dict[str, Array] = {name: np.ascontiguousarray(a, np.float32) for name, a in arrays.items()}
    tensors["components"] = np.ascontiguousarray(np.round(components / steps), np.int8)
    classes = json.dumps(model.classes)
    metadata = {
        "format": FORMAT,
        "version": str(VERSION),
        "classes": classes,
        "sum": _checksum(tensors, classes),
    }
    write_bytes(path, safetensors.numpy.save(tensors, metadata), private=private)


def _model(arrays: dict[str, Array], classes: dict[str, tuple[str, ...]]) -> FaceModel:
    basis = Basis(
        Reference(arrays["shape"], arrays["mirror"].astype(int)), *(arrays[name] for name in _BASIS)
    )
    space = Space(
        components=arrays["components"] * arrays["steps"],
        constants={name: arrays[name] for name in ATTRIBUTES},
        **{name: arrays[name] for name in _SPACE},
    )
    return FaceModel(basis, space, classes, People(arrays["variety"], arrays["reader"]))


def load_model(path: Path, shipped_basis: Basis | None = None) -> FaceModel:
    """Read a model, or say why it cannot be used. One of version 1 is moved to `shipped_basis`."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != FORMAT:
                raise ModelError(f"{path}: not a Guise face model")
            if (version := int(metadata["version"])) > VERSION:
                raise ModelError(f"{path}: made by a newer Guise; update to open it")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        classes = {name: tuple(json.loads(metadata["classes"])[name]) for name in ATTRIBUTES}
        if version == 1 and shipped_basis:
            return version_1.migrate(arrays, classes, shipped_basis)
        if _checksum(arrays, metadata["classes"]) != metadata["sum"]:
            raise ValueError("it is damaged; restore it from a good copy")
        return _model(arrays, classes)
    except (OSError, safetensors.SafetensorError, KeyError, ValueError, IndexError) as error:
        raise ModelError(f"{path}: cannot read the face model ({error})") from None


def load_face_model(path: Path | None = None, shipped_basis: Basis | None = None) -> FaceModel:
    """A user's model or the shipped one, with the codebook and the steering if they were fitted to it."""
    model = load_model(path or shipped(SHIPPED_FILE), shipped_basis)
    codebook, steering = load_codebook(shipped(CODEBOOK_FILE)), load_steering(shipped(STEERING_FILE))
    return replace(
        model,
        codebook=codebook if codebook.model == model.id else None,
        steering=steering if steering.ids[0] == model.id else None,
    )
