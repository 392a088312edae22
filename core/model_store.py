"""The file that holds a recogniser or a suppressor: safetensors, with a version, facts and a checksum."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from guise.core.domain.arrays import Array
from guise.core.domain.errors import ModelError
from guise.core.media.files.writing import write_bytes

VERSION = 1
_ID_LENGTH = 16  # hexadecimal digits


@dataclass(frozen=True)
class Stored:
    """Weights, and `facts` about them (settings and measured results) that JSON can hold."""

    arrays: Mapping[str, Array]
    facts: dict[str, Any]


def fingerprint(arrays: Mapping[str, Array]) -> str:
    """An id that changes with any weight."""
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:_ID_LENGTH]


def _checksum(arrays: Mapping[str, Array], facts: str) -> str:
    return fingerprint({**arrays, "": np.frombuffer(facts.encode(), np.uint8)})


def write_model(path: Path, kind: str, model: Stored) -> None:
    facts = json.dumps(model.facts)
    header = {"kind": kind, "version": str(VERSION), "facts": facts, "sum": _checksum(model.arrays, facts)}
    write_bytes(path, save({name: np.ascontiguousarray(a) for name, a in model.arrays.items()}, header))


def kind_of_model(path: Path) -> str | None:
    """The kind of a file that comes with Guise, or None if `write_model` did not write it."""
    with safe_open(path, "numpy") as file:
        return (file.metadata() or {}).get("kind")


def read_model(path: Path, kind: str) -> Stored:
    if not path.is_file():
        raise ModelError(f"{path}: no such model file")
    try:
        with safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            if header.get("kind") != kind:
                raise ModelError(f"{path}: not a {kind} file made by Guise")
            if int(header["version"]) > VERSION:
                raise ModelError(f"{path}: made by a newer Guise; update to use it")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        if _checksum(arrays, header["facts"]) != header["sum"]:
            raise ValueError("checksum")
    except OSError as error:
        raise ModelError(f"{path}: cannot be read ({error})") from error
    except (SafetensorError, KeyError, ValueError, TypeError) as error:
        raise ModelError(f"{path}: this {kind} file is damaged; restore it from a good copy") from error
    return Stored(arrays, json.loads(header["facts"]))


def write_patterns(path: Path, kind: str, arrays: Mapping[str, Array]) -> None:
    """For a model that is only arrays, of which half precision is enough."""
    write_model(path, kind, Stored({name: each.astype(np.float16) for name, each in arrays.items()}, {}))


def read_patterns(path: Path, kind: str) -> dict[str, Array]:
    return {name: each.astype(np.float32) for name, each in read_model(path, kind).arrays.items()}
