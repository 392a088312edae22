"""A user's table of labels, joined to templates and split by person."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import InputError
from guise.core.domain.names import canonical_id
from guise.core.recognition.verification import equal_error, unit
from guise.core.suppression.archive import Plain
from guise.core.suppression.evaluation import FOLDS, Splits
from guise.core.suppression.labelled import Labelled
from guise.core.tables import Row, file_of, read_table

_FEMALE = {"female": True, "f": True, "woman": True, "male": False, "m": False, "man": False}
# So that each fold of the test people has both genders, and a pair of photos of one person.
LEAST_PEOPLE, LEAST_REPEATED = 50, FOLDS**2
_WORST_EER = 0.25  # four times the built-in recogniser's; rows that are out of order give up to a half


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


def rows_for(path: Path, rows: Sequence[Row], plain: Plain) -> list[Row]:
    """The row of each stored template: by file name where both have names, and otherwise by order."""
    if plain.named and "file" in rows[0]:
        known = {os.path.realpath(file_of(path, row)): row for row in rows} | {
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
    if _rough_eer(_labelled(rows, unit(plain.templates))) > _WORST_EER:
        raise InputError(
            f"{path}: one person's templates are hardly more alike than strangers', so the rows are not in "
            "their order; or give the table a column file, and the templates their paths"
        )
    return list(rows)


def _rough_eer(whole: Labelled) -> float:
    """From two pairs a row: with the person's next photo, and with a stranger's."""
    whole = whole.where(np.argsort(whole.people, kind="stable"))
    following, far = (whole.where(np.roll(np.arange(len(whole)), by)) for by in (1, len(whole) // 2))
    genuine, impostor = ((whole.templates * each.templates).sum(axis=1) for each in (following, far))
    return equal_error(genuine[whole.people == following.people], impostor[whole.people != far.people])[0]


def split_by_person(path: Path, rows: Sequence[Row], templates: Array, warn: Callable[[str], None]) -> Splits:
    """A fifth of the people to test on, and a fifth of the rest for early stopping."""
    whole = _labelled(rows, unit(templates))
    # A copy of a photo would be a pair that cannot be missed, or be both learnt and tested on.
    firsts = np.sort(np.unique(whole.templates.astype(np.float16), axis=0, return_index=True)[1])
    if len(copies := np.setdiff1d(np.arange(len(rows)), firsts)):
        warn(f"{path}, line {rows[copies[0]].line}: repeats a template; {len(copies)} such left out")
    _check_enough(path, whole := whole.where(firsts))
    if np.ptp(whole.templates, axis=0).max() < np.finfo(np.float16).eps:
        raise InputError(f"{path}: the templates of these rows are all the same")
    test = whole.folds(FOLDS) == 0
    rest = whole.where(~test)
    validation = rest.folds(FOLDS) == 0
    return Splits(rest.where(~validation), rest.where(validation), whole.where(test))


def _person(row: Row) -> str:
    return canonical_id(row["person"])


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
