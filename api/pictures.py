"""One picture at a time, in memory."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias, Unpack

from PIL.Image import Image

from guise.core.caching import forget_faces
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import NoFace, OutputError, UsageError
from guise.core.domain.outcome import Outcome
from guise.core.domain.recipe import Recipe
from guise.core.export.boxes import marks_of, read_boxes
from guise.core.export.job import Job
from guise.core.export.listing import Detection, detections
from guise.core.export.marks import Marks
from guise.core.export.report import Entry
from guise.core.export.single import faces_of, protect_photo
from guise.core.export.workers import Workers
from guise.core.media.files.paths import file_digest, typed_path
from guise.core.media.photo.formats import format_for
from guise.core.media.photo.photo import photo_from
from guise.core.suppression.variants import DEFAULT_VARIANT
from guise.exporting import plan_export
from guise.files import sparing_by_name
from guise.loading import models_of
from guise.options import File, FindingOptions, Options, SavingOptions, understood
from guise.request import Given, gate_of, recipe_of, schemes_of, settings_of

Picture: TypeAlias = File | Image | Pixels
"""A file's name, a Pillow image, or an array of uint8: (height, width, 3) for RGB, or grey or RGBA."""


@dataclass(frozen=True, eq=False)
class Result:
    """An altered picture: `pixels` (height, width, 3) in RGB, and what became of its `faces` and `regions`.

    With neither, the pixels are the original's. They are read-only. It holds the original until it is let go.
    """

    pixels: Pixels = field(repr=False)
    faces: Sequence[Outcome]
    regions: Sequence[Outcome]
    _job: Job = field(repr=False)
    _given: Given = field(repr=False)

    def __post_init__(self) -> None:
        self.pixels.flags.writeable = False  # a badge that was painted out here would be back in the file

    def __reduce__(self) -> tuple[type["Result"], tuple[Any, ...]]:
        """So that a copy is read-only too."""
        return Result, tuple(vars(self).values())

    def save(self, path: File, **options: Unpack[SavingOptions]) -> Entry:
        """Write it as `guise alter` would, in the format of the suffix, with these options and `alter`'s.

        The faces are checked again as the file will show them, and the entry has those outcomes. Raises
        NoFace for a picture that is unaltered, unless `copy_faceless`, and OutputError if it is not written.
        """
        given, job = {**self._given, **understood(options, SavingOptions)}, self._job
        suffixes = format_for(output := typed_path(path)).suffixes
        if given.get("rename") or ("format" in given and f".{given['format']}" not in suffixes):
            raise UsageError("rename and format are for alter_files; here the suffix picks the format")
        settings, gate = settings_of(given, job.recipe), gate_of(given, [job.source])
        report = plan_export([job], output, given, settings, gate).run()
        (entry,) = report.files
        if errors := [*filter(None, [entry.error]), *report.errors]:
            raise OutputError(errors[0])
        if entry.output is None:
            raise NoFace(f"{output}: not written, since no face was found; copy_faceless=True writes it")
        return entry


def detect(picture: Picture, **options: Unpack[FindingOptions]) -> list[Detection]:
    """Every face, from left to right. In a video, those of one frame a second."""
    models = models_of(understood(options, FindingOptions))
    source = typed_path(picture) if isinstance(picture, str | os.PathLike) else photo_from(picture)[1]
    return list(detections(source, models))


def _marks(boxes: Any, source: Path, recipe: Recipe) -> dict[Path, Marks]:
    if isinstance(boxes, Path) or (isinstance(boxes, Mapping) and "files" in boxes):
        return read_boxes(boxes, [source], recipe)
    if not isinstance(boxes, Mapping):
        boxes = {"faces": [each.to_dict() if isinstance(each, Detection) else each for each in boxes]}
    if (marks := marks_of(boxes, recipe)).input and not marks.digest and source.is_file():
        return read_boxes({"files": [boxes]}, [source], recipe)  # only its name says whose entry it is
    return {source: marks}


def alter(picture: Picture, **options: Unpack[Options]) -> Result:
    """Give each face a new one, or cover it. The options are those of `guise alter`, and nothing is written.

    `boxes` may also be this picture's own entry, or just a list of its faces.
    """
    given: Given = understood(options)
    settings = settings_of(given, recipe := recipe_of(given))
    source, photo = photo_from(picture)
    digest = file_digest(source) if isinstance(picture, str | os.PathLike) else b""
    marks, given = sparing_by_name(_marks(given["boxes"], source, recipe) if "boxes" in given else {}, given)
    job = Job(source, Path(), recipe, pixels=photo, digest=digest, marks=marks.get(source))
    try:
        if schemes := schemes_of(given, recipe, settings):
            from guise.core.export.survey import plan_jobs

            with Workers([]) as workers:
                (job,) = plan_jobs([job], schemes, settings, workers, seed=recipe.seed).jobs
            if job.refusal:
                raise UsageError(job.refusal)
        job, _, altered, entry = protect_photo(job, settings, to_save=False)
    finally:
        forget_faces()
    job = replace(job, source=source.absolute(), attempts=entry.attempts, seeded="seed" in given)
    return Result(altered.pixels, entry.faces, entry.regions, job, given)


def templates(picture: Picture, *, pfrnet: File | None = None, **options: Unpack[FindingOptions]) -> Array:
    """Gender-suppressed templates (faces, 496) of unit length, largest face first.

    The first row is the `z_ind` of `guise templates`. Faces that may be no person's, and those whose eyes
    and mouth were not found, have none. Raises NoFace if there is no row.
    """
    from guise.core.recognition.extract import people_among, view_of
    from guise.core.suppression.gender import load_pair

    given, (source, photo) = understood(options, FindingOptions), photo_from(picture)
    found = people_among(faces_of(photo, models := models_of(given)))
    views = [view_of(photo.pixels, face) for face in found]
    if not any(views):
        raise NoFace(f"{source}: no clear face found")
    matcher, suppressor = load_pair(pfrnet or DEFAULT_VARIANT, models, given.get("matcher", "built-in"))
    return suppressor.split(matcher.extract([*filter(None, views)]))[0]
