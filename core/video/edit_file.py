"""A video's edit as JSON: what `guise detect --tracks` gives, `--boxes` takes back, and a project holds.

Tracks are told by their boxes, so an edit outlives the analysis on which it was made. It is light to import.
"""

import itertools
import json
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from guise.core.domain.attempt import Attempt
from guise.core.domain.errors import InputError
from guise.core.domain.face import Box, box_of
from guise.core.domain.names import canonical_id
from guise.core.domain.recipe import ACTIONS, Recipe
from guise.core.domain.region import Region
from guise.core.video.edit import Person, Span

Path = tuple[tuple[int, Box], ...]
"""Frames in order, each with a box. Between them the box moves evenly."""
DECIMALS = 1
"""Of a pixel, to which boxes are saved."""
_DONE = {"altered": "alter", "covered": "cover", "spared": "spare", "dismissed": "dismiss"}


@dataclass(frozen=True)
class SavedTrack:
    """An `action` of its own overrules the person's. `seconds` are its start and end, where stated."""

    path: Path = field(repr=False)
    sure: bool = True
    doubtful: bool = False
    action: str | None = None
    seconds: tuple[float | None, ...] = (None, None)


@dataclass(frozen=True)
class SavedPerson:
    """An `action` overrules that of their recipe. An `adult` is altered, though they look like a child."""

    number: int
    person: Person
    tracks: tuple[SavedTrack, ...]
    action: str | None = None
    adult: bool = False

    def __post_init__(self) -> None:
        for one, other in itertools.combinations((e for e in self.tracks if e.action != "dismiss"), 2):
            together = max(one.path[0][0], other.path[0][0]) <= min(one.path[-1][0], other.path[-1][0])
            if together and one.action != other.action:  # an action goes by person and frame
                raise InputError(
                    "two tracks are in view together with different actions; make them two people"
                )


@dataclass(frozen=True)
class SavedMask:
    """Without a `path`, it stays in its place throughout."""

    region: Region
    path: Path = field(default=(), repr=False)
    keys: tuple[int, ...] = ()


@dataclass(frozen=True)
class SavedEdit:
    """`fingerprint` is that of the video that it was made for, if known."""

    people: tuple[SavedPerson, ...] = ()
    masks: tuple[SavedMask, ...] = ()
    fingerprint: str | None = None

    def changed(self, change: Callable[[Recipe], Recipe], spared: Collection[str] = ()) -> "SavedEdit":
        """With each person's own recipe changed, and those spared whose `canonical_id` is given."""
        people = (
            replace(
                each,
                person=replace(each.person, recipe=each.person.recipe and change(each.person.recipe)),
                action="spare" if canonical_id(each.person.name) in spared else each.action,
            )
            for each in self.people
        )
        return replace(self, people=tuple(people))

    @property
    def recipes(self) -> list[Recipe]:
        return [each.person.recipe for each in self.people if each.person.recipe]


def edit_values(saved: SavedEdit) -> dict[str, Any]:
    """What was left at its default is left out."""

    def placed(path: Path) -> dict[str, Any]:
        boxes = [[frame, *(round(float(edge), DECIMALS) for edge in box)] for frame, box in path]
        return {"first_frame": path[0][0], "last_frame": path[-1][0], "boxes": boxes} if path else {}

    def given(**values: Any) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value}

    people = [
        {"person": each.number}
        | given(
            name=each.person.name,
            action=each.action,
            recipe=each.person.recipe and each.person.recipe.to_dict(),
            draw=each.person.start.draw,
            boost=each.person.start.boost,
            covered_before=each.person.covered_before,
            spans=[
                {"first_frame": s.first, "last_frame": s.last, "action": s.action} for s in each.person.spans
            ],
        )
        | {
            "tracks": [
                {"sure": track.sure, "doubtful": track.doubtful}
                | given(action=track.action)
                | placed(track.path)
                for track in each.tracks
            ]
        }
        for each in saved.people
    ]
    regions = [vars(mask.region) | given(keys=mask.keys) | placed(mask.path) for mask in saved.masks]
    return {"fingerprint": saved.fingerprint, "people": people, "regions": regions}


def read_edit(values: Mapping[str, Any], recipe: Callable[[Any], Recipe] = Recipe.from_dict) -> SavedEdit:
    """The reverse of `edit_values`, for a file that a person may have edited. Raises InputError."""
    try:
        listed = values.get("people") or ()
        people = tuple(_person(each, number, recipe) for number, each in enumerate(listed, 1))
        if len({each.number for each in people}) < len(people):
            raise ValueError("two people have one number; to merge them, move the tracks")
        return SavedEdit(people, tuple(map(_mask, values.get("regions") or ())), values.get("fingerprint"))
    except KeyError as error:
        raise InputError(f"{error} is missing from a video's people or regions") from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"a video's people or regions cannot be read ({error})") from None


def _count(value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, int | float) or value < 0 or value != int(value):
        raise ValueError(f"{json.dumps(value)} is no whole number from 0 up")
    return int(value)


def _seconds(values: Mapping[str, Any], name: str) -> float | None:
    if (value := values.get(name)) is not None and not (isinstance(value, int | float) and value >= 0):
        raise ValueError(f"{name} must be a number of seconds, not {json.dumps(value)}")
    return value


def _flag(values: Mapping[str, Any], name: str, *, default: bool) -> bool:
    if (value := values.get(name, default)) not in (True, False):
        raise ValueError(f"{name} must be true or false, not {json.dumps(value)}")
    return bool(value)


def action_in(values: Mapping[str, Any], allowed: tuple[str, ...] = (*ACTIONS, "dismiss")) -> str | None:
    """Of a face, a person, a track or a span. A report's words will do as well."""
    word = str("" if values.get("action") is None else values["action"]).strip().lower()
    if (action := _DONE.get(word, word)) and action not in allowed:
        raise ValueError(f"the action must be one of {', '.join(allowed)}, not '{word}'")
    return action or None


def child_in(values: Mapping[str, Any]) -> bool:
    return values.get("child") is not None and _flag(values, "child", default=False)


def adult_in(values: Mapping[str, Any]) -> bool:
    """It takes an action too: a "child" that is false may only have been copied from another face."""
    return values.get("child") is not None and not child_in(values) and action_in(values) == "alter"


def _path(values: Mapping[str, Any]) -> Path:
    """From `boxes`, or from one `box` that stays in its place. Its frames are those that are stated."""
    boxes = {_count(frame): box_of(box) for frame, *box in values.get("boxes") or ()}
    if not boxes:
        boxes = {_count(values.get("first_frame", 0)): box_of(values["box"])}
        boxes[_count(values["last_frame"])] = box_of(values["box"])
    first, last = _count(values.get("first_frame", min(boxes))), _count(values.get("last_frame", max(boxes)))
    return path_within(boxes, first, last)


def path_within(boxes: dict[int, Box], first: int, last: int) -> Path:
    """Cut down or drawn out to these frames."""
    if last < first:
        raise InputError(f"frames {first} to {last} end before they start")
    ends = {end: boxes[min(boxes, key=lambda frame: abs(frame - end))] for end in (first, last)}
    return tuple(sorted(each for each in (boxes | ends).items() if first <= each[0] <= last))


def _span(values: Mapping[str, Any]) -> Span:
    first, last = _count(values["first_frame"]), _count(values["last_frame"])
    if last < first or not (action := action_in(values, ACTIONS)):
        raise ValueError("a span needs an action, and must not end before it starts")
    return Span(first, last, action)


def _person(values: Mapping[str, Any], place: int, recipe: Callable[[Any], Recipe]) -> SavedPerson:
    if not 0 <= (boost := float(values.get("boost", 0))) < math.inf:
        raise ValueError(f"boost cannot be {boost}")
    person = Person(
        str(values.get("name") or ""),
        recipe(values["recipe"]) if values.get("recipe") else None,
        tuple(map(_span, values.get("spans") or ())),
        Attempt(_count(values.get("draw", 0)), boost),
        child_in(values),
        _flag(values, "covered_before", default=False),
    )
    tracks = tuple(
        SavedTrack(
            _path(each),
            _flag(each, "sure", default=True),
            _flag(each, "doubtful", default=False),
            action_in(each),
            tuple(_seconds(each, name) for name in ("start", "end")),
        )
        for each in values["tracks"]
    )
    return SavedPerson(
        _count(values.get("person", place)), person, tracks, action_in(values), adult_in(values)
    )


def _mask(values: Mapping[str, Any]) -> SavedMask:
    moves = any(name in values for name in ("boxes", "first_frame", "last_frame"))
    path = _path({"last_frame": 2**53, **values} if "boxes" not in values else values) if moves else ()
    stroke = tuple((float(x), float(y)) for x, y in values.get("stroke") or ())
    style = {name: str(values[name]).strip().lower() for name in ("shape", "cover") if name in values}
    region = Region(
        path[0][1] if path else box_of(values["box"]),
        stroke=stroke,
        radius=float(values.get("radius", 0)),
        **style,
    )
    return SavedMask(region, path, tuple(map(_count, values.get("keys") or ())))
