"""The face model's file: safetensors, with the format, its version and the classes as metadata."""

import json
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from core.errors import ModelError
from core.geometry.reference import Reference
from core.media.files import write_bytes
from core.mmda.model import Basis, FaceModel
from core.mmda.people import People
from core.mmda.space import Space
from core.recipe import ATTRIBUTES

FORMAT = "guise-face-model"
VERSION = 1
_BASIS = ("typical", "expressions", "spectacles", "wrinkles", "skin_line", "side_lights", "shape_modes")
_SPACE = ("mean", "components", "spread", "rotation")
_HALF_PRECISION = ("components", "wrinkles", "side_lights")  # nearly all of the file


def save_model(model: FaceModel, path: Path, *, private: bool = False) -> None:
    """Write the model whole or not at all; a `private` file is readable by its owner only."""
    reference = model.basis.reference
    arrays = {"shape": reference.shape, "mirror": reference.mirror} | vars(model.people)
    arrays |= {name: getattr(model.basis, name) for name in _BASIS}
    arrays |= {name: getattr(model.space, name) for name in _SPACE}
    arrays |= model.space.constants
    tensors = {
        name: np.ascontiguousarray(array, np.float16 if name in _HALF_PRECISION else np.float32)
        for name, array in arrays.items()
    }
    metadata = {"format": FORMAT, "version": str(VERSION), "classes": json.dumps(model.classes)}
    write_bytes(path, safetensors.numpy.save(tensors, metadata), private=private)


def load_model(path: Path) -> FaceModel:
    """Read a model, or say in one line why it cannot be used."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != FORMAT:
                raise ModelError(f"{path}: not a Guise face model")
            if int(metadata["version"]) > VERSION:
                raise ModelError(f"{path}: made by a newer Guise; update to open it")
            arrays = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
        classes = json.loads(metadata["classes"])
        model = FaceModel(
            Basis(
                Reference(arrays["shape"], arrays["mirror"].astype(int)), *(arrays[name] for name in _BASIS)
            ),
            Space(
                **{name: arrays[name] for name in _SPACE},
                constants={name: arrays[name] for name in ATTRIBUTES},
            ),
            {name: tuple(classes[name]) for name in ATTRIBUTES},
            People(arrays["variety"], arrays["reader"]),
        )
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("it holds values that are not numbers")
        if model.space.components.shape != (len(model.space.spread), model.basis.encoding.size):
            raise ValueError("its parts do not fit together")
    except (OSError, safetensors.SafetensorError, KeyError, ValueError, IndexError) as error:
        raise ModelError(f"{path}: cannot read the face model ({error})") from None
    return model
