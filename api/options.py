"""The options of `guise alter`, as the command and the library both take them: each with what it may be."""

import contextlib
import difflib
import functools
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Annotated, Any, TypeAlias, TypedDict, get_type_hints

from guise.core.detection import DETECTORS
from guise.core.devices import DEVICES
from guise.core.domain.errors import UsageError
from guise.core.domain.recipe import CHILDREN, COVER_AREAS, COVERS, IDENTITIES, SPECTACLES
from guise.core.export.workers import MAX_WORKERS
from guise.core.media.files.paths import typed_path
from guise.core.media.photo.formats import PHOTO_SUFFIXES
from guise.core.media.video.export import CODECS, parse_span
from guise.core.recognition.matcher import MATCHER_CHOICES

File: TypeAlias = str | os.PathLike[str]
_MAX_GROUP = 10_000  # for k and L; far above any real use


class _Rule:
    """Turns a value, or the text that was typed for it, into what `words` say that it must be."""

    def __init__(
        self, words: str, read: Callable[[Any], Any], holds: Callable[[Any], bool] = lambda _: True
    ) -> None:
        self.words, self._read, self._holds = words, read, holds

    def __call__(self, name: str, value: Any) -> Any:
        with contextlib.suppress(TypeError, ValueError, LookupError):
            if self._holds(result := self._read(value)):
                return result
        raise UsageError(f"--{name.replace('_', '-')} must be {self.words}, not {value!r:.60}")


def _one_of(allowed: Collection[str]) -> _Rule:
    return _Rule(
        f"one of {', '.join(allowed)}", lambda text: str.lower(text).strip().lstrip("."), allowed.__contains__
    )


def whole(low: int, high: int) -> _Rule:
    return _Rule(
        f"a whole number from {low} to {high}", lambda value: int(str(value)), lambda n: low <= n <= high
    )


def _span(value: Any) -> tuple[float, float]:
    start, end = parse_span(value) if isinstance(value, str) else value
    return float(start), float(end)


def _shares(value: Any) -> str:
    return (
        value
        if isinstance(value, str)
        else ",".join(f"{name}={share}" for name, share in dict(value).items())
    )


_FILE = _Rule("a file's name", typed_path, lambda path: "\0" not in str(path))
_Flag = Annotated[bool, _Rule("True or False", {True: True, False: False}.__getitem__)]
_Number = Annotated[float, _Rule("a number like 1.5", float)]
_Text = Annotated[str, _Rule("text", str.strip)]
_File = Annotated[File, _FILE]


class FindingOptions(TypedDict, total=False):
    detector: Annotated[str, _one_of(DETECTORS)]
    matcher: Annotated[str, _one_of(MATCHER_CHOICES)]
    device: Annotated[str, _one_of(DEVICES)]
    jobs: Annotated[int | None, whole(1, MAX_WORKERS)]


class ListingOptions(FindingOptions, total=False):
    tracks: _Flag


class SavingOptions(TypedDict, total=False):
    """Those that leave a picture's pixels alone."""

    format: Annotated[str, _one_of([suffix[1:] for suffix in PHOTO_SUFFIXES])]
    quality: Annotated[int | None, whole(1, 100)]
    keep_credits: _Flag
    disclose: _Flag
    no_disclose: _Flag
    caption: _Text
    credit: _Text
    key_file: _File
    reversible: _Flag
    rename: _Flag
    copy_faceless: _Flag
    overwrite: _Flag
    resume: _Flag
    remove_outdated: _Flag
    report: _File
    review: _File
    summary: _File


class Options(FindingOptions, SavingOptions, total=False):
    """The keywords of `alter` and `alter_files`. None is the same as leaving one out."""

    identity: Annotated[str, _one_of(IDENTITIES)]
    identity_strength: _Number
    gender: _Text
    race: _Text
    age: _Text
    intensity: _Number
    spectacles: Annotated[str, _one_of(SPECTACLES)]
    children: Annotated[str, _one_of(CHILDREN)]
    cover: Annotated[str, _one_of(COVERS)]
    cover_area: Annotated[str, _one_of(COVER_AREAS)]
    preset: _File
    seed: Annotated[int | None, _Rule("a whole number", lambda value: int(str(value)))]
    model: _File
    label: _Text

    spare: Annotated[
        Any, _Rule("pictures", lambda value: [*value] if isinstance(value, list | tuple) else [value])
    ]
    boxes: Annotated[
        File | Mapping[str, Any] | Sequence[Any],
        _Rule(
            "a file's name",
            lambda value: value if isinstance(value, Mapping | list | tuple) else typed_path(value),
        ),
    ]
    people: _File
    k: Annotated[int, whole(2, _MAX_GROUP)]
    l: Annotated[int, whole(2, _MAX_GROUP)]  # noqa: E741 (the paper's L)
    proportions: Annotated[str | Mapping[str, float], _Rule("shares such as female=0.5,male=0.5", _shares)]
    verify: _Flag
    no_verify: _Flag

    strict: _Flag
    trim: Annotated[str | tuple[float, float], _Rule("a start and an end", _span)]
    codec: Annotated[str, _one_of(CODECS)]
    sdr: _Flag
    matte: _File
    mute: _Flag
    disguise_voice: _Flag


@functools.cache
def rules(kind: type) -> dict[str, _Rule]:
    return {name: hint.__metadata__[0] for name, hint in get_type_hints(kind, include_extras=True).items()}


def understood(options: Mapping[str, Any], kind: type = Options) -> dict[str, Any]:
    """Those that were given, checked and in one form. `no_x` becomes `x`."""
    given, known = {}, rules(kind)
    for name, value in options.items():
        if name not in known:
            meant = "".join(f"; did you mean {each}?" for each in difflib.get_close_matches(name, known, 1))
            raise UsageError(f"{name} is no option of this call{meant}")
        if value is not None:
            value = known[name](name, value)
            given[name.removeprefix("no_")] = not value if name.startswith("no_") else value
    return given
