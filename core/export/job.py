"""What to export and how. These values cross to worker processes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from guise.core.domain.arrays import Pixels
from guise.core.domain.attempt import Attempt
from guise.core.domain.errors import UsageError
from guise.core.domain.face import Face
from guise.core.domain.outcome import Outcome
from guise.core.domain.recipe import Recipe
from guise.core.domain.region import Region
from guise.core.media.files.paths import Stamp
from guise.core.media.files.writing import Slot
from guise.core.media.video.export import VideoExport
from guise.core.model_set import Models
from guise.core.video.edit_file import SavedEdit

if TYPE_CHECKING:
    from guise.core.export.marks import Marks
    from guise.core.export.report import Entry
    from guise.core.media.photo.photo import Photo
    from guise.core.schemes.keys import Key
    from guise.core.schemes.plan import Options

MOST_CHARACTERS = {"label": 200, "caption": 2000, "credit": 500}  # together they fit in a JPEG's XMP
_NOT_TEXT = "[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"  # to XML


@dataclass(frozen=True, eq=False)
class Job:
    """One input and its output.

    Without `faces` they are detected, and any `marks` laid on them. Without `recipes`, one for each face,
    each face gets `recipe` with a seed of its own. `pixels` stands in for the file of a picture that was
    pasted, or for one that was read earlier and had this `digest`. `schemes` and `edit` are for a video. A
    job with a `refusal` fails with those words.

    `slot` and `matte` are as the gate admitted them. `examined` is the input's stamp from when `faces` were
    found. `attempts` are what a preview's check settled on for each face, and `regions` are covered. `seeded`
    says that the seeds were chosen, so that an earlier result from others is outdated. `reported` is what an
    earlier report says of this output. `numbers` are the faces' in `guise detect`, if not simply in turn.
    """

    source: Path
    output: Path
    recipe: Recipe = field(default_factory=Recipe)
    faces: Sequence[Face] | None = None
    recipes: Sequence[Recipe] | None = None
    pixels: "Pixels | Photo | None" = field(default=None, repr=False)
    digest: bytes = b""
    schemes: "Options | None" = None
    refusal: str | None = None
    slot: Slot | None = None
    matte: Slot | None = None
    examined: Stamp | None = None
    attempts: Sequence[Attempt] | None = None
    regions: Sequence[Region] = ()
    dismissed: Sequence[Outcome] = ()
    marks: "Marks | None" = None
    edit: SavedEdit | None = None
    seeded: bool = False
    reported: "Entry | None" = None
    numbers: Sequence[int] = ()

    @property
    def is_video(self) -> bool:
        from guise.core.export.inputs import is_video

        return self.pixels is None and is_video(self.source)

    def read(self) -> "Photo":
        from guise.core.media.photo.photo import Photo, read_photo

        if self.pixels is None:
            return read_photo(self.source)
        return self.pixels if isinstance(self.pixels, Photo) else Photo(self.pixels)

    def recipes_for(self, faces: Sequence[Face]) -> list[Recipe]:
        """One recipe for each of the picture's faces."""
        return list(self.recipes or (self.recipe.reseeded(number) for number in range(len(faces))))


@dataclass(frozen=True)
class Settings:
    """What holds for every job of an export. The names follow the options of `guise alter`.

    `recovery_key` asks for a recovery file. A `quality` of None goes by each photo's own, and `workers` of
    None by cores and memory.
    """

    quality: int | None = None
    keep_credits: bool = False
    verify: bool = True
    models: Models = field(default_factory=Models)
    recovery_key: "Key | None" = field(default=None, repr=False)
    overwrite: bool = False
    resume: bool = False
    copy_faceless: bool = False
    video: VideoExport = field(default_factory=VideoExport)
    strict: bool = False
    workers: int | None = None
    disclose: bool = True
    label: str = ""
    caption: str = ""
    credit: str = ""

    def __post_init__(self) -> None:
        for name, most in MOST_CHARACTERS.items():
            if len(text := getattr(self, name)) > most:
                raise UsageError(f"the {name} may have {most} characters at most, not {len(text)}")
            if odd := re.search(_NOT_TEXT, text):
                raise UsageError(f"the {name} holds {odd[0]!a}, which is no text")
