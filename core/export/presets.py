"""Named recipes: built in or saved by the user. A preset holds no seed and nothing of a face."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import platformdirs

from guise import assets
from guise.core.domain.errors import InputError, UsageError
from guise.core.domain.recipe import ATTRIBUTES, DEFAULT_INTENSITY, Recipe, Target
from guise.core.media.files.paths import real
from guise.core.media.files.writing import write_bytes
from guise.core.typed_json import fields_of, read_json

VERSION = 1
MAX_PRESET_BYTES = 64 * 1024
_BUILT_IN = assets.FOLDER / "presets"
WORDS = ("identity", "action", "cover", "spectacles", "children", "cover_area")
_SETTINGS = ("version", "description", *ATTRIBUTES, "intensity", "identity_strength", *WORDS)


def user_folder() -> Path:
    """Where saved presets are found by name."""
    return platformdirs.user_config_path("Guise", appauthor=False) / "presets"


def available() -> dict[str, Path]:
    """Each preset's file by name: the built-in ones, then the user's."""
    found: dict[str, Path] = {}
    for folder in (_BUILT_IN, user_folder()):
        for path in sorted(folder.glob("[!.]*.json")):
            found.setdefault(path.stem, path)
    return found


def user_path(name: str) -> Path:
    """The file in which to save a preset called `name`."""
    name = name.strip()
    if not name or name.startswith(".") or re.search(r'[<>:"/\\|?*\x00-\x1f]', name):
        raise UsageError(
            "a preset's name cannot be empty, start with a dot or hold any of < > : \" / \\ | ? *"
        )
    if (_BUILT_IN / f"{name.lower()}.json").exists():
        raise UsageError(f"'{name}' is a built-in preset; choose another name")
    return user_folder() / f"{name}.json"


def load_preset(name: str | Path) -> Recipe:
    """The recipe, with a fresh seed, of a preset given by name or as a file."""
    known = available()
    named = {each.casefold(): path for each, path in reversed(known.items())}
    path = known.get(str(name)) or named.get(str(name).casefold(), Path(name))
    if not os.path.isfile(path):  # noqa: PTH113 (Path's raises for some names)
        raise UsageError(f"{name}: no such preset or file; the presets are {', '.join(available())}")
    written = read_json(path, MAX_PRESET_BYTES)
    try:
        return _recipe(written)
    except UsageError as error:
        raise InputError(f"{path}: {error}") from None


def save_preset(recipe: Recipe, path: Path) -> None:
    """Write a recipe's settings in the words of the command line."""
    values: dict[str, Any] = {"version": VERSION}
    values |= {name: _written(getattr(recipe, name)) for name in ATTRIBUTES}
    values |= {name: getattr(recipe, name) for name in ("identity_strength", *WORDS)}
    write_bytes(real(path), (json.dumps(values, indent=2, ensure_ascii=False) + "\n").encode())


def _number(name: str, value: Any) -> float:
    try:
        return float(str(value))
    except ValueError:
        raise UsageError(f"{name} must be a number like 1.5, not {json.dumps(value)}") from None


def _written(target: Target | None) -> Any:
    if target is None:
        return "keep"
    if target.shares:
        return {"mix": dict(zip(target.classes, target.shares, strict=True)), "intensity": target.intensity}
    return f"{'+'.join(target.classes) or 'neutral'}:{float(target.intensity)}"


def _refuse_unknown(names: Iterable[str], known: Sequence[str], whose: str = "") -> None:
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"unknown setting '{unknown[0]}'{whose}; the settings{whose} are {', '.join(known)}")


def _target(name: str, value: Any, intensity: float) -> Target | None:
    if isinstance(value, str):
        return Target.parse(value, intensity)
    if isinstance(value, Mapping):
        _refuse_unknown(value, ("mix", "intensity"), f" of {name}")
        if not (isinstance(mix := value.get("mix"), Mapping) and mix):
            raise UsageError(
                f'{name} needs a mix that gives each class its share, such as {{"mix": {{"a": 1}}}}'
            )
        shares = tuple(_number("a share", share) for share in mix.values())
        return Target(tuple(mix), _number("intensity", value.get("intensity", intensity)), shares)
    raise UsageError(f'{name} must be text such as "keep" or "neutral", not {json.dumps(value)}')


def _recipe(written: Any) -> Recipe:
    if not isinstance(written, Mapping):
        raise UsageError("not a preset")
    given = fields_of((re.sub("[ -]", "_", name), value) for name, value in written.items())
    values = {name: value for name, value in given.items() if value is not None}
    if _number("version", values.get("version", VERSION)) > VERSION:
        raise UsageError("saved by a newer Guise; update to use it")
    _refuse_unknown(given, _SETTINGS)
    # Through a target, so that a value out of range is refused even where no attribute uses it.
    intensity = Target(intensity=_number("intensity", values.get("intensity", DEFAULT_INTENSITY))).intensity
    fields: dict[str, Any] = {name: _target(name, values.get(name, "keep"), intensity) for name in ATTRIBUTES}
    fields |= {name: str(values[name]).strip().lower() for name in WORDS if name in values}
    if fields.get("action") == "spare":
        raise UsageError("a preset cannot spare faces; choose them one by one")
    return Recipe(
        identity_strength=_number("identity_strength", values.get("identity_strength", 1)), **fields
    )
