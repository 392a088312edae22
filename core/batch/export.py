"""One photo or video, from its file to its output."""

import filecmp
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from core.batch.job import Job, Settings
from core.batch.report import NO_FACE, WRITTEN, Entry, describe_face
from core.errors import Cancelled, GuiseError, ModelError
from core.media.files import cause_of, same_file, write_bytes
from core.media.formats import PHOTO_SUFFIXES, Format
from core.media.photo import Photo, as_saved, encode_photo, read_photo

if TYPE_CHECKING:
    from core.templates.matcher import Matcher


def settled(job: Job, settings: Settings) -> Entry | None:
    """The entry for a job that must not or need not be done, because of what is at its output."""
    if same_file(job.source, job.output):
        return Entry.failure(job.source, "the output is the input, and an input is never replaced")
    try:
        if not job.output.exists():
            return None
        # Outputs appear whole or not at all. A plain copy of the original is not one of them.
        if (
            settings.resume
            and job.output.is_file()
            and not filecmp.cmp(job.source, job.output, shallow=False)
        ):
            return Entry(job.source, job.output, WRITTEN, details={"resumed": True})
    except OSError:
        return None  # reading or writing will name the cause
    if settings.overwrite:
        return None
    return Entry.failure(job.source, f"{job.output} exists already, and overwriting was not asked for")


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
    from core.templates.matcher import load_matcher

    return load_matcher(settings.matcher, settings.device)


def _output_format(photo: Photo, job: Job) -> Format:
    """The suffix decides, unless it is only an input's wrong one and would cost the transparency."""
    named = PHOTO_SUFFIXES.get(job.output.suffix.lower(), photo.format)
    inherited = job.output.suffix == job.source.suffix
    return photo.format if inherited and photo.alpha is not None and not named.alpha else named


def _alter_photo(job: Job, settings: Settings) -> Entry:
    photo = read_photo(job.source) if job.pixels is None else Photo(job.pixels)
    # Late, so that a parent that only hands out work never loads them.
    from core.check import verify
    from core.faces.detect import find_faces
    from core.pipeline import action_of, analyse, load_face_model, render

    faces = find_faces(photo.pixels, detector=settings.detector) if job.faces is None else job.faces
    if not faces and not settings.copy_faceless:
        return Entry(job.source, None, NO_FACE)
    model = load_face_model(settings.model)
    analyses = [analyse(photo.pixels, face, model) for face in faces]
    recipes = list(job.recipes or (job.recipe.reseeded(number) for number in range(len(faces))))
    format = _output_format(photo, job)
    outcomes: list[dict[str, Any]]
    notice = None
    if settings.verify and faces:
        matcher = matcher_for(settings)
        saved = functools.partial(as_saved, format=format, quality=settings.quality, grey=photo.grey)
        checked = verify(photo.pixels, analyses, recipes, matcher, as_saved=saved)
        pixels, notice = checked.pixels, matcher.notice
        outcomes = [
            _outcome(each.action, each.reason, each.similarity, each.matched) for each in checked.verdicts
        ]
    else:
        pixels = render(photo.pixels, analyses, recipes)
        outcomes = [
            _outcome(action_of(analysis, recipe), analysis.face.problem if recipe.action == "alter" else None)
            for analysis, recipe in zip(analyses, recipes, strict=True)
        ]
    content = encode_photo(
        photo.with_pixels(pixels), format, quality=settings.quality, keep_credits=settings.keep_credits
    )
    write_bytes(job.output, content)
    described = [
        describe_face(face)
        | outcome
        | {"recognisable_by_choice": recipe.recognisable_by_choice and outcome["action"] != "covered"}
        for face, outcome, recipe in zip(faces, outcomes, recipes, strict=True)
    ]
    return Entry(
        job.source,
        job.output,
        WRITTEN if faces else NO_FACE,
        faces=described,
        notes=[notice] if notice else [],
    )


def _outcome(
    action: str, reason: str | None, similarity: float | None = None, matched: bool | None = None
) -> dict[str, Any]:
    return {
        "action": action,
        "similarity": None if similarity is None else round(float(similarity), 4),
        "matched": None if matched is None else bool(matched),
        "reason": reason if action == "covered" else None,
    }


def export_photo(job: Job, settings: Settings) -> Entry:
    """Alter, check and write one photo. Whatever goes wrong with it becomes a failed entry."""
    try:
        return settled(job, settings) or _alter_photo(job, settings)
    except Exception as error:
        return Entry.failure(job.source, explain(error))


def export_video(
    job: Job, settings: Settings, *, progress: Callable[[float], None], cancelled: Callable[[], bool]
) -> Entry:
    """Alter and write one video, telling `progress` the fraction that is done. May raise Cancelled."""
    from core.pipeline import load_face_model
    from core.video.alter import alter_video

    if settings.recovery_key is not None:
        return Entry.failure(job.source, "a video cannot be made reversible")
    if entry := settled(job, settings):
        return entry
    try:
        report = alter_video(
            job.source,
            job.output,
            job.recipe,
            model=load_face_model(settings.model),
            matcher=matcher_for(settings) if settings.verify else None,
            mute=settings.mute,
            strict=settings.strict,
            detector=settings.detector,
            copy_faceless=settings.copy_faceless,
            progress=lambda state: progress(state.fraction),
            cancelled=cancelled,
        )
    except Exception as error:
        return Entry.failure(job.source, explain(error))
    output = job.output if report.written else None
    status = WRITTEN if report.faces and output else NO_FACE
    return Entry(job.source, output, status, None, report.faces, report.details, report.notes)
