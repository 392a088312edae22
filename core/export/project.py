"""A day's work: which pictures, who is in them, and what is to happen to each face and region.

A project holds boxes and recipes, and no pixels, landmarks or templates. Faces are found again on opening.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.face import Box, share_inside
from guise.core.domain.recipe import Recipe
from guise.core.domain.region import Region
from guise.core.export.digest import Digest
from guise.core.media.video.export import VideoExport
from guise.core.video.edit_file import SavedEdit


@dataclass(frozen=True)
class SavedFace:
    """The user may have `drawn` it, `confirmed` or `dismissed` it as a face, and `reviewed` its result.

    `covered_before` says that it is spared from under a cover. `person` counts from 0 in the project's
    people, and is only set once the user has said who this is.
    """

    box: Box
    recipe: Recipe
    drawn: bool = False
    confirmed: bool = False
    dismissed: bool = False
    attempt: Attempt = FIRST
    covered_before: bool = False
    person: int | None = None
    reviewed: bool = False


@dataclass(frozen=True)
class SavedPicture:
    """`name` is its place in an exported folder.

    `digest` is that of the picture on which the faces were edited, or None if it was never looked at.
    """

    path: Path
    name: Path
    digest: Digest | None = None
    faces: tuple[SavedFace, ...] = ()
    regions: tuple[Region, ...] = ()

    def on(self, digest: Digest, size: tuple[int, int]) -> "SavedPicture":
        """As it holds for the file that is there now. If that shows another picture, only what
        hides stays, as covers: nothing else is safe on a face that may be someone else's."""
        if digest.matches(self.digest):
            return self
        covers = [
            SavedFace(
                face.box, Recipe(action="cover", cover=old.cover, cover_area=old.cover_area), face.drawn
            )
            for face in self.faces
            if not face.dismissed and ((old := face.recipe).action == "cover" or face.drawn)
        ]
        faces = tuple(each for each in covers if share_inside(each.box, (0, 0, *size)))
        regions = tuple(each for each in self.regions if share_inside(each.box, (0, 0, *size)))
        return replace(self, digest=digest, faces=faces, regions=regions)


@dataclass(frozen=True)
class ExportChoice:
    """`place` is a file for one picture and a folder for several. No `suffix` keeps each picture's format.

    `review` and `summary` ask for those pages. `copy_faceless` is never saved: it lets originals out.
    """

    place: Path | None = None
    suffix: str | None = None
    quality: int | None = None
    keep_credits: bool = False
    rename: bool = True
    reversible: bool = False
    disclose: bool = True
    label: str = ""
    caption: str = ""
    credit: str = ""
    review: bool = False
    summary: bool = False
    copy_faceless: bool = False


@dataclass(frozen=True)
class SavedVideo:
    """Of `export`, the secret of the voice is never saved. `diversity` is any L that was chosen."""

    path: Path
    edit: SavedEdit
    export: VideoExport
    strict: bool = False
    diversity: int | None = None


@dataclass(frozen=True)
class Project:
    """`recipe` is for faces without one of their own. `model` is the user's face model, if any.

    `people` are names, empty for someone who has none. A project has `pictures` or a `video`.
    """

    recipe: Recipe
    pictures: tuple[SavedPicture, ...] = ()
    model: Path | None = None
    people: tuple[str, ...] = ()
    export: ExportChoice = ExportChoice()
    video: SavedVideo | None = None
