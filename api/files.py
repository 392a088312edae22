"""Photos, videos, folders and projects, from disk to disk."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from guise.core.domain.errors import InputError, UsageError
from guise.core.domain.names import canonical_id
from guise.core.domain.recipe import Recipe
from guise.core.export.batch import Report
from guise.core.export.boxes import read_boxes
from guise.core.export.inputs import Input, PassedOver, names_a_folder, photo_header, pictures_in
from guise.core.export.job import Job, Settings
from guise.core.export.listing import Listing, list_file
from guise.core.export.marks import Marks
from guise.core.export.naming import distinct
from guise.core.export.project import Project
from guise.core.export.project_file import load_project
from guise.core.export.report import counted
from guise.core.export.run import CRASHED, Progress
from guise.core.export.workers import Workers
from guise.core.media.files.paths import typed_path
from guise.core.video.edit_file import SavedEdit
from guise.exporting import options_of, plan_export
from guise.loading import models_of
from guise.options import File, ListingOptions, Options, understood
from guise.projects import is_project
from guise.request import Given, gate_of, idle_options, laid_over, recipe_of, schemes_of, settings_of

_NOT_FOR_PROJECTS = ("preset", "identity", "proportions", "people", "boxes", "k", "l", "model")


def _paths(inputs: File | Iterable[File]) -> list[Path]:
    try:
        paths = [*map(typed_path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    except TypeError:
        paths = []
    if not paths:
        raise UsageError("the inputs must be one or more names of files or folders")
    return paths


def _project_among(paths: Sequence[Path]) -> Project | None:
    if not any(map(is_project, paths)):
        return None
    if len(paths) > 1:
        raise UsageError("a project must be the only input")
    if not ((project := load_project(paths[0])).pictures or project.video):
        raise InputError(f"{paths[0]}: holds no pictures")
    return project


def _project_options(project: Project, given: Given) -> dict[str, Any]:
    """The project's own choices, under those that were given. Its names count once it has been exported."""
    if wrong := [name for name in _NOT_FOR_PROJECTS if name in given]:
        raise UsageError(f"--{wrong[0]} does not go with a project, which has decided that for each face")
    choice = project.export
    own = options_of(choice, folder=False)
    own |= {"model": project.model, "reversible": choice.reversible and not project.video}
    if own["reversible"] and not {"key_file", "reversible"} & set(given):
        raise UsageError("this project's export is reversible; give --key-file, or --no-reversible")
    if video := project.video:
        own |= {name: getattr(video.export, name) for name in ("trim", "codec", "quality", "sdr")}
        own |= {"strict": video.strict}
    return {**understood(own), **given}


def _same_seed(recipe: Recipe, given: Given) -> Recipe:
    """Under the options, but still with the new face that was chosen in the project."""
    return replace(laid_over(recipe, given), seed=recipe.seed)


def _video_project(project: Project, given: Given, settings: Settings) -> tuple[SavedEdit, Settings]:
    """Its edit under the options that were given, and the settings with its sound unless they set one."""
    assert project.video is not None
    edit, export = project.video.edit, project.video.export
    names = {canonical_id(str(each)) for each in given.get("spare", ())}
    if unknown := names - {canonical_id(each.person.name) for each in edit.people}:
        raise UsageError(f"--spare: nobody in this project is called '{min(unknown)}'")
    if settings.video.sound == "keep":
        video = replace(settings.video, sound=export.sound, voice_spans=export.voice_spans)
        settings = replace(settings, video=video)
    return edit.changed(functools.partial(_same_seed, given=given), names), settings


def _project_marks(project: Project, given: Given) -> dict[Path, Marks]:
    return {
        picture.path: Marks(
            [replace(face, recipe=_same_seed(face.recipe, given)) for face in picture.faces],
            picture.regions,
            picture.digest,
            project.people,
        )
        for picture in project.pictures
    }


def sparing_by_name(marks: Mapping[Path, Marks], given: Given) -> tuple[dict[Path, Marks], Given]:
    """The marks with the people spared whom `spare` names, and the options with only its photos left."""
    known = {canonical_id(name) for each in marks.values() for name in each.people if name}
    names, photos = set(), []
    for each in given.get("spare", ()):
        if isinstance(each, str) and canonical_id(each) in known and not os.path.isfile(each):  # noqa: PTH113
            names.add(canonical_id(each))
        else:
            photos.append(each)
    return {path: each.sparing(names) for path, each in marks.items()}, {**given, "spare": photos}


def _unused(
    given: Given, recipe: Recipe, marks: Mapping[Path, Marks], edit: SavedEdit | None, report: Report
) -> list[str]:
    """An option that came to nothing must not pass for one that worked."""
    actions = {each.action for entry in report.files for each in (*entry.faces, *entry.regions)}
    covers = "covered" in actions or any(entry.details.get("covered_spans") for entry in report.files)
    idle = {"cover", "cover_area"} & set(given) and "altered" in actions and not covers
    unknown = not report.complete or any(entry.error for entry in report.files)
    keyed, unlisted = given.get("reversible") or recipe.identity == "pseudonym", report.total - len(marks)
    photos = sum(bool(entry.output) and "frames" not in entry.details for entry in report.files)
    notes = {
        "A face matches --spare, and its action in --boxes overrules that.": report.overruled,
        f"--strict is for videos, and blurred nothing in {counted(photos, 'photo')}.": given.get("strict")
        and photos,
        "The key was not used: it goes with --reversible or --identity pseudonym.": "key_file" in given
        and not keyed,
        "Nobody was spared: no face is a sure match for --spare.": given["spare"]
        and not ("spared" in actions or report.overruled or unknown),
        "Nothing was covered: --cover and --cover-area shape a cover, and --preset cover asks for it.": idle,
        f"--boxes has no entry for {counted(unlisted, 'input')}.": "boxes" in given and unlisted,
    }
    own = [face.recipe for each in marks.values() for face in each.faces] + (edit.recipes if edit else [])
    return [note for note, applies in notes.items() if applies] + idle_options(given, [recipe, *own])


def alter_files(
    inputs: File | Iterable[File],
    output: File,
    *,
    on_progress: Callable[[Progress], object] | None = None,
    cancel: threading.Event | None = None,
    **options: Unpack[Options],
) -> Report:
    """Do what `guise alter INPUT... -o OUTPUT` does, and give its report.

    A file that fails is in the report, and the rest go on. A wrong call raises UsageError before any work.
    Setting `cancel` finishes the photos in hand. `on_progress` is called on the caller's thread.
    """
    given: Given = understood(options)
    paths, place, passed = _paths(inputs), typed_path(output), list[PassedOver]()
    if not os.fspath(output):
        raise UsageError("-o needs the name of a file or folder")
    edit, own_schemes = None, None
    if project := _project_among(paths):
        given = _project_options(project, given)
        recipe, marks = laid_over(project.recipe, given), _project_marks(project, given)
        found = [Input(picture.path, picture.name) for picture in project.pictures]
        settings = settings_of(given, replace(recipe, identity="replace"))
        if project.video:
            from guise.core.schemes.plan import Options as Schemes

            own_schemes = Schemes(
                diversity=project.video.diversity or Schemes.diversity, key_file=given.get("key_file")
            )
            found = [Input(project.video.path, Path(project.video.path.name))]
            (edit, settings), given = _video_project(project, given, settings), {**given, "spare": []}
        one = len(found) == 1 and bool(place.suffix)
    else:
        settings = settings_of(given, recipe := recipe_of(given))
        found, passed = pictures_in(paths, place)
        marks = read_boxes(given["boxes"], [each.path for each in found], recipe) if "boxes" in given else {}
        one = [each.path for each in found] == paths[:1] == paths
    marks, given = sparing_by_name(marks, given)
    if project and given["spare"]:
        raise UsageError(f"--spare: nobody in this project is called '{given['spare'][0]}'")
    schemes = None if project else schemes_of(given, recipe, settings)
    gate = gate_of(given, [*paths, *(each.path for each in found)], paths if project else ())
    naming, names = given.get("rename") or "format" in given, None
    if one and not names_a_folder(os.fspath(output)) and (place.suffix or not naming):
        if naming:
            raise UsageError(
                f"--rename and --format are for an output folder; write it as {place.stem}{os.sep}"
            )
    else:
        names = [each.relative for each in found]
        if project and project.export.place:
            given = {**options_of(project.export, folder=True), **given}
    # A file's seed goes by its name within the batch, never by the order of work.
    recipes = (
        [recipe.reseeded(name.as_posix()) for name in distinct(names)] if names and not edit else [recipe]
    )
    seeded = "seed" in given or project is not None
    jobs = [
        Job(each.path, place, own, edit=edit, schemes=own_schemes, marks=marks.get(each.path), seeded=seeded)
        for each, own in zip(found, recipes, strict=True)
    ]
    if "matte" in given and (videos := sum(job.is_video for job in jobs)) != 1:
        raise UsageError(f"--matte is for one video, and the inputs have {videos}")
    batch = plan_export(jobs, place, given, settings, gate, names=names, seed=recipe.seed)
    unused = functools.partial(_unused, given, recipe, marks, edit)
    batch = replace(batch, schemes=schemes, seed=recipe.seed, passed_over=passed, remarks=unused)
    return batch.run(on_progress, cancel)


def detect_files(
    inputs: File | Iterable[File],
    *,
    on_file: Callable[[Listing], object] | None = None,
    **options: Unpack[ListingOptions],
) -> dict[str, Any]:
    """What `guise detect --json` prints. After a review, `alter_files` takes it back as `boxes`."""
    given, (found, passed) = understood(options, ListingOptions), pictures_in(_paths(inputs))
    paths, files = [each.path for each in found], []
    with Workers(
        [header.pixel_count for header in map(photo_header, paths) if header], given.get("jobs")
    ) as workers:
        work = functools.partial(list_file, models=models_of(given), tracks=given.get("tracks", False))
        for listing in workers.map(work, paths, crashed=lambda path: Listing.failure(path, CRASHED)):
            files.append(listing.to_dict())
            if on_file:
                on_file(listing)
    return {"version": 1, "files": files, "passed_over": [each.to_dict() for each in passed]}
