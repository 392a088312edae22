"""The recovery file: the pixels that an export replaced, sealed, and bound to that very export."""

import io
from pathlib import Path

import numpy as np

from guise.core.domain.errors import InputError
from guise.core.media.files.paths import file_digest
from guise.core.media.photo.opening import read_header
from guise.core.media.photo.patches import patched, patches_of
from guise.core.media.photo.photo import Photo
from guise.core.schemes import recovery_path
from guise.core.schemes.keys import Key

_KIND = "recovery"


def write_recovery(original: Photo, altered: Photo, output: Path, key: Key) -> Path:
    """Keep what it takes to undo `altered`, which has just been saved as `output`."""
    content = io.BytesIO()
    np.savez_compressed(
        content,
        **patches_of(original, altered, read_header(output).format),
        digest=np.frombuffer(file_digest(output), np.uint8),
    )
    key.seal(path := recovery_path(output), _KIND, content.getvalue())
    return path


def belongs_to(recovery: Path, digest: bytes, key: Key) -> bool:
    """Whether this key opens the file, and it is for the export that has this SHA-256."""
    try:
        with np.load(io.BytesIO(key.unseal(recovery, _KIND))) as stored:
            return bool(stored["digest"].tobytes() == digest)
    except InputError:
        return False


def restore(altered: Path, key: Key, recovery: Path | None = None) -> Photo:
    """The export with its original faces. Refuses a wrong key, and any change to either file."""
    recovery, digest = recovery or recovery_path(altered), file_digest(altered)
    if not recovery.exists():
        raise InputError(
            f"{altered}: its recovery file, {recovery}, is missing; only --reversible writes one"
        )
    with np.load(io.BytesIO(key.unseal(recovery, _KIND))) as stored:
        if stored["digest"].tobytes() != digest:
            raise InputError(
                f"{altered}: changed since it was exported, or {recovery.name} is another file's"
            )
        return patched(altered, stored)
