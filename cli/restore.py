"""`guise restore`: undo `guise alter --reversible`."""

import argparse
from pathlib import Path

from guise.cli import console
from guise.core.export.report import counted
from guise.keys import KeyFile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="an exported photo, or a folder of them")
    parser.add_argument(
        "-o", "--output", required=True, help="a file, whose suffix picks the format, or a folder"
    )
    parser.add_argument("--key-file", type=Path, required=True, metavar="FILE", help="the export's key")
    parser.add_argument("--recovery-file", type=Path, metavar="FILE", help="default: INPUT.recovery")
    parser.add_argument("--overwrite", action="store_true", help="replace existing outputs")


def run(args: argparse.Namespace) -> int:
    done = KeyFile(args.key_file).restore(
        args.input,
        args.output,
        on_error=lambda error: console.complain(str(error)),
        recovery=args.recovery_file,
        overwrite=args.overwrite,
    )
    if done.count:
        console.say(
            f"Restored {done.count} of {counted(done.total, 'file')}, with the real faces.", done.warning
        )
    console.list_passed_over([each.to_dict() for each in done.passed_over])
    return console.OK if done.count == done.total else console.FAILED
