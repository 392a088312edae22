"""A day's work as a file: which pictures, and what is to happen to each face.

A project holds boxes and recipes, and no pixels, landmarks or templates. Faces are found again on opening.
"""

import dataclasses
import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.errors import GuiseError, InputError
from guise.core.domain.face import Box, Face
from guise.core.domain.recipe import ATTRIBUTES, Recipe
from guise.core.media.files import cause_of, file_digest, real, unreadable, write_bytes

VERSION = 1
SUFFIX = ".guise"
MAX_PROJECT_BYTES = 256 * 2**20  # over 20,000 faces that each hold an identity vector
_FLAGS = ("drawn", "reviewed", "dismissed")
_WORDS = ("identity", "action", "cover")
_EXACT = 2**53  # a float holds every whole number up to here
_SAME_FACE = 0.6  # overlap over union; two faces cheek to cheek stay well below it


@dataclass(frozen=True)
class SavedFace:
    """`drawn`: the user added it. `reviewed`: they looked at it. `dismissed`: they say it is no face."""

    box: Box
    recipe: Recipe
    drawn: bool = False
    reviewed: bool = False
    dismissed: bool = False
    attempt: Attempt = FIRST


@dataclass(frozen=True)
class SavedPicture:
    """`name` is its place in an exported folder.

    `digest` is that of the file on which the faces were edited, or None if it was never looked at.
    """

    path: Path
    name: Path
    digest: str | None = None
    faces: tuple[SavedFace, ...] = ()


@dataclass(frozen=True)
class Project:
    """`recipe` is for faces without one of their own. `model` is the user's face model, if any."""

    recipe: Recipe
    pictures: tuple[SavedPicture, ...] = ()
    model: Path | None = None


def digest_of(path: Path) -> str:
    """A file's SHA-256. A face spared in one picture must not be spared in another of the same name."""
    return file_digest(path).hex()


def overlap(first: Box, second: Box) -> float:
    """Intersection over union."""
    width, height = (
        max(0.0, min(first[a] + first[a + 2], second[a] + second[a + 2]) - max(first[a], second[a]))
        for a in (0, 1)
    )
    return width * height / (first[2] * first[3] + second[2] * second[3] - width * height)


def pair_faces(saved: Sequence[SavedFace], found: Sequence[Face]) -> list[Face | None]:
    """For each saved face, the one found at its place, or None. No face is given twice."""
    overlaps = [
        (overlap(old.box, new.box), i, j) for i, old in enumerate(saved) for j, new in enumerate(found)
    ]
    paired: list[Face | None] = [None] * len(saved)
    for value, i, j in sorted(overlaps, reverse=True):
        if value >= _SAME_FACE and not saved[i].drawn and paired[i] is None and found[j] not in paired:
            paired[i] = found[j]
    return paired


def save_project(project: Project, path: Path) -> None:
    """Write for the owner's eyes only: the seeds would let someone else make the same faces."""
    folder = path.absolute().parent
    values = {
        "format": "guise-project",
        "version": VERSION,
        "model": project.model and _place(project.model, folder),
        "recipe": _recipe_values(project.recipe, FIRST),
        "pictures": [
            {
                **_place(picture.path, folder),
                "name": picture.name.as_posix(),
                "sha256": picture.digest,
                "faces": [
                    {
                        "box": list(map(float, face.box)),
                        "recipe": _recipe_values(face.recipe, face.attempt),
                        **{name: getattr(face, name) for name in _FLAGS},
                    }
                    for face in picture.faces
                ],
            }
            for picture in project.pictures
        ],
    }
    write_bytes(real(path), (json.dumps(values, indent=1) + "\n").encode(), private=True)


def _recipe_values(recipe: Recipe, attempt: Attempt) -> dict[str, Any]:
    return recipe.to_dict() | {"draw": attempt.draw, "boost": attempt.boost}


def load_project(path: Path) -> Project:
    """Raises InputError for a file that is damaged, not a project, or from a newer Guise."""
    folder = path.absolute().parent
    try:
        if path.stat().st_size > MAX_PROJECT_BYTES:
            raise InputError(f"past the limit of {MAX_PROJECT_BYTES // 2**20} MB for a project")
        values = json.loads(path.read_bytes())
        if not isinstance(values, dict) or values.get("format") != "guise-project":
            raise InputError("not a Guise project")
        if float(values["version"]) > VERSION:
            raise InputError("saved by a newer Guise; update to open it")
        pictures = tuple(_picture(each, folder) for each in values["pictures"])
        model = _find(values["model"], folder) if values["model"] else None
        if (recipe := _recipe(values["recipe"])[0]).action == "spare":
            raise ValueError("faces can only be spared one by one")
        return Project(recipe, pictures, model)
    except OSError as error:
        raise unreadable(path, error) from error
    except GuiseError as error:
        raise InputError(f"{path}: {error}") from error
    except KeyError as error:
        raise InputError(f"{path}: a damaged project ({error} is missing)") from error
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: a damaged project ({cause_of(error)})") from error


def _place(path: Path, folder: Path) -> dict[str, str]:
    """Both ways to a file, so that the project can move with its pictures or without them."""
    path = path.absolute()
    relative = Path(os.path.relpath(path, folder)) if path.anchor == folder.anchor else path
    return {"path": relative.as_posix(), "absolute": path.as_posix()}


def _find(place: Mapping[str, Any], folder: Path) -> Path:
    beside = Path(os.path.normpath(folder / place["path"]))
    return beside if beside.exists() else Path(place["absolute"])


def _picture(values: Mapping[str, Any], folder: Path) -> SavedPicture:
    name = Path(values["name"])
    if name.anchor or ".." in name.parts or not name.name:
        raise ValueError("a picture's name leads out of the export's folder")
    return SavedPicture(_find(values, folder), name, values["sha256"], tuple(map(_face, values["faces"])))


def _recipe(values: Mapping[str, Any]) -> tuple[Recipe, Attempt]:
    """A field that is missing must not fall back to its default, which could take a cover off."""
    fields = dict(values)
    for name in _WORDS:
        fields[name] = str(values[name]).strip().lower()
    for name in ("identity_strength", "boost", "seed", "draw"):
        if isinstance(value := values[name], bool) or not isinstance(value, int | float):
            raise ValueError(f"{name} must be a number, not {json.dumps(value)}")
    for name in ("seed", "draw"):
        if isinstance(value := values[name], float) and not (value.is_integer() and abs(value) < _EXACT):
            raise ValueError(f"a {name} is no whole number; a program may have rounded it")
        fields[name] = int(value)
    attempt = Attempt(fields.pop("draw"), fields.pop("boost"))
    if unknown := sorted(set(fields) - {field.name for field in dataclasses.fields(Recipe)}):
        raise ValueError(f"unknown setting '{unknown[0]}'")
    return Recipe.from_dict(fields | {name: values[name] for name in ATTRIBUTES}), attempt


def _face(values: Mapping[str, Any]) -> SavedFace:
    x, y, width, height = map(float, values["box"])
    if not (math.isfinite(x + y + width + height) and min(width, height) > 0):
        raise ValueError("a face's box has no size")
    if wrong := [name for name in _FLAGS if values[name] not in (True, False)]:
        raise ValueError(f"{wrong[0]} must be true or false, not {json.dumps(values[wrong[0]])}")
    recipe, attempt = _recipe(values["recipe"])
    return SavedFace(
        (x, y, width, height), recipe, attempt=attempt, **{name: bool(values[name]) for name in _FLAGS}
    )
