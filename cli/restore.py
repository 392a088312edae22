"""`guise restore`: undo `guise alter --reversible`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from guise.cli import console
from guise.core.domain.errors import GuiseError, InputError, OutputError, UsageError

if TYPE_CHECKING:
    from guise.core.export.inputs import PassedOver


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="an exported photo, or a folder of them")
    parser.add_argument(
        "-o", "--output", required=True, help="a file, whose suffix picks the format, or a folder"
    )
    parser.add_argument("--key-file", type=Path, required=True, metavar="FILE", help="the export's key")
    parser.add_argument("--recovery-file", type=Path, metavar="FILE", help="default: INPUT.recovery")
    parser.add_argument("--overwrite", action="store_true", help="replace existing outputs")


def run(args: argparse.Namespace) -> int:
    from guise.core.export.gate import OVERWRITE_HINT, Gate, among_exports, is_workplace, lies_in
    from guise.core.export.inputs import listed, names_a_folder
    from guise.core.export.report import counted
    from guise.core.export.restoring import save_restored
    from guise.core.media.formats import format_for
    from guise.core.schemes import recovery_path
    from guise.core.schemes.keys import load_key
    from guise.core.schemes.recovery import restore

    if not args.output:
        raise UsageError("-o needs the name of a file or folder")
    key, output = load_key(args.key_file), Path(args.output)
    folder = output if args.input.is_dir() or names_a_folder(args.output) else None
    named = None if folder else format_for(output)
    jobs, passed = _jobs(args, folder) if folder else ({args.input: output}, [])
    recoveries = [args.recovery_file or recovery_path(source) for source in jobs]
    gate = Gate(list(jobs), [*recoveries, args.key_file], overwrite=args.overwrite)
    if args.input.is_dir() and lies_in(output, args.input) and not is_workplace(args.input):
        raise UsageError(f"{output}: the real faces would lie among the exports; choose a folder outside")
    slots, restored = gate.admit(list(jobs.values()), folder), 0
    for source, slot, recovery in zip(jobs, slots, recoveries, strict=True):
        try:
            if slot.seen and not args.overwrite:
                raise OutputError(f"{slot.path}: already exists{OVERWRITE_HINT}")
            save_restored(restore(source, key, recovery), slot, named)
            restored += 1
        except GuiseError as error:
            console.complain(str(error))
    if restored:
        print(f"Restored {restored} of {counted(len(jobs), 'file')}, with the real faces.")
        console.say([among_exports(output)])
    console.say(listed(passed))
    return console.OK if restored == len(jobs) else console.FAILED


def _jobs(args: argparse.Namespace, folder: Path) -> "tuple[dict[Path, Path], list[PassedOver]]":
    """Each export's output in the folder. A recovery file whose export is missing makes a job that fails."""
    from guise.core.export.inputs import search
    from guise.core.schemes import RECOVERY_SUFFIX

    if args.recovery_file and args.input.is_dir():
        raise UsageError("--recovery-file goes with one photo, not a folder")
    inputs, passed = search([args.input], skip=folder)
    jobs, others = {each.path: folder / each.relative for each in inputs}, []
    for each in passed:
        if each.path.suffix == RECOVERY_SUFFIX and each.reason != "hidden":
            export = each.path.with_suffix("")
            jobs.setdefault(export, folder / export.relative_to(args.input))
        else:
            others.append(each)
    if not jobs:
        raise InputError(f"{args.input}: holds no pictures")
    return jobs, others
