"""A user's table of labels, joined to templates and split by person."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import InputError
from guise.core.recognition.verification import unit
from guise.core.suppression.archive import Plain
from guise.core.suppression.evaluation import FOLDS, Splits
from guise.core.suppression.labelled import Labelled
from guise.core.tables import Row, read_table

_FEMALE = {"female": True, "f": True, "woman": True, "male": False, "m": False, "man": False}
# So that each fold of the test people has both genders, and a pair of photos of one person.
LEAST_PEOPLE, LEAST_REPEATED = 50, FOLDS**2


def read_labels(path: Path, *, with_files: bool) -> list[Row]:
    """Rows with a person and a gender, and enough of them to train on."""
    columns = ["file", "person", "gender"] if with_files else ["person", "gender"]
    rows = read_table(path, columns)
    genders: dict[str, bool] = {}
    for row in rows:
        if empty := [name for name in columns if not row[name]]:
            raise InputError(f"{path}, line {row.line}: the {empty[0]} is missing")
        if row["gender"].casefold() not in _FEMALE:
            raise InputError(f"{path}, line {row.line}: gender must be female or male, not '{row['gender']}'")
        if genders.setdefault(_person(row), _female(row)) != _female(row):
            raise InputError(f"{path}, line {row.line}: {row['person']} has another gender further up")
    _check_enough(path, _labelled(rows, np.empty((len(rows), 0))))
    return rows


def photo_of(path: Path, row: Row) -> Path:
    """File names are relative to the table, with either kind of slash."""
    return path.parent / row["file"].replace("\\", "/")


def rows_for(path: Path, rows: Sequence[Row], plain: Plain) -> list[Row]:
    """The row of each stored template: by file name where both have names, and otherwise by order."""
    if plain.named and "file" in rows[0]:
        known = {os.path.realpath(photo_of(path, row)): row for row in rows} | {
            row["file"]: row for row in rows
        }
        found = [known.get(name) or known.get(os.path.realpath(name)) for name in plain.names]
        if None in found:
            raise InputError(f"{path}: no row for the template of {plain.names[found.index(None)]}")
        return list(filter(None, found))
    if len(rows) != len(plain.templates):
        raise InputError(
            f"{path}: has {len(rows)} rows for {len(plain.templates)} templates; give one each, in order"
        )
    return list(rows)


def split_by_person(path: Path, rows: Sequence[Row], templates: Array) -> Splits:
    """A fifth of the people to test on, and a fifth of the rest for early stopping."""
    whole = _labelled(rows, unit(templates))
    _check_enough(path, whole)
    if np.ptp(whole.templates, axis=0).max() < np.finfo(np.float16).eps:
        raise InputError(f"{path}: the templates of these rows are all the same")
    test = whole.folds(FOLDS) == 0
    rest = whole.where(~test)
    validation = rest.folds(FOLDS) == 0
    return Splits(rest.where(~validation), rest.where(validation), whole.where(test))


def _person(row: Row) -> str:
    return " ".join(row["person"].casefold().split())


def _female(row: Row) -> bool:
    return _FEMALE[row["gender"].casefold()]


def _labelled(rows: Sequence[Row], templates: Array) -> Labelled:
    return Labelled(templates, np.array([*map(_person, rows)], str), np.array([*map(_female, rows)], bool))


def _check_enough(path: Path, whole: Labelled) -> None:
    women, men = (
        np.unique(whole.people[own], return_counts=True)[1] for own in (whole.female, ~whole.female)
    )
    if min(len(women), len(men)) < LEAST_PEOPLE:
        raise InputError(
            f"{path}: needs {LEAST_PEOPLE} people of each gender; has {len(women)} women and {len(men)} men"
        )
    if max((women > 1).sum(), (men > 1).sum()) < LEAST_REPEATED:
        raise InputError(
            f"{path}: needs {LEAST_REPEATED} women or {LEAST_REPEATED} men with two photos or more"
        )
