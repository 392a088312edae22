"""A first pass over a batch, for the schemes that must see every face before any is altered."""

import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from guise.core.domain.errors import Cancelled, InputError, UsageError
from guise.core.export.delivery import Delivery
from guise.core.export.job import Job, Settings
from guise.core.export.report import Entry, counted
from guise.core.export.run import CRASHED, Progress
from guise.core.export.single import examine, explain, matcher_for
from guise.core.export.workers import Workers
from guise.core.media.files.paths import real, stamp_of
from guise.core.schemes.appearance import describe
from guise.core.schemes.plan import Options, Plan, plan_batch
from guise.core.schemes.subject import Subject


@dataclass(frozen=True)
class _Survey:
    job: Job
    subjects: Mapping[int, Subject] = field(default_factory=dict)  # by their place among the job's faces


def _refused(job: Job, why: str) -> _Survey:
    return _Survey(replace(job, faces=(), refusal=why))


def _survey(job: Job, settings: Settings) -> _Survey:
    # A file that will not be written must not count towards k or t.
    try:
        if job.slot:
            Delivery(job, settings).check_before_planning()
        stamp = stamp_of(real(job.source))
        settled, photo, analyses = examine(job, settings)
        usable = {place: each for place, each in enumerate(analyses) if each.alterable}
        crops = [
            (photo.pixels, each.face.keypoints) for each in usable.values() if each.face.keypoints is not None
        ]
        templates = matcher_for(settings).embed(crops) if crops else ()
        numbers, subjects = settled.numbers or range(1, len(analyses) + 1), {}
        for (place, each), template in zip(usable.items(), templates, strict=True):
            looks, child = describe(photo.pixels, each.face), each.outcome(job.recipe).child
            plain = each.face.stands_out(settled.faces or ())
            subjects[place] = Subject(
                job.source, numbers[place], template, each.residual, looks, child, stands_out=plain
            )
    except Exception as error:
        return _refused(job, explain(error))
    return _Survey(replace(settled, examined=stamp), subjects)


@dataclass(frozen=True)
class Planned:
    """The jobs with every face's recipe decided, and the plan that they came from.

    `taking_part` are the files and places of the faces that it counts.
    """

    jobs: list[Job]
    plan: Plan
    taking_part: Sequence[tuple[Path, int]] = field(repr=False)

    def achieved(self, entries: Sequence[Entry]) -> tuple[dict[str, Any] | None, list[str]]:
        """For the report, and in sentences. Faces that the plan counted may have been covered since."""
        if not self.plan.achieved:
            return None, []
        written = {entry.input: entry.faces for entry in entries if entry.output}
        left_out = sum(
            file not in written or written[file][n].action != "altered" for file, n in self.taking_part
        )
        sentences = [self.plan.summary]
        if left_out:
            sentences.append(f"That includes {counted(left_out, 'face')} in the end covered or not written.")
        return self.plan.achieved | {"faces_left_out": left_out}, sentences


def plan_jobs(
    jobs: Sequence[Job],
    options: Options,
    settings: Settings,
    workers: Workers,
    *,
    seed: int,
    cancel: threading.Event | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Planned:
    """Find every face and apply the schemes."""
    photos = [job for job in jobs if not job.is_video]
    surveys: dict[Job, _Survey] = {}
    work = functools.partial(_survey, settings=settings)
    results = workers.map(work, photos, crashed=lambda job: _refused(job, CRASHED), cancel=cancel)
    for job, survey in zip(photos, results, strict=False):
        surveys[job] = survey
        if progress:
            progress(Progress(len(surveys), len(photos), len(surveys) / len(photos), finding=True))
    if cancel and cancel.is_set():
        raise Cancelled
    recipes = {job: survey.job.recipes_for(survey.job.faces or ()) for job, survey in surveys.items()}
    places = [(job, place) for job, survey in surveys.items() for place in survey.subjects]
    subjects = [surveys[job].subjects[place] for job, place in places]
    asked, model = [recipes[job][place] for job, place in places], settings.models.face_model
    faces = ((job.marks, (surveys[job].job.faces or ())[place]) for job, place in places)
    marks = (own and own.at(face.box) for own, face in faces)
    decided = {place for place, mark in enumerate(marks) if mark and mark.confirmed}
    matcher = matcher_for(settings)
    try:
        plan = plan_batch(subjects, asked, options, model=model, matcher=matcher, seed=seed, decided=decided)
    except (UsageError, InputError) as error:  # such as too few people
        if not (failed := [each.job for each in surveys.values() if each.job.refusal]):
            raise
        first = Entry.failure(failed[0].source, str(failed[0].refusal)).error
        raise type(error)(
            f"{error}. That is without {counted(len(failed), 'file')}, such as {first}"
        ) from error
    for (job, place), recipe in zip(places, plan.recipes, strict=True):
        recipes[job][place] = recipe
    taking_part, planned = {places[face] for face in plan.altered}, []
    for job in jobs:
        if job not in surveys:
            identities = seed if job.recipe.identity == "l-diverse" else None
            planned.append(replace(job, schemes=replace(options, identities=identities)))
            continue
        for place, recipe in enumerate(recipes[job]):
            # A receipt counts a pseudonym's seed, so a face that got none must not keep one drawn by chance.
            if recipe.identity == "pseudonym" and (job, place) not in taking_part:
                recipes[job][place] = replace(recipe, seed=0)
        planned.append(replace(surveys[job].job, recipes=recipes[job]))
    return Planned(planned, plan, [(job.source, place) for job, place in taking_part])
