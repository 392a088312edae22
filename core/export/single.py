"""One photo or video, from its file to its output.

Imports come late here, so that a process that only hands out work does not load the models' libraries.
"""

import functools
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from guise.core.caching import forget_faces
from guise.core.devices import NoDevice
from guise.core.domain.errors import Cancelled, GuiseError, InputError, ModelError, UsageError
from guise.core.domain.outcome import Outcome
from guise.core.domain.recipe import Recipe
from guise.core.export import ledger
from guise.core.export.delivery import Delivery, with_what_stays
from guise.core.export.job import Job, Settings
from guise.core.export.marks import settle, video_edit
from guise.core.export.report import NO_FACE, WRITTEN, Entry
from guise.core.media.files.paths import cause_of
from guise.core.media.metadata.xmp import (
    GENERATIVE_EDIT,
    PLAIN_EDIT,
    Description,
    append_xmp,
    tells_of_new_faces,
)
from guise.core.media.photo.formats import PHOTO_SUFFIXES, Format
from guise.core.media.photo.photo import Photo, as_saved, dropped_from, write_photo

if TYPE_CHECKING:
    from guise.core.domain.face import Face
    from guise.core.model_set import Models
    from guise.core.protect.pipeline import Analysis
    from guise.core.recognition.matcher import Matcher

# Said of every export, since any format has room for bytes that no reader looks at.
ALL_ELSE = "Only what a viewer shows or plays was carried over; whatever else the original holds was dropped."


def explain(error: Exception) -> str:
    """Why one file failed. What would fail every other file too is raised again."""
    if isinstance(error, NoDevice):
        raise ModelError(str(error)) from error
    if isinstance(error, ModelError | Cancelled):
        raise error
    if isinstance(error, GuiseError):
        return str(error)
    if isinstance(error, MemoryError):
        return "not enough memory"
    return f"unexpected {type(error).__name__} ({cause_of(error)})"


def matcher_for(settings: Settings) -> "Matcher":
    try:
        return settings.models.matcher
    except UsageError as error:  # a device that is not there is no fault of one file
        raise ModelError(str(error)) from error


def faces_of(photo: Photo, models: "Models") -> "list[Face]":
    from guise.core.detection.detect import find_faces
    from guise.core.detection.views import faces_in

    return faces_in(photo, functools.partial(find_faces, detector=models.detector))


def _refuse_a_second_face(source: Path, recipes: Iterable[Recipe]) -> None:
    """A new face leans away from the old one, so a second leans back to it, and the check cannot see that."""
    if source.is_file() and any(each.action == "alter" and each.identity != "keep" for each in recipes):
        earlier = (face.action for record in ledger.of_file(source) for face in record.entry.faces)
        if "altered" in earlier or tells_of_new_faces(source):
            raise InputError(
                f"{source}: is an export, and altering its faces again can bring the real ones back; "
                "start from the original, or cover or spare each face"
            )


def examine(job: Job, settings: Settings) -> "tuple[Job, Photo, list[Analysis]]":
    """The job with its faces settled, its photo, and an analysis of each face."""
    photo = job.read()
    from guise.core.detection.detect import face_in_box
    from guise.core.protect.pipeline import analyse

    if job.faces is None:
        whole = 0, 0, photo.pixels.shape[1], photo.pixels.shape[0]
        job = settle(
            job, faces_of(photo, settings.models), whole, functools.partial(face_in_box, photo.pixels)
        )
    analyses = [analyse(photo.pixels, face, settings.models) for face in job.faces or ()]
    asked = zip(analyses, job.recipes_for(job.faces or ()), strict=True)
    _refuse_a_second_face(job.source, (recipe for each, recipe in asked if each.alterable))
    return job, photo, analyses


def _output_format(photo: Photo, job: Job) -> Format:
    """The suffix decides, unless it is only an input's wrong one and would cost the transparency."""
    named = PHOTO_SUFFIXES.get(job.output.suffix.lower(), photo.format)
    inherited = job.output.suffix == job.source.suffix
    return photo.format if inherited and photo.alpha is not None and not named.alpha else named


def protect_photo(job: Job, settings: Settings, *, to_save: bool = True) -> "tuple[Job, Photo, Photo, Entry]":
    """The settled job, its photo before and after, and its entry. One `to_save` is checked as encoded."""
    from guise.core.protect.check import protect
    from guise.core.render.label import draw_label
    from guise.core.render.transparency import protected

    job, photo, analyses = examine(job, settings)
    faces, format = [analysis.face for analysis in analyses], _output_format(photo, job)
    matcher = matcher_for(settings) if settings.verify and faces else None
    saved = functools.partial(as_saved, format=format, quality=settings.quality, like=photo)
    result = protect(
        photo.pixels,
        analyses,
        recipes := job.recipes_for(faces),
        matcher,
        attempts=job.attempts,
        regions=job.regions,
        as_saved=saved if to_save else None,
    )
    actions, areas = [each.action for each in result.outcomes], [each.cover_area for each in recipes]
    altered = protected(photo, result.pixels, faces, actions, job.regions, areas, settings.models)
    draw_label(altered.pixels, settings.label, altered.alpha)
    entry = Entry(
        job.source,
        None,
        WRITTEN if faces or job.regions else NO_FACE,
        faces=result.outcomes,
        regions=[*map(Outcome.of_region, job.regions)],
        dismissed=job.dismissed,
        attempts=result.attempts,
    )
    return job, photo, altered, entry


def _description(entry: Entry, settings: Settings, declared: str | None = None) -> Description:
    """A source that was `declared` to be made by generative AI stays so, whatever is done to it."""
    actions = {each.action for each in (*entry.faces, *entry.regions)}
    edit = GENERATIVE_EDIT if "altered" in actions else PLAIN_EDIT if "covered" in actions else None
    return Description(settings.caption, settings.credit, (declared or edit) if settings.disclose else None)


def _alter_photo(job: Job, settings: Settings, delivery: Delivery) -> Entry:
    job, photo, altered, entry = protect_photo(job, settings)
    if entry.status == NO_FACE and not settings.copy_faceless:
        return entry
    asked = zip(entry.faces, job.recipes_for(job.faces or ()), strict=True)
    edited = replace(entry, faces=[face for face, recipe in asked if not recipe.changes_nothing])
    format, described = _output_format(photo, job), _description(edited, settings, photo.source_type)
    tags: dict[str, Any] = {"keep_credits": settings.keep_credits, "described": described}

    def write(output: Path, _: Path | None) -> Entry:
        write_photo(altered, output, format=format, quality=settings.quality, **tags)
        if settings.recovery_key is not None:
            from guise.core.schemes.recovery import write_recovery

            write_recovery(photo, altered, output, settings.recovery_key)
        return replace(entry, output=job.output, dropped=[ALL_ELSE, *dropped_from(photo, format, **tags)])

    return delivery.deliver(write)


def _exported(job: Job, settings: Settings, work: Callable[[Delivery], Entry]) -> Entry:
    """Whatever goes wrong with this one file becomes a failed entry."""
    try:
        delivery = Delivery(job, settings)
        entry = delivery.settled() or work(delivery)
    except Exception as error:
        entry = Entry.failure(job.source, explain(error))
    return with_what_stays(job, entry)


def export_photo(job: Job, settings: Settings) -> Entry:
    """Alter, check and write one photo."""
    try:
        return _exported(job, settings, functools.partial(_alter_photo, job, settings))
    finally:
        forget_faces()


def _describe_video(file: Path, entry: Entry, settings: Settings) -> Entry:
    """Add the caption, credit and disclosure to a `file` that was just written, or say that it cannot."""
    if entry.output and (described := _description(entry, settings)) and not append_xmp(file, described):
        note = f"A {file.suffix} file cannot hold a caption, a credit or the note that it was altered."
        return replace(entry, dropped=[*entry.dropped, note])
    return entry


def export_video(
    job: Job, settings: Settings, *, progress: Callable[[float], None], cancelled: Callable[[], bool]
) -> Entry:
    """Alter and write one video, telling `progress` the fraction that is done. May raise Cancelled."""
    from guise.core.video.alter import alter_video

    if settings.recovery_key is not None:
        return Entry.failure(job.source, "a video cannot be made reversible")

    def write(output: Path, matte: Path | None) -> Entry:
        matcher_for(settings)  # a device that is missing stops the whole run
        edit = video_edit(job)
        _refuse_a_second_face(job.source, [job.recipe, *(edit.recipes if edit else ())])
        report = alter_video(
            job.source,
            output,
            job.recipe,
            settings.models,
            verify=settings.verify,
            options=job.schemes,
            saved=edit,
            export=replace(settings.video, matte=matte),
            strict=settings.strict,
            label=settings.label,
            copy_faceless=settings.copy_faceless,
            progress=progress,
            cancelled=cancelled,
        )
        status = WRITTEN if report.faces or report.regions else NO_FACE
        written = job.output if report.written else None
        details = report.details | ({"overruled": True} if report.overruled else {})
        if trim := settings.video.trim:
            details["trim"] = [float(each) if math.isfinite(each) else None for each in trim]
        entry = Entry(job.source, written, status, None, report.faces, details, report.notes)
        entry = replace(entry, regions=report.regions, dismissed=report.dismissed)
        entry = replace(entry, dropped=[ALL_ELSE] if written else [])
        return _describe_video(output, entry, settings)

    return _exported(job, settings, lambda delivery: delivery.deliver(write))
