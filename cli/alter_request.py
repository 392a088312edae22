"""From the options of `guise alter` to jobs and settings, refusing a wrong call before any work."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cli.options import inputs_from
from core.batch.inputs import is_video, photo_header
from core.batch.job import Job, Settings
from core.batch.naming import distinct, names_table, plan_outputs, refuse_replacing
from core.errors import InputError, UsageError
from core.media.files import check_writable
from core.media.formats import format_for
from core.recipe import DEFAULT_INTENSITY, Recipe
from core.schemes import COMPUTED

if TYPE_CHECKING:
    from core.schemes.plan import Options


def settings_from(args: argparse.Namespace, recipe: Recipe) -> Settings:
    pseudonym = recipe.identity == "pseudonym"
    for wrong, message in (
        (pseudonym and not args.key_file, "pseudonym needs --key-file; 'guise key new FILE' makes a key"),
        (
            args.reversible and not args.key_file,
            "--reversible needs --key-file; 'guise key new FILE' makes a key",
        ),
        (args.k and recipe.identity != "k-same", "--k goes with --identity k-same"),
        (args.l and recipe.identity != "l-diverse", "--l goes with --identity l-diverse"),
        (
            args.people and not pseudonym and recipe.identity != "k-same",
            "--people goes with pseudonym or k-same",
        ),
    ):
        if wrong:
            raise UsageError(message)
    key = None
    if args.key_file:
        from core.schemes.keys import load_key

        try:
            key = load_key(args.key_file)
        except InputError as error:
            raise UsageError(str(error)) from error
    if recipe.targets or args.model:
        from core.pipeline import load_face_model

        load_face_model(args.model).check(recipe)
    return Settings(
        quality=args.quality,
        keep_credits=args.keep_credits,
        verify=not args.no_verify,
        matcher=args.matcher,
        device=args.device,
        detector=args.detector,
        model=args.model,
        recovery_key=key if args.reversible else None,
        overwrite=args.overwrite,
        resume=args.resume,
        copy_faceless=args.copy_faceless,
        mute=args.mute,
        strict=args.strict,
        workers=args.jobs,
    )


def schemes_from(args: argparse.Namespace, recipe: Recipe, settings: Settings) -> "Options | None":
    """What the batch's first pass needs, or None if there is none."""
    if recipe.identity not in COMPUTED and not args.spare and args.proportions is None:
        return None  # spares the plain case the schemes' imports
    from core.batch.export import matcher_for
    from core.pipeline import load_face_model
    from core.schemes.closeness import parse_proportions
    from core.schemes.plan import Options
    from core.schemes.sparing import reference_template

    proportions = {}
    if args.proportions is not None:
        proportions = parse_proportions(args.proportions, load_face_model(settings.model).classes)
    if twice := [name for name in proportions if getattr(args, name) is not None]:
        raise UsageError(f"--{twice[0]} and --proportions both set the {twice[0]}; give one of them")
    options = Options(
        proportions=proportions,
        intensity=DEFAULT_INTENSITY if args.intensity is None else args.intensity,
        references=[
            reference_template(path, matcher_for(settings), detector=args.detector) for path in args.spare
        ],
        key_file=args.key_file,
        table=args.people,
    )
    return replace(options, k=args.k or options.k, diversity=args.l or options.diversity)


def _check_single(args: argparse.Namespace, source: Path, output: Path) -> None:
    if args.rename or args.format:
        raise UsageError(f"--rename and --format are for an output folder; write it as {output.stem}{os.sep}")
    if photo_header(source):
        format_for(output)
    elif is_video(source):
        from core.media.video_writer import check_video_name

        check_video_name(output)


def _protect(args: argparse.Namespace, jobs: Sequence[Job]) -> None:
    named = [args.key_file, args.people, args.model, args.preset, *args.spare]
    originals = [
        *(job.source for job in jobs),
        *(Path(path) for path in named if path and Path(path).is_file()),
    ]
    outputs = [job.output for job in jobs]
    refuse_replacing(originals, [*outputs, *filter(None, [args.report])])
    if args.report:
        written = [*outputs, names_table(Path(args.output))]
        if os.path.realpath(args.report) in map(os.path.realpath, written):
            raise UsageError(f"{args.report}: the report needs a name of its own")
        if os.path.isdir(args.report):  # noqa: PTH112
            raise UsageError(f"{args.report}: is a folder; --report takes a file's name")
        check_writable(args.report.parent)


def jobs_from(args: argparse.Namespace, recipe: Recipe) -> list[Job]:
    """A job for each input. A file's seed goes by its name within the batch, never by the order of work."""
    if not args.output:
        raise UsageError("-o needs the name of a file or folder")
    output = Path(args.output)
    inputs = inputs_from(args.inputs, output)
    one_file = [each.path for each in inputs] == args.inputs[:1] and len(args.inputs) == 1
    folder = args.output.endswith(("/", os.sep)) or os.path.isdir(output)  # noqa: PTH112
    if one_file and not (folder or (not output.suffix and (args.rename or args.format))):
        _check_single(args, inputs[0].path, output)
        jobs = [Job(inputs[0].path, output, recipe)]
    else:
        check_writable(output)
        if args.key_file:
            from core.schemes.keys import refuse_key_in

            refuse_key_in(output, args.key_file)
        suffix = args.format and f".{args.format}"
        outputs = plan_outputs(inputs, output, suffix=suffix, rename=args.rename, seed=recipe.seed)
        names = distinct([each.relative for each in inputs])
        jobs = [
            Job(each.path, path, recipe.reseeded(name.as_posix()))
            for each, path, name in zip(inputs, outputs, names, strict=True)
        ]
    _protect(args, jobs)
    return jobs
