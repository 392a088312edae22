"""Writing and reading a project's JSON."""

import dataclasses
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.errors import GuiseError, InputError
from guise.core.domain.face import box_of
from guise.core.domain.recipe import Recipe
from guise.core.domain.region import Region
from guise.core.export.digest import Digest
from guise.core.export.presets import WORDS
from guise.core.export.project import ExportChoice, Project, SavedFace, SavedPicture, SavedVideo
from guise.core.media.files.paths import cause_of, read_bytes, real, unreadable
from guise.core.media.files.writing import write_bytes
from guise.core.media.photo.formats import PHOTO_SUFFIXES
from guise.core.media.video.export import VideoExport
from guise.core.video.edit_file import edit_values, read_edit

VERSION = 2
SUFFIX = ".guise"
MAX_PROJECT_BYTES = 256 * 2**20  # over 20,000 faces that each hold an identity vector
_FLAGS = ("drawn", "confirmed", "dismissed", "reviewed")
_EXPORT_FLAGS = ("keep_credits", "rename", "reversible", "disclose", "review", "summary")
_EXPORT_TEXTS = ("label", "caption", "credit")
_KINDS = {bool: "true or false", int: "a whole number", str: "text", list: "a list"}
_EXACT = 2**53  # a float holds every whole number up to here


def save_project(project: Project, path: Path) -> None:
    """Write for the owner's eyes only: the seeds would let someone else make the same faces."""
    folder, export = path.absolute().parent, project.export
    head = {
        "format": "guise-project",
        "version": VERSION,
        "model": project.model and _place(project.model, folder),
        "recipe": _recipe_values(project.recipe, FIRST),
        "people": project.people,
        "export": {
            "place": export.place and _place(export.place, folder),
            **{name: getattr(export, name) for name in ("suffix", "quality", *_EXPORT_FLAGS, *_EXPORT_TEXTS)},
        },
    }
    head |= {"video": _video_values(project.video, folder)} if project.video else {}
    # A line for each picture: indenting thousands of them takes seconds.
    lines = [f" {json.dumps(name)}: {json.dumps(value)}," for name, value in head.items()]
    pictures = ",\n".join(f"  {json.dumps(_picture_values(each, folder))}" for each in project.pictures)
    text = "\n".join(["{", *lines, ' "pictures": [', pictures, " ]", "}", ""])
    write_bytes(real(path), text.encode(), private=True)


def _picture_values(picture: SavedPicture, folder: Path) -> dict[str, Any]:
    faces = [
        {
            "box": list(map(float, face.box)),
            "recipe": _recipe_values(face.recipe, face.attempt),
            **{name: getattr(face, name) for name in _FLAGS},
            "before_sparing": "cover" if face.covered_before else "alter",
            "person": face.person,
        }
        for face in picture.faces
    ]
    return {
        **_place(picture.path, folder),
        "name": picture.name.as_posix(),
        "sha256": picture.digest and picture.digest.file,
        "pixels_sha256": picture.digest.pixels if picture.digest else "",
        "faces": faces,
        "regions": [vars(region) for region in picture.regions],
    }


def _video_values(video: SavedVideo, folder: Path) -> dict[str, Any]:
    export = video.export
    spans = [
        [start, None if end == math.inf else end]
        for start, end in (export.trim or (0, 0), *export.voice_spans)
    ]
    return {
        **_place(video.path, folder),
        **{name: getattr(export, name) for name in ("codec", "quality", "sdr", "sound")},
        "trim": export.trim and spans[0],
        "voice_spans": spans[1:],
        "matte": export.matte and _place(export.matte, folder),
        "strict": video.strict,
        "l": video.diversity,
        **edit_values(video.edit),
    }


def _recipe_values(recipe: Recipe, attempt: Attempt) -> dict[str, Any]:
    targets = {name: vars(target) for name, target in recipe.targets.items()}
    return vars(recipe) | targets | {"draw": attempt.draw, "boost": attempt.boost}


def load_project(path: Path) -> Project:
    """Raises InputError for a file that is damaged, not a project, or from a newer Guise."""
    folder, content = path.absolute().parent, read_bytes(path, MAX_PROJECT_BYTES)
    try:
        values = json.loads(content)
        if not isinstance(values, dict) or values.get("format") != "guise-project":
            raise InputError("not a Guise project")
        if (version := float(values["version"])) > VERSION:
            raise InputError("saved by a newer Guise; update to open it")
        return _project(_from_version_1(values) if version == 1 else values, folder)
    except OSError as error:  # of a picture's place
        raise unreadable(path, error) from error
    except GuiseError as error:
        raise InputError(f"{path}: {error}") from error
    except json.JSONDecodeError as error:
        damage = f"cut short or garbled at line {error.lineno}"
    except KeyError as error:
        damage = f"{error} is missing"
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        damage = cause_of(error)
    raise InputError(f"{path}: a damaged project ({damage})")


def _from_version_1(values: dict[str, Any]) -> dict[str, Any]:
    """It had no people, regions or export choices, and its "reviewed" meant a confirmed detection."""
    later = {name: getattr(Recipe, name) for name in ("spectacles", "children", "cover_area")}

    def face(old: dict[str, Any]) -> dict[str, Any]:
        marks = {"confirmed": old["reviewed"], "reviewed": False, "before_sparing": "alter", "person": None}
        return old | marks | {"recipe": later | old["recipe"]}

    pictures = [each | {"faces": [*map(face, each["faces"])], "regions": []} for each in values["pictures"]]
    added = {"people": [], "export": vars(ExportChoice())}
    return values | added | {"recipe": later | values["recipe"], "pictures": pictures}


def _project(values: Mapping[str, Any], folder: Path) -> Project:
    people = tuple(_of_kind(str, "a name", name) for name in _of_kind(list, "people", values["people"]))
    pictures = tuple(_picture(each, folder) for each in _of_kind(list, "pictures", values["pictures"]))
    known = {None, *range(len(people))}
    if any(face.person not in known for picture in pictures for face in picture.faces):
        raise ValueError("a face belongs to someone who is not among the people")
    if (recipe := _recipe(values["recipe"])[0]).action == "spare":
        raise ValueError("faces can only be spared one by one")
    model = _find(values["model"], folder) if values["model"] else None
    video = _video(values["video"], folder) if values.get("video") else None
    return Project(recipe, pictures, model, people, _export(values["export"], folder), video)


def _video(values: Mapping[str, Any], folder: Path) -> SavedVideo:
    def span(ends: Any) -> tuple[float, float]:
        start, end = ends
        return float(start), math.inf if end is None else float(end)

    export = VideoExport(
        span(values["trim"]) if values["trim"] else None,
        values["codec"],
        values["quality"],
        _of_kind(bool, "sdr", values["sdr"]),
        values["sound"],
        tuple(map(span, values["voice_spans"])),
        _find(values["matte"], folder) if values["matte"] else None,
    )
    marks = {name: values[name] for name in ("people", "regions", "fingerprint")}
    edit = read_edit(marks, lambda own: _recipe({"draw": 0, "boost": 0, **own})[0])
    diversity = None if values.get("l") is None else _of_kind(int, "l", values["l"])
    return SavedVideo(
        _find(values, folder), edit, export, _of_kind(bool, "strict", values["strict"]), diversity
    )


def _of_kind(kind: type, name: str, value: Any) -> Any:
    if not (isinstance(value, kind) or (kind is bool and value in (0, 1))):
        raise ValueError(f"{name} must be {_KINDS[kind]}, not {json.dumps(value)[:40]}")
    return kind(value)


def _place(path: Path, folder: Path) -> dict[str, str]:
    """Both ways to a file, so that the project can move with its pictures or without them."""
    path = path.absolute()
    relative = Path(os.path.relpath(path, folder)) if path.anchor == folder.anchor else path
    return {"path": relative.as_posix(), "absolute": path.as_posix()}


def _find(place: Mapping[str, Any], folder: Path) -> Path:
    beside = Path(os.path.normpath(folder / place["path"]))
    return beside if beside.exists() else Path(place["absolute"])


def _export(values: Mapping[str, Any], folder: Path) -> ExportChoice:
    suffix, quality = values["suffix"], values["quality"]
    if suffix not in (None, *PHOTO_SUFFIXES) or quality not in (None, *range(1, 101)):
        raise ValueError("the export's format or quality is not one that Guise writes")
    return ExportChoice(
        _find(values["place"], folder) if values["place"] else None,
        suffix,
        quality and int(quality),
        **{name: _of_kind(bool, name, values[name]) for name in _EXPORT_FLAGS},
        **{name: _of_kind(str, name, values[name]) for name in _EXPORT_TEXTS},
    )


def _picture(values: Mapping[str, Any], folder: Path) -> SavedPicture:
    name = Path(values["name"])
    if name.anchor or ".." in name.parts or not name.name:
        raise ValueError("a picture's name leads out of the export's folder")
    faces = tuple(map(_face, _of_kind(list, "faces", values["faces"])))
    regions = tuple(map(_region, _of_kind(list, "regions", values["regions"])))
    pixels = _of_kind(str, "pixels_sha256", values.get("pixels_sha256", ""))
    digest = None if values["sha256"] is None else Digest(_of_kind(str, "sha256", values["sha256"]), pixels)
    if digest is None and (faces or regions):
        raise ValueError("a picture with edits has no sha256")
    return SavedPicture(_find(values, folder), name, digest, faces, regions)


def _recipe(values: Mapping[str, Any]) -> tuple[Recipe, Attempt]:
    """A field that is missing must not fall back to its default, which could take a cover off."""
    names = [*(field.name for field in dataclasses.fields(Recipe)), "draw", "boost"]
    if unknown := sorted(set(values) - set(names)):
        raise ValueError(f"unknown setting '{unknown[0]}'")
    fields = {name: values[name] for name in names}
    for name in WORDS:
        fields[name] = str(values[name]).strip().lower()
    for name in ("identity_strength", "boost", "seed", "draw"):
        if isinstance(value := values[name], bool) or not isinstance(value, int | float):
            raise ValueError(f"{name} must be a number, not {json.dumps(value)}")
        if not 0 <= value < math.inf:
            raise ValueError(f"{name} cannot be {json.dumps(value)}")
    for name in ("seed", "draw"):
        if isinstance(value := values[name], float) and not (value.is_integer() and value < _EXACT):
            raise ValueError(f"a {name} is no whole number; a program may have rounded it")
        fields[name] = int(value)
    attempt = Attempt(fields.pop("draw"), fields.pop("boost"))
    return Recipe.from_dict(fields), attempt


def _face(values: Mapping[str, Any]) -> SavedFace:
    if (before := values["before_sparing"]) not in ("alter", "cover"):
        raise ValueError("before_sparing must be alter or cover")
    recipe, attempt = _recipe(values["recipe"])
    person = None if values["person"] is None else int(values["person"])
    flags = {name: _of_kind(bool, name, values[name]) for name in _FLAGS}
    return SavedFace(
        box_of(values["box"]),
        recipe,
        attempt=attempt,
        covered_before=before == "cover",
        person=person,
        **flags,
    )


def _region(values: Mapping[str, Any]) -> Region:
    stroke = tuple((float(x), float(y)) for x, y in values["stroke"])
    return Region(box_of(values["box"]), values["shape"], values["cover"], stroke, float(values["radius"]))
