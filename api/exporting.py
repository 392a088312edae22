"""From jobs and a place to a batch that is ready to run. Every export is planned here."""

import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from guise.core.domain.errors import GuiseError
from guise.core.domain.recipe import Recipe
from guise.core.export.batch import Batch
from guise.core.export.gate import OVERWRITE_HINT, Gate
from guise.core.export.inputs import Input
from guise.core.export.job import Job, Settings
from guise.core.export.marks import Marks
from guise.core.export.naming import check_name, output_suffix, plan_outputs
from guise.core.export.project import ExportChoice
from guise.core.export.report import Entry
from guise.core.media.files.paths import absolute, real, stamp_of
from guise.core.media.photo.formats import format_for
from guise.core.model_set import Models
from guise.core.schemes import recovery_path
from guise.plans import CHANGED, Edited
from guise.request import Given, settings_of

_OF_EVERY_FILE = ("quality", "keep_credits", "disclose", "label", "caption", "credit")


def plan_export(
    jobs: Sequence[Job],
    place: Path,
    given: Given,
    settings: Settings,
    gate: Gate,
    *,
    names: Sequence[Path] | None = None,
    seed: int | None = None,
) -> Batch:
    """Give each job its output, as the gate admits it.

    With `names`, one for each job, `place` is a folder, whose neutral names `seed` shuffles. Without, it is
    the one job's file.
    """
    rename, codec = given.get("rename", False), settings.video.codec
    if names is None:
        if jobs[0].pixels is None:
            check_name(jobs[0].source, place, codec)
        else:
            format_for(place)
        slots = gate.admit([place])
    else:
        inputs = [Input(job.source, name) for job, name in zip(jobs, names, strict=True)]
        suffix = f".{given['format']}" if "format" in given else None
        slots = plan_outputs(inputs, place, gate, suffix=suffix, codec=codec, rename=rename, seed=seed)
        jobs = [
            replace(job, refusal=job.refusal or gate.refusal(slot))
            for job, slot in zip(jobs, slots, strict=True)
        ]
    jobs = [
        replace(job, output=slot.path, slot=slot, reported=gate.reported.get(real(slot.path)))
        for job, slot in zip(jobs, slots, strict=True)
    ]
    if settings.video.matte and (videos := [job for job in jobs if job.is_video]):
        matte = gate.admit_matte(settings.video.matte, slots)
        jobs = [replace(job, matte=matte) if job in videos else job for job in jobs]
    folder = None if names is None else place
    return Batch(
        jobs, settings, gate, folder, rename=rename, remove_outdated=bool(given.get("remove_outdated"))
    )


def options_of(choice: ExportChoice, *, folder: bool) -> dict[str, Any]:
    """An editor's choices, as options of `alter_files`. Only a `folder` has a say in its files' names."""
    options = {name: getattr(choice, name) for name in _OF_EVERY_FILE}
    if folder:
        options |= {"rename": choice.rename} | ({"format": choice.suffix[1:]} if choice.suffix else {})
    return options


def pages_of(choice: ExportChoice, *, folder: bool) -> Mapping[str, Path]:
    """The review sheet and the summary, if they are asked for. They lie beside the folder or the file."""
    assert choice.place is not None
    place = absolute(choice.place)
    name = place.name if folder else place.stem
    return {
        page: place.parent / f"{name}.{page}.html" for page in ("review", "summary") if getattr(choice, page)
    }


def plan_edited(
    pictures: Sequence[Edited],
    choice: ExportChoice,
    given: Given,
    models: Models,
    gate: Gate,
    *,
    folder: bool,
) -> Batch:
    """An editor's pictures as it shows them. `given` are further options, and `models` those that it has
    loaded. Nothing is overwritten, unless the batch's settings are changed."""
    assert choice.place is not None
    given = {**options_of(choice, folder=folder), **given}
    given |= {"copy_faceless": choice.copy_faceless, "reversible": choice.reversible}
    settings, pages = replace(settings_of(given, Recipe()), models=models), pages_of(choice, folder=folder)
    gate = replace(gate, overwrite=False, review=pages.get("review"), summary=pages.get("summary"))
    names = [each.saved.name for each in pictures] if folder else None
    return plan_export([*map(_job_of, pictures)], choice.place, given, settings, gate, names=names)


def _job_of(picture: Edited) -> Job:
    saved, faces, refusal = picture.saved, picture.plan.faces, picture.error
    examined = stamp_of(real(saved.path))
    try:  # boxes found in an earlier version of a file would miss the faces in this one
        if not refusal and picture.pasted is None:
            refusal = None if saved.digest and saved.digest.holds_for(saved.path) else CHANGED
    except GuiseError as error:
        refusal = str(error)
    return Job(
        saved.path,
        Path(),
        faces=[replace(face, doubtful=False) if face in picture.confirmed else face for face, _, _ in faces],
        recipes=[recipe for _, recipe, _ in faces],
        attempts=[attempt for _, _, attempt in faces],
        regions=picture.plan.regions,
        dismissed=picture.dismissed,
        marks=Marks(saved.faces, people=picture.people),
        pixels=picture.pasted,
        refusal=refusal,
        examined=examined,
        seeded=picture.seeded,
    )


def free_name(folder: Path, source: Path) -> Path:
    """For one photo's export, in its own format but not under its own name, which often identifies."""
    suffix = output_suffix(source, neutral=True)
    names = (folder / f"picture-{number}{suffix}" for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def stamps_at(source: Path, output: Path) -> object:
    """What changes when an original, its export or its recovery file is written again."""
    return stamp_of(real(source)), stamp_of(output), stamp_of(recovery_path(output))


def without_options(entry: Entry) -> Entry:
    """For a user who has been asked about the files in the way, and has no options to give."""
    kept = "; it was kept, so this picture is not exported"
    return replace(entry, error=entry.error.replace(OVERWRITE_HINT, kept)) if entry.error else entry
