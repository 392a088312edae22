"""From the options of `guise alter` to jobs and settings, refusing a wrong call before any work."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from guise.cli.options import inputs_from, names_a_folder
from guise.core.domain.errors import InputError, UsageError
from guise.core.domain.recipe import DEFAULT_INTENSITY, Recipe
from guise.core.export.gate import Gate
from guise.core.export.inputs import Input, PassedOver, is_video, photo_header
from guise.core.export.job import Job, Settings
from guise.core.export.naming import distinct, plan_outputs
from guise.core.export.report import read_written
from guise.core.media.file_kinds import kind_of
from guise.core.media.files import Slot, real
from guise.core.media.formats import format_for
from guise.core.media.video_export import VideoExport, check_video_name, parse_span
from guise.core.model_set import Models
from guise.core.schemes import COMPUTED

if TYPE_CHECKING:
    from guise.core.schemes.plan import Options


def _video_export(args: argparse.Namespace) -> VideoExport:
    if args.mute and args.disguise_voice:
        raise UsageError("--mute leaves no voice to disguise; give it or --disguise-voice")
    return VideoExport(
        trim=None if args.trim is None else parse_span(args.trim),
        codec=args.codec,
        quality=args.quality,
        sdr=args.sdr,
        sound="mute" if args.mute else "disguise" if args.disguise_voice else "keep",
        matte=args.matte,
    )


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
        from guise.core.schemes.keys import load_key

        try:
            key = load_key(args.key_file)
        except InputError as error:
            raise UsageError(str(error)) from error
    models = Models(args.model, args.matcher, args.detector, args.device)
    if recipe.targets or args.model:
        models.face_model.check(recipe)
    return Settings(
        quality=args.quality,
        keep_credits=args.keep_credits,
        verify=not args.no_verify,
        models=models,
        recovery_key=key if args.reversible else None,
        overwrite=args.overwrite,
        resume=args.resume,
        copy_faceless=args.copy_faceless,
        video=_video_export(args),
        strict=args.strict,
        workers=args.jobs,
    )


def schemes_from(args: argparse.Namespace, recipe: Recipe, settings: Settings) -> "Options | None":
    """What the batch's first pass needs, or None if there is none."""
    if recipe.identity not in COMPUTED and not args.spare and args.proportions is None:
        return None  # spares the plain case the schemes' imports
    from guise.core.export.single import matcher_for
    from guise.core.schemes.closeness import parse_proportions
    from guise.core.schemes.plan import Options
    from guise.core.schemes.sparing import reference_template

    proportions = {}
    if args.proportions is not None:
        proportions = parse_proportions(args.proportions, settings.models.face_model.classes)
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
        check_video_name(output, args.codec)


def _gate(args: argparse.Namespace, inputs: Sequence[Input]) -> Gate:
    private = [path for path in (args.people, args.key_file, args.model) if path]
    if args.key_file:
        from guise.core.schemes.registry import registry_path

        private.append(registry_path(args.key_file))
    return Gate(
        inputs=[*args.inputs, *(each.path for each in inputs)],
        others=[*args.spare, *([Path(args.preset)] if args.preset else [])],
        private=private,
        report=args.report,
        overwrite=args.overwrite,
    )


@dataclass(frozen=True)
class Request:
    """`folder` is None where the output is one file."""

    jobs: list[Job]
    passed_over: list[PassedOver]
    folder: Path | None
    report: Slot | None


def request_from(args: argparse.Namespace, recipe: Recipe) -> Request:
    """A job for each input. A file's seed goes by its name within the batch, never by the order of work."""
    if not args.output:
        raise UsageError("-o needs the name of a file or folder")
    output = Path(args.output)
    inputs, passed = inputs_from(args.inputs, output)
    gate, report = _gate(args, inputs), args.report and Slot.at(real(args.report))
    one_file = [each.path for each in inputs] == args.inputs[:1] and len(args.inputs) == 1
    single = one_file and not (
        names_a_folder(args.output) or (not output.suffix and (args.rename or args.format))
    )
    if single:
        _check_single(args, inputs[0].path, output)
        slots, recipes = gate.admit([output]), [recipe]
    else:
        suffix = args.format and f".{args.format}"
        slots = plan_outputs(
            inputs, output, suffix=suffix, codec=args.codec, rename=args.rename, seed=recipe.seed, gate=gate
        )
        recipes = [recipe.reseeded(name.as_posix()) for name in distinct([each.relative for each in inputs])]
    earlier = read_written(args.report) if args.resume and args.report and kind_of(args.report) else {}
    seeded = args.seed is not None
    jobs = [
        Job(each.path, slot.path, own, slot=slot, seeded=seeded, reported=earlier.get(slot.path))
        for each, slot, own in zip(inputs, slots, recipes, strict=True)
    ]
    if args.matte:
        if len(videos := [job for job in jobs if is_video(job.source)]) != 1:
            raise UsageError(f"--matte is for one video, and the inputs have {len(videos)}")
        matte = gate.admit_matte(args.matte, slots)
        jobs = [replace(job, matte=matte) if job in videos else job for job in jobs]
    return Request(jobs, passed, None if single else output, report)
