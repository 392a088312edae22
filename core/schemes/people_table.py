"""The user's own table of who is in which picture."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from guise.core.domain.errors import InputError
from guise.core.domain.names import canonical_id
from guise.core.media.files.locks import folded_parts
from guise.core.media.files.paths import absolute, digest_if_readable
from guise.core.schemes.clustering import members
from guise.core.schemes.subject import Subject
from guise.core.tables import Row, file_of, read_table

_AUTOCORRECTED = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")  # quotes and dashes


def _meant(named: Path, parts: tuple[str, ...], namesakes: Sequence[Path]) -> list[Path]:
    """The pictures that fit a row, whose `file` has these `parts` and leads from the table to `named`."""
    if named in namesakes:
        return [named]
    fitting = [each for each in namesakes if folded_parts(each) == folded_parts(named)]
    fitting = fitting or [each for each in namesakes if folded_parts(each)[-len(parts) :] == parts]
    if fitting and os.path.isfile(named):  # noqa: PTH113
        digest = digest_if_readable(named)  # cameras use a name again, so only a copy stands for it
        return [each for each in fitting if digest_if_readable(each) == digest]
    return fitting


def ids_from_table(path: Path, subjects: Sequence[Subject]) -> list[str | None]:
    """Each face's id, or None if the table does not name it.

    The columns are `file`, `person` and, for pictures of several people, `face`. A file is named by its path
    from the table, or by as much of the end of its path as tells it from the others. Rows for pictures that
    are not in this batch are passed over, so one table can serve a whole project.
    """
    places = [absolute(each.picture) for each in subjects]
    pictures = {places[faces[0]]: faces for faces in members(places)}
    by_name: dict[str, list[Path]] = {}
    for picture in pictures:
        by_name.setdefault(folded_parts(picture)[-1], []).append(picture)
    ids: list[str | None] = [None] * len(subjects)
    for row in read_table(path, ("file", "person")):
        where, parts = f"{path}, line {row.line}", folded_parts(row["file"])
        if not (parts and row["person"]):
            continue
        found = _meant(absolute(file_of(path, row)), parts, by_name.get(parts[-1], ()))
        if len(found) > 1:
            raise InputError(f"{where}: {len(found)} pictures are named {row['file']}; add the folder")
        for face in _faces(row, where, pictures[found[0]], subjects) if found else ():
            if ids[face] not in (None, person := canonical_id(row["person"])):
                raise InputError(f"{where}: this face is already given as '{ids[face]}'")
            ids[face] = person
    _refuse_near_twins(path, set(filter(None, ids)))
    if subjects and not any(ids):
        raise InputError(f"{path}: names no face in these pictures; check its file and person columns")
    return ids


def _refuse_near_twins(path: Path, ids: set[str]) -> None:
    """One person under two spellings would get two pseudonyms, and count twice towards k."""
    seen: dict[str, str] = {}
    for person in sorted(ids):
        plain = unicodedata.normalize("NFKC", person).translate(_AUTOCORRECTED).rstrip(" .,;")
        if (other := seen.setdefault(plain, person)) != person:
            raise InputError(f"{path}: '{other}' and '{person}' look like one person; spell them alike")


def _faces(row: Row, where: str, faces: list[int], subjects: Sequence[Subject]) -> list[int]:
    if text := row.get("face"):
        digits = text.removesuffix(".0")
        if not (digits.isdecimal() and len(digits) < 9 and int(digits) > 0):
            raise InputError(f"{where}: face must be a number from 1, as `guise detect` counts, not '{text}'")
        return [face for face in faces if subjects[face].number == int(digits)]
    if len(faces) > 1 or not subjects[faces[0]].stands_out:  # the row may mean a face that is covered
        raise InputError(
            f"{where}: {row['file']} has several faces; say which in a column named face "
            "(1 is the leftmost, as `guise detect` lists them)"
        )
    return faces
