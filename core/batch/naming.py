"""Where each input's result goes. Two inputs never share an output, and no output is an input."""

import itertools
import os
import random
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from core.batch.inputs import Input, is_video, photo_header
from core.errors import InputError, UsageError
from core.media.formats import PHOTO_SUFFIXES
from core.tables import read_table, write_table

_COLUMNS = ("new_name", "original")


def _folded(path: Path | str) -> str:
    """Equal for names that Windows or macOS would take for the same file."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def distinct(names: Sequence[Path]) -> list[Path]:
    """The names, with -2, -3 and so on added to any that an earlier one has."""
    reserved, taken = {_folded(name) for name in names}, set()
    result = []
    for name in names:
        if _folded(name) in taken:
            numbered = (name.with_name(f"{name.stem}-{number}{name.suffix}") for number in itertools.count(2))
            name = next(other for other in numbered if _folded(other) not in reserved)
        reserved.add(_folded(name))
        taken.add(_folded(name))
        result.append(name)
    return result


def _identity(path: Path) -> tuple[int, int] | str:
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def refuse_replacing(originals: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Raise UsageError if an output is one of the originals, under any name or through any link."""
    protected = {_identity(path) for path in originals}
    for output in outputs:
        if _identity(output) in protected:
            raise UsageError(f"{output}: is an input, and an input is never replaced; choose another output")


def names_table(folder: Path) -> Path:
    """The table of old and new names. It lies beside the folder, so that it is not handed on with it."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100
    return folder.parent / f"{folder.name}.names.csv"


def _neutral_suffix(each: Input) -> str:
    """An unknown suffix may be the end of a name, as in `interview.smith`."""
    suffix = each.relative.suffix.lower()
    if suffix in PHOTO_SUFFIXES:
        return suffix
    if header := photo_header(each.path):
        return header.format.suffixes[0]
    from core.media.video import VIDEO_SUFFIXES

    return suffix if suffix in VIDEO_SUFFIXES else ".mp4"


def _as_stored(path: Path) -> str:
    text = os.path.abspath(path).encode(errors="backslashreplace").decode()  # noqa: PTH100
    return unicodedata.normalize("NFC", text).strip()


def _neutral_stems(
    inputs: Sequence[Input], suffixes: Sequence[str], folder: Path, seed: int | None
) -> list[str]:
    """Numbers in a shuffled order, as the order of names says something too. Old exports keep theirs."""
    table = names_table(folder)
    rows = {row["new_name"]: row["original"] for row in read_table(table, _COLUMNS)} if table.exists() else {}
    stems = {original: Path(name).stem for name, original in rows.items()}
    if not all(stem.isdecimal() for stem in stems.values()):
        raise InputError(f"{table}: new_name must be a numbered file such as 0001.jpg")
    used = {Path(name).stem for name in rows} | {path.stem for path in folder.glob("*")}
    free = (stem for number in itertools.count(1) if (stem := f"{number:04}") not in used)
    originals = [_as_stored(each.path) for each in inputs]
    new = [original for original in originals if original not in stems]
    random.Random(seed).shuffle(new)
    stems |= dict(zip(new, free, strict=False))
    rows |= {stems[original] + suffix: original for original, suffix in zip(originals, suffixes, strict=True)}
    write_table(table, _COLUMNS, sorted(rows.items()), private=True)
    return [stems[original] for original in originals]


def plan_outputs(
    inputs: Sequence[Input],
    folder: Path,
    *,
    suffix: str | None = None,
    rename: bool = False,
    seed: int | None = None,
) -> list[Path]:
    """One output in `folder` for each input. `suffix` gives every photo another format.

    `rename` drops names and sub-folders for numbers, and writes `names_table(folder)` at once, so that an
    export that is stopped can go on under the same names.
    """
    suffixes = [
        suffix
        if suffix and not is_video(each.path)
        else _neutral_suffix(each)
        if rename
        else each.relative.suffix
        for each in inputs
    ]
    if rename:
        stems = [Path(stem) for stem in _neutral_stems(inputs, suffixes, folder, seed)]
    else:
        stems = [each.relative.parent / each.relative.stem for each in inputs]
    names = distinct([Path(f"{stem}{ending}") for stem, ending in zip(stems, suffixes, strict=True)])
    outputs = [folder / name for name in names]
    refuse_replacing((each.path for each in inputs), outputs)
    return outputs
