"""One photo or video, from its file to its output.

Imports come late here, so that a process that only hands out work does not load the models' libraries.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from guise.core.caching import forget_faces
from guise.core.domain.errors import Cancelled, GuiseError, ModelError, UsageError
from guise.core.domain.outcome import Outcome
from guise.core.domain.recipe import Recipe
from guise.core.export.delivery import Delivery, with_what_stays
from guise.core.export.job import Job, Settings
from guise.core.export.report import NO_FACE, WRITTEN, Entry
from guise.core.media.files import Slot, cause_of
from guise.core.media.formats import PHOTO_SUFFIXES, Format
from guise.core.media.photo import Photo, as_saved, dropped_from, write_photo
from guise.core.media.xmp import GENERATIVE_EDIT, PLAIN_EDIT, Description

if TYPE_CHECKING:
    from guise.core.protect.pipeline import Analysis
    from guise.core.recognition.matcher import Matcher
    from guise.core.video.report import VideoReport


def explain(error: Exception) -> str:
    """Why one file failed. What would fail every other file too is raised again."""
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


def examine(job: Job, settings: Settings) -> "tuple[Photo, list[Analysis]]":
    """A job's photo, and an analysis of each of its faces."""
    photo = job.read()
    from guise.core.detection.detect import find_faces
    from guise.core.detection.views import faces_in
    from guise.core.protect.pipeline import analyse

    find = functools.partial(find_faces, detector=settings.models.choice.detector)
    faces = faces_in(photo, find) if job.faces is None else job.faces
    return photo, [analyse(photo.pixels, face, settings.models) for face in faces]


def _output_format(photo: Photo, job: Job) -> Format:
    """The suffix decides, unless it is only an input's wrong one and would cost the transparency."""
    named = PHOTO_SUFFIXES.get(job.output.suffix.lower(), photo.format)
    inherited = job.output.suffix == job.source.suffix
    return photo.format if inherited and photo.alpha is not None and not named.alpha else named


def protect_photo(job: Job, settings: Settings, *, to_save: bool = True) -> "tuple[Photo, Photo, Entry]":
    """A job's photo before and after, and its entry. One `to_save` is checked as its file will show it."""
    from guise.core.protect.check import protect
    from guise.core.render.label import draw_label
    from guise.core.render.transparency import protected

    photo, analyses = examine(job, settings)
    faces, format = [analysis.face for analysis in analyses], _output_format(photo, job)
    matcher = matcher_for(settings) if settings.verify and faces else None
    saved = functools.partial(as_saved, format=format, quality=settings.quality, like=photo)
    result = protect(
        photo.pixels,
        analyses,
        job.recipes_for(faces),
        matcher,
        attempts=job.attempts,
        regions=job.regions,
        as_saved=saved if to_save else None,
    )
    altered = protected(photo, result.pixels, faces, [each.action for each in result.outcomes], job.regions)
    draw_label(altered.pixels, settings.label, altered.alpha)
    entry = Entry(
        job.source,
        None,
        WRITTEN if faces or job.regions else NO_FACE,
        faces=result.outcomes,
        regions=[*map(Outcome.of_region, job.regions)],
        dismissed=job.dismissed,
        notes=[matcher.notice] if matcher and matcher.notice else [],
        attempts=result.attempts,
    )
    return photo, altered, entry


def _description(entry: Entry, settings: Settings, declared: str | None = None) -> Description:
    """A source that was `declared` to be made by generative AI stays so, whatever is done to it."""
    actions = {each.action for each in (*entry.faces, *entry.regions)}
    edit = GENERATIVE_EDIT if "altered" in actions else PLAIN_EDIT if "covered" in actions else None
    return Description(settings.caption, settings.credit, (declared or edit) if settings.disclose else None)


def _alter_photo(job: Job, settings: Settings, delivery: Delivery) -> Entry:
    photo, altered, entry = protect_photo(job, settings)
    if entry.status == NO_FACE and not settings.copy_faceless:
        return entry
    format, described = _output_format(photo, job), _description(entry, settings, photo.source_type)
    tags: dict[str, Any] = {"keep_credits": settings.keep_credits, "described": described}

    def write(output: Path) -> Entry:
        write_photo(altered, output, format=format, quality=settings.quality, **tags)
        if settings.recovery_key is not None:
            from guise.core.schemes.recovery import write_recovery

            write_recovery(photo, altered, output, settings.recovery_key)
        return replace(entry, output=job.output, dropped=dropped_from(photo, format, **tags))

    return delivery.deliver(write)


def export_photo(job: Job, settings: Settings) -> Entry:
    """Alter, check and write one photo. Whatever goes wrong with it becomes a failed entry."""
    try:
        delivery = Delivery(job, settings)
        entry = delivery.settled() or _alter_photo(job, settings, delivery)
    except Exception as error:
        entry = Entry.failure(job.source, explain(error))
    finally:
        forget_faces()
    return with_what_stays(job, entry)


def _by_choice(recipe: Recipe, action: str) -> dict[str, Any]:
    exposed = action == "spared" or (action == "altered" and recipe.recognisable_by_choice)
    new_face = action == "altered" and recipe.identity != "keep"
    return {"recognisable_by_choice": exposed, "spectacles": recipe.spectacles if new_face else None}


def video_entry(job: Job, report: "VideoReport") -> Entry:
    written = job.output if report.written else None
    status = WRITTEN if report.faces and written else NO_FACE
    faces = [Outcome.from_dict(face | _by_choice(job.recipe, face["action"])) for face in report.faces]
    return Entry(job.source, written, status, None, faces, report.details, report.notes)


def export_video(
    job: Job, settings: Settings, *, progress: Callable[[float], None], cancelled: Callable[[], bool]
) -> Entry:
    """Alter and write one video, telling `progress` the fraction that is done. May raise Cancelled."""
    from guise.core.video.alter import alter_video

    if settings.recovery_key is not None:
        return Entry.failure(job.source, "a video cannot be made reversible")

    def write(output: Path) -> Entry:
        report = alter_video(
            job.source,
            output,
            job.recipe,
            models=settings.models,
            matcher=matcher_for(settings) if settings.verify else None,
            options=job.schemes,
            export=replace(settings.video, matte=delivery.staged_matte),
            strict=settings.strict,
            detector=settings.models.choice.detector,
            copy_faceless=settings.copy_faceless,
            progress=lambda state: progress(state.fraction),
            cancelled=cancelled,
        )
        return video_entry(job, report)

    try:
        matte = job.matte or (Slot.at(settings.video.matte) if settings.video.matte else None)
        delivery = Delivery(job, settings, matte)
        entry = delivery.settled() or delivery.deliver(write)
    except Exception as error:
        entry = Entry.failure(job.source, explain(error))
    return with_what_stays(job, entry)
