"""Fitting a face model to a user's own labelled photos."""

import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from guise.core.analysis.vector import vector_of
from guise.core.domain.errors import InputError, NoFace, UsageError
from guise.core.domain.recipe import ATTRIBUTES, RANDOM
from guise.core.mmda.fitting import fit_model
from guise.core.mmda.model import FaceModel
from guise.core.model_set import Models
from guise.core.protect.pipeline import analyse
from guise.core.recognition.extract import subject_of
from guise.core.tables import Row, file_of, read_table

MOST_FACES = 10_000  # fitting takes the cube of this
MOST_CLASSES = 12
_SPELLINGS = {"f": "female", "woman": "female", "m": "male", "man": "male"}
_SIGNS = str.maketrans({"+": " plus ", "<": " under ", "≤": " under ", ">": " over ", "≥": " over "})
_RESERVED = ("keep", "neutral", RANDOM)


def _class_name(cell: str, attribute: str) -> str:
    """A name that can be typed after `--race`, where + and : have meanings of their own."""
    plain = unicodedata.normalize("NFKC", cell).casefold().translate(_SIGNS)
    # Marks too, which are the vowels of many scripts.
    name = "-".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain).split())
    return _SPELLINGS.get(name, name) if attribute == "gender" else name


def read_labels(table: Path) -> list[Row]:
    """The table's rows, with tidy class names. An empty label is allowed."""
    rows = read_table(table, ("file", *ATTRIBUTES))
    if len(rows) > MOST_FACES:
        raise InputError(f"{table}: {len(rows)} rows; a model takes {MOST_FACES} faces at most")
    lines: dict[Path, int] = {}
    for row in rows:
        if not (photo := file_of(table, row)).is_file():
            raise InputError(f"{table}, line {row.line}: there is no photo '{row['file']}'")
        if (first := lines.setdefault(photo, row.line)) != row.line:
            raise InputError(f"{table}, line {row.line}: '{row['file']}' is already on line {first}")
        for attribute in ATTRIBUTES:
            row[attribute] = _class_name(row[attribute], attribute)
            if row[attribute] in _RESERVED:
                raise InputError(f"{table}, line {row.line}: '{row[attribute]}' cannot name a class")
    for attribute in ATTRIBUTES:
        count = len({row[attribute] for row in rows} - {""})
        if not 2 <= count <= MOST_CLASSES:
            raise InputError(f"{table}: {attribute} needs 2 to {MOST_CLASSES} classes, and has {count}")
    return rows


def fit_own(table: Path, rows: Iterable[Row], left_out: Callable[[str], None]) -> tuple[FaceModel, int]:
    """A model of each photo's subject, on the shipped model's basis, and the number of faces in it."""
    models = Models()
    shipped = models.face_model
    vectors, labels = [], []
    for row in rows:
        try:
            analysis = analyse(*subject_of(path := file_of(table, row), models.detector), models)
        except NoFace as error:
            left_out(f"{error}; left out")
            continue
        if analysis.fit is None:
            left_out(f"{path}: {analysis.problem}; left out")
            continue
        vectors.append(vector_of(analysis.fit.sample, shipped.basis))
        labels.append({attribute: row[attribute] or None for attribute in ATTRIBUTES})
    if not any(all(label.values()) for label in labels):
        raise InputError(f"{table}: no usable face has all of gender, race and age")
    try:
        return fit_model(shipped.basis, np.array(vectors), labels), len(vectors)
    except UsageError as error:
        raise InputError(f"{table}: {error}") from None
