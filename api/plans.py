"""What an editor asks of a `Stage`, and what it keeps of the answers. Importing this loads no model."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.attempt import Attempt
from guise.core.domain.face import Face
from guise.core.domain.outcome import Outcome
from guise.core.domain.recipe import Recipe
from guise.core.domain.region import Region
from guise.core.export.project import SavedFace, SavedPicture

CHANGED = "the file has changed since its faces were edited, so only its covers and regions are kept"
THUMBNAIL_SIDE = 192  # pixels on the longer side: twice a filmstrip's, for dense screens


@dataclass(frozen=True)
class Facts:
    """The small part of a face's analysis. `problem` is why it cannot be altered; `portrait` is a JPEG."""

    problem: str | None
    portrait: bytes = field(repr=False)
    reading: dict[str, dict[str, float]]
    residual: Array = field(repr=False)
    child: bool
    appearance: Array = field(repr=False)


@dataclass(frozen=True)
class Check:
    """What the check made of a request: the attempt that is finally shown and exported, and its outcome.

    `error` is why the result could not be matched against the original.
    """

    asked: Recipe
    attempt: Attempt
    outcome: Outcome
    error: str | None = None


class Plan(NamedTuple):
    """All that decides a picture's pixels: each face that is dealt with, and the regions."""

    faces: tuple[tuple[Face, Recipe, Attempt], ...]
    regions: tuple[Region, ...]


@dataclass(frozen=True)
class Result:
    """A plan's picture, and each face in it, as small JPEGs."""

    plan: Plan
    thumbnail: bytes | None = field(repr=False)
    portraits: Mapping[Face, bytes] = field(repr=False)


@dataclass(frozen=True)
class Found:
    """A face as it was first found, with what a project had saved for it."""

    face: Face
    saved: SavedFace | None = None


@dataclass(frozen=True)
class Edited:
    """A picture to export as it is shown. `people` are the names that its `saved` faces point to.

    The `confirmed` faces are no longer doubtful. `seeded` says that the new faces were chosen. A picture with
    an `error` fails with those words.
    """

    saved: SavedPicture
    plan: Plan
    confirmed: Container[Face]
    dismissed: Sequence[Outcome]
    people: Sequence[str]
    seeded: bool
    pasted: Pixels | None = field(repr=False)
    error: str | None
