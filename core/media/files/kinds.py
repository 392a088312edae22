"""Guise's own files, told by their content, and which may take the place of which."""

import enum
import json
import re
from pathlib import Path

_HEAD = 4096  # bytes; each kind names itself within its first few hundred


class Kind(enum.Enum):
    """The value is how a message names it. Photos, videos, presets and tables are all `OTHER`."""

    KEY = "a key"
    REGISTRY = "a registry of pseudonyms"
    RECOVERY = "a recovery file"
    PROJECT = "a project"
    REPORT = "a report"
    REVIEW = "a review sheet"
    SUMMARY = "a summary"
    FACE_MODEL = "a face model"
    MODEL = "a network's weights"
    TEMPLATES = "a file of templates"
    OTHER = "another kind of file"

    @property
    def private(self) -> bool:
        """Whether it must not be handed on with the exports."""
        return self not in (Kind.RECOVERY, Kind.SUMMARY, Kind.OTHER)


_BYTES = {
    Kind.REGISTRY: rb"guise registry \d",
    Kind.RECOVERY: rb"guise recovery \d",
    Kind.REVIEW: rb'<!doctype html>.{,99}content="guise-review"',
    Kind.SUMMARY: rb'<!doctype html>.{,99}content="guise-summary"',
    Kind.FACE_MODEL: rb'.{4}\0{4}\{".*"guise-face-model"',
    Kind.MODEL: rb'.{4}\0{4}\{"',  # safetensors: the header's length, then its JSON
    Kind.TEMPLATES: rb"PK\x03\x04.{26}\w+\.npy",  # a ZIP file whose first member is an array
}
_JSON = {
    Kind.KEY: [r"""format["']?\s*:\s*["']guise-key"""],
    Kind.PROJECT: [r'"format"\s*:\s*"guise-project"'],
    Kind.REPORT: [r'"complete"\s*:\s*(true|false)', r'"check"\s*:', r'"files"\s*:'],
}
# Their suffix is prescribed, so an unrecognisable file of that name is a damaged one of the same kind.
_TOLD_BY_SUFFIX = (Kind.FACE_MODEL, Kind.MODEL, Kind.TEMPLATES, Kind.OTHER)


def kind_of(path: Path) -> Kind | None:
    """None where there is nothing to lose: no file, or an empty one. One cut short keeps its kind."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            head = file.read(_HEAD)
    except OSError:
        return Kind.OTHER
    for kind, pattern in _BYTES.items():
        if re.match(pattern, head, re.DOTALL):
            return kind
    text = head.decode(json.detect_encoding(head), "replace")
    if "\0" not in text:  # a picture could quote any of these in a tag
        for kind, patterns in _JSON.items():
            if all(re.search(each, text) for each in patterns):
                return kind
    return Kind.OTHER if head else None


def objection(path: Path, new: Kind) -> str | None:
    """Why a file of the kind `new` must not take the place of what is at `path`, whatever the user asks."""
    old = kind_of(path)
    if old is Kind.KEY:
        return f"{path}: is a key, and a key is never replaced; choose another name"
    if old is None or old is new or (old is Kind.OTHER and new in _TOLD_BY_SUFFIX):
        return None
    what = f"not {new.value}" if old is Kind.OTHER else old.value
    return f"{path}: is {what}, and a file only replaces one of its own kind; choose another name"
