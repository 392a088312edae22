"""`guise restore`: undo `guise alter --reversible`."""

import argparse
import os
from pathlib import Path

from cli import console
from core.errors import GuiseError, InputError, OutputError, UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="an exported photo, or a folder of them")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a file, whose suffix picks the format, or a folder"
    )
    parser.add_argument("--key-file", type=Path, required=True, metavar="FILE", help="the export's key")
    parser.add_argument("--recovery-file", type=Path, metavar="FILE", help="default: INPUT.recovery")
    parser.add_argument("--overwrite", action="store_true", help="replace existing outputs")


def run(args: argparse.Namespace) -> int:
    from core.batch.naming import refuse_replacing
    from core.batch.report import counted
    from core.media.formats import format_for
    from core.media.photo import write_photo
    from core.schemes.keys import load_key
    from core.schemes.recovery import recovery_path, restore

    key, jobs = load_key(args.key_file), _jobs(args)
    recoveries = [args.recovery_file or recovery_path(source) for source in jobs]
    refuse_replacing([*jobs, *recoveries, args.key_file], jobs.values())
    named = None if args.input.is_dir() else format_for(args.output)
    restored = 0
    for (source, output), recovery in zip(jobs.items(), recoveries, strict=True):
        try:
            if os.path.lexists(output) and not args.overwrite:
                raise OutputError(f"{output}: already exists; --overwrite replaces it")
            photo = restore(source, key, recovery)
            write_photo(photo, output, quality=100, keep_credits=True, format=named or photo.format)
            restored += 1
        except GuiseError as error:
            console.complain(str(error))
    if restored:
        print(f"Restored {restored} of {counted(len(jobs), 'file')}, with the real faces.")
    return console.OK if restored == len(jobs) else console.FAILED


def _jobs(args: argparse.Namespace) -> dict[Path, Path]:
    from core.batch.inputs import find_inputs

    if not args.input.is_dir():
        return {args.input: args.output}
    if args.recovery_file:
        raise UsageError("--recovery-file goes with one photo, not a folder")
    if not (inputs := find_inputs([args.input], skip=args.output)):
        raise InputError(f"{args.input}: holds no pictures")
    return {each.path: args.output / each.relative for each in inputs}
