"""The .npz file of exported templates."""

import io
import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import InputError
from guise.core.media.files.paths import cause_of
from guise.core.media.files.writing import write_bytes

if TYPE_CHECKING:
    from guise.core.suppression.suppressor import Suppressor

VERSION = 1
EXTRAS = ("template", "z_dep", "paths")
UNNAMED = "unnamed-"  # before their length, in the id of templates that name no recogniser
MIN_SIZE, MAX_SIZE = 16, 4096  # values in a template
MAX_BYTES = 2**30  # unpacked
# zipfile raises a RuntimeError for a password, and for a packing that it lacks.
_UNREADABLE = (OSError, ValueError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


def write_archive(
    path: Path,
    templates: Array,
    paths: Sequence[str],
    suppressor: "Suppressor",
    include: Collection[str] = (),
) -> None:
    """Write z_ind for each plain template, and of `EXTRAS` only those in `include`."""
    independent, dependent = suppressor.split(templates)
    extras = {"template": templates, "z_dep": dependent, "paths": np.array(paths, dtype=str)}
    arrays: dict[str, Any] = {
        "version": VERSION,
        "recogniser": suppressor.recogniser,
        "pfrnet": suppressor.id,
    }
    content = io.BytesIO()
    np.savez(content, z_ind=independent, **arrays, **{name: extras[name] for name in include})
    write_bytes(path, content.getvalue(), private=True)


@dataclass(frozen=True)
class Plain:
    """Plain templates (N, d), the id of their recogniser, and a name for each row: its file's, if `named`."""

    templates: Array
    recogniser: str
    names: list[str]
    named: bool


def read_plain(path: Path) -> Plain:
    """The array `template` of a file that Guise or the user wrote."""
    try:
        with zipfile.ZipFile(path) as packed:
            if sum(entry.file_size for entry in packed.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: templates may take {MAX_BYTES // 2**30} GB at most")
        with np.load(path, allow_pickle=False) as file:
            if int(file.get("version", VERSION)) > VERSION:
                raise InputError(f"{path}: made by a newer Guise; update to use it")
            if "template" not in file:
                raise InputError(f"{path}: has no array named template (export with --include template)")
            templates = file["template"].astype(np.float32)
            recogniser, names = file.get("recogniser"), file.get("paths")
    except _UNREADABLE as error:
        raise InputError(f"{path}: cannot be read as a .npz file of numbers ({cause_of(error)})") from error
    if templates.ndim != 2 or not len(templates) or not MIN_SIZE <= templates.shape[1] <= MAX_SIZE:
        raise InputError(f"{path}: template must have a row of {MIN_SIZE} to {MAX_SIZE} values for each face")
    usable = np.isfinite(templates).all(axis=1) & templates.any(axis=1)
    if not usable.all():
        raise InputError(f"{path}: template {np.argmin(usable) + 1} is all zeros, or is not all numbers")
    if names is not None and names.shape != (len(templates),):
        raise InputError(f"{path}: paths must have one name for each template")
    recogniser = f"{UNNAMED}{templates.shape[1]}" if recogniser is None else recogniser
    rows = [f"{path.name}:{row + 1}" for row in range(len(templates))] if names is None else names
    return Plain(templates, str(recogniser), list(map(str, rows)), named=names is not None)
