"""Reading `--boxes`: the output of `detect --json`, after a person or another program has reviewed it."""

import contextlib
import difflib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from guise.core.domain.errors import GuiseError, InputError, UsageError
from guise.core.domain.face import Box, box_of
from guise.core.domain.names import canonical_id
from guise.core.domain.recipe import Recipe
from guise.core.domain.region import Region
from guise.core.export.digest import Digest
from guise.core.export.marks import Marks
from guise.core.export.project import SavedFace
from guise.core.media.files.locks import folded_parts
from guise.core.media.files.paths import file_digest, real
from guise.core.typed_json import fields_of, read_json
from guise.core.video.edit_file import action_in, adult_in, child_in

VERSION = 1
MAX_BYTES = 256 * 2**20
_SLIP = 0.8  # how alike a field's name is to one that counts, for it to be taken for a typing mistake
_HARMLESS = ("reason", "frames", "fps", "file_size")
# Passed over, these would uncover a face.
_HIDING = ("faces", "regions", "box", "boxes", "action", "cover", "tracks", "spans", "child")
_OF_AN_ENTRY = ("input", "faces", "regions", "sha256", "people")
_FRAMES = ("first_frame", "last_frame")
_TIMED = {*_HIDING, *_FRAMES, "start", "end"}  # passed over, times would let a mark hold throughout a video


class _Reviewed(Marks):
    def sparing(self, names: Collection[str]) -> Marks:
        """In a video too. A reviewer's action overrules a name."""
        pairs, values = zip(self.faces, super().sparing(names).faces, strict=True), dict(self.values or {})
        if people := _people(values):
            values["people"] = [
                {"action": "spare", **each} if canonical_id(_name(each)) in names else each for each in people
            ]
        return replace(self, faces=[own if own.confirmed else spared for own, spared in pairs], values=values)


def _lowered(values: Any) -> Any:
    """With every field's name in lower case, and without the empty ones."""
    if isinstance(values, Mapping):
        given = ((str(name), _lowered(each)) for name, each in values.items())
        return fields_of((name, each) for name, each in given if each not in (None, ""))
    return [*map(_lowered, values)] if isinstance(values, list | tuple | np.ndarray) else values


def _fields(
    values: Any, what: str, known: Sequence[str], refused: Collection[str] = _HIDING
) -> Mapping[str, Any]:
    """Other programs may add fields of their own, but a misspelt or misplaced one must uncover nothing."""
    if not isinstance(values, Mapping):
        raise UsageError(f"{what} must be an object in braces, not {json.dumps(values, default=str)[:40]}")
    for name in values.keys() - {*known, *_HARMLESS}:
        if name in refused:
            raise UsageError(f"{what} cannot have the field '{name}'; its fields are {', '.join(known)}")
        if meant := difflib.get_close_matches(name, known, 1, _SLIP):
            raise UsageError(f"{what} has the field '{name}'; did you mean '{meant[0]}'?")
    return values


def _list(fields: Mapping[str, Any], name: str) -> Sequence[Any]:
    if not isinstance(values := fields.get(name, ()), list | tuple):
        raise UsageError(f"{name} must be a list in square brackets")
    return values


def _box(fields: Mapping[str, Any], what: str) -> Box:
    with contextlib.suppress(TypeError, ValueError):
        box = box_of(float(str(edge)) for edge in _list(fields, "box"))
        if max(box[2:]) > 1:  # or it is in shares of the picture
            return box
    given = json.dumps(fields.get("box"), default=str)
    raise UsageError(f"{what} needs a box of [x, y, width, height] in pixels, not {given:.60}")


def _word(fields: Mapping[str, Any], name: str, usual: str) -> str:
    return str(fields.get(name, usual)).strip().lower()


def _name(fields: Mapping[str, Any]) -> str:
    return str(fields.get("name", "")).strip()


def _people(entry: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
    """A video's. In a photo's entry, another program may mean something else by the word."""
    people = entry.get("people")
    return people if isinstance(people, list) and all(isinstance(each, Mapping) for each in people) else ()


def _check_person(person: Mapping[str, Any], what: str) -> None:
    """Only the fields' names; their values are read with the video."""
    _fields(person, what, ("person", "name", "action", "spans", "tracks", "child"), _TIMED)
    for track in _list(person, "tracks"):
        _fields(track, f"a track of {what}", ("box", "boxes", "action", "sure", "start", "end", *_FRAMES))
    for span in _list(person, "spans"):
        _fields(span, f"a span of {what}", ("action", *_FRAMES), _TIMED)


def marks_of(entry: Mapping[str, Any], recipe: Recipe) -> Marks:
    """One file's entry. A face without an action gets the `recipe` as it is."""
    fields = _fields(_lowered(entry), "an entry", _OF_AN_ENTRY)
    faces, regions, people, children = [], [], list[str](), list[int]()
    for number, values in enumerate(_list(fields, "faces"), 1):
        face = _fields(values, what := f"face {number}", ("box", "action", "name", "child"))
        try:
            action, child = action_in(face), child_in(face)
        except ValueError as error:
            raise UsageError(f"{what}: {error}") from None
        own = recipe if action in (None, "dismiss") else replace(recipe, action=str(action))
        own = replace(own, children="alter") if adult_in(face) else own
        people.append(_name(face))
        children += [number - 1] * child
        faces.append(
            SavedFace(_box(face, what), own, False, bool(action), action == "dismiss", person=number - 1)
        )
    for number, values in enumerate(_list(fields, "regions"), 1):
        what = f"region {number}"
        region = _fields(values, what, ("box", "boxes", "shape", "cover", *_FRAMES), _TIMED - {"action"})
        match _list(region, "boxes"):
            case [[_, *box], *_]:  # one that moves needs no other
                region = {"box": box, **region}
        regions.append(
            Region(_box(region, what), _word(region, "shape", "box"), _word(region, "cover", recipe.cover))
        )
    for number, person in enumerate(_people(fields), 1):
        _check_person(person, f"person {person.get('person', number)}")
        people.append(_name(person))
    digest = _word(fields, "sha256", "")
    return _Reviewed(faces, regions, Digest(digest) if digest else None, people, fields, children)


def _only_hide(marks: Marks) -> bool:
    """Whether they could uncover nobody, even in the wrong picture. A name may be given to `--spare`."""
    lets_through = (face.dismissed or face.recipe.action == "spare" for face in marks.faces)
    return not (any(lets_through) or any(marks.people) or _people(marks.values or {}))


class _Inputs:
    def __init__(self, paths: Sequence[Path], folder: Path) -> None:
        self._folder, self._by_place = folder, {real(path): path for path in paths}
        self._by_name: dict[str, list[Path]] = {}
        for path in paths:
            self._by_name.setdefault(folded_parts(path.absolute())[-1], []).append(path)

    def meant_by(self, name: str, marks: Marks) -> Path | None:
        """None for a file that exists, and is not in this run. A folder may have been moved or copied."""
        digest = marks.digest
        places = [place for place in (real(Path(name)), real(self._folder / name)) if place.is_file()]
        if found := next(filter(None, map(self._by_place.get, places)), None):
            return found
        parts, known = (
            folded_parts(name),
            {digest and digest.file, *(file_digest(each).hex() for each in places)},
        )
        same = self._by_name.get(parts[-1], [])
        same = [each for each in same if not places or file_digest(each).hex() in known]
        for length in range(2, len(parts) + 1):
            if len(same) > 1:
                same = [each for each in same if folded_parts(each.absolute())[-length:] == parts[-length:]]
        if not (places or digest or _only_hide(marks)):  # a namesake in another folder may show others
            same = [each for each in same if folded_parts(each.absolute())[-len(parts) :] == parts]
        if len(same) == 1:
            return same[0]
        if same or not places:
            raise UsageError("it is not clear which input this is; give its path as for the input")
        return None


def read_boxes(source: Path | Mapping[str, Any], inputs: Sequence[Path], recipe: Recipe) -> dict[Path, Marks]:
    """The marks of each input that has an entry. Raises UsageError for any that might be misread."""
    title, folder = (str(source), source.parent) if isinstance(source, Path) else ("boxes", Path())
    try:
        listing = read_json(source, MAX_BYTES) if isinstance(source, Path) else source
    except InputError as error:
        raise UsageError(str(error)) from error
    found: dict[Path, Marks] = {}
    place, known = title, _Inputs(inputs, folder)
    try:
        fields = _fields(_lowered(listing), "the whole", ("version", "files"))
        if _word(fields, "version", "1") not in ("1", "1.0"):
            raise UsageError(f"version {fields['version']} is not known; update Guise to use it")
        for entry in _list(fields, "files"):
            if not any(folded_parts(name := str(_fields(entry, "an entry", _OF_AN_ENTRY).get("input", "")))):
                raise UsageError("an entry has no input")
            place = f"{title}, {name}"
            marks = marks_of(entry, recipe)
            if path := known.meant_by(name, marks):
                if path in found:
                    raise UsageError(f"{path} has two entries")
                found[path] = marks
            place = title
        if not found:
            raise UsageError("it lists none of the inputs; 'guise detect --json' gives the format")
    except (GuiseError, ValueError, OSError) as error:
        raise UsageError(f"{place}: {error}") from error
    return found
